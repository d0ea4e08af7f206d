//! Places the temps of one block. When the registers run out, the value whose next use is furthest
//! ahead is spilled, and it is reloaded just before that use.

use super::intervals::BlockVariables;
use super::{Location, rename};
use crate::ir::{Block, Op, Operand, Quad, Temp, Terminator};

const NEVER: usize = usize::MAX;

#[derive(Debug, Clone, Copy)]
struct Whereabouts {
    register: Option<u32>,
    slot: Option<u32>,
    next_use: usize,
}

struct Placer {
    temps: Vec<Whereabouts>,
    /// The registers that no variable has, each with the temp that it holds.
    registers: Vec<(u32, Option<Temp>)>,
    free_slots: Vec<u32>,
    next_slot: u32,
    quads: Vec<Quad<Location>>,
}

pub(super) fn place_temps(
    block: &Block,
    variables: &BlockVariables,
    register_count: u32,
    first_slot: u32,
) -> Block<Location> {
    let mut placer = Placer {
        temps: vec![
            Whereabouts { register: None, slot: None, next_use: NEVER };
            block.temp_count as usize
        ],
        registers: (0..register_count)
            .filter(|register| !variables.taken.contains(register))
            .map(|register| (register, None))
            .collect(),
        free_slots: Vec::new(),
        next_slot: first_slot,
        quads: Vec::with_capacity(block.quads.len()),
    };
    let later_uses = placer.find_uses(block);
    let mut variable_locations = variables.locations.iter().copied();
    for (quad, later_uses) in block.quads.iter().zip(later_uses) {
        let variable = matches!(quad.op, Op::Read(_) | Op::Write(_))
            .then(|| variable_locations.next())
            .flatten();
        placer.place(quad, later_uses, variable);
    }
    let terminator = rename(&block.terminator, |operand| placer.operand(operand));
    Block { quads: placer.quads, terminator, temp_count: 0, is_cold: block.is_cold }
}

impl Placer {
    /// For each operand of each quadruple, where its temp is used next. Each temp is left with its first use.
    fn find_uses(&mut self, block: &Block) -> Vec<[usize; 4]> {
        if let Terminator::Switch(Operand::Value(temp), _) = block.terminator {
            self.temps[temp.index()].next_use = block.quads.len();
        }
        let mut later_uses = vec![[NEVER; 4]; block.quads.len()];
        for (position, quad) in block.quads.iter().enumerate().rev() {
            later_uses[position] = quad.operands.map(|operand| {
                operand.value().map_or(NEVER, |temp| self.temps[temp.index()].next_use)
            });
            quad.used_values().for_each(|temp| self.temps[temp.index()].next_use = position);
        }
        later_uses
    }

    fn place(&mut self, quad: &Quad, later_uses: [usize; 4], variable: Option<Location>) {
        // What goes to the runtime is needed rarely, so it can come straight from a slot.
        let needs_registers = if quad.op.is_conditional() { 1 } else { 3 };
        for temp in quad.operands[..needs_registers].iter().filter_map(|operand| operand.value()) {
            if let Whereabouts { register: None, slot: Some(slot), .. } = self.temps[temp.index()] {
                let register = self.take_register(temp);
                self.quads.push(Quad::new(
                    Op::Copy,
                    &[Operand::Value(Location::Slot(slot))],
                    Some(register),
                ));
            }
        }
        let operands = quad.operands.map(|operand| self.operand(operand));
        // The result's register is taken before any slot is free, since a spill for it comes before this quadruple.
        let dying = quad
            .operands
            .iter()
            .zip(later_uses)
            .filter_map(|(operand, later)| Some((operand.value()?, later)));
        let dying: Vec<Temp> =
            dying.filter_map(|(temp, later)| self.passes_use(temp, later)).collect();
        let is_ignored =
            |temp: &Temp| quad.op.is_conditional() && self.temps[temp.index()].next_use == NEVER;
        let result =
            quad.result.filter(|temp| !is_ignored(temp)).map(|temp| self.take_register(temp));
        dying
            .into_iter()
            .for_each(|temp| self.free_slots.extend(self.temps[temp.index()].slot.take()));
        if let Some(temp) = quad.result {
            self.passes_use(temp, self.temps[temp.index()].next_use);
        }
        self.quads.push(match (quad.op, variable) {
            (Op::Read(_), Some(variable)) => {
                Quad::new(Op::Copy, &[Operand::Value(variable)], result)
            }
            (Op::Write(_), _) => Quad::new(Op::Copy, &operands, variable),
            (op, _) => Quad { op, operands, result },
        });
    }

    /// Notes the temp's next use. If there is none, frees its register and gives the temp.
    fn passes_use(&mut self, temp: Temp, next_use: usize) -> Option<Temp> {
        self.temps[temp.index()].next_use = next_use;
        if next_use != NEVER {
            return None;
        }
        self.registers
            .iter_mut()
            .filter(|(_, holder)| *holder == Some(temp))
            .for_each(|(_, holder)| *holder = None);
        Some(temp)
    }

    fn operand(&self, operand: Operand) -> Operand<Location> {
        operand.map(|temp| {
            let Whereabouts { register, slot, .. } = self.temps[temp.index()];
            Operand::Value(
                register
                    .map(Location::Register)
                    .or(slot.map(Location::Slot))
                    .expect("a temp is assigned before its use"),
            )
        })
    }

    /// The operands of the current quadruple have the nearest use of all, so they stay.
    fn take_register(&mut self, temp: Temp) -> Location {
        let distance = |&index: &usize| {
            self.registers[index].1.map(|holder| self.temps[holder.index()].next_use)
        };
        let free = self.registers.iter().position(|(_, holder)| holder.is_none());
        let index = free
            .or_else(|| (0..self.registers.len()).max_by_key(distance))
            .expect("three registers are left to the temps");
        let register = self.registers[index].0;
        if let Some(evicted) = self.registers[index].1.replace(temp) {
            self.spill(evicted, register);
        }
        self.temps[temp.index()].register = Some(register);
        Location::Register(register)
    }

    fn spill(&mut self, temp: Temp, register: u32) {
        self.temps[temp.index()].register = None;
        if self.temps[temp.index()].slot.is_none() {
            let slot = self.free_slots.pop().unwrap_or(self.next_slot);
            self.next_slot = self.next_slot.max(slot + 1);
            self.temps[temp.index()].slot = Some(slot);
            self.quads.push(Quad::new(
                Op::Copy,
                &[Operand::Value(Location::Register(register))],
                Some(Location::Slot(slot)),
            ));
        }
    }
}
