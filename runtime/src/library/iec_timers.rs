//! SFB 3-5: the IEC timers.

use super::call::{Attempt, Call, Instance, Outcome};
use super::variables::Sections;
use crate::abi::Extent;
use crate::machine::Ticks;

pub(super) const SECTIONS: Sections = Sections([
    "IN: BOOL; PT: TIME",
    "Q: BOOL; ET: TIME",
    "",
    "STATE: BYTE; STIME: TIME; ATIME: TIME",
]);

const INPUT: (usize, u32) = SECTIONS.bit("IN");
const PRESET: usize = SECTIONS.byte("PT");
const OUTPUT: (usize, u32) = SECTIONS.bit("Q");
const ELAPSED: usize = SECTIONS.byte("ET");
const STATE: usize = SECTIONS.byte("STATE");
const STARTED_AT: usize = SECTIONS.byte("STIME");
const CALLED_AT: usize = SECTIONS.byte("ATIME");

const BYTES: usize = 22;

const IDLE: u8 = 0;
/// TP and TON are timing. TOF's input is on.
const STARTED: u8 = 1;
/// TP and TON have run out. TOF is timing.
const FINISHING: u8 = 2;

struct Timer<'a> {
    data: Instance<'a, BYTES>,
    ticks: Ticks,
    time_use: TimeUse,
}

/// What a call has done with the system time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TimeUse {
    None,
    /// It has only brought ET up to date, and runs out in so many milliseconds.
    Counted(u32),
    Other,
}

impl Timer<'_> {
    fn start(&mut self, state: u8) {
        self.time_use = TimeUse::Other;
        self.data.0[STATE] = state;
        self.data.set_dint(STARTED_AT, self.ticks.now);
        self.data.set_dint(CALLED_AT, self.ticks.now);
    }

    /// Updates ET, and goes to `next` when it reaches PT.
    fn count(&mut self, next: u8) {
        let called_at = self.data.dint(CALLED_AT);
        if self.ticks.is_from_before_restart(called_at) {
            self.time_use = TimeUse::Other;
            // It goes on from where it was, as if its last call had been at the restart.
            self.data.set_dint(STARTED_AT, Ticks::between(called_at, self.data.dint(STARTED_AT)));
        }
        let elapsed = Ticks::between(self.data.dint(STARTED_AT), self.ticks.now);
        let preset = self.data.dint(PRESET);
        self.data.set_dint(CALLED_AT, self.ticks.now);
        self.data.set_dint(ELAPSED, elapsed.min(preset));
        if elapsed >= preset {
            self.data.0[STATE] = next;
            self.time_use = TimeUse::Other;
        } else if self.time_use == TimeUse::None {
            self.time_use = TimeUse::Counted(preset.abs_diff(elapsed));
        }
    }

    fn clear(&mut self, state: u8) {
        self.data.0[STATE] = state;
        self.data.set_dint(ELAPSED, 0);
    }

    fn is(&self, state: u8) -> bool {
        self.data.0[STATE] == state
    }
}

/// It takes IN and gives Q.
type Step = fn(&mut Timer, bool) -> bool;

/// A PT of 0 resets the instance, and a negative one is an error.
fn update(data: Instance<BYTES>, ticks: Ticks, step: Step) -> (bool, TimeUse) {
    let mut timer = Timer { data, ticks, time_use: TimeUse::None };
    let (input, preset) = (timer.data.flag(INPUT), timer.data.dint(PRESET));
    if preset <= 0 {
        timer.clear(IDLE);
        timer.data.set_flag(INPUT, input && preset < 0);
    }
    let output = preset > 0 && step(&mut timer, input);
    timer.data.set_flag(OUTPUT, output);
    (preset >= 0, timer.time_use)
}

fn run(call: &mut Call, step: Step) -> Outcome {
    let ticks = call.machine.ticks();
    if call.machine.is_on_trial() {
        // A trial must hear of a write before it happens, so the call is rehearsed on a copy.
        let mut copy = *call.timed_instance::<BYTES>()?.0;
        let (_, time_use) = update(Instance(&mut copy), ticks, step);
        tell_trial(call, time_use)?;
    }
    Ok(update(call.timed_instance()?, ticks, step).0)
}

fn tell_trial(call: &mut Call, time_use: TimeUse) -> Attempt<()> {
    let whole = call.instance_bytes(BYTES)?;
    let part = |start: usize, end: usize| Extent {
        start: whole.start + start as u32,
        length: (end - start) as u32,
    };
    let machine = &mut *call.machine;
    let TimeUse::Counted(left) = time_use else {
        machine.touch(whole, true);
        if time_use == TimeUse::Other {
            machine.disturb();
        }
        return Ok(());
    };
    machine.touch(part(0, ELAPSED), true);
    machine.drift(part(ELAPSED, STATE), machine.tick_after(1));
    machine.touch(part(STATE, CALLED_AT), true);
    machine.stamp(part(CALLED_AT, BYTES));
    machine.relies_until(machine.tick_after(left.into()));
    Ok(())
}

pub(super) fn pulse(call: &mut Call) -> Outcome {
    run(call, |timer, input| {
        if input && timer.is(IDLE) {
            timer.start(STARTED);
        }
        if timer.is(STARTED) {
            timer.count(FINISHING);
        }
        if !input && !timer.is(STARTED) {
            timer.clear(IDLE);
        }
        timer.is(STARTED)
    })
}

pub(super) fn on_delay(call: &mut Call) -> Outcome {
    run(call, |timer, input| {
        if !input {
            timer.clear(IDLE);
        } else if timer.is(IDLE) {
            timer.start(STARTED);
        }
        if timer.is(STARTED) {
            timer.count(FINISHING);
        }
        timer.is(FINISHING)
    })
}

pub(super) fn off_delay(call: &mut Call) -> Outcome {
    run(call, |timer, input| {
        if input {
            timer.clear(STARTED);
        } else if timer.is(STARTED) {
            timer.start(FINISHING);
        }
        if timer.is(FINISHING) {
            timer.count(IDLE);
        }
        !timer.is(IDLE)
    })
}
