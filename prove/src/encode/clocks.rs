//! All that follows the CPU's clock: S5 timers, the clock memory and the system time.
//!
//! What a clock decides goes through a part, so that a proof can leave time out. A simulation may let many
//! idle scans pass at once, which is a leap. To a solver the leap is always 0.

use std::collections::BTreeSet;

use stlc_runtime::CLOCK_HALF_PERIODS_MS;
use stlc_runtime::abi::Extent;
use stlc_runtime::abi::timer::{self, IS_FRESH, OUTPUT, OUTPUT_AT_EXPIRY, RUNNING};
use stlc_runtime::data::Micros;
use stlc_runtime::data::time::S5_BASES_MS;

use super::Encoder;
use super::ground::Hidden;
use super::memory::Memory;
use super::state::State;
use crate::circuit::{Bits, Circuit, Lit, constant, resized, width_for};
use crate::design::Clock;

const LONGEST_S5_TIME: Micros = Micros::from_millis(9_990_000);

/// Times are counted in quanta. Every moment at which anything happens is a whole number of them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    pub quantum: Micros,
    pub cycle: u64,
}

impl Pace {
    pub fn quanta(self, time: Micros) -> u64 {
        time.0 / self.quantum.0
    }

    pub fn of_millis(self, millis: u64) -> u64 {
        self.quanta(Micros::from_millis(millis))
    }
}

fn flag(mask: u8) -> usize {
    mask.ilog2() as usize
}

