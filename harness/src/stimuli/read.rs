//! Reads an inputs CSV.

use std::collections::HashMap;

use csv::StringRecord;
use stlc_runtime::data::{Elementary, Value};
use stlc_runtime::{Cpu, Given, Tag, TagError, TagPlace, Typing, Usage};

use super::cells::{self, CellError, Notation};
use super::records::{Records, line_number, trimmed};
use super::{Axis, Row, Stimuli};
use crate::trace::is_time_cell;

/// How far down the header may be, below a title and notes.
const HEADER_SEARCH_ROWS: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InputsError {
    #[error(
        "no row starts with `cycle` or `time`, which must be the first column of the header, before the tags"
    )]
    NoHeader,
    #[error("it holds only results, and no input to play")]
    OnlyResults,
    #[error("line {line}, column {column}: {reason}")]
    Cell { line: usize, column: usize, reason: CellError },
}

/// What becomes of a column that names an output. A trace's are never played.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutputColumns {
    Played,
    LeftOut,
}

/// Where the header is, and how the file is cut into cells.
struct Table<'a> {
    text: &'a str,
    delimiter: u8,
    rows_above_body: usize,
    header: StringRecord,
    axis: Axis,
    axis_column: usize,
}

impl<'a> Table<'a> {
    /// The delimiter is the one that gives the header the most columns.
    fn find(text: &'a str) -> Option<Self> {
        let candidates = [b'|', b'\t', b';', b','].into_iter().filter_map(|delimiter| {
            let mut records = Records::new(text, delimiter, 0);
            (1..=HEADER_SEARCH_ROWS).find_map(|rows_above_body| {
                let header = records.advance()?;
                let (axis_column, first) =
                    trimmed(header).enumerate().find(|(_, cell)| !cell.is_empty())?;
                let axis = axis_named(first)?;
                Some(Self {
                    text,
                    delimiter,
                    rows_above_body,
                    header: header.clone(),
                    axis,
                    axis_column,
                })
            })
        });
        candidates.max_by_key(|table| table.header.len())
    }

    fn body(&self) -> Records<'a> {
        Records::new(self.text, self.delimiter, self.rows_above_body)
    }

    /// A trace has `time` after `cycle`. A program may have a tag of that name too.
    fn is_trace(&self, cpu: &Cpu) -> bool {
        let column = self.axis_column + 1;
        let heading = self.header.get(column).unwrap_or_default().trim();
        let holds_times =
            || self.body().advance().and_then(|row| row.get(column)).is_some_and(is_time_cell);
        self.axis == Axis::Cycle
            && axis_named(heading) == Some(Axis::Time)
            && (cpu.program().image().tags.resolve(heading).is_err() || holds_times())
    }

    fn error(&self, record: &StringRecord, column: usize, reason: CellError) -> InputsError {
        InputsError::Cell { line: line_number(record, self.text), column: column + 1, reason }
    }
}

fn axis_named(heading: &str) -> Option<Axis> {
    let axes = [("cycle", Axis::Cycle), ("time", Axis::Time)];
    axes.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(heading)).map(|(_, axis)| axis)
}

/// A trace gives the bits of a double word as a whole number. Those of a REAL are never small.
fn is_traced_as(bits: u32, tag: &Tag) -> bool {
    let is_plausible = tag.usage != Usage::Real || !f32::from_bits(bits).is_subnormal();
    tag.ty == Elementary::DWord.into() && is_plausible
}

#[derive(Debug, Clone, Copy)]
enum Column {
    Headless,
    Skipped,
    /// With the index of its tag.
    Played(usize),
}

struct Reader<'a> {
    table: &'a Table<'a>,
    cpu: &'a Cpu,
    notation: Notation,
    is_trace: bool,
    columns: Vec<Column>,
    stimuli: Stimuli,
    /// For each tag, whether a cell has shown its column to be one of REALs.
    has_fractions: Vec<bool>,
    /// The whole numbers for double words of no known type: the index of the value, and the number.
    whole_numbers: Vec<(usize, i64)>,
    /// For each tag, the first of them that could be misread.
    doubts: Vec<Option<InputsError>>,
}

impl Stimuli {
    pub fn parse(text: &str, cpu: &Cpu, outputs: OutputColumns) -> Result<Self, InputsError> {
        let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\x1A');
        let table = Table::find(text).ok_or(InputsError::NoHeader)?;
        let mut reader = Reader {
            table: &table,
            cpu,
            notation: Notation::of(table.body(), table.delimiter, text),
            is_trace: table.is_trace(cpu),
            columns: Vec::new(),
            stimuli: Self { axis: table.axis, ..Self::default() },
            has_fractions: vec![false; table.header.len()],
            whole_numbers: Vec::new(),
            doubts: vec![None; table.header.len()],
        };
        reader.header(outputs)?;
        let mut body = table.body();
        while let Some(record) = body.advance() {
            reader.row(record)?;
        }
        reader.finish()
    }
}

