//! Register allocation: which values stay in a bounded register file, and where the others are
//! spilled and reloaded. Both back ends take its output.
//!
//! Variables are split into webs, and placed by a linear scan over their live intervals. The temps of
//! each block then share the registers that are left, and the one needed furthest ahead gives way.

mod handover;
mod intervals;
mod temps;

use std::fmt;

use crate::Options;
use crate::analysis::summaries::Summaries;
use crate::ir::{Block, Function, FunctionId, Op, Operand, Quad, Temp, Terminator};
use crate::opt::remove_dead_code;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Register(u32),
    Slot(u32),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(number) => write!(f, "r{number}"),
            Self::Slot(number) => write!(f, "[s{number}]"),
        }
    }
}

#[derive(Debug)]
pub struct Allocated {
    /// It has no `Read` and no `Write`. Calls leave every register and slot as it was.
    pub function: Function<Location>,
    pub register_count: u32,
    pub slot_count: u32,
    /// For each block, the registers that hold a value where it starts.
    pub live_registers: Vec<Vec<u32>>,
}

impl Allocated {
    /// "spill" or "reload", for the printer.
    pub fn remark(&self, block: usize, position: Option<usize>) -> Option<String> {
        let quad = &self.function.blocks[block].quads[position?];
        match (quad.op, quad.result?, quad.operands[0]) {
            _ if self.register_count == 0 => None,
            (Op::Copy, Location::Slot(_), _) => Some("spill".to_owned()),
            (Op::Copy, _, Operand::Value(Location::Slot(_))) => Some("reload".to_owned()),
            _ => None,
        }
    }

    fn new(
        function: Function,
        blocks: Vec<Block<Location>>,
        register_count: u32,
        live_registers: Vec<Vec<u32>>,
    ) -> Self {
        let Function { name, kind, sites, chunks, variable_count, .. } = function;
        let function = Function { name, kind, blocks, sites, chunks, variable_count };
        let locations = function.quads().flat_map(|quad| quad.used_values().chain(quad.result));
        let slots = locations.filter_map(|location| {
            if let Location::Slot(slot) = location { Some(slot + 1) } else { None }
        });
        Self { slot_count: slots.max().unwrap_or(0), function, register_count, live_registers }
    }
}

pub fn allocate(
    mut function: Function,
    id: FunctionId,
    summaries: Summaries,
    register_count: u32,
) -> Allocated {
    handover::spell_out(&mut function, id, summaries);
    // A variable that only dead code reads gets no register, so a dead load would have a wild address.
    remove_dead_code(&mut function, id, Summaries::SPELT_OUT);
    let variables = intervals::place_variables(
        &function,
        id,
        (register_count - Options::MIN_REGISTERS).min(register_count / 2),
    );
    let blocks = function.blocks.iter().zip(&variables);
    let blocks = blocks
        .map(|(block, variables)| {
            temps::place_temps(block, variables, register_count, function.variable_count as u32)
        })
        .collect();
    Allocated::new(
        function,
        blocks,
        register_count,
        variables.into_iter().map(|block| block.live_registers).collect(),
    )
}

/// For -O0: a slot for each variable and for each temp, and so nothing for an allocator to get wrong.
pub fn give_slots(mut function: Function, id: FunctionId) -> Allocated {
    handover::spell_out(&mut function, id, Summaries::CAUTIOUS);
    let first_temp = function.variable_count as u32;
    let slot_of = |temp: Temp| Location::Slot(first_temp + temp.0);
    let operand_of = |operand: Operand| operand.map(|temp| Operand::Value(slot_of(temp)));
    let blocks = function.blocks.iter().map(|block| {
        let quads = block.quads.iter().map(|quad| {
            let (operands, result) = (quad.operands.map(operand_of), quad.result.map(slot_of));
            match quad.op {
                Op::Read(variable) => Quad::new(
                    Op::Copy,
                    &[Operand::Value(Location::Slot(variable.0.into()))],
                    result,
                ),
                Op::Write(variable) => {
                    Quad::new(Op::Copy, &operands, Some(Location::Slot(variable.0.into())))
                }
                op => Quad { op, operands, result },
            }
        });
        Block {
            quads: quads.collect(),
            terminator: rename(&block.terminator, operand_of),
            temp_count: 0,
            is_cold: block.is_cold,
        }
    });
    let (blocks, live_registers) = (blocks.collect(), vec![Vec::new(); function.blocks.len()]);
    Allocated::new(function, blocks, 0, live_registers)
}

fn rename(
    terminator: &Terminator,
    operand_of: impl Fn(Operand) -> Operand<Location>,
) -> Terminator<Location> {
    match terminator {
        Terminator::Jump(target) => Terminator::Jump(*target),
        Terminator::Switch(index, targets) => {
            Terminator::Switch(operand_of(*index), targets.clone())
        }
        Terminator::Return => Terminator::Return,
        Terminator::Unreachable => Terminator::Unreachable,
    }
}

#[cfg(test)]
mod tests {
    use stlc_runtime::abi::Format;

    use super::*;
    use crate::ir::{Access, FunctionKind, Region, Variable};

    #[test]
    fn no_load_is_left_whose_address_nothing_keeps() {
        let mut block = Block { terminator: Terminator::Return, ..Block::default() };
        let base = block.push(Op::Read(Variable::FRAME), &[]);
        block.push(
            Op::Load(Access { region: Region::Frame, format: Format::BYTE, offset: 0 }),
            &[base],
        );
        let function = Function {
            name: String::new(),
            kind: FunctionKind::Called,
            blocks: vec![block],
            sites: Vec::new(),
            chunks: Vec::new(),
            variable_count: Variable::MACHINE_COUNT,
        };
        let allocated = allocate(function, FunctionId(0), Summaries::SPELT_OUT, 8);
        assert_eq!(allocated.function.quads().count(), 0);
    }
}
