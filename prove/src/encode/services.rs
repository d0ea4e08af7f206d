//! What the code asks of the runtime.

use stlc_runtime::abi::{Extent, MathFunction, Service};
use stlc_runtime::data::{Area, Pointer, Width};
use stlc_runtime::image::{Request, SiteIndex};
use stlc_runtime::{Probe, Use};

use super::Encoder;
use super::cases::MOST_CASES;
use super::ground::Hidden;
use super::memory::Memory;
use super::state::State;
use super::survey::Aiming;
use super::value::Value;
use crate::circuit::{Lit, number_in};
use crate::effort::Spent;

fn name_of(function: MathFunction) -> &'static str {
    ["EXP", "LN", "SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN"][function as usize]
}

impl Encoder<'_> {
    pub(super) fn serve(
        &mut self,
        site: SiteIndex,
        arguments: &[Value; 3],
        state: &mut State,
    ) -> Result<Value, Spent> {
        let Request::Service(service) = self.image[site].request else { return Ok(Value::ZERO) };
        self.site = Some(site).filter(|&site| self.image[site].line.is_some()).or(self.site);
        let ([first, second, third], path) = (arguments, state.path.condition);
        match (service, first) {
            (Service::Math(function), Value::Known(real)) => {
                return Ok(Value::Known(function.apply(*real)));
            }
            (Service::Math(function), _) => {
                return Ok(Value::of(&self.circuit.unknown(name_of(function), first.bits(), 32)));
            }
            (Service::Library(block), _) => return self.call_library(block, arguments, state),
            (Service::Stub(_), _) => return Ok(Value::Known(1)),
            (Service::EnterErrorOb, _) => return Ok(self.enter_error_ob(state)),
            (Service::ReplacedAccu, _) => {
                let question = [first.bits(), self.hidden(state, Hidden::World)].concat();
                return Ok(Value::of(&self.circuit.unknown("REPL_VAL", question, 32)));
            }
            // A refill can only keep the watchdog away, and where that may bite, the model ends anyway.
            (Service::RefilledBudget, _) => return Ok(first.clone()),
            (Service::LeaveErrorOb, _) => self.leave_error_ob(first, state),
            (Service::Copy, _) => self.copy_bytes(first, second, third.bounds()[1], state),
            (Service::WroteIo, _) => {
                self.mirror_written_terminals(first, second.bounds()[1], state)
            }
            (Service::Sleep, _) => self.give_up(path, "the program can wait within a scan"),
            (Service::Observe(Probe::Use(meant, width)), _) => {
                self.note_use(meant, width, [first, second, third], path)
            }
            (Service::Observe(_), _) => {}
        }
        Ok(Value::ZERO)
    }

    fn copy_bytes(&mut self, to: &Value, from: &Value, length: u32, state: &mut State) {
        let before = state.memory.clone();
        let both = [from.bits(), to.bits()].concat();
        for (when, both) in self.cases(&both, state.path.condition, 1, MOST_CASES) {
            let source = Extent { start: both as u32, length };
            self.move_bytes(&before, source, (both >> 32) as u32, when, &mut state.memory);
        }
    }

    /// As a statement or a block move does it.
    pub(super) fn move_bytes(
        &mut self,
        before: &Memory,
        source: Extent,
        to: u32,
        when: Lit,
        memory: &mut Memory,
    ) {
        let bits = self.read(before, source.start, source.length);
        self.note_bytes(Use::Read, source.start, &bits, when);
        self.write_noted(memory, when, to, &bits);
    }

    pub(super) fn read_noted(&mut self, memory: &Memory, extent: Extent) -> Vec<Lit> {
        let bits = self.read(memory, extent.start, extent.length);
        self.note_bytes(Use::Read, extent.start, &bits, Lit::TRUE);
        bits
    }

    pub(super) fn write_noted(
        &mut self,
        memory: &mut Memory,
        when: Lit,
        address: u32,
        bits: &[Lit],
    ) {
        self.write(memory, when, address, bits);
        let meant = if number_in(bits) == Some(0) { Use::Reset } else { Use::Write };
        self.note_bytes(meant, address, bits, when);
    }

    /// Of an access that goes to a place when this holds.
    fn aiming(&self, when: Lit) -> Aiming {
        match when {
            Lit::TRUE => Aiming::Direct,
            _ if self.circuit.usual(when) => Aiming::Near,
            _ => Aiming::Far,
        }
    }

    fn note_bytes(&mut self, meant: Use, address: u32, bits: &[Lit], when: Lit) {
        let aiming = self.aiming(when);
        let Some(survey) = &mut self.findings else { return };
        for (address, byte) in (address..).zip(bits.chunks(8).rev()) {
            survey.note(meant, address, u8::MAX, number_in(byte).is_none(), aiming);
        }
    }

    fn note_use(
        &mut self,
        meant: Use,
        width: Width,
        [value, address, bit]: [&Value; 3],
        path: Lit,
    ) {
        let number = number_in(&value.bits()[..width.bits() as usize]);
        let meant = if meant == Use::Write && number == Some(0) { Use::Reset } else { meant };
        let bits =
            if width == Width::Bit { self.values_of(bit, path) } else { vec![(Lit::TRUE, 0)] };
        let (mut places, mut follows_start) = (Vec::new(), false);
        for (when, address) in self.values_of(address, path) {
            // An index that counts from 1 starts just before its array.
            let aiming =
                self.aiming(when).max(if follows_start { Aiming::Near } else { Aiming::Far });
            follows_start = self.circuit.usual(when);
            let aiming = if bits.len() > 1 { aiming.min(Aiming::Near) } else { aiming };
            places.extend(bits.iter().map(|&(_, bit)| ((address, bit % 8), aiming)));
        }
        if let Some(survey) = &mut self.findings {
            survey.note_access(meant, &places, width, number.is_none());
        }
    }

    fn mirror_written_terminals(&mut self, pointer: &Value, length: u32, state: &mut State) {
        let bits = pointer.bits();
        let is_peripheral = self.circuit.equals(&bits[24..27], Area::Peripheral as u64);
        let under = self.circuit.and(state.path.condition, is_peripheral);
        for (when, byte) in self.values_of(&Value::of(&bits[3..19]), under) {
            let when = self.circuit.and(when, is_peripheral);
            self.mirror_terminals(&mut state.memory, when, Extent { start: byte, length });
        }
    }

    /// After a write through this pointer.
    pub(super) fn wrote(&mut self, memory: &mut Memory, when: Lit, pointer: Pointer, length: u32) {
        if pointer.area() == Area::Peripheral {
            self.mirror_terminals(memory, when, Extent { start: pointer.offset().byte(), length });
        }
    }

    /// What is written to the terminals goes to the output image too.
    pub(super) fn mirror_terminals(&mut self, memory: &mut Memory, when: Lit, bytes: Extent) {
        let layout = &self.image.layout;
        for number in bytes.start..bytes.end().min(layout.outputs.length) {
            let byte = self.byte(memory, layout.output_terminals.start + number);
            self.write(memory, when, layout.outputs.start + number, &byte);
        }
    }

    pub(super) fn read_inputs(&mut self, memory: &mut Memory, when: Lit) {
        let layout = &self.image.layout;
        self.transfer(
            memory,
            when,
            layout.input_terminals.start,
            layout.inputs.start,
            layout.inputs.length,
        );
    }

    pub(super) fn write_outputs(&mut self, memory: &mut Memory, when: Lit) {
        let layout = &self.image.layout;
        self.transfer(
            memory,
            when,
            layout.outputs.start,
            layout.output_terminals.start,
            layout.outputs.length,
        );
    }

    /// The bytes in which a process image and its terminals may differ.
    fn transfer(&mut self, memory: &mut Memory, when: Lit, from: u32, to: u32, length: u32) {
        let mut numbers: Vec<u32> = (0..length)
            .filter(|&at| self.ground.start_value(from + at) != self.ground.start_value(to + at))
            .collect();
        for start in [from, to] {
            let extent = Extent { start, length };
            let addresses =
                memory.written_in(extent).into_iter().chain(self.ground.varying_in(extent));
            numbers.extend(addresses.map(|address| address - start));
        }
        numbers.sort_unstable();
        numbers.dedup();
        for number in numbers {
            let byte = self.byte(memory, from + number);
            self.write(memory, when, to + number, &byte);
        }
    }
}
