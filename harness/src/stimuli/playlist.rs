//! Any number of files that play at once. A scan pays only for those that have a row due.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use stlc_runtime::Cpu;

use super::{Axis, Player, Position, Pulses, Stimuli};
use crate::runner::{Inputs, RunError};

#[derive(Debug, Default)]
pub struct Playlist<'s> {
    pub players: Vec<Player<'s>>,
    /// For each axis, where each player's next row is due.
    queues: [BTreeSet<(u64, usize)>; 2],
    /// A case's own writes count too.
    pub(crate) pulses: Pulses,
    /// The first player that has lost a pulse.
    pub first_with_lost_pulse: Option<usize>,
}

impl<'s> Playlist<'s> {
    /// Where two write one tag before the same scan, the later one wins.
    pub fn add(&mut self, stimuli: &'s Stimuli, cpu: &Cpu) {
        self.players.push(stimuli.play(cpu));
        self.enqueue(self.players.len() - 1);
    }

    fn enqueue(&mut self, index: usize) {
        if let Some(Position(axis, due)) = self.players[index].next_due() {
            self.queues[axis as usize].insert((due, index));
        }
    }

    fn take_due(&mut self, cpu: &Cpu) -> Vec<usize> {
        let mut due = Vec::new();
        for axis in [Axis::Cycle, Axis::Time] {
            let queue = &mut self.queues[axis as usize];
            while queue.first().is_some_and(|&(at, _)| at <= axis.of(cpu)) {
                due.extend(queue.pop_first().map(|(_, index)| index));
            }
        }
        due.sort_unstable();
        due
    }
}

impl Inputs for Playlist<'_> {
    #[inline]
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        if self.queues.iter().all(BTreeSet::is_empty) {
            return Ok(ControlFlow::Continue(()));
        }
        let due = self.take_due(cpu);
        let has_company = due.len() > 1 || !self.pulses.is_empty(cpu);
        for index in due {
            let player = &mut self.players[index];
            let rows = player.rows_due(cpu);
            player.play_due_rows((has_company || rows > 1).then_some(&mut self.pulses), cpu)?;
            if player.lost_pulse().is_some() {
                self.first_with_lost_pulse.get_or_insert(index);
            }
            self.enqueue(index);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn quiet_scans(&self, cpu: &Cpu) -> u64 {
        let first_due = |axis: Axis| Some(Position(axis, self.queues[axis as usize].first()?.0));
        let dues = [Axis::Cycle, Axis::Time].into_iter().filter_map(first_due);
        dues.map(|due| due.scans_before(cpu)).min().unwrap_or(u64::MAX)
    }
}
