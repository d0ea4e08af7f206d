//! A row for the first scan, and one for each scan after which a value has changed.

use std::io;

use stlc_runtime::Tag;
use stlc_runtime::data::Micros;

use super::{Sink, Watcher, plain_text};
use crate::files::Draft;

/// Keeps a spreadsheet from taking the user's text for a formula.
fn as_text_cell(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// Whether it is seconds as a trace writes them.
pub(crate) fn is_time_cell(cell: &str) -> bool {
    cell.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 6)
        && cell.parse::<f64>().is_ok()
}

pub(super) struct CsvFile(csv::Writer<Draft>);

impl CsvFile {
    pub fn new(tags: &[Tag], output: Draft) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(
            ["cycle", "time"]
                .map(String::from)
                .into_iter()
                .chain(tags.iter().map(|tag| as_text_cell(&tag.name))),
        )?;
        Ok(Self(writer))
    }
}

impl Sink for CsvFile {
    fn write(&mut self, watcher: &Watcher, scan: u64, time: Micros) -> io::Result<()> {
        let values = watcher.values.iter().zip(&watcher.tags).map(|(value, tag)| {
            value.as_ref().map_or(String::new(), |value| plain_text(value, tag))
        });
        let seconds = format!("{}.{:06}", time.0 / 1_000_000, time.0 % 1_000_000);
        Ok(self.0.write_record([scan.to_string(), seconds].into_iter().chain(values))?)
    }

    fn finish(self: Box<Self>, _: Micros) -> io::Result<Draft> {
        self.0.into_inner().map_err(|error| error.into_error())
    }
}
