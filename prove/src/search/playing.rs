//! Random runs on the real CPU, which knows what the model does not.

use fastrand::Rng;

use super::Search;
use super::path::{Path, Step};
use crate::effort::{Spent, Ticks};

/// In scans. The share usually ends it sooner.
const LONGEST_WAIT: u64 = 1 << 28;
const STEPS: usize = 100;
const TICKS_PER_STEP: Ticks = 2_000;

impl Search<'_> {
    pub(super) fn play(&mut self, seed: u64) -> Result<(), Spent> {
        let mut rng = Rng::with_seed(seed);
        // Past a gap, any field may matter.
        let choices = [self.fields.read_by(&self.base), (0..self.fields.all.len()).collect()];
        while !self.is_settled() {
            let fields = &choices[rng.usize(..2)];
            let start = rng.choice(&self.hints).filter(|_| rng.bool()).cloned().unwrap_or_default();
            let path = [start, self.random_path(fields, &mut rng)].concat();
            self.effort.spend(path.len() as Ticks * TICKS_PER_STEP)?;
            self.tell(&[], &path);
        }
        Ok(())
    }

    /// What takes hours and no input is found soonest by just letting it run.
    pub(super) fn wait(&mut self) {
        let wait = Step { skipped: LONGEST_WAIT, writes: Vec::new() };
        self.tell(&[], &[Step::default(), wait]);
    }

    fn random_path(&self, fields: &[usize], rng: &mut Rng) -> Path {
        let longest_pause = 1 << rng.u32(..10);
        let count = 1 + (fields.len() >> rng.u32(1..6));
        let step = |_| {
            let write = |_| {
                let field = *rng.choice(fields)?;
                Some((field, self.fields.all[field].random_value(rng.u32(..2), rng)))
            };
            let writes = (0..count).filter_map(write).collect();
            Step { writes, skipped: rng.u64(..longest_pause) }
        };
        (0..STEPS).map(step).collect()
    }
}
