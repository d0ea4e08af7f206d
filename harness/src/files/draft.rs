//! A new file beside the old one, which takes its place only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::{Output, OutputError, folder_of};
use crate::lock;

const RENAME_PAUSE: Duration = Duration::from_millis(50);

static OPEN_DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a process that is about to end in a hurry. A commit that has begun is finished first, and
/// no other begins.
pub fn abandon_drafts() {
    let drafts = lock(&OPEN_DRAFTS);
    drafts.iter().for_each(|path| _ = fs::remove_file(path));
    std::mem::forget(drafts);
}

/// It is removed if it is dropped.
#[derive(Debug)]
pub struct Draft {
    file: BufWriter<File>,
    output: Output,
    /// A stream has none.
    temporary: Option<Temporary>,
}

#[derive(Debug)]
struct Temporary(TempPath);

impl Drop for Temporary {
    fn drop(&mut self) {
        lock(&OPEN_DRAFTS).retain(|path| **path != *self.0);
    }
}

impl Draft {
    pub(super) fn new(output: Output) -> io::Result<Self> {
        let Some(target) = &output.target else {
            let stream = File::options().append(true).open(&output.path)?;
            return Ok(Self { file: BufWriter::new(stream), output, temporary: None });
        };
        let mut drafts = lock(&OPEN_DRAFTS);
        let created = tempfile::Builder::new()
            .prefix(".stlc-")
            .make_in(folder_of(target), |path| File::create_new(path))?;
        let (file, path) = created.into_parts();
        if let Ok(old) = fs::metadata(target) {
            // Not every file system has permissions.
            _ = file.set_permissions(old.permissions());
        }
        drafts.push(path.to_path_buf());
        Ok(Self { file: BufWriter::new(file), output, temporary: Some(Temporary(path)) })
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn commit(self) -> Result<(), OutputError> {
        let Self { file, output, temporary } = self;
        let finish = || {
            let _is_committing = lock(&OPEN_DRAFTS);
            let file = file.into_inner()?;
            let Some(temporary) = &temporary else { return Ok(()) };
            file.sync_all()?;
            drop(file);
            rename_patiently(&temporary.0, output.target(), output.patience)
        };
        finish().map_err(|error| output.failed(error))
    }
}

fn rename_patiently(from: &Path, to: &Path, patience: Duration) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy)
            || cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let deadline = Instant::now() + patience;
    loop {
        match fs::rename(from, to) {
            Err(error) if is_held(&error) && Instant::now() < deadline => {
                std::thread::sleep(RENAME_PAUSE)
            }
            outcome => return outcome,
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