impl Encoder<'_> {
    fn timer_address(&self, number: u16) -> u32 {
        self.image.layout.timers.start + u32::from(number) * timer::BYTES
    }

    /// Those that code changes, and those that the start-up has left running.
    fn timers_in_use(&self) -> BTreeSet<u16> {
        let all = self.image.layout.timers;
        let changed = self
            .ground
            .varying_in(all)
            .map(|address| ((address - all.start) / timer::BYTES) as u16);
        let numbers = (0..self.image.sizes().timers).map(|number| number as u16);
        changed.chain(numbers.filter(|&number| self.cpu.timer_deadline(number).is_some())).collect()
    }

    fn shows_its_count(&self, number: u16) -> bool {
        let count = Extent { start: self.timer_address(number) + timer::COUNT, length: 2 };
        self.image.accesses.timer_counts.covers(count) || self.watched_timers.contains(&number)
    }

    fn timer_width(&self) -> usize {
        width_for(self.pace.quanta(LONGEST_S5_TIME) + 2 * self.pace.cycle)
    }

    /// Declares a time that runs down, and lets the time since the latest scan pass.
    pub(super) fn declare_countdown(
        &mut self,
        name: Hidden,
        start: u64,
        width: usize,
    ) -> [Bits; 2] {
        self.ground.declare(self.circuit, name, &constant(start, width));
        let before = self.ground.hidden(name);
        self.follows_time.extend(&before);
        let now = self.circuit.count_down(&before, &resized(&self.passed, width));
        [before, now]
    }

    pub(super) fn start_clocks(&mut self, state: &mut State) {
        self.timers = self.timers_in_use().into_iter().collect();
        for number in self.timers.clone() {
            self.start_timer(number, state);
        }
        if self.cpu.config().clock_byte.is_some() {
            (0..8).for_each(|bit| self.start_clock_bit(bit, state));
        }
        if self.version.uses_milliseconds() {
            self.start_ticks(state);
        }
    }

    fn start_timer(&mut self, number: u16, state: &mut State) {
        let start =
            self.cpu.timer_deadline(number).map_or(0, |deadline| self.pace.quanta(deadline));
        let [before, now] =
            self.declare_countdown(Hidden::TimeLeft(number), start, self.timer_width());
        state.set_hidden(Hidden::TimeLeft(number), now);
        let address = self.timer_address(number);
        let runs = self.byte(&state.memory, address + timer::STATUS)[flag(RUNNING)];
        self.clocks.push(Clock { runs, left: before.clone(), anchors: before });
        let count = self.read(&state.memory, address + timer::COUNT, 2);
        self.follows_time.extend(count);
        self.tidy_timer(number, &mut state.memory);
    }

    /// A count that nobody reads matters only just after a start. Starting from zeros keeps the gates for that few.
    fn tidy_timer(&mut self, number: u16, memory: &mut Memory) {
        let address = self.timer_address(number);
        self.write_bit(memory, Lit::TRUE, (address + timer::STATUS, IS_FRESH.ilog2()), Lit::FALSE);
        if !self.shows_its_count(number) {
            self.write(memory, Lit::TRUE, address + timer::COUNT, &constant(0, 24));
        }
    }

    /// `value` gives something for each time base, in quanta.
    fn by_base(&mut self, base: &[Lit], mut value: impl FnMut(&mut Circuit, u64) -> Bits) -> Bits {
        let [a, b, c, d] =
            S5_BASES_MS.map(|unit| value(self.circuit, self.pace.of_millis(unit.into())));
        let [fine, coarse] =
            [(b, a), (d, c)].map(|(odd, even)| self.circuit.choose(base[0], &odd, &even));
        self.circuit.choose(base[1], &coarse, &fine)
    }

    /// After an OB: each timer that it has started gets its time.
    pub(super) fn adopt_timers(&mut self, state: &mut State) {
        let width = self.timer_width();
        for number in self.timers.clone() {
            let address = self.timer_address(number);
            let [status, base] =
                [timer::STATUS, timer::BASE].map(|part| self.byte(&state.memory, address + part));
            if status[flag(IS_FRESH)] != Lit::FALSE {
                let count =
                    resized(&self.read(&state.memory, address + timer::COUNT, 2)[..10], width);
                let unit = self.by_base(&base, |_, unit| constant(unit, width));
                let time = self.circuit.multiply(&unit, &count);
                let left = self.circuit.add(&time, &resized(&self.offset, width));
                self.set_hidden_if(state, status[flag(IS_FRESH)], Hidden::TimeLeft(number), &left);
            }
            self.tidy_timer(number, &mut state.memory);
        }
    }

    /// Brings the timers to the present moment of the scan.
    pub(super) fn count_timers_down(&mut self, state: &mut State) {
        for number in self.timers.clone() {
            let address = self.timer_address(number);
            let left = self.hidden(state, Hidden::TimeLeft(number));
            let left = self.circuit.count_down(&left, &resized(&self.offset, left.len()));
            let is_out = !self.circuit.is_nonzero(&left);
            let is_out = self.circuit.when_time_says(is_out);
            let mut status = self.byte(&state.memory, address + timer::STATUS);
            let was_running = status[flag(RUNNING)];
            let expires = self.circuit.and(was_running, is_out);
            status[flag(OUTPUT)] =
                self.circuit.select(expires, status[flag(OUTPUT_AT_EXPIRY)], status[flag(OUTPUT)]);
            status[flag(RUNNING)] = self.circuit.and(was_running, !is_out);
            self.write(&mut state.memory, Lit::TRUE, address + timer::STATUS, &status);
            if self.shows_its_count(number) {
                let base = self.byte(&state.memory, address + timer::BASE);
                let count = self.by_base(&base, |circuit, unit| {
                    let rounded = circuit
                        .add(&resized(&left, left.len() + 1), &constant(unit - 1, left.len() + 1));
                    resized(&circuit.divide_by(&rounded, unit).0, 10)
                });
                let count = self.circuit.by_time(&count);
                let count = resized(&self.circuit.only_if(!is_out, &count), 16);
                self.write(&mut state.memory, was_running, address + timer::COUNT, &count);
            }
        }
    }

    /// A timer that does not run keeps no time, so that an idle scan changes no latch.
    pub(super) fn settle_timers(&mut self, state: &mut State) {
        for number in self.timers.clone() {
            let runs =
                self.byte(&state.memory, self.timer_address(number) + timer::STATUS)[flag(RUNNING)];
            let left = self.hidden(state, Hidden::TimeLeft(number));
            state.set_hidden(Hidden::TimeLeft(number), self.circuit.only_if(runs, &left));
        }
    }

    /// What `LC` would show of a timer, in milliseconds.
    pub(super) fn time_shown_by(&mut self, number: u16, memory: &Memory) -> Bits {
        let address = self.timer_address(number);
        let count = resized(&self.read(memory, address + timer::COUNT, 2)[..10], 24);
        let (base, quantum) = (self.byte(memory, address + timer::BASE), self.pace.quantum);
        let unit = self.by_base(&base, |_, unit| constant(Micros(unit * quantum.0).millis(), 24));
        self.circuit.multiply(&unit, &count)
    }

    fn phase_after(&mut self, bit: u8, phase: &[Lit], time: &[Lit]) -> Bits {
        let period = 2 * self.pace.of_millis(CLOCK_HALF_PERIODS_MS[usize::from(bit)]);
        let width = width_for(2 * (period + self.pace.cycle));
        let sum = self.circuit.add(&resized(phase, width), &resized(time, width));
        self.circuit.divide_by(&sum, period).1
    }

    fn start_clock_bit(&mut self, bit: u8, state: &mut State) {
        let half = self.pace.of_millis(CLOCK_HALF_PERIODS_MS[usize::from(bit)]);
        let width = width_for(2 * half);
        self.ground.declare(self.circuit, Hidden::Phase(bit), &constant(0, width));
        let before = self.ground.hidden(Hidden::Phase(bit));
        self.follows_time.extend(&before);
        state.set_hidden(Hidden::Phase(bit), self.phase_after(bit, &before, &self.passed.clone()));
        let is_low = self.circuit.is_below(&before, half);
        let edge = self.circuit.choose(is_low, &constant(half, width), &constant(2 * half, width));
        let left = self.circuit.subtract(&edge, &before);
        self.clocks.push(Clock { runs: Lit::TRUE, left, anchors: before });
    }

    pub(super) fn write_clock_memory(&mut self, state: &mut State) {
        let Some(number) = self.cpu.config().clock_byte else { return };
        let byte: [Lit; 8] = std::array::from_fn(|bit| {
            let phase = self.hidden(state, Hidden::Phase(bit as u8));
            let phase = self.phase_after(bit as u8, &phase, &self.offset.clone());
            let is_low =
                self.circuit.is_below(&phase, self.pace.of_millis(CLOCK_HALF_PERIODS_MS[bit]));
            self.circuit.when_time_says(!is_low)
        });
        self.write(
            &mut state.memory,
            Lit::TRUE,
            self.image.layout.flags.start + u32::from(number),
            &byte,
        );
    }

    fn start_ticks(&mut self, state: &mut State) {
        let fraction_width = width_for(self.pace.of_millis(1) - 1);
        self.ground.declare(self.circuit, Hidden::Ticks, &constant(0, 32));
        self.ground.declare(self.circuit, Hidden::TickFraction, &constant(0, fraction_width));
        for name in [Hidden::Ticks, Hidden::TickFraction] {
            self.follows_time.extend(self.ground.hidden(name));
        }
        let (ticks, fraction) = self.ticks_after(state, &self.passed.clone());
        state.set_hidden(Hidden::Ticks, ticks);
        state.set_hidden(Hidden::TickFraction, resized(&fraction, fraction_width));
    }

    /// The whole milliseconds that pass in this time, and the quanta that are left over.
    fn ticks_in(&mut self, fraction: &[Lit], time: &[Lit]) -> (Bits, Bits) {
        let per_tick = self.pace.of_millis(1);
        let fraction = if per_tick == 1 { &[] } else { fraction };
        let width = time.len().max(fraction.len()) + 1;
        let quanta = self.circuit.add(&resized(fraction, width), &resized(time, width));
        let (whole, fraction) = self.circuit.divide_by(&quanta, per_tick);
        (resized(&whole, 31), fraction)
    }

    fn ticks_after(&mut self, state: &State, time: &[Lit]) -> (Bits, Bits) {
        let ticks = self.hidden(state, Hidden::Ticks);
        let (whole, fraction) = self.ticks_in(&self.hidden(state, Hidden::TickFraction), time);
        let (mut sum, wraps) = self.circuit.add_carrying(&ticks[..31], &whole, Lit::FALSE);
        sum.push(self.circuit.or(ticks[31], wraps));
        (sum, fraction)
    }

    /// The milliseconds since the start of this scan.
    pub(super) fn ticks_in_cycle(&mut self, state: &State) -> Bits {
        self.ticks_in(&self.hidden(state, Hidden::TickFraction), &self.offset.clone()).0
    }

    /// Declares milliseconds that count up from 0. Gives them as of the latest scan's start.
    pub(super) fn declare_age(&mut self, name: Hidden) -> Bits {
        self.ground.declare(self.circuit, name, &constant(0, 31));
        let before = self.ground.hidden(name);
        self.follows_time.extend(&before);
        let (passed, _) =
            self.ticks_in(&self.ground.hidden(Hidden::TickFraction), &self.passed.clone());
        self.ground.advance(name, self.circuit.add(&before, &passed));
        before
    }

    /// The system time at the present moment, in 31 bits, and whether it has ever wrapped.
    pub(super) fn ticks(&mut self, state: &State) -> (Bits, Lit) {
        let (ticks, _) = self.ticks_after(state, &self.offset.clone());
        (resized(&ticks[..31], 31), resized(&ticks, 32)[31])
    }
}
