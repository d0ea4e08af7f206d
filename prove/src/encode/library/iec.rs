//! The IEC timers, counters and triggers.

use stlc_runtime::abi::Extent;
use stlc_runtime::data::Width;

use super::Call;
use crate::circuit::{Bits, Lit, constant, number_in, resized, sign_extended};
use crate::design::Clock;
use crate::encode::Encoder;
use crate::encode::ground::Hidden;
use crate::encode::memory::Memory;
use crate::encode::state::State;

const IDLE: u64 = 0;
const STARTED: u64 = 1;
const FINISHING: u64 = 2;

/// What a call of a timer changes.
struct Timer {
    phase: Bits,
    elapsed: Bits,
    started_at: Bits,
    called_at: Bits,
}

impl Call {
    fn variable(&self, name: &str) -> ((u32, u32), Width) {
        let variable = self.block.variable(name).expect("the block declares it");
        let address = self.instance().saturating_add(variable.offset.byte());
        ((address, variable.offset.bit()), variable.width.unwrap_or(Width::Byte))
    }
}

impl Encoder<'_> {
    fn given(&mut self, call: &Call, name: &str) -> Bits {
        let (place, width) = call.variable(name);
        self.read_value(&call.before, place, width)
    }

    fn give(&mut self, call: &Call, name: &str, bits: &[Lit], state: &mut State) {
        let (place, width) = call.variable(name);
        self.write_value(&mut state.memory, call.when, place, width, bits);
    }

    /// The block's own use of a variable is none of the program's.
    fn kept(&mut self, call: &Call, name: &str) -> Bits {
        let (place, width) = call.variable(name);
        self.peek_value(&call.before, place, width)
    }

    fn keep(&mut self, call: &Call, name: &str, bits: &[Lit], state: &mut State) {
        let (place, width) = call.variable(name);
        self.poke_value(&mut state.memory, call.when, place, bits);
        self.note_internal(Extent { start: place.0, length: width.bytes() });
    }

    pub(super) fn trigger(&mut self, call: &Call, state: &mut State) -> Lit {
        let is_falling = call.block.name == "F_TRIG";
        let (level, previous) = (self.given(call, "CLK")[0], self.kept(call, "Stat_Bit")[0]);
        let has_edge =
            self.circuit.and(level.negated_if(is_falling), previous.negated_if(!is_falling));
        self.keep(call, "Stat_Bit", &[level], state);
        self.give(call, "Q", &[has_edge], state);
        Lit::TRUE
    }

    /// Of an input that the block may not have.
    fn level_of(&mut self, call: &Call, name: &str) -> Lit {
        call.block.variable(name).map_or(Lit::FALSE, |_| self.given(call, name)[0])
    }

    fn edge_of(&mut self, call: &Call, [input, memory]: [&str; 2], state: &mut State) -> Lit {
        if call.block.variable(input).is_none() {
            return Lit::FALSE;
        }
        let (level, previous) = (self.level_of(call, input), self.kept(call, memory)[0]);
        self.keep(call, memory, &[level], state);
        self.circuit.and(level, !previous)
    }

    pub(super) fn iec_counter(&mut self, call: &Call, state: &mut State) -> Lit {
        let [up, down] =
            [["CU", "CUO"], ["CD", "CDO"]].map(|names| self.edge_of(call, names, state));
        let [resets, loads] = ["R", "LOAD"].map(|name| self.level_of(call, name));
        let (preset, old) = (self.given(call, "PV"), self.kept(call, "CV"));
        let circuit = &mut *self.circuit;
        let [is_highest, is_lowest] = [0x7FFF, 0x8000].map(|limit| circuit.equals(&old, limit));
        let (rises, falls) =
            (circuit.all([up, !down, !is_highest]), circuit.all([down, !up, !is_lowest]));
        let (counted, _) = circuit.add_carrying(&old, &[falls; 16], rises);
        let value = circuit.choose(loads, &preset, &counted);
        let value = circuit.only_if(!resets, &value);
        let (is_full, is_empty) =
            (!circuit.less(&value, &preset), !circuit.less(&constant(0, 16), &value));
        self.give(call, "CV", &value, state);
        let outputs: &[_] = match call.block.name {
            "CTU" => &[("Q", is_full)],
            "CTD" => &[("Q", is_empty)],
            _ => &[("QU", is_full), ("QD", is_empty)],
        };
        outputs.iter().for_each(|&(name, level)| self.give(call, name, &[level], state));
        Lit::TRUE
    }

    pub(super) fn iec_timer(&mut self, call: &Call, state: &mut State) -> Lit {
        let (input, preset) = (self.given(call, "IN")[0], self.given(call, "PT"));
        let [phase, elapsed, started_at, called_at] =
            ["STATE", "ET", "STIME", "ATIME"].map(|name| self.kept(call, name));
        let mut timer = Timer { phase, elapsed, started_at, called_at };
        let is_set = self.circuit.less(&constant(0, 32), &preset);
        let [is_idle, is_started, is_finishing] =
            [IDLE, STARTED, FINISHING].map(|phase| self.circuit.equals(&timer.phase, phase));
        let name = call.block.name;
        let (starts, goes_on) = match name {
            "TP" => ([input, is_idle], [Lit::TRUE, is_started]),
            "TON" => ([input, is_idle], [input, is_started]),
            _ => ([!input, is_started], [!input, is_finishing]),
        };
        let [starts, goes_on] =
            [starts, goes_on].map(|[first, second]| self.circuit.all([is_set, first, second]));
        let [timing, after] = if name == "TOF" { [FINISHING, IDLE] } else { [STARTED, FINISHING] };
        let age = self.age_of(call);
        self.add_iec_clock(call, age, timing, &preset);
        let runs_out = self.count_on(call, age, &mut timer, goes_on, &preset, state);
        self.go_to(&mut timer, runs_out, after);

        let (now, _) = self.ticks(state);
        timer.started_at = self.circuit.choose(starts, &resized(&now, 32), &timer.started_at);
        timer.called_at = self.circuit.choose(starts, &resized(&now, 32), &timer.called_at);
        if let Some(age) = age {
            let so_far = self.ticks_in_cycle(state);
            let at_scan_start = self.circuit.subtract(&constant(0, 31), &so_far);
            let is_restarted = self.circuit.and(starts, call.when);
            self.set_hidden_if(state, is_restarted, age, &at_scan_start);
        }
        self.clear(&mut timer, starts, timing);
        let is_pulsing = self.circuit.equals(&timer.phase, STARTED);
        let (rests, resting) = match name {
            "TP" => (self.circuit.and(!input, !is_pulsing), IDLE),
            "TON" => (!input, IDLE),
            _ => (input, STARTED),
        };
        self.clear(&mut timer, rests, resting);
        self.clear(&mut timer, !is_set, IDLE);

        let output = match name {
            "TP" => self.circuit.equals(&timer.phase, STARTED),
            "TON" => self.circuit.equals(&timer.phase, FINISHING),
            _ => !self.circuit.equals(&timer.phase, IDLE),
        };
        let has_preset = self.circuit.is_nonzero(&preset);
        let input = self.circuit.and(input, has_preset);
        self.poke_value(&mut state.memory, call.when, call.variable("IN").0, &[input]);
        self.give(call, "Q", &[output], state);
        self.give(call, "ET", &timer.elapsed, state);
        for (name, bits) in
            [("STATE", timer.phase), ("STIME", timer.started_at), ("ATIME", timer.called_at)]
        {
            self.keep(call, name, &bits, state);
        }
        !preset[31]
    }

    fn go_to(&mut self, timer: &mut Timer, when: Lit, phase: u64) {
        timer.phase = self.circuit.choose(when, &constant(phase, 8), &timer.phase);
    }

    fn clear(&mut self, timer: &mut Timer, when: Lit, phase: u64) {
        self.go_to(timer, when, phase);
        timer.elapsed = self.circuit.only_if(!when, &timer.elapsed);
    }

    /// Brings ET up to date, and tells whether it has reached PT.
    fn count_on(
        &mut self,
        call: &Call,
        age: Option<Hidden>,
        timer: &mut Timer,
        when: Lit,
        preset: &[Lit],
        state: &State,
    ) -> Lit {
        let (now, has_wrapped) = self.ticks(state);
        if self.may_hold_old_time(call) {
            let is_later = self.circuit.less(&resized(&now, 32), &timer.called_at);
            let is_from_before_restart = self.circuit.all([when, is_later, !has_wrapped]);
            let moved =
                resized(&self.circuit.subtract(&timer.started_at[..31], &timer.called_at), 32);
            timer.started_at =
                self.circuit.choose(is_from_before_restart, &moved, &timer.started_at);
        }
        let elapsed = match age {
            Some(age) => {
                let so_far = self.ticks_in_cycle(state);
                self.circuit.add(&self.hidden(state, age), &so_far)
            }
            None => self.circuit.subtract(&now, &timer.started_at),
        };
        let is_reached = !self.circuit.below(&elapsed, preset);
        let is_reached = self.circuit.when_time_says(is_reached);
        let elapsed = self.circuit.by_time(&elapsed);
        let elapsed = self.circuit.smaller(&elapsed, &preset[..31]);
        let elapsed = resized(&self.circuit.choose(is_reached, &preset[..31], &elapsed), 32);
        timer.elapsed = self.circuit.choose(when, &elapsed, &timer.elapsed);
        timer.called_at = self.circuit.choose(when, &resized(&now, 32), &timer.called_at);
        self.circuit.and(when, is_reached)
    }

    /// A solver can follow a time that counts up, and hardly the difference of two. That will do if nothing but the
    /// timer itself changes STIME.
    fn age_of(&self, call: &Call) -> Option<Hidden> {
        let ((start, _), _) = call.variable("STIME");
        let is_touched = |address| {
            let marks = self.version.survey.marks_at(address);
            marks.written | marks.reset | self.ground.start_value(address) != 0
                || self.fed.contains(&address)
        };
        let is_own = self.findings.is_none()
            && !self.may_hold_old_time(call)
            && !(start..start + 4).any(is_touched);
        is_own.then_some(Hidden::Age(start))
    }

    /// Only then can the time of its last call lie ahead.
    fn may_hold_old_time(&self, call: &Call) -> bool {
        let ((start, _), _) = call.variable("ATIME");
        let is_touched = |address| {
            self.version.survey.marks_at(address).written != 0 || self.fed.contains(&address)
        };
        (start..start + 4)
            .any(|address| self.ground.start_value(address) != 0 || is_touched(address))
    }

    fn add_iec_clock(&mut self, call: &Call, age: Option<Hidden>, timing: u64, preset: &[Lit]) {
        let [phase, elapsed, started_at, called_at, kept_preset] =
            ["STATE", "ET", "STIME", "ATIME", "PT"].map(|name| {
                let (place, width) = call.variable(name);
                self.peek_value(&Memory::Untouched, place, width)
            });
        self.follows_time.extend(elapsed.into_iter().chain(called_at));
        let preset = if number_in(preset).is_some() { preset } else { &kept_preset };
        let (passed, anchors) = match age {
            Some(age) if self.ground.is_declared(age) => return,
            Some(age) => {
                let before = self.declare_age(age);
                (before.clone(), before)
            }
            None => {
                let ticks = sign_extended(&self.ground.hidden(Hidden::Ticks), 31);
                (self.circuit.subtract(&ticks, &started_at), started_at)
            }
        };
        let left = self.circuit.count_down(&preset[..31], &passed);
        let left = self.circuit.times(&left, self.pace.of_millis(1), 42);
        let runs = self.circuit.equals(&phase, timing);
        self.clocks.push(Clock { runs, left, anchors });
    }
}
