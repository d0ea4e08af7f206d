//! Moves a loop's last exit behind the steps to its next pass, so that one branch both tests and jumps back.

use stlc_runtime::abi::BinaryOp::{Add, Equal, NotEqual};

use crate::ir::{Block, BlockId, Function, Op, Terminator, VariableSet};
use crate::opt::Context;

pub fn run(function: &mut Function, context: Context) {
    let live_in = context.summaries.liveness(context.id, function).live_in;
    for (index, block) in function.blocks.iter_mut().enumerate() {
        if let Terminator::Jump(head) = block.terminator
            && head.index() <= index
        {
            rotate(block, head, &live_in);
        }
    }
}

fn rotate(block: &mut Block, head: BlockId, live_in: &[VariableSet]) -> Option<()> {
    let is_step = |op: Op| matches!(op, Op::Read(_) | Op::Write(_) | Op::Binary(Add));
    let position = block.quads.iter().rposition(|quad| !is_step(quad.op))?;
    let Op::ExitIf(exit) = block.quads[position].op else { return None };
    let written: VariableSet =
        block.quads[position..].iter().filter_map(|quad| quad.op.written_variable()).collect();
    let condition = block.quads[position].operands[0].value()?;
    let test = *block.quads.iter().find(|quad| quad.result == Some(condition))?;
    if test.op == Op::Binary(Equal) && written & live_in[exit.index()] == VariableSet::EMPTY {
        block.quads.remove(position);
        let goes_on = block.push(Op::Binary(NotEqual), &test.operands);
        block.push(Op::ExitIf(head), &[goes_on]);
        block.terminator = Terminator::Jump(exit);
    }
    Some(())
}
