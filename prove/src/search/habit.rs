//! How one lane of the explorer chooses its steps.

use fastrand::Rng;

use super::path::{Path, Step};
use super::simulator::Simulator;

/// Of a wait that no clock ends.
const LONGEST_BLIND_WAIT: u64 = 1 << 15;

pub(super) enum Habit {
    /// It changes a few of these fields, and then lets some steps pass.
    Wander { focus: Vec<usize>, writes: usize, longest_pause: u32, pause: u32 },
    /// It takes these steps, again and again. `waited` counts the idle scans before the next.
    Repeat { steps: Path, next: usize, waited: u64 },
}

impl Habit {
    pub fn repeating(steps: Path) -> Self {
        Self::Repeat { steps, next: 0, waited: 0 }
    }

    /// For a lane that has just got somewhere by these steps. `fields` are those that matter at all.
    pub fn random(lately: &[Step], fields: &[usize], simulator: &Simulator, rng: &mut Rng) -> Self {
        let lately = &lately[lately.len().saturating_sub(1 << rng.u32(1..5))..];
        let mut focus: Vec<usize> =
            lately.iter().flat_map(|step| &step.writes).map(|&(field, _)| field).collect();
        match rng.u32(..8) {
            0 if !focus.is_empty() => {
                return Self::repeating(lately[rng.usize(..lately.len())..].to_vec());
            }
            1 => focus = rng.choose_multiple(focus, 2),
            2 => focus.extend(rng.choose_multiple(fields, 2)),
            3 | 4 => {
                let count = 1 << rng.u32(..5);
                focus = rng.choose_multiple(fields.iter().copied(), count)
            }
            5 => focus = fields.to_vec(),
            // A word with any value is likely to stop the CPU.
            _ => {
                focus = fields
                    .iter()
                    .copied()
                    .filter(|&field| simulator.fields.all[field].bits.len() == 1)
                    .collect()
            }
        }
        let writes = (focus.len() >> rng.u32(1..9)).clamp(1, 64);
        let longest_pause = [0, 0, 2, 2, 5, 5, 12, 50][rng.usize(..8)];
        Self::Wander { focus, writes, longest_pause, pause: rng.u32(..=longest_pause) }
    }

    /// How many steps of its own it has taken.
    pub fn progress(&self) -> Option<usize> {
        if let Self::Repeat { next, .. } = self { Some(*next) } else { None }
    }

    pub fn next_step(&mut self, lane: usize, simulator: &Simulator, rng: &mut Rng) -> Step {
        match self {
            Self::Wander { focus, writes, longest_pause, pause: pause @ 0 } => {
                *pause = rng.u32(..=*longest_pause);
                let mut write = |_| {
                    let field = *rng.choice(&*focus)?;
                    Some((
                        field,
                        simulator.fields.all[field]
                            .random_value(simulator.value_of(field, lane), rng),
                    ))
                };
                Step { skipped: 0, writes: (0..*writes).filter_map(&mut write).collect() }
            }
            Self::Wander { pause, .. } => {
                *pause -= 1;
                let skipped = match simulator.idle_scans(lane) {
                    Some(idle) if rng.u32(..6) == 0 => rng.u64(..=idle),
                    Some(idle) => idle,
                    None if rng.u32(..8) == 0 => {
                        rng.u64(..=LONGEST_BLIND_WAIT.min(simulator.longest_leap()))
                    }
                    None => 0,
                };
                Step { skipped, writes: Vec::new() }
            }
            Self::Repeat { steps, next, waited } => {
                let step = &steps[*next % steps.len()];
                let owed = step.skipped - *waited;
                let idle = if owed == 0 {
                    0
                } else {
                    simulator.idle_scans(lane).unwrap_or(simulator.longest_leap())
                };
                if owed > idle {
                    *waited += idle + 1;
                    return Step { skipped: idle, writes: Vec::new() };
                }
                (*next, *waited) = (*next + 1, 0);
                Step { skipped: owed, writes: step.writes.clone() }
            }
        }
    }
}
