//! S5 timers. Their status bytes lie in the arena, where code reads them without a call. The clock
//! moves only under the runtime's hand, so that is when timers expire.

use serde::{Deserialize, Serialize};

use crate::abi::TimerKind;
use crate::abi::timer::{OUTPUT, RUNNING, START_RLO};
use crate::data::time::{S5_BASES_MS, decode_s5time};
use crate::data::{Micros, bcd};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Timer {
    /// While it runs, the clock at which it expires. Otherwise the time that was left.
    time: Micros,
    is_running: bool,
    base: u8,
    output_at_expiry: bool,
}

impl Timer {
    fn left(&self, clock: Micros) -> Micros {
        if self.is_running { self.time - clock } else { self.time }
    }

    fn stop(&mut self, status: &mut u8, left: Micros, output: bool) {
        (self.time, self.is_running) = (left, false);
        *status = *status & !(RUNNING | OUTPUT) | if output { OUTPUT } else { 0 };
    }
}

/// A timer with no clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RetainedTimer {
    status: u8,
    microseconds_left: Micros,
    base: u8,
    output_at_expiry: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Timers {
    timers: Vec<Timer>,
    /// No timer expires before this.
    next_expiry: Micros,
    /// No timer from this number on has been started.
    used: usize,
}

impl Timers {
    pub fn new(count: u32) -> Self {
        Self { timers: vec![Timer::default(); count as usize], next_expiry: Micros::MAX, used: 0 }
    }

    pub fn start(
        &mut self,
        number: u32,
        statuses: &mut [u8],
        kind: TimerKind,
        rlo: bool,
        preset: u32,
        clock: Micros,
    ) -> Option<()> {
        let (timer, status) =
            (self.timers.get_mut(number as usize)?, statuses.get_mut(number as usize)?);
        let previous = *status & START_RLO != 0;
        *status = *status & !START_RLO | if rlo { START_RLO } else { 0 };
        let output = match (kind, previous, rlo) {
            (TimerKind::Pulse | TimerKind::ExtendedPulse, false, true)
            | (TimerKind::OffDelay, true, false) => true,
            (TimerKind::OnDelay, false, true) => false,
            (TimerKind::RetentiveOnDelay, false, true) => *status & OUTPUT != 0,
            (TimerKind::Pulse | TimerKind::OnDelay, _, false)
            | (TimerKind::OffDelay, false, true) => {
                timer.stop(status, timer.left(clock), rlo);
                return Some(());
            }
            _ => return Some(()),
        };
        *timer = Timer {
            time: clock + Micros::from_millis(decode_s5time(preset)?.into()),
            is_running: true,
            base: (preset >> 12) as u8 & 3,
            output_at_expiry: matches!(kind, TimerKind::OnDelay | TimerKind::RetentiveOnDelay),
        };
        *status = *status & !OUTPUT | RUNNING | if output { OUTPUT } else { 0 };
        self.next_expiry = self.next_expiry.min(timer.time);
        self.used = self.used.max(number as usize + 1);
        self.expire(clock, statuses);
        Some(())
    }

    pub fn reset(&mut self, number: u32, statuses: &mut [u8]) -> Option<()> {
        let timer = self.timers.get_mut(number as usize)?;
        timer.stop(statuses.get_mut(number as usize)?, Micros::ZERO, false);
        Some(())
    }

    /// The count that is left, rounded up: in binary, or in BCD with its time base.
    pub fn read(&self, number: u32, clock: Micros, as_bcd: bool) -> Option<u32> {
        let timer = self.timers.get(number as usize)?;
        let count = timer
            .left(clock)
            .0
            .div_ceil(u64::from(S5_BASES_MS[usize::from(timer.base & 3)]) * 1000)
            as u32;
        Some(if as_bcd { u32::from(timer.base) << 12 | bcd::encode(count) } else { count })
    }

    pub fn expire(&mut self, clock: Micros, statuses: &mut [u8]) {
        if clock < self.next_expiry {
            return;
        }
        self.next_expiry = Micros::MAX;
        for (timer, status) in self.timers.iter_mut().zip(statuses).take(self.used) {
            if timer.is_running && timer.time <= clock {
                timer.stop(status, Micros::ZERO, timer.output_at_expiry);
            } else if timer.is_running {
                self.next_expiry = self.next_expiry.min(timer.time);
            }
        }
    }

    pub fn retained(&self, statuses: &[u8], clock: Micros) -> impl Iterator<Item = RetainedTimer> {
        self.timers.iter().zip(statuses).map(move |(timer, &status)| RetainedTimer {
            status,
            microseconds_left: timer.left(clock),
            base: timer.base,
            output_at_expiry: timer.output_at_expiry,
        })
    }

    pub fn restore(&mut self, retained: &[RetainedTimer], statuses: &mut [u8], clock: Micros) {
        for ((timer, status), kept) in self.timers.iter_mut().zip(statuses).zip(retained) {
            let is_running = kept.status & RUNNING != 0;
            let time = kept.microseconds_left + if is_running { clock } else { Micros::ZERO };
            (*timer, *status) = (
                Timer {
                    time,
                    is_running,
                    base: kept.base,
                    output_at_expiry: kept.output_at_expiry,
                },
                kept.status,
            );
        }
        self.next_expiry = Micros::ZERO;
        self.used = self.used.max(retained.len());
    }

    /// Clears the timers from `first` on, as a restart does with those that are not retentive.
    pub fn clear_from(&mut self, first: usize, statuses: &mut [u8]) {
        for (timer, status) in self.timers.iter_mut().zip(statuses).skip(first) {
            (*timer, *status) = Default::default();
        }
    }
}
