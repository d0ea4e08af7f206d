//! The rows of a CSV, as a person types them or a spreadsheet saves them.

use std::io::{self, BufRead, BufReader, Read};

use csv::{ReaderBuilder, StringRecord};

/// No row is longer, with the empty lines before it.
const ROW_BYTES: u64 = 64 << 20;

/// Gives a file's text from its start, as UTF-8 with no byte order mark. The file is read several times.
pub type OpenText<'a> = Box<dyn Fn() -> io::Result<Box<dyn Read + 'a>> + 'a>;

/// The rows that are not empty. They share one buffer, since a recording can have millions.
pub(super) struct Records<'a> {
    reader: csv::Reader<io::Take<Box<dyn Read + 'a>>>,
    record: StringRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &OpenText<'a>, delimiter: u8, skipped: usize) -> io::Result<Self> {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .buffer_capacity(1 << 16)
            .from_reader(text()?.take(0));
        let mut records = Self { reader, record: StringRecord::new() };
        for _ in 0..skipped {
            records.advance()?;
        }
        Ok(records)
    }

    pub fn advance(&mut self) -> io::Result<Option<&StringRecord>> {
        self.reader.get_mut().set_limit(ROW_BYTES);
        loop {
            let outcome = self.reader.read_record(&mut self.record);
            if self.reader.get_ref().limit() == 0 {
                return Err(io::Error::other(format!(
                    "a row is longer than {} MB",
                    ROW_BYTES >> 20
                )));
            }
            if !outcome? {
                return Ok(None);
            }
            if trimmed(&self.record).any(|cell| !cell.is_empty()) {
                return Ok(Some(&self.record));
            }
        }
    }
}

/// A file from DOS may end in Ctrl-Z.
pub(super) fn trim(cell: &str) -> &str {
    cell.trim_end_matches('\x1A').trim()
}

pub(super) fn trimmed(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(trim)
}

pub(super) fn has_quotes(text: &OpenText) -> io::Result<bool> {
    let mut reader = BufReader::with_capacity(1 << 16, text()?);
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() || memchr::memchr(b'"', chunk).is_some() {
            return Ok(!chunk.is_empty());
        }
        reader.consume(reader.buffer().len());
    }
}

/// Of the record that starts at this byte, counted from 1, whatever ends the lines.
pub(super) fn line_number(start: u64, text: &OpenText) -> io::Result<usize> {
    let (mut feeds, mut returns) = (0, 0);
    for (position, byte) in (0..).zip(BufReader::new(text()?).bytes()) {
        match byte? {
            b'\n' => feeds += 1,
            b'\r' => returns += 1,
            _ if position >= start => break,
            _ => {}
        }
    }
    Ok(usize::max(feeds, returns) + 1)
}
