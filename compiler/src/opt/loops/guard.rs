//! The block before a loop's fast copy, and the variables in which it hands values to that.

use stlc_runtime::abi::BinaryOp;

use super::lines::Line;
use crate::analysis::known_bits::KnownBits;
use crate::ir::{Block, BlockId, MemoryMap, Op, Operand, Variable};

#[derive(Clone)]
pub(super) struct Guard<'m> {
    pub block: Block,
    pub memory: &'m MemoryMap,
    /// The loop as it was.
    slow: BlockId,
    /// It passes the limit if there are too few.
    pub variable_count: usize,
    /// Each holds its line's value in the current pass.
    pub holders: Vec<(Line, Variable)>,
}

impl<'m> Guard<'m> {
    pub fn new(slow: BlockId, variable_count: usize, memory: &'m MemoryMap) -> Self {
        Self { block: Block::default(), memory, slow, variable_count, holders: Vec::new() }
    }

    pub fn compute(&mut self, op: Op, operands: [Operand; 3]) -> Operand {
        let known =
            operands.map(|own| own.constant().map_or(KnownBits::UNKNOWN, KnownBits::exactly));
        if let Some(constant) = KnownBits::of(op, known, self.memory).constant() {
            return Operand::Constant(constant);
        }
        let is_pure = !matches!(op, Op::Read(_) | Op::Load(_));
        let same =
            self.block.quads.iter().find(|quad| quad.op == op && quad.operands[..3] == operands);
        match same.filter(|_| is_pure).and_then(|quad| quad.result) {
            Some(temp) => Operand::Value(temp),
            None => self.block.push(op, &operands),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: impl Into<Operand>) -> Operand {
        self.compute(Op::Binary(op), [a, b.into(), Operand::ZERO])
    }

    pub fn refuse_if(&mut self, condition: Operand) {
        if condition != Operand::ZERO {
            self.block.push(Op::ExitIf(self.slow), &[condition]);
        }
    }

    pub fn new_variable(&mut self, value: Operand) -> Variable {
        let variable = Variable(self.variable_count.min(Variable::LIMIT - 1) as u8);
        self.variable_count += 1;
        self.block.push(Op::Write(variable), &[value]);
        variable
    }

    /// The line's value, for a block of the copy.
    pub fn hand_over(&mut self, line: Line, block: &mut Block) -> Operand {
        if line.constant().is_some() {
            return line.first;
        }
        let known = self.holders.iter().find(|(own, _)| *own == line).map(|&(_, holder)| holder);
        let holder = known.unwrap_or_else(|| {
            let holder = self.new_variable(line.first);
            self.holders.push((line, holder));
            holder
        });
        block.push(Op::Read(holder), &[])
    }
}
