//! The rows of a CSV, as a person types them or a spreadsheet saves them.

use csv::{ReaderBuilder, StringRecord};

/// The rows that are not empty. They share one buffer, since a recording can have millions.
pub(super) struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8, skipped: usize) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        let mut records = Self { reader, record: StringRecord::new() };
        (0..skipped).for_each(|_| _ = records.advance());
        records
    }

    pub fn advance(&mut self) -> Option<&StringRecord> {
        // Text in memory gives no read error, and rows of any length are allowed.
        while self.reader.read_record(&mut self.record).ok()? {
            if trimmed(&self.record).any(|cell| !cell.is_empty()) {
                return Some(&self.record);
            }
        }
        None
    }
}

pub(super) fn trimmed(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(str::trim)
}

/// Counted from 1, whatever ends the lines.
pub(super) fn line_number(record: &StringRecord, text: &str) -> usize {
    let start = record.position().map_or(0, |position| position.byte() as usize);
    let before = &text[..text.len() - text[start..].trim_start_matches(['\r', '\n']).len()];
    before.matches('\n').count().max(before.matches('\r').count()) + 1
}
