//! Plays one inputs CSV, and notices what of it the program never sees.

use std::ops::ControlFlow;
use std::sync::Arc;

use stlc_runtime::Cpu;

use super::pages::Page;
use super::{Author, Position, Pulses, Stimuli};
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
    page: Arc<Page>,
    /// Past the page's rows only at the end of the last page.
    next_row: usize,
    origin: u64,
    repeats: bool,
    has_changed_anything: bool,
    /// For when it plays alone.
    pulses: Pulses,
    lost_pulse: Option<Shortfall>,
}

impl Stimuli {
    /// Starts at the CPU's next scan.
    pub fn play(&self, cpu: &Cpu) -> Player<'_> {
        Player {
            stimuli: self,
            page: self.pages.first.clone(),
            next_row: 0,
            origin: self.axis.of(cpu),
            repeats: false,
            has_changed_anything: false,
            pulses: Pulses::default(),
            lost_pulse: None,
        }
    }

    /// After the last row it starts again.
    pub fn repeat(&self, cpu: &Cpu) -> Player<'_> {
        Player { repeats: !self.pages.first.rows.is_empty(), ..self.play(cpu) }
    }
}

impl Player<'_> {
    /// Where the next row is on the CPU's own scale.
    pub(super) fn next_due(&self) -> Option<Position> {
        let row = self.page.rows.get(self.next_row)?;
        Some(Position(self.stimuli.axis, self.origin.saturating_add(row.at)))
    }

    pub fn lost_pulse(&self) -> Option<&Shortfall> {
        self.lost_pulse.as_ref()
    }

    /// For the end of a run. A run may well be shorter than its inputs.
    pub fn shortfall(&self) -> Option<Shortfall> {
        match self.first_unplayed() {
            _ if self.stimuli.pages.first.values.is_empty() => Some(Shortfall::Empty),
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
        self.stimuli.remarks().into_iter().chain(unplayed).collect()
    }

    fn first_unplayed(&self) -> Option<Position> {
        let row = self.page.rows.get(self.next_row).filter(|row| !row.values.is_empty())?;
        Some(Position(self.stimuli.axis, row.at))
    }

    /// No more than two are counted.
    #[inline]
    pub(super) fn rows_due(&self, cpu: &Cpu) -> usize {
        let elapsed = self.stimuli.axis.of(cpu) - self.origin;
        let coming =
            self.page.rows[self.next_row..].iter().map(|row| row.at).chain(self.page.following);
        coming.take(2).take_while(|&at| at <= elapsed).count()
    }

    fn play_row(&mut self, mut pulses: Option<&mut Pulses>, cpu: &mut Cpu) -> Result<(), RunError> {
        let (stimuli, row) = (self.stimuli, &self.page.rows[self.next_row]);
        let author = Author::Row(Position(stimuli.axis, row.at));
        for (index, value) in &self.page.values[row.values.clone()] {
            let tag = &stimuli.tags[*index];
            if let Some(pulses) = &mut pulses {
                pulses.note(author, tag, [&cpu.read(tag)?, value], cpu);
            }
            self.has_changed_anything = self.has_changed_anything || cpu.read(tag)? != *value;
            cpu.write(tag, value)?;
        }
        self.next_row += 1;
        if self.next_row == self.page.rows.len() && self.page.following.is_some() {
            self.page =
                stimuli.pages.after(&self.page).map_err(|error| RunError::Inputs(error.into()))?;
            self.next_row = 0;
        }
        Ok(())
    }

    /// A row that has its scan to itself can lose no pulse, and needs no `pulses`.
    pub(super) fn play_due_rows(
        &mut self,
        mut pulses: Option<&mut Pulses>,
        cpu: &mut Cpu,
    ) -> Result<(), RunError> {
        cpu.wake();
        while self.rows_due(cpu) > 0 {
            self.play_row(pulses.as_deref_mut(), cpu)?;
        }
        if let Some(pulse) = pulses.and_then(Pulses::take_lost)
            && let Author::Row(end) = pulse.ended_by
        {
            self.lost_pulse.get_or_insert(Shortfall::LostPulse { tag: pulse.tag, end });
        }
        Ok(())
    }
}

impl Inputs for Player<'_> {
    #[inline]
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        if self.repeats && self.next_row == self.page.rows.len() {
            self.page = self.stimuli.pages.first.clone();
            self.next_row = 0;
            self.origin = self.stimuli.axis.of(cpu);
        }
        match self.rows_due(cpu) {
            0 => {}
            due if due == 1 || self.lost_pulse.is_some() => self.play_due_rows(None, cpu)?,
            _ => {
                let mut pulses = std::mem::take(&mut self.pulses);
                self.play_due_rows(Some(&mut pulses), cpu)?;
                self.pulses = pulses;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn quiet_scans(&self, cpu: &Cpu) -> u64 {
        let after_the_last = if self.repeats { 0 } else { u64::MAX };
        self.next_due().map_or(after_the_last, |due| due.scans_before(cpu))
    }
}
