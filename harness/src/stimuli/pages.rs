//! The rows of an inputs CSV, page by page. Those of a long one lie in a temporary file, so that
//! a year's rows take no more memory than a day's.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use stlc_runtime::data::Value;
use tempfile::SpooledTempFile;

use crate::lock;

const VALUES_IN_A_PAGE: usize = 16_384;
/// Some 300,000 values.
const BYTES_IN_MEMORY: usize = 4 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub at: u64,
    /// Its part of its page's values.
    pub values: Range<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Page {
    pub rows: Vec<Row>,
    /// Each with the index of its tag.
    pub values: Vec<(usize, Value)>,
    /// The whole numbers for double words of no known type: the index of the value, and the number.
    pub whole_numbers: Vec<(usize, i64)>,
    /// When the first row of the next page applies.
    pub following: Option<u64>,
    /// Where that page starts in the file.
    #[serde(skip)]
    next: u64,
}

impl Page {
    /// A spreadsheet saves 13.0 as `13`, so in a column that has fractions every number is a REAL.
    fn settle(mut self, has_fractions: &[bool]) -> Arc<Self> {
        for (position, whole) in std::mem::take(&mut self.whole_numbers) {
            let (index, value) = &mut self.values[position];
            if has_fractions[*index] {
                *value = Value::Bits((whole as f32).to_bits());
            }
        }
        Arc::new(self)
    }
}

#[derive(Debug, Default)]
pub(super) struct PageWriter {
    first: Option<Page>,
    pub current: Page,
    file: Option<SpooledTempFile>,
}

impl PageWriter {
    /// Before the values of a row.
    pub fn make_room(&mut self, at: u64) -> io::Result<()> {
        if self.current.values.len() < VALUES_IN_A_PAGE {
            return Ok(());
        }
        self.current.following = Some(at);
        self.turn_page()
    }

    fn turn_page(&mut self) -> io::Result<()> {
        let page = std::mem::take(&mut self.current);
        if self.first.is_none() {
            self.first = Some(page);
            return Ok(());
        }
        let file = self.file.get_or_insert_with(|| SpooledTempFile::new(BYTES_IN_MEMORY));
        let bytes = postcard::to_stdvec(&page).map_err(io::Error::other)?;
        file.write_all(&(bytes.len() as u64).to_le_bytes())?;
        file.write_all(&bytes)
    }

    pub fn finish(mut self, has_fractions: Vec<bool>) -> io::Result<Pages> {
        self.turn_page()?;
        let first = self.first.unwrap_or_default().settle(&has_fractions);
        Ok(Pages { first, file: self.file.map(Mutex::new), has_fractions })
    }
}

#[derive(Debug, Default)]
pub(super) struct Pages {
    pub first: Arc<Page>,
    file: Option<Mutex<SpooledTempFile>>,
    /// For each tag.
    has_fractions: Vec<bool>,
}

impl Pages {
    pub fn after(&self, page: &Page) -> io::Result<Arc<Page>> {
        let mut file = lock(self.file.as_ref().ok_or(io::ErrorKind::UnexpectedEof)?);
        let mut length = [0; 8];
        file.seek(SeekFrom::Start(page.next))?;
        file.read_exact(&mut length)?;
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        file.read_exact(&mut bytes)?;
        let read = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        Ok(Page { next: file.stream_position()?, ..read }.settle(&self.has_fractions))
    }
}
