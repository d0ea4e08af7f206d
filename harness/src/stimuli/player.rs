//! Plays one inputs CSV, and notices what of it the program never sees.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use stlc_runtime::data::{Value, Width};
use stlc_runtime::{Cpu, Tag, Typing};

use super::{Position, Row, Stimuli};
use crate::runner::{Inputs, RunError};

/// Why a run with these inputs shows less than it seems to.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    #[error("it has no value to play")]
    Empty,
    #[error("the run ended before the row at {0}, and no row until then changed anything")]
    NeverPlayed(Position),
    #[error(
        "the pulse of {tag} that ends at {end} falls between two scans, so the program never sees it: \
         lengthen it, or shorten the cycle time"
    )]
    LostPulse { tag: String, end: Position },
}

#[derive(Debug, Clone)]
pub struct Player<'s> {
    stimuli: &'s Stimuli,
    next_row: usize,
    origin: u64,
    repeats: bool,
    has_changed_anything: bool,
    lost_pulse: Option<Shortfall>,
}

impl Stimuli {
    /// Starts at the CPU's next scan.
    pub fn play(&self, cpu: &Cpu) -> Player<'_> {
        Player {
            stimuli: self,
            next_row: 0,
            origin: self.axis.of(cpu),
            repeats: false,
            has_changed_anything: false,
            lost_pulse: None,
        }
    }

    /// After the last row it starts again.
    pub fn repeat(&self, cpu: &Cpu) -> Player<'_> {
        Player { repeats: true, ..self.play(cpu) }
    }

    /// The first value that these rows change and take back, with no scan between.
    fn pulse_in(&self, rows: &[Row], cpu: &Cpu) -> Option<Shortfall> {
        let mut courses: BTreeMap<usize, Vec<&Value>> = BTreeMap::new();
        for (index, value) in rows.iter().flat_map(|row| &self.values[row.values.clone()]) {
            courses.entry(*index).or_default().push(value);
        }
        let end = Position(self.axis, rows.last()?.at);
        courses.into_iter().find_map(|(index, course)| {
            let tag = &self.tags[index];
            let is_lost = is_pulse(tag, &cpu.read(tag).ok()?, course);
            is_lost.then(|| Shortfall::LostPulse { tag: tag.name.clone(), end })
        })
    }
}

/// A number may be sampled faster than it is scanned, so only a lone spike counts as its pulse.
fn is_pulse<'v>(tag: &Tag, before: &'v Value, mut course: Vec<&'v Value>) -> bool {
    course.insert(0, before);
    course.dedup();
    let is_byte_of_signals =
        tag.ty.width() == Some(Width::Byte) && tag.is_input() && tag.typing == Typing::Undeclared;
    if tag.ty.width() != Some(Width::Bit) && !is_byte_of_signals {
        return matches!(course[..], [first, _, last] if first == last);
    }
    let mut changed = 0;
    course.windows(2).any(|pair| {
        let [Value::Bits(old), Value::Bits(new)] = pair else { return false };
        let changes_again = changed & (old ^ new) != 0;
        changed |= old ^ new;
        changes_again
    })
}

impl Player<'_> {
    /// Where the next row is on the CPU's own scale.
    pub(super) fn next_due(&self) -> Option<Position> {
        let row = self.stimuli.rows.get(self.next_row)?;
        Some(Position(self.stimuli.axis, self.origin.saturating_add(row.at)))
    }

    pub fn lost_pulse(&self) -> Option<&Shortfall> {
        self.lost_pulse.as_ref()
    }

    /// For the end of a run. A run may well be shorter than its inputs.
    pub fn shortfall(&self) -> Option<Shortfall> {
        match self.first_unplayed() {
            _ if self.stimuli.values.is_empty() => Some(Shortfall::Empty),
            Some(at) if !self.has_changed_anything && self.lost_pulse.is_none() => {
                Some(Shortfall::NeverPlayed(at))
            }
            _ => self.lost_pulse.clone(),
        }
    }

    /// What of the file a run has left out, though that is no fault.
    pub fn remarks(&self) -> Vec<String> {
        let unplayed =
            self.first_unplayed().map(|at| format!("the rows from {at} on were not reached"));
        self.stimuli.remark().into_iter().chain(unplayed).collect()
    }

    fn first_unplayed(&self) -> Option<Position> {
        let row = self.stimuli.rows[self.next_row..].iter().find(|row| !row.values.is_empty())?;
        Some(Position(self.stimuli.axis, row.at))
    }

    fn play_rows(&mut self, count: usize, cpu: &mut Cpu) -> Result<(), RunError> {
        let stimuli = self.stimuli;
        let rows = &stimuli.rows[self.next_row..][..count];
        self.next_row += count;
        if count > 1 && self.lost_pulse.is_none() {
            self.lost_pulse = stimuli.pulse_in(rows, cpu);
        }
        for (index, value) in &stimuli.values[rows[0].values.start..rows[count - 1].values.end] {
            let tag = &stimuli.tags[*index];
            self.has_changed_anything = self.has_changed_anything || cpu.read(tag)? != *value;
            cpu.write(tag, value)?;
        }
        Ok(())
    }
}

impl Inputs for Player<'_> {
    #[inline]
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        let now = self.stimuli.axis.of(cpu);
        if self.repeats && self.next_row == self.stimuli.rows.len() {
            self.next_row = 0;
            self.origin = now;
        }
        let rest = &self.stimuli.rows[self.next_row..];
        let due = rest.iter().take_while(|row| row.at <= now - self.origin).count();
        if due > 0 {
            self.play_rows(due, cpu)?;
        }
        Ok(ControlFlow::Continue(()))
    }
}
