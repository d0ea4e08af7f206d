//! Writes an inputs CSV.

use std::io::{self, Write};

use crate::files::CLOSING_ROW_DIGITS;

pub struct InputsWriter<W: Write> {
    writer: csv::Writer<W>,
    columns: usize,
}

impl<W: Write> InputsWriter<W> {
    pub fn new<'a>(output: W, headings: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let headings: Vec<&str> = headings.into_iter().collect();
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(["cycle"].iter().chain(&headings))?;
        Ok(Self { writer, columns: headings.len() })
    }

    /// Each cell comes with the number of its column.
    pub fn row(
        &mut self,
        scan: u64,
        changes: impl IntoIterator<Item = (usize, String)>,
    ) -> io::Result<()> {
        self.write(scan.to_string(), changes)
    }

    /// Closes the file with a row that changes nothing, by which it is known as ours.
    pub fn finish(mut self, scans: u64) -> io::Result<()> {
        self.write(format!("{scans:0CLOSING_ROW_DIGITS$}"), [])?;
        self.writer.flush()
    }

    fn write(
        &mut self,
        scan: String,
        changes: impl IntoIterator<Item = (usize, String)>,
    ) -> io::Result<()> {
        let mut cells = vec![String::new(); self.columns];
        changes.into_iter().for_each(|(column, cell)| cells[column] = cell);
        Ok(self.writer.write_record([scan].into_iter().chain(cells))?)
    }
}
