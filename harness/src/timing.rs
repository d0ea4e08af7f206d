//! How long scans take on this machine.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use stlc_runtime::{Cpu, Interest};

use crate::runner::{self, IsCancelled, Length, Onlooker, RunError};
use crate::stimuli::{Shortfall, Stimuli};

const WARM_UP_SCANS: u64 = 1_000;
const CLOCK_SAMPLES: usize = 10_001;

/// Each time is without the clock's own cost.
#[derive(Debug, Clone)]
pub struct Timing {
    /// In nanoseconds.
    pub histogram: Histogram<u64>,
    pub total: Duration,
    pub max: Duration,
    pub slowest_scan: u64,
    /// What two readings of the clock with nothing between them measure.
    pub clock_cost: Duration,
}

impl Timing {
    pub fn mean_ns(&self) -> f64 {
        self.total.as_nanos() as f64 / self.histogram.len().max(1) as f64
    }

    pub fn percentile(&self, percent: f64) -> Duration {
        Duration::from_nanos(self.histogram.value_at_percentile(percent)).min(self.max)
    }
}

fn clock_cost() -> Duration {
    let mut samples: Vec<Duration> = (0..CLOCK_SAMPLES).map(|_| Instant::now().elapsed()).collect();
    *samples.select_nth_unstable(CLOCK_SAMPLES / 2).1
}

struct Stopwatch {
    timing: Timing,
    started: Instant,
}

impl Onlooker for Stopwatch {
    fn interests(&mut self, _: &Cpu) -> Vec<Arc<Interest>> {
        Vec::new()
    }

    #[inline]
    fn before_scan(&mut self, _: &mut Cpu) -> Result<(), RunError> {
        self.started = Instant::now();
        Ok(())
    }

    #[inline]
    fn after_scan(&mut self, cpu: &Cpu) -> Result<ControlFlow<()>, RunError> {
        let elapsed = self.started.elapsed().saturating_sub(self.timing.clock_cost);
        let timing = &mut self.timing;
        timing.histogram += elapsed.as_nanos() as u64;
        timing.total += elapsed;
        if elapsed > timing.max {
            timing.max = elapsed;
            timing.slowest_scan = cpu.scans() - 1;
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Times the next `scans` scans. The inputs repeat. A copy of the CPU warms the caches first, so
/// the scans that are timed are the program's own first ones.
pub fn measure(
    cpu: &mut Cpu,
    stimuli: &Stimuli,
    scans: u64,
    is_cancelled: IsCancelled,
) -> Result<(Timing, Option<Shortfall>), RunError> {
    cpu.execute_every_scan();
    let warm_up = Length::Scans(WARM_UP_SCANS.min(scans)).end(cpu);
    runner::run(&mut cpu.clone(), warm_up, &mut stimuli.repeat(cpu), &mut (), is_cancelled)?;
    let timing = Timing {
        histogram: Histogram::new(3).expect("three digits is a valid precision"),
        total: Duration::ZERO,
        max: Duration::ZERO,
        slowest_scan: 0,
        clock_cost: clock_cost(),
    };
    let mut stopwatch = Stopwatch { timing, started: Instant::now() };
    let mut player = stimuli.repeat(cpu);
    runner::run(cpu, Length::Scans(scans).end(cpu), &mut player, &mut stopwatch, is_cancelled)?;
    Ok((stopwatch.timing, player.shortfall()))
}
