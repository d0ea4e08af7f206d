//! The one place where the bytes of a file become text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use stlc_runtime::data::CodePage;

use crate::limits;

const PIECE_BYTES: usize = 1 << 16;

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
    let read =
        File::open(path).and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes));
    match read {
        Ok(length) if length as u64 <= limits::FILE_BYTES => Ok(bytes),
        Ok(_) => Err(ReadError::TooLarge(path.to_owned())),
        Err(error) => Err(ReadError::Unreadable(path.to_owned(), error)),
    }
}

/// A text file that is no source: a test, or settings.
pub fn read_text(path: &Path, encoding: Option<CodePage>) -> Result<String, ReadError> {
    let bytes = read_file(path)?;
    Ok(decode(encoding.or_else(|| detect([&bytes[..]])), &bytes))
}

/// A text file that is read from the disk as often as it is needed, and never held whole.
#[derive(Debug)]
pub enum LongText {
    Stored(PathBuf, &'static Encoding),
    /// It came through a pipe, which can be read only once.
    Held(Arc<[u8]>),
}

impl LongText {
    pub fn open(path: &Path, encoding: Option<CodePage>) -> Result<Self, ReadError> {
        if !path.is_file() {
            return Ok(Self::Held(read_text(path, encoding)?.into_bytes().into()));
        }
        let encoding = encoding_of_file(path, encoding)
            .map_err(|error| ReadError::Unreadable(path.to_owned(), error))?;
        Ok(Self::Stored(path.to_owned(), encoding))
    }

    /// It gives UTF-8.
    pub fn reader(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Held(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            &Self::Stored(ref path, encoding) => Box::new(
                DecodeReaderBytesBuilder::new()
                    .encoding(Some(encoding))
                    .bom_override(true)
                    .strip_bom(true)
                    .build(File::open(path)?),
            ),
        })
    }
}

/// Gives a file to `take` piece by piece, and tells whether it took all.
fn for_each_piece(path: &Path, mut take: impl FnMut(&[u8], bool) -> bool) -> io::Result<bool> {
    let (mut file, mut piece) = (File::open(path)?, vec![0; PIECE_BYTES]);
    loop {
        let length = file.read(&mut piece)?;
        let is_taken = take(&piece[..length], length == 0);
        if length == 0 || !is_taken {
            return Ok(is_taken);
        }
    }
}

fn encoding_of_file(path: &Path, legacy: Option<CodePage>) -> io::Result<&'static Encoding> {
    let (mut decoder, mut room) = (UTF_8.new_decoder(), vec![0; 4 * PIECE_BYTES]);
    let is_unicode = for_each_piece(path, |piece, is_last| {
        decoder.decode_to_utf8_without_replacement(piece, &mut room, is_last).0
            == DecoderResult::InputEmpty
    })?;
    match legacy {
        _ if is_unicode => Ok(UTF_8),
        Some(page) => Ok(page.0),
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            for_each_piece(path, |piece, is_last| {
                detector.feed(piece, is_last);
                true
            })?;
            Ok(detector.guess(None, Utf8Detection::Deny))
        }
    }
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
