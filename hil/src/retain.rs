//! The file that keeps retentive data while no CPU runs.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use stlc_harness::files::{FileKind, Output, OutputError, Outputs};
use stlc_runtime::{Cpu, RetainError, Retained};

use crate::FormatError;
use crate::stored::Format;

const FORMAT: Format = Format { name: "stlc retain", newest: 2 };

#[derive(Debug, thiserror::Error)]
pub enum RetainFileError {
    #[error("{} is left untouched: another run is using it", .0.display())]
    InUse(PathBuf),
    #[error("{} is left untouched: {}", .0.display(), .1)]
    Format(PathBuf, FormatError),
    #[error(
        "{} is left untouched: it is from a program with another layout, since {}. \
         To start from the initial values, move it away",
        .0.display(), .1
    )]
    OtherLayout(PathBuf, RetainError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

#[derive(Debug)]
pub struct RetainFile {
    output: Output,
    /// What the file holds.
    stored: Option<Retained>,
    /// Keeps a second run from overwriting this one's data.
    _lock: File,
}

impl RetainFile {
    /// Gives its data, if it has any, to a CPU that has just been switched on.
    pub fn open(
        path: &Path,
        outputs: &mut Outputs,
        cpu: &mut Cpu,
    ) -> Result<Self, RetainFileError> {
        let output = outputs.claim(path, FileKind::Retain)?;
        if output.is_stream() {
            return Err(output.failed(std::io::Error::other("it is a device or a pipe")).into());
        }
        let lock = outputs.claim(&output.target().with_added_extension("lock"), FileKind::Lock)?;
        // Windows refuses to lock a file that is open only for appending.
        let file = File::options().write(true).create(true).truncate(false).open(lock.target());
        let file = file.map_err(|error| lock.failed(error))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(RetainFileError::InUse(path.to_owned())),
            Err(TryLockError::Error(error)) => return Err(lock.failed(error).into()),
        }
        let stored = read(path).map_err(|error| RetainFileError::Format(path.to_owned(), error))?;
        if let Some(stored) = &stored {
            cpu.restore_retained(stored)
                .map_err(|error| RetainFileError::OtherLayout(path.to_owned(), error))?;
        }
        Ok(Self { output: output.without_patience(), stored, _lock: file })
    }

    pub(crate) fn store(&mut self, retained: &Retained) -> Result<(), OutputError> {
        if self.stored.as_ref() != Some(retained) {
            let text = serde_json::to_vec_pretty(&FORMAT.wrap(retained));
            self.output.replace(text.map_err(|error| self.output.failed(error.into()))?)?;
            self.stored = Some(retained.clone());
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<Retained>, FormatError> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(Some(FORMAT.read(&text?)?.0)),
    }
}
