//! The system blocks. Some have a model here. Any other may give any value, or is beyond the model.

mod iec;
mod interrupts;
mod moves;
mod scale;
mod unknown;

use stlc_runtime::Use;
use stlc_runtime::abi::Extent;
use stlc_runtime::data::{Area, Pointer, Width};
use stlc_runtime::library::{LIBRARY, LibraryBlock, Parameter, Passing, Reached, Refusal};

use super::Encoder;
use super::cases::MOST_CASES;
use super::memory::Memory;
use super::state::State;
use super::survey::Aiming;
use super::value::Value;
use crate::circuit::{Bits, Lit, constant, number_in, resized};
use crate::effort::Spent;

/// These change the memory's layout, the schedule or the clock in a way that has no model.
const BEYOND: [&str; 10] = [
    "CREAT_DB", "CREA_DB", "CREA_DBL", "DEL_DB", "SET_TINT", "CAN_TINT", "ACT_TINT", "WAIT", "SET",
    "RSET",
];

/// One call, for one value of the arguments of its request.
struct Call {
    index: u16,
    block: &'static LibraryBlock,
    parameters: Vec<Parameter>,
    arguments: [u32; 3],
    /// When the arguments are these.
    when: Lit,
    /// That, and the path.
    under: Lit,
    /// The memory as the call finds it.
    before: Memory,
}

impl Call {
    /// They count from 1.
    fn parameter(&self, number: usize) -> Parameter {
        self.parameters[number - 1]
    }

    fn instance(&self) -> u32 {
        self.arguments[0]
    }
}

fn width_of(parameter: Parameter) -> Width {
    if let Passing::Value(width) = parameter.passing { width } else { Width::Byte }
}

