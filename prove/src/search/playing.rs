//! Random runs on the real CPU, which knows what the model does not.

use fastrand::Rng;

use super::Search;
use super::path::{Path, Step};
use crate::effort::{Spent, Ticks};

const STEPS: usize = 100;
const TICKS_PER_STEP: Ticks = 2_000;

impl Search<'_> {
    pub(super) fn play(&mut self, seed: u64) -> Result<(), Spent> {
        let mut rng = Rng::with_seed(seed);
        let fields = self.fields.read_by(&self.base);
        while !self.is_settled() {
            let start = rng.choice(&self.hints).filter(|_| rng.bool()).cloned().unwrap_or_default();
            let path = [start, self.random_path(&fields, &mut rng)].concat();
            self.effort.spend(path.len() as Ticks * TICKS_PER_STEP)?;
            self.tell(&[], &path);
        }
        Ok(())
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
