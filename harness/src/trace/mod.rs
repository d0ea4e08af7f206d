//! Traces of watched tags, written as they happen, in constant memory.

mod csv_file;
mod vcd_file;
mod watcher;

use std::io;

use stlc_runtime::data::{Elementary, Micros, Type, Value};
use stlc_runtime::{Cpu, Tag};

pub(crate) use csv_file::is_time_cell;
pub use watcher::Watcher;

use crate::files::{Draft, FileKind, Output, OutputError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Vcd,
}

impl Format {
    pub fn kind(self) -> FileKind {
        if self == Self::Csv { FileKind::CsvTrace } else { FileKind::VcdTrace }
    }
}

/// BOOLs as 0 and 1, numbers in decimal, and everything else as its STL literal.
fn plain_text(value: &Value, tag: &Tag) -> String {
    use Elementary::{Bool, Byte, DWord, Word};
    match (value, tag.ty) {
        (Value::Bits(bits), Type::Elementary(Bool | Byte | Word | DWord)) => bits.to_string(),
        _ => tag.show(value),
    }
}

trait Sink {
    fn write(&mut self, watcher: &Watcher, scan: u64, time: Micros) -> io::Result<()>;
    fn finish(self: Box<Self>, time: Micros) -> io::Result<Draft>;
}

pub struct Trace {
    pub watcher: Watcher,
    sink: Box<dyn Sink>,
    output: Output,
}

impl Trace {
    pub fn new(format: Format, tags: Vec<Tag>, output: Output) -> Result<Self, OutputError> {
        let draft = output.begin()?;
        let failed = |error| output.failed(error);
        let sink: Box<dyn Sink> = match format {
            Format::Csv => Box::new(csv_file::CsvFile::new(&tags, draft).map_err(failed)?),
            Format::Vcd => Box::new(vcd_file::VcdFile::new(&tags, draft).map_err(failed)?),
        };
        Ok(Self { watcher: Watcher::new(tags), sink, output })
    }

    /// After each scan.
    pub fn sample(&mut self, cpu: &Cpu) -> Result<(), OutputError> {
        if !self.watcher.sample(cpu) {
            return Ok(());
        }
        let scan = cpu.scans().saturating_sub(1);
        let written = self.sink.write(&self.watcher, scan, cpu.scan_started_at());
        written.map_err(|error| self.output.failed(error))
    }

    pub fn finish(self, cpu: &Cpu) -> Result<(), OutputError> {
        let draft = self.sink.finish(cpu.next_scan_at());
        draft.map_err(|error| self.output.failed(error))?.commit()
    }
}
