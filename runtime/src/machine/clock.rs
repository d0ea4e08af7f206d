//! The CPU's clock: what moves with it, what it answers, and when each answer next changes.
//!
//! A run that uses the time says so, or idle time could not be skipped: through `relies_until`, `drift` or
//! `stamp` if it can tell when its answer changes, and else by taking the time from [`Machine::very_time`].

use super::{Machine, Rules};
use crate::abi::Extent;
use crate::data::Micros;
use crate::data::time::{DAY_MS, Moment};

/// The half periods of the clock memory's eight bits, in milliseconds.
pub const CLOCK_HALF_PERIODS_MS: [u64; 8] = [50, 100, 200, 250, 400, 500, 800, 1000];

/// For each byte of a DATE_AND_TIME, how often it can change, in milliseconds.
const DATE_PERIODS_MS: [i64; 8] = [DAY_MS, DAY_MS, DAY_MS, 3_600_000, 60_000, 1_000, 10, 1];
const TICK_MASK: u32 = 0x7FFF_FFFF;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Ticks {
    pub now: i32,
    may_have_wrapped: bool,
}

impl Ticks {
    /// Data blocks outlive a restart, and the system time does not.
    pub fn is_from_before_restart(self, reading: i32) -> bool {
        reading > self.now && !self.may_have_wrapped
    }

    pub fn between(earlier: i32, later: i32) -> i32 {
        later.wrapping_sub(earlier) & TICK_MASK as i32
    }
}

impl Machine {
    pub fn now(&self) -> Moment {
        Moment(self.state.epoch.0 + self.state.clock.millis() as i64)
    }

    /// The system time of SFC 64, which starts at 0 with each restart and again after 2^31 - 1 ms.
    pub fn tick_count(&self) -> u32 {
        self.since_restart().millis() as u32 & TICK_MASK
    }

    fn since_restart(&self) -> Micros {
        self.state.clock - self.state.restarted_at
    }

    /// The system time, for a block that keeps readings of it in its instance.
    pub fn ticks(&self) -> Ticks {
        let has_wrapped = self.since_restart().millis() > TICK_MASK.into();
        Ticks {
            now: self.tick_count() as i32,
            may_have_wrapped: has_wrapped || self.rules == Rules::RecordingVersion1,
        }
    }

    pub fn very_time(&mut self) -> Micros {
        self.disturb();
        self.state.clock
    }

    pub fn very_moment(&mut self) -> Moment {
        self.disturb();
        self.now()
    }

    /// When the system time will have gone on by so much.
    pub fn tick_after(&self, ticks: u64) -> Micros {
        self.state.restarted_at + Micros::from_millis(self.since_restart().millis() + ticks)
    }

    /// Writes the date and time. A trial is told of the bytes in the mask.
    pub fn write_date(&mut self, extent: Extent, mask: u32) {
        let now = self.now();
        if self.is_on_trial() {
            for (index, period) in
                (0..).zip(DATE_PERIODS_MS).filter(|(index, _)| mask >> index & 1 != 0)
            {
                let left = (period - now.0.rem_euclid(period)) as u64;
                let change = Micros::from_millis(self.state.clock.millis() + left);
                self.drift(Extent { start: extent.start + index, length: 1 }, change);
            }
        }
        self.bytes_mut(extent).copy_from_slice(&now.to_bytes());
    }

    /// Its address in the arena.
    pub fn clock_memory(&self) -> Option<u32> {
        self.config.clock_byte.map(|byte| self.image.layout.flags.start + u32::from(byte))
    }

    /// When the first of these bits of the clock memory changes.
    pub fn next_clock_edge(&self, mut bits: u8) -> Micros {
        let mut first = Micros::MAX;
        while bits != 0 {
            let half = Micros::from_millis(CLOCK_HALF_PERIODS_MS[bits.trailing_zeros() as usize]);
            first = first.min(self.state.clock.next_on_grid(half));
            bits &= bits - 1;
        }
        first
    }

    /// Moves the clock on, unless it is past `time` already.
    #[inline]
    pub fn advance_to(&mut self, time: Micros) {
        self.state.clock = self.state.clock.max(time);
        let clock = self.state.clock;
        if clock >= self.state.timers.next_change {
            self.count_timers_down();
        }
        if let Some(address) = self.clock_memory() {
            self.memory[address as usize] = clock_byte_at(clock);
        }
    }

    /// For the program's own waiting.
    pub fn wait(&mut self, time: Micros) {
        self.adopt_timers();
        let clock = self.very_time();
        self.advance_to(clock + time);
    }

    /// Back or forth, but not past the start or the expiry of a timer.
    pub fn set_clock(&mut self, time: Micros) {
        self.state.clock = time;
        self.state.timers.next_change = Micros::ZERO;
        self.advance_to(time);
    }
}

#[inline(never)]
fn clock_byte_at(clock: Micros) -> u8 {
    let phases = CLOCK_HALF_PERIODS_MS.map(|half| (clock.0 / (half * 1000)) as u8 & 1);
    phases.iter().rev().fold(0, |bits, phase| bits << 1 | phase)
}
