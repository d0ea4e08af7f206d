//! Inputs that change while a program runs.

mod cells;
mod player;
mod playlist;
mod random;
mod read;
mod records;

use std::fmt;
use std::ops::Range;

use stlc_runtime::data::{Micros, Value};
use stlc_runtime::{Cpu, Tag};

pub use cells::CellError;
pub use player::{Player, Shortfall};
pub use playlist::Playlist;
pub use random::RandomInputs;
pub use read::{InputsError, Outputs};

/// What a row's first cell counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Axis {
    #[default]
    Cycle,
    /// In microseconds.
    Time,
}

impl Axis {
    /// Where the CPU's next scan is.
    fn of(self, cpu: &Cpu) -> u64 {
        if self == Self::Cycle { cpu.scans() } else { cpu.next_scan_at().0 }
    }
}

/// When a row applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position(Axis, u64);

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Axis::Cycle, scan) => write!(f, "scan {scan}"),
            Self(Axis::Time, time) => Micros(time).fmt(f),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Row {
    at: u64,
    /// Its part of the stimuli's values.
    values: Range<usize>,
}

/// The rows of an inputs CSV, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stimuli {
    axis: Axis,
    tags: Vec<Tag>,
    rows: Vec<Row>,
    /// Each with the index of its tag.
    values: Vec<(usize, Value)>,
    /// The headings of the columns that hold results, and are not played.
    left_out: Vec<String>,
}

impl Stimuli {
    /// What a user should know of the columns that are not played, if there are any.
    pub fn remark(&self) -> Option<String> {
        const NAMED: usize = 5;
        let (named, rest) = self.left_out.split_at(self.left_out.len().min(NAMED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let remark = format!("results are not played, which leaves out {}{more}", named.join(", "));
        Some(remark).filter(|_| !named.is_empty())
    }
}
