//! The files of a folder or a zip archive, found by name in any letter case.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use stlc_compiler::diagnostic::Diagnostics;
use stlc_compiler::source::files_below;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::limits;
use super::place::{marks_root, require_contents};
use crate::Error;

trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

enum Store {
    Folder(Vec<PathBuf>),
    Archive { zip: Mutex<ZipArchive<Box<dyn Stream>>>, unpacked: AtomicU64 },
}

pub(super) struct Tree {
    pub name: String,
    store: Store,
    /// By its path in lower case, with `/`: each file's index, and its path as it is spelt.
    files: BTreeMap<String, (usize, String)>,
}

fn index(names: impl Iterator<Item = String>) -> BTreeMap<String, (usize, String)> {
    let names = names.map(|name| name.replace('\\', "/")).enumerate();
    // macOS puts a shadow of each file into an archive.
    let is_real = |name: &str| !name.rsplit('/').next().unwrap_or(name).starts_with("._");
    let real = names.filter(|(_, name)| is_real(name));
    real.map(|(position, name)| (name.to_lowercase(), (position, name))).collect()
}

impl Tree {
    pub fn of_folder(folder: &Path) -> Self {
        // A file that cannot be listed is reported if it is missed.
        let paths = files_below(folder, &mut Diagnostics::default());
        let names = paths
            .iter()
            .map(|path| path.strip_prefix(folder).unwrap_or(path).display().to_string());
        Self {
            name: folder.display().to_string(),
            files: index(names),
            store: Store::Folder(paths),
        }
    }

    pub fn of_archive(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|error| Error::unreadable(path.display(), error))?;
        Self::of_stream(path.display().to_string(), BufReader::new(file))
    }

    pub fn of_stream(
        name: String,
        stream: impl Read + Seek + Send + 'static,
    ) -> Result<Self, Error> {
        let zip = ZipArchive::new(Box::new(stream) as Box<dyn Stream>);
        let zip = zip.map_err(|error| {
            Error::unreadable(
                &name,
                std::io::Error::other(format!("it is cut off, or is no zip archive ({error})")),
            )
        })?;
        if zip.len() > limits::ARCHIVE_ENTRIES {
            return Err(Error::ArchiveTooLarge(name));
        }
        let files = index(zip.file_names().map(|name| name.map(String::from).unwrap_or_default()));
        Ok(Self {
            name,
            files,
            store: Store::Archive { zip: Mutex::new(zip), unpacked: AtomicU64::new(0) },
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The folder of each project, with its `/`.
    pub fn roots(&self) -> Vec<&str> {
        let marks = self.paths().filter(|path| marks_root(Path::new(path)));
        let mut roots: Vec<&str> =
            marks.map(|path| &path[..path.rfind('/').map_or(0, |end| end + 1)]).collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(&path.to_lowercase())
    }

    /// For a message.
    pub fn describe(&self, path: &str) -> String {
        let spelling = self.files.get(&path.to_lowercase()).map_or(path, |(_, spelling)| spelling);
        format!("{}/{spelling}", self.name.trim_end_matches(['/', '\\']))
    }

    /// `folder` is one of [`Self::roots`].
    pub fn describe_folder(&self, folder: &str) -> String {
        let first =
            self.files.range(folder.to_owned()..).next().map_or("", |(_, (_, spelling))| spelling);
        let parts = first.split('/').take(folder.matches('/').count());
        [self.name.trim_end_matches(['/', '\\'])]
            .into_iter()
            .chain(parts)
            .collect::<Vec<_>>()
            .join("/")
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, Error> {
        let name = self.describe(path);
        let Some(&(position, _)) = self.files.get(&path.to_lowercase()) else {
            return Err(Error::Missing(name));
        };
        match &self.store {
            Store::Folder(paths) => read_file(&paths[position]),
            Store::Archive { zip, unpacked } => {
                let mut zip = zip.lock().unwrap_or_else(PoisonError::into_inner);
                let entry = zip.by_index(position).map_err(|error| match error {
                    ZipError::UnsupportedArchive(_) => Error::OtherArchive(self.name.clone()),
                    _ => Error::unreadable(&name, error),
                })?;
                if ![CompressionMethod::Stored, CompressionMethod::Deflated]
                    .contains(&entry.compression())
                {
                    return Err(Error::OtherArchive(self.name.clone()));
                }
                let size = entry.size();
                if unpacked.fetch_add(size.min(limits::FILE_BYTES), Ordering::Relaxed)
                    > limits::UNPACKED_BYTES
                {
                    return Err(Error::ArchiveTooLarge(self.name.clone()));
                }
                read_all(name, size, entry)
            }
        }
    }
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let unreadable = |error| Error::unreadable(path.display(), error);
    let file = File::open(path).map_err(unreadable)?;
    read_all(path.display().to_string(), file.metadata().map_err(unreadable)?.len(), file)
}

/// An archive may lie about the size, so no more is read than it states.
fn read_all(name: String, size: u64, reader: impl Read) -> Result<Vec<u8>, Error> {
    if size > limits::FILE_BYTES {
        return Err(Error::FileTooLarge(name));
    }
    let mut bytes = Vec::new();
    // One byte more lets an archive reach the entry's end, where it compares its checksum.
    reader
        .take(size + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::unreadable(&name, error))?;
    require_contents(&name, &bytes)?;
    Ok(bytes)
}
