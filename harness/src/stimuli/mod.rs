//! Inputs that change while a program runs.

mod cells;
mod pages;
mod player;
mod playlist;
mod pulses;
mod random;
mod read;
mod records;
mod saving;

use std::fmt;

use stlc_runtime::data::Micros;
use stlc_runtime::{Cpu, Tag};

pub use cells::CellError;
pub use player::{Player, Shortfall};
pub use playlist::Playlist;
pub(crate) use pulses::{Author, Pulses};
pub use random::RandomInputs;
pub use read::{InputsError, OutputColumns};
pub use records::OpenText;
pub use saving::InputsWriter;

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

impl Position {
    /// How many of the next scans come before it.
    fn scans_before(self, cpu: &Cpu) -> u64 {
        match self {
            Self(Axis::Cycle, scan) => scan.saturating_sub(cpu.scans()),
            Self(Axis::Time, time) => cpu.scans_before(Micros(time)),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Axis::Cycle, scan) => write!(f, "scan {scan}"),
            Self(Axis::Time, time) => Micros(time).fmt(f),
        }
    }
}

/// The rows of an inputs CSV, in order.
#[derive(Debug, Default)]
pub struct Stimuli {
    axis: Axis,
    tags: Vec<Tag>,
    /// Only the last row can be without a value.
    pages: pages::Pages,
    /// The headings of the columns that hold results, and are not played.
    left_out: Vec<String>,
    /// It is a trace whose times are not those of its scans here.
    has_other_cycle_time: bool,
}

impl Stimuli {
    pub(crate) fn tags(&self) -> &[Tag] {
        &self.tags
    }

    /// What a user should know of the way that it is played.
    pub fn remarks(&self) -> Vec<String> {
        const NAMED: usize = 5;
        let mut remarks = Vec::new();
        let (named, rest) = self.left_out.split_at(self.left_out.len().min(NAMED));
        if !named.is_empty() {
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            remarks.push(format!(
                "results are not played, which leaves out {}{more}",
                named.join(", ")
            ));
        }
        if self.has_other_cycle_time {
            remarks.push(
                "it was traced at another cycle time, and its rows play by `cycle`".to_owned(),
            );
        }
        remarks
    }
}