impl Encoder<'_> {
    /// Gives BR.
    pub(super) fn call_library(
        &mut self,
        index: u16,
        arguments: &[Value; 3],
        state: &mut State,
    ) -> Result<Value, Spent> {
        let block = &LIBRARY[usize::from(index)];
        let parameters = if block.id.kind.has_instance() { Vec::new() } else { block.parameters() };
        let [base, frame, open] = arguments;
        let open = if self.names_open_blocks(base, parameters.len()) { open } else { &Value::ZERO };
        let all = [base.bits(), frame.bits(), open.bits()].concat();
        let (before, mut br) = (state.memory.clone(), Lit::FALSE);
        for (when, all) in self.cases(&all, state.path.condition, 1, MOST_CASES) {
            let call = Call {
                index,
                block,
                parameters: parameters.clone(),
                arguments: [0, 32, 64].map(|shift| (all >> shift) as u32),
                when,
                under: self.circuit.and(when, state.path.condition),
                before: before.clone(),
            };
            let has_succeeded = self.run_model(&call, state);
            br = self.circuit.select(when, has_succeeded, br);
            self.effort.require_room_for(self.circuit.size())?;
        }
        Ok(Value::of(&[br]))
    }

    fn names_open_blocks(&self, list: &Value, count: usize) -> bool {
        let &Value::Known(list) = list else { return count > 0 };
        let first = list.saturating_sub(self.image.layout.parameter_lists.start) as usize / 4;
        let mut pointers = self.image.parameter_lists.iter().skip(first).take(count);
        pointers.any(|&pointer| matches!(Pointer(pointer).area(), Area::Data | Area::Instance))
    }

    fn run_model(&mut self, call: &Call, state: &mut State) -> Lit {
        let has_calendar = self.schedule.iter().any(|interrupt| interrupt.ob < 20);
        let has_unlinked = self.image.data_blocks.iter().any(|block| block.attributes.unlinked);
        let name = call.block.name;
        let is_beyond = match name {
            "SET_CLK" | "SET_CLKS" => has_calendar,
            "WRIT_DBL" => has_unlinked,
            _ => BEYOND.contains(&name),
        };
        let are_reachable =
            call.parameters.iter().all(|&parameter| self.passed(call, parameter).is_ok());
        if is_beyond || !are_reachable {
            let what = if is_beyond {
                "can run, and has no model"
            } else {
                "can be given a parameter that is not there"
            };
            self.give_up(call.under, &format!("{} {name} {what}", call.block.id));
            // The survey must still hear what it writes.
            return self.unknown_block(call, state);
        }
        match name {
            "TP" | "TON" | "TOF" => self.iec_timer(call, state),
            "CTU" | "CTD" | "CTUD" => self.iec_counter(call, state),
            "R_TRIG" | "F_TRIG" => self.trigger(call, state),
            "BLKMOV" | "UBLKMOV" | "FILL" => self.block_move(call, state),
            "DPRD_DAT" | "DPWR_DAT" => self.move_terminals(call, state),
            "UPDAT_PI" | "UPDAT_PO" => self.update_image(call, state),
            "SRT_DINT" | "CAN_DINT" => self.delay_interrupt(call, state),
            "DIS_IRT" | "EN_IRT" => self.switch_interrupts(call, state),
            "SCALE" => self.scale(call, state),
            "TIME_TCK" => {
                let (ticks, _) = self.ticks(state);
                let ticks = resized(&self.circuit.by_time(&ticks), 32);
                self.set_output(call, 1, call.when, &ticks, state);
                Lit::TRUE
            }
            "STP" => {
                self.stop(call.under);
                Lit::TRUE
            }
            "RE_TRIGR" => Lit::TRUE,
            _ => self.unknown_block(call, state),
        }
    }

    fn passed(&mut self, call: &Call, parameter: Parameter) -> Result<Reached, Refusal> {
        self.cpu.actuals(call.index, call.arguments).passed(parameter)
    }

    /// An elementary parameter's value, or the bytes of a POINTER or an ANY.
    fn input(&mut self, call: &Call, number: usize) -> Bits {
        let parameter = call.parameter(number);
        let Ok(Reached { extent, pointer }) = self.passed(call, parameter) else {
            return constant(0, 80);
        };
        match parameter.passing {
            Passing::Value(width) => {
                self.read_value(&call.before, (extent.start, pointer.offset().bit()), width)
            }
            _ => self.read_noted(&call.before, extent),
        }
    }

    fn peek_value(&mut self, memory: &Memory, (address, bit): (u32, u32), width: Width) -> Bits {
        let bits = self.read(memory, address, width.bytes());
        if width == Width::Bit { vec![bits[bit as usize]] } else { bits }
    }

    fn read_value(&mut self, memory: &Memory, place: (u32, u32), width: Width) -> Bits {
        let bits = self.peek_value(memory, place, width);
        if let Some(survey) = &mut self.findings {
            survey.note_access(
                Use::Read,
                &[(place, Aiming::Direct)],
                width,
                number_in(&bits).is_none(),
            );
        }
        bits
    }

    fn poke_value(&mut self, memory: &mut Memory, when: Lit, place: (u32, u32), bits: &[Lit]) {
        match *bits {
            [level] => self.write_bit(memory, when, place, level),
            _ => self.write(memory, when, place.0, bits),
        }
    }

    fn write_value(
        &mut self,
        memory: &mut Memory,
        when: Lit,
        place: (u32, u32),
        width: Width,
        bits: &[Lit],
    ) {
        self.poke_value(memory, when, place, &resized(bits, width.bits() as usize));
        if let Some(survey) = &mut self.findings {
            survey.note_access(Use::Write, &[(place, Aiming::Direct)], width, true);
        }
    }

    fn set_output(
        &mut self,
        call: &Call,
        number: usize,
        when: Lit,
        bits: &[Lit],
        state: &mut State,
    ) {
        let parameter = call.parameter(number);
        let Ok(Reached { extent, pointer }) = self.passed(call, parameter) else { return };
        self.write_value(
            &mut state.memory,
            when,
            (extent.start, pointer.offset().bit()),
            width_of(parameter),
            bits,
        );
        self.wrote(&mut state.memory, when, pointer, extent.length);
    }

    /// Writes RET_VAL: the first status whose condition holds, and else 0. Gives BR.
    fn return_status(&mut self, call: &Call, statuses: &[(Lit, u16)], state: &mut State) -> Lit {
        let status = statuses.iter().rev().fold(constant(0, 16), |later, &(applies, status)| {
            self.circuit.choose(applies, &constant(status.into(), 16), &later)
        });
        let number =
            call.parameters.iter().take_while(|parameter| !parameter.is_output).count() + 1;
        self.set_output(call, number, call.when, &status, state);
        !status[15]
    }

    fn note_internal(&mut self, bytes: Extent) {
        if let Some(survey) = &mut self.findings {
            survey.note_internal(bytes.start..bytes.end());
        }
    }
}

/// The last bytes of a case's value.
fn bytes_in<const N: usize>(value: u128) -> [u8; N] {
    std::array::from_fn(|index| (value >> (8 * (N - 1 - index))) as u8)
}