impl Reader<'_> {
    fn header(&mut self, outputs: OutputColumns) -> Result<(), InputsError> {
        let table = self.table;
        let is_trace = self.is_trace;
        let mut headings: HashMap<TagPlace, &str> = HashMap::new();
        for (column, cell) in trimmed(&table.header).enumerate() {
            if cell.is_empty() || column <= table.axis_column + usize::from(is_trace) {
                self.columns.push(if cell.is_empty() { Column::Headless } else { Column::Skipped });
                continue;
            }
            let fail = |reason| table.error(&table.header, column, reason);
            let tag = self.resolve(cell).map_err(fail)?;
            if is_trace && !tag.is_input() || outputs == OutputColumns::LeftOut && tag.is_output() {
                self.columns.push(Column::Skipped);
                self.stimuli.left_out.push(tag.name);
                continue;
            }
            if let Some(earlier) = headings.insert(tag.place, cell) {
                return Err(fail(CellError::SameColumn(cell.to_owned(), earlier.to_owned())));
            }
            self.columns.push(Column::Played(self.stimuli.tags.len()));
            self.stimuli.tags.push(tag);
        }
        match (self.stimuli.tags.len(), self.stimuli.left_out.len()) {
            (0, 1..) => Err(InputsError::OnlyResults),
            _ => Ok(()),
        }
    }

    fn resolve(&self, cell: &str) -> Result<Tag, CellError> {
        let tags = &self.cpu.program().image().tags;
        // A spreadsheet's mark for "this is text".
        let tag = match (tags.resolve(cell), cell.strip_prefix('\'')) {
            (Err(TagError::Unknown(_)), Some(rest)) => tags.resolve(rest),
            (found, _) => found,
        };
        let tag = tag.map_err(CellError::of_heading)?;
        self.cpu.read(&tag)?;
        Ok(tag)
    }

    fn row(&mut self, record: &StringRecord) -> Result<(), InputsError> {
        let table = self.table;
        let first = record.get(table.axis_column).unwrap_or_default().trim();
        let fail = |reason| table.error(record, table.axis_column, reason);
        let at = cells::position(first, table.axis, self.notation).map_err(fail)?;
        if self.stimuli.rows.last().is_some_and(|previous| previous.at > at) {
            return Err(fail(CellError::OutOfOrder(first.to_owned())));
        }
        if self.is_trace
            && let Some(Ok(seconds)) = record.get(table.axis_column + 1).map(str::parse::<f64>)
        {
            let cycles = seconds * 1e6 / self.cpu.config().cycle_time.0 as f64;
            self.stimuli.has_other_cycle_time |= (cycles - at as f64).abs() >= 0.5;
        }
        let start = self.stimuli.values.len();
        for (column, cell) in trimmed(record).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let fail = |reason| table.error(record, column, reason);
            match self.columns.get(column).unwrap_or(&Column::Headless) {
                Column::Headless => return Err(fail(CellError::NoHeading(cell.to_owned()))),
                Column::Skipped => {}
                &Column::Played(index) => self.cell(index, cell, &fail).map_err(fail)?,
            }
        }
        self.stimuli.rows.push(Row { at, values: start..self.stimuli.values.len() });
        Ok(())
    }

    fn cell(
        &mut self,
        index: usize,
        cell: &str,
        fail: &dyn Fn(CellError) -> InputsError,
    ) -> Result<(), CellError> {
        let tag = &self.stimuli.tags[index];
        let text = self.notation.plain(cell)?;
        let is_open = tag.ty == Elementary::DWord.into() && tag.typing == Typing::Undeclared;
        let mut value = match text.parse() {
            Ok(bits) if self.is_trace && is_traced_as(bits, tag) => Ok(Value::Bits(bits)),
            _ => tag.parse_value(&text),
        };
        if is_open && !text.contains('#') {
            match text.parse()? {
                Given::Fraction(..) => self.has_fractions[index] = true,
                Given::Whole(whole) => {
                    self.whole_numbers.push((self.stimuli.values.len(), whole));
                    // The rest of the column may yet settle it.
                    value = value.or_else(|doubt| {
                        self.doubts[index].get_or_insert_with(|| fail(doubt.into()));
                        Ok(Value::Bits(0))
                    });
                }
                _ => {}
            }
        }
        let value = value?;
        self.cpu.check_write(tag, &value)?;
        self.stimuli.values.push((index, value));
        Ok(())
    }

    /// A spreadsheet saves 13.0 as `13`, so in a column that has fractions every number is a REAL.
    fn finish(mut self) -> Result<Stimuli, InputsError> {
        let mut columns = self.doubts.into_iter().zip(&self.has_fractions);
        if let Some(doubt) = columns.find_map(|(doubt, &is_settled)| doubt.filter(|_| !is_settled))
        {
            return Err(doubt);
        }
        for (position, whole) in self.whole_numbers {
            let (index, value) = &mut self.stimuli.values[position];
            if self.has_fractions[*index] {
                *value = Value::Bits((whole as f32).to_bits());
            }
        }
        Ok(self.stimuli)
    }
}
