//! The one place where the bytes of a file become text.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use stlc_runtime::data::CodePage;

use crate::limits;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("cannot read {}: it is larger than {} MB", .0.display(), limits::FILE_BYTES >> 20)]
    TooLarge(PathBuf),
}

/// Reads a file, up to the limit.
pub fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes));
    match read {
        Ok(length) if length as u64 <= limits::FILE_BYTES => Ok(bytes),
        Ok(_) => Err(ReadError::TooLarge(path.to_owned())),
        Err(error) => Err(ReadError::Unreadable(path.to_owned(), error)),
    }
}

/// A text file that is no source: a test, an inputs CSV, settings.
pub fn read_text(path: &Path, encoding: Option<CodePage>) -> Result<String, ReadError> {
    let bytes = read_file(path)?;
    Ok(decode(encoding.or_else(|| detect([&bytes[..]])), &bytes))
}

fn is_unicode(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok()
}

/// The encoding of the files that are not Unicode, if there are any. A guess from one short file
/// is poor, so one detector sees all of them.
pub fn detect<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> Option<CodePage> {
    let mut legacy = files.into_iter().filter(|bytes| !is_unicode(bytes)).peekable();
    legacy.peek()?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    legacy.for_each(|bytes| _ = detector.feed(bytes, false));
    detector.feed(b"\n", true);
    Some(CodePage(detector.guess(None, Utf8Detection::Deny)))
}

pub(super) fn encoding_of(legacy: Option<CodePage>, bytes: &[u8]) -> &'static Encoding {
    legacy.filter(|_| !is_unicode(bytes)).map_or(UTF_8, |page| page.0)
}

pub(super) fn decode(legacy: Option<CodePage>, bytes: &[u8]) -> String {
    encoding_of(legacy, bytes).decode(bytes).0.into_owned()
}
