//! Rewrites each block with all that is known: constants from the dataflow analysis, the algebra of
//! its operations, values that it has computed already, and what it has just loaded or stored.

use rustc_hash::FxHashMap;
use stlc_runtime::abi::BinaryOp;

use super::Context;
use super::known_memory::KnownMemory;
use crate::analysis::constants;
use crate::analysis::known_bits::KnownBits;
use crate::ir::{
    Access, Block, Function, MemoryMap, Op, Operand, Quad, Region, Terminator, Variable,
};

pub fn run(function: &mut Function, context: Context) {
    let entries = constants::analyse(function, context.memory);
    // Blocks are rewritten in order, so nothing is known of memory where a backward edge ends.
    let mut inherited: Vec<_> = (function.predecessors().into_iter().enumerate())
        .map(|(index, from)| (index == 0 || from.last() >= Some(&index)).then(KnownMemory::default))
        .collect();
    for (index, (block, entry)) in function.blocks.iter_mut().zip(entries).enumerate() {
        let old = std::mem::take(block);
        if let (Some(variable_bits), Some(known)) = (entry, inherited[index].take()) {
            *block =
                Simplifier::new(context.memory, variable_bits, known).rewrite(old, &mut inherited);
        }
    }
    function.remove_unreachable_blocks();
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Definition {
    pub op: Op,
    pub operands: [Operand; 3],
    bits: KnownBits,
}

pub(super) struct Simplifier<'m> {
    memory: &'m MemoryMap,
    block: Block,
    /// By new temp.
    definitions: Vec<Definition>,
    computed: FxHashMap<(Op, [Operand; 3]), Operand>,
    variable_bits: Vec<KnownBits>,
    variables: Vec<Option<Operand>>,
    known: KnownMemory,
}

impl<'m> Simplifier<'m> {
    fn new(memory: &'m MemoryMap, variable_bits: Vec<KnownBits>, known: KnownMemory) -> Self {
        let variables =
            variable_bits.iter().map(|bits| bits.constant().map(Operand::Constant)).collect();
        Self {
            memory,
            block: Block::default(),
            definitions: Vec::new(),
            computed: FxHashMap::default(),
            variable_bits,
            variables,
            known,
        }
    }

    fn rewrite(mut self, old: Block, inherited: &mut [Option<KnownMemory>]) -> Block {
        self.block.is_cold = old.is_cold;
        let mut renamed = vec![Operand::ZERO; old.temp_count as usize];
        for Quad { op, operands, result } in old.quads {
            let operands = operands.map(|operand| operand.map(|temp| renamed[temp.index()]));
            if let Some(target) = op.exit().filter(|_| operands[0] != Operand::ZERO) {
                self.known.bequeath(&mut inherited[target.index()]);
            }
            match (op, operands[0].constant()) {
                (_, Some(0)) if op.is_conditional() => continue,
                (Op::ExitIf(target), Some(_)) => {
                    return Block { terminator: Terminator::Jump(target), ..self.block };
                }
                (Op::Check { .. }, Some(_)) => {
                    self.block.push(op, &operands);
                    return self.block;
                }
                _ => {}
            }
            let value = self.quad(op, operands);
            if let Some(temp) = result {
                renamed[temp.index()] = value;
            }
        }
        let terminator = match old.terminator {
            Terminator::Switch(index, targets) => match index.map(|temp| renamed[temp.index()]) {
                Operand::Constant(index) => {
                    Terminator::Jump(targets[(index as usize).min(targets.len() - 1)])
                }
                index => Terminator::Switch(index, targets),
            },
            other => other,
        };
        for target in terminator.targets() {
            self.known.bequeath(&mut inherited[target.index()]);
        }
        Block { terminator, ..self.block }
    }

