//! SFB 3-5: the IEC timers.

use super::call::{Call, Instance, Outcome};
use super::variables::Sections;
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

const IDLE: u8 = 0;
/// TP and TON are timing. TOF's input is on.
const STARTED: u8 = 1;
/// TP and TON have run out. TOF is timing.
const FINISHING: u8 = 2;

struct Timer<'a> {
    data: Instance<'a, 22>,
    ticks: Ticks,
}

impl Timer<'_> {
    fn start(&mut self, state: u8) {
        self.data.0[STATE] = state;
        self.data.set_dint(STARTED_AT, self.ticks.now);
        self.data.set_dint(CALLED_AT, self.ticks.now);
    }

    /// Updates ET, and goes to `next` when it reaches PT.
    fn count(&mut self, next: u8) {
        let called_at = self.data.dint(CALLED_AT);
        if self.ticks.is_from_before_restart(called_at) {
            // It goes on from where it was, as if its last call had been at the restart.
            self.data.set_dint(STARTED_AT, Ticks::between(called_at, self.data.dint(STARTED_AT)));
        }
        let elapsed = Ticks::between(self.data.dint(STARTED_AT), self.ticks.now);
        let preset = self.data.dint(PRESET);
        self.data.set_dint(CALLED_AT, self.ticks.now);
        self.data.set_dint(ELAPSED, elapsed.min(preset));
        if elapsed >= preset {
            self.data.0[STATE] = next;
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

/// `step` takes IN and gives Q. A PT of 0 resets the instance, and a negative one is an error.
fn run(call: &mut Call, step: fn(&mut Timer, bool) -> bool) -> Outcome {
    let ticks = call.machine.ticks();
    let mut timer = Timer { data: call.instance()?, ticks };
    let (input, preset) = (timer.data.flag(INPUT), timer.data.dint(PRESET));
    if preset <= 0 {
        timer.clear(IDLE);
        timer.data.set_flag(INPUT, input && preset < 0);
    }
    let output = preset > 0 && step(&mut timer, input);
    timer.data.set_flag(OUTPUT, output);
    Ok(preset >= 0)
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
