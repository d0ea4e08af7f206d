//! A slow machine for the same bytecode, which lets a trial's ledger see every value.

use super::fuel::{Fuel, MAX_DEPTH};
use super::{Function, Instruction, Place, Source, decode, verify};
use crate::abi::BulkOp;
use crate::idle::{Location, Tracked};
use crate::image::Image;
use crate::machine::{Halted, Machine};

/// Functions that have been verified.
#[derive(Debug)]
pub(crate) struct Trackable(Vec<Function>);

struct Frame(Vec<Tracked>);

impl Frame {
    fn get(&self, source: Source) -> Tracked {
        match source {
            Source::Cell(cell) => self.0[cell as usize],
            Source::Constant(bits) => Tracked::steady(bits),
        }
    }

    fn decide(&self, source: Source, machine: &mut Machine) -> u32 {
        machine.trial.ledger.rely_on(self.get(source))
    }

    fn locate(&self, place: Place, machine: &mut Machine) -> Result<Location, Halted> {
        let address = self.decide(place.base, machine).saturating_add(place.offset);
        let bit = self.decide(place.bit, machine) % 8;
        if address as usize + place.format.width().bytes() as usize > machine.memory.len() {
            return Err(machine.halt_damaged());
        }
        Ok(Location { address, format: place.format, bit })
    }

    /// The counts grow in every run, and by the same amounts as long as those are steady.
    fn load(&self, place: Place, machine: &mut Machine) -> Result<Tracked, Halted> {
        let location = self.locate(place, machine)?;
        Ok(match machine.image.layout.counts.contains(location.address) {
            true => Tracked::steady(machine.cell(location.address).unwrap_or(0)),
            false => machine.trial.ledger.load(location, &machine.memory),
        })
    }

    fn store(&self, place: Place, value: Source, machine: &mut Machine) -> Result<(), Halted> {
        let location = self.locate(place, machine)?;
        if machine.image.layout.counts.contains(location.address) {
            let bytes = self.decide(value, machine).to_le_bytes();
            machine.memory[location.address as usize..]
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, from)| *to = from);
        } else {
            machine.trial.ledger.store(location, self.get(value), &mut machine.memory);
        }
        Ok(())
    }
}

impl Trackable {
    pub fn of(image: &Image) -> Option<Self> {
        let functions = decode(image).ok()?;
        verify::check(&functions, image).ok().and(Some(Self(functions)))
    }

    pub fn run(&self, function: u32, machine: &mut Machine) -> Result<(), Halted> {
        self.call(function, 0, &mut Fuel::default(), machine)
    }

    fn call(
        &self,
        function: u32,
        depth: u32,
        fuel: &mut Fuel,
        machine: &mut Machine,
    ) -> Result<(), Halted> {
        let function = &self.0[function as usize];
        let mut frame = Frame(vec![Tracked::steady(0); function.cells as usize]);
        let mut position = 0;
        loop {
            let ledger = &mut machine.trial.ledger;
            let mut next = position + 1;
            match function.code[position as usize] {
                Instruction::Move { to, from } => frame.0[to as usize] = frame.get(from),
                Instruction::Unary { op, to, operand } => {
                    frame.0[to as usize] = ledger.unary(op, frame.get(operand))
                }
                Instruction::Binary { op, to, left, right } => {
                    frame.0[to as usize] = ledger.binary(op, frame.get(left), frame.get(right))
                }
                Instruction::Select { to, condition, if_true, if_false } => {
                    frame.0[to as usize] =
                        ledger.select(frame.get(condition), frame.get(if_true), frame.get(if_false))
                }
                Instruction::Load { to, place } => {
                    frame.0[to as usize] = frame.load(place, machine)?
                }
                Instruction::Store { place, value } => frame.store(place, value, machine)?,
                // A memo must not hide its stretch from the ledger.
                Instruction::Bulk { op: BulkOp::Differs, to, .. } => {
                    frame.0[to as usize] = Tracked::steady(1)
                }
                Instruction::Bulk { op, ref chunks, .. } => {
                    chunks.apply(op, &mut machine.memory).ok_or_else(|| machine.halt_damaged())?;
                }
                Instruction::Jump { target } => next = target,
                Instruction::JumpIf { condition, target }
                    if frame.decide(condition, machine) != 0 =>
                {
                    next = target
                }
                Instruction::JumpUnless { condition, target }
                    if frame.decide(condition, machine) == 0 =>
                {
                    next = target
                }
                Instruction::JumpIf { .. } | Instruction::JumpUnless { .. } => {}
                Instruction::Switch { index, ref targets } => {
                    next =
                        targets.get(frame.decide(index, machine) as usize).copied().unwrap_or(next)
                }
                Instruction::Request { site, to, condition, arguments } => {
                    let mut answer = 0;
                    if frame.decide(condition, machine) != 0 {
                        fuel.requests += 1;
                        let arguments = arguments.map(|argument| frame.decide(argument, machine));
                        answer = machine.request(site, arguments)?;
                    }
                    if let Some(to) = to {
                        frame.0[to as usize] = Tracked::steady(answer);
                    }
                }
                Instruction::Call { .. } if depth >= MAX_DEPTH || fuel.is_exhausted(machine) => {
                    return Err(machine.halt_damaged());
                }
                Instruction::Call { function, site } => {
                    fuel.spent += 1;
                    if self.call(function, depth + 1, fuel, machine).is_err() {
                        return machine.request(site, [0; 3]).and(Err(Halted));
                    }
                }
                Instruction::Return => return Ok(()),
            }
            if next <= position {
                fuel.spent += 1;
                if fuel.is_exhausted(machine) {
                    return Err(machine.halt_damaged());
                }
            }
            position = next;
        }
    }
}