    fn quad(&mut self, op: Op, operands @ [a, b, c, _]: [Operand; 4]) -> Operand {
        match op {
            Op::Read(variable) => {
                let value = self.variables[variable.index()].unwrap_or_else(|| {
                    self.define(op, operands, self.variable_bits[variable.index()])
                });
                *self.variables[variable.index()].insert(value)
            }
            Op::Write(variable) if self.variables[variable.index()].replace(a) == Some(a) => {
                Operand::ZERO
            }
            Op::Unary(op) => self.unary(op, a),
            Op::Binary(op) => self.binary(op, a, b),
            Op::Select => self.select(a, b, c),
            Op::Load(access) => self.load(access, a, b),
            Op::Store(access) => self.store(access, a, b, c),
            _ => {
                if let Op::Call { .. } = op {
                    self.variables[..Variable::MACHINE_COUNT].fill(None);
                    (0..Variable::MACHINE_COUNT).for_each(|variable| {
                        self.variable_bits[variable] = constants::unknown(variable)
                    });
                }
                self.known.note_effect(op, self.memory);
                self.define(op, operands, KnownBits::UNKNOWN)
            }
        }
    }

    fn define(
        &mut self,
        op: Op,
        operands @ [a, b, c, _]: [Operand; 4],
        bits: KnownBits,
    ) -> Operand {
        self.definitions.extend(op.has_result().then_some(Definition {
            op,
            operands: [a, b, c],
            bits,
        }));
        self.block.push(op, &operands)
    }

    pub fn bits(&self, operand: Operand) -> KnownBits {
        match operand {
            Operand::Value(temp) => self.definitions[temp.index()].bits,
            Operand::Constant(value) => KnownBits::exactly(value),
        }
    }

    /// The operation that gave a value, and its operands.
    pub fn definition(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        operand.value().map(|temp| {
            (self.definitions[temp.index()].op, self.definitions[temp.index()].operands)
        })
    }

    /// A pure operation that the algebra has no more to say about.
    pub fn compute(&mut self, op: Op, operands @ [a, b, c]: [Operand; 3]) -> Operand {
        let bits = KnownBits::of(op, operands.map(|operand| self.bits(operand)), self.memory);
        if let Some(known) = bits
            .constant()
            .map(Operand::Constant)
            .or_else(|| self.computed.get(&(op, operands)).copied())
        {
            return known;
        }
        let value = self.define(op, [a, b, c, Operand::ZERO], bits);
        self.computed.insert((op, operands), value);
        value
    }

    fn locate(&self, access: Access, base: Operand) -> (Access, Operand) {
        if let (
            Region::Data,
            Some((Op::Binary(BinaryOp::Add), [rest, Operand::Constant(start), _])),
        ) = (access.region, self.definition(base))
            && let Some(offset) = access
                .offset
                .checked_add(start)
                .filter(|&offset| offset < self.memory.layout.size())
            && self.bits(rest).possible.checked_add(start).is_some()
        {
            return (Access { offset, ..access }, rest);
        }
        base.constant()
            .and_then(|base| self.memory.fold(access, base))
            .map_or((access, base), |access| (access, Operand::ZERO))
    }

    fn load(&mut self, access: Access, base: Operand, bit: Operand) -> Operand {
        let (access, base) = self.locate(access, base);
        let bits = KnownBits::of(
            Op::Load(access),
            [base, bit, bit].map(|operand| self.bits(operand)),
            self.memory,
        );
        let is_fixed_table = access.region == Region::Tables
            && !self.memory.can_create_data_blocks
            && !self.memory.can_delete_data_blocks;
        if bits.constant().is_some() || is_fixed_table {
            return self.compute(Op::Load(access), [base, bit, Operand::ZERO]);
        }
        if let Some(value) = self.known.recall(access, [base, bit]) {
            return self.binary(BinaryOp::And, value, Operand::Constant(access.width().mask()));
        }
        let value = self.define(Op::Load(access), [base, bit, Operand::ZERO, Operand::ZERO], bits);
        self.known.note_load(access, [base, bit], value);
        value
    }

    fn store(&mut self, access: Access, base: Operand, bit: Operand, value: Operand) -> Operand {
        let (access, base) = self.locate(access, base);
        // A bit is stored from a 0 or a 1. Of anything wider, only the low bits count.
        let value = if access.width().bits() > 1 {
            self.narrow(value, access.width().mask())
        } else {
            value
        };
        if self.known.recall(access, [base, bit]) != Some(value) {
            self.known.note_store(access, [base, bit], value);
            self.block.push(Op::Store(access), &[base, bit, value]);
        }
        Operand::ZERO
    }
}
