//! Which paths hold compiled blocks.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use stlc_compiler::source::is_program_file;

use super::container;
use super::tree::Tree;
use crate::Error;

const LFS_MARK: &[u8] = b"version https://git-lfs";
const ZIP_MARKS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const ARJ_MARK: &[u8] = b"\x60\xEA";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The folder of a project or a library.
    Folder(PathBuf),
    Archive(PathBuf),
    /// One block or several, as they travel to and from a CPU.
    Containers(PathBuf),
}

fn extension(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn marks_root(name: &Path) -> bool {
    matches!(&*extension(name), "s7p" | "s7l")
}

pub(super) fn lists_programs(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("S7RESOFF.DBF"))
}

/// Such as `.ap15_1` and `.zap18`.
pub(super) fn is_tia(name: &Path) -> bool {
    let extension = extension(name);
    let version = extension.trim_start_matches('z').strip_prefix("ap");
    version.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
}

pub(super) fn may_hold_containers(name: &Path) -> bool {
    matches!(&*extension(name), "wld" | "mc7" | "blk" | "bin")
}

pub(super) fn require_contents(name: &str, bytes: &[u8]) -> Result<(), Error> {
    if bytes.starts_with(LFS_MARK) { Err(Error::LfsPointer(name.to_owned())) } else { Ok(()) }
}

fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // Whoever reads the file next says why it cannot be read. A pipe can be read only once.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut head));
    }
    head
}

impl Place {
    /// For a file that the user has named. `None` if it is of no concern here.
    pub fn of_named(path: &Path) -> Result<Option<Self>, Error> {
        let (name, head) = (path.display().to_string(), head_of(path));
        require_contents(&name, &head)?;
        Ok(match &*extension(path) {
            _ if is_program_file(path) || !path.is_file() => None,
            _ if is_tia(path) => return Err(Error::Tia(name)),
            _ if head.starts_with(ARJ_MARK) || extension(path) == "arj" => {
                return Err(Error::Arj(name));
            }
            "7z" | "rar" | "tar" | "gz" | "tgz" => return Err(Error::OtherArchive(name)),
            "s7p" | "s7l" | "s7f" => Some(Self::Folder(folder_of(path))),
            "zip" => Some(Self::Archive(path.to_owned())),
            "wld" | "mc7" => Some(Self::Containers(path.to_owned())),
            _ if ZIP_MARKS.iter().any(|mark| head.starts_with(mark)) => {
                Some(Self::Archive(path.to_owned()))
            }
            _ => container::starts(&head).then(|| Self::Containers(path.to_owned())),
        })
    }

    /// Among the files of a folder. An archive counts only where no project lies unpacked.
    pub fn among(files: &[PathBuf]) -> Vec<Self> {
        let mut roots: Vec<PathBuf> =
            files.iter().filter(|file| marks_root(file)).map(|file| folder_of(file)).collect();
        roots.dedup();
        let loose = files.iter().filter(|file| !roots.iter().any(|root| file.starts_with(root)));
        let is_container =
            |file: &&PathBuf| may_hold_containers(file) && container::starts(&head_of(file));
        let mut places: Vec<Self> =
            loose.filter(is_container).cloned().map(Self::Containers).collect();
        if roots.is_empty() {
            let has_project = |file: &&PathBuf| {
                extension(file) == "zip"
                    && Tree::of_archive(file).is_ok_and(|tree| !tree.roots().is_empty())
            };
            places.extend(files.iter().filter(has_project).cloned().map(Self::Archive));
        }
        places.extend(roots.into_iter().map(Self::Folder));
        places
    }

    /// For a folder that holds nothing to compile: why the first file that looks like a project is none.
    pub fn obstacle_among(files: &[PathBuf]) -> Option<Error> {
        if let Some(list) = files.iter().find(|file| lists_programs(file)) {
            return Some(Error::NoProjectFile(list.display().to_string()));
        }
        let looks_so = |file: &&PathBuf| {
            is_tia(file) || matches!(&*extension(file), "zip" | "arj" | "7z" | "rar" | "wld")
        };
        files.iter().filter(looks_so).find_map(|file| match Self::of_named(file) {
            Ok(place) => super::Catalog::open(&[place?]).err(),
            Err(error) => Some(error),
        })
    }

    pub fn path(&self) -> &Path {
        let (Self::Folder(path) | Self::Archive(path) | Self::Containers(path)) = self;
        path
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).to_owned()
}
