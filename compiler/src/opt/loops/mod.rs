//! Gives an innermost loop a fast copy, and a guard that chooses between the two.
//!
//! The guard makes the checks of all passes at once, and computes what no pass changes. In the copy each pointer
//! just moves on. If the guard fails, the loop itself runs, and so faults exactly where it would have.

mod guard;
mod lines;
mod promotion;
mod rewrite;
pub(super) mod rotation;

use std::ops::Range;

use stlc_runtime::abi::BinaryOp;

use super::Context;
use crate::ir::{Block, BlockId, Function, Op, Operand, Variable, VariableSet};
use guard::Guard;
use lines::Line;
use rewrite::{Pass, Strides};

/// In quadruples. In a longer loop, the loop's own work is small beside the rest.
const LONGEST_LOOP: usize = 400;

/// A loop's blocks, with their jumps as they are in the function. The cold ones do not count as part of it.
struct Body {
    first: usize,
    blocks: Vec<Block>,
}

impl Body {
    fn position_of(&self, target: BlockId) -> Option<usize> {
        let position = target.index().checked_sub(self.first)?;
        self.blocks.get(position).filter(|block| !block.is_cold).and(Some(position))
    }

    fn ops(&self) -> impl Iterator<Item = Op> {
        let hot = self.blocks.iter().filter(|block| !block.is_cold);
        hot.flat_map(|block| &block.quads).map(|quad| quad.op)
    }

    fn written(&self) -> VariableSet {
        self.ops().filter_map(Op::written_variable).collect()
    }
}

/// Tells whether it has changed anything.
pub fn run(function: &mut Function, context: Context) -> bool {
    let (own_blocks, first_free) = (function.blocks.len(), function.variable_count);
    let mut added = vec![0..0; own_blocks];
    let mut guards: Vec<Option<BlockId>> = vec![None; own_blocks];
    for range in innermost_loops(function) {
        let body = Body { first: range.start, blocks: function.blocks[range.clone()].to_vec() };
        let guard = Guard::new(BlockId(range.start as u32), first_free, context.memory);
        let start = function.blocks.len();
        if let Some((blocks, variable_count)) = fast_copy(body, guard, start) {
            function.blocks.extend(blocks);
            function.variable_count = function.variable_count.max(variable_count);
            added[range.start] = start..function.blocks.len();
            guards[range.start] = Some(BlockId(start as u32));
        }
    }
    if function.blocks.len() == own_blocks {
        return false;
    }
    // A copy stands for its loop, and its guard is its first block.
    let mut positions: Vec<usize> = (0..own_blocks).collect();
    positions
        .extend(added.iter().enumerate().flat_map(|(head, own)| own.clone().map(move |_| head)));
    for (block, position) in function.blocks.iter_mut().zip(positions) {
        block.redirect(|target| match guards.get(target.index()) {
            Some(&Some(guard)) if position < target.index() => guard,
            _ => target,
        });
    }
    let order = added.into_iter().enumerate().flat_map(|(own, copy)| copy.chain([own]));
    function.keep_blocks(order.map(|index| BlockId(index as u32)));
    true
}

fn innermost_loops(function: &Function) -> Vec<Range<usize>> {
    let predecessors = function.predecessors();
    let loops = predecessors.iter().enumerate().filter_map(|(head, from)| {
        from.last().filter(|&&latch| latch >= head).map(|latch| head..latch + 1)
    });
    let loops: Vec<Range<usize>> = loops.collect();
    let is_innermost =
        |index: &usize| loops.get(index + 1).is_none_or(|next| next.start >= loops[*index].end);
    let is_short = |range: &Range<usize>| {
        let blocks = &function.blocks[range.clone()];
        blocks.len() <= LONGEST_LOOP
            && blocks.iter().map(|block| block.quads.len()).sum::<usize>() <= LONGEST_LOOP
    };
    (0..loops.len())
        .filter(is_innermost)
        .map(|index| loops[index].clone())
        .filter(is_short)
        .collect()
}

/// Its blocks, numbered from `start`, and the number of variables that the function then has.
fn fast_copy(mut body: Body, mut guard: Guard, start: usize) -> Option<(Vec<Block>, usize)> {
    if body.blocks[0].is_cold
        || body.ops().any(|op| matches!(op, Op::Call { .. } | Op::Interrupt { .. }))
    {
        return None;
    }
    let kept = promotion::keep_in_variables(&mut body, &mut guard);
    let mut strides = guess_strides(&body, &guard);
    loop {
        let pass = Pass::new(&body, guard.clone(), start).with_strides(&strides).rewrite();
        let confirmed = pass.confirmed(&strides);
        if confirmed.len() == strides.len() {
            let (mut blocks, variable_count) = pass.finish(&strides)?;
            let (passes, exits) = blocks[1..].split_at_mut(body.blocks.len() + 1);
            promotion::store_on_leaving(&kept, passes, exits);
            return Some((blocks, variable_count));
        }
        strides = confirmed;
    }
}

/// Tries one pass with some number in each variable, and sees which come out as a number near to that.
fn guess_strides(body: &Body, guard: &Guard) -> Strides {
    let sample = |variable: Variable| 0x1000 + 0x40 * u32::from(variable.0);
    let samples =
        body.written().iter().map(|own| (own, Line::fixed(Operand::Constant(sample(own)))));
    let pass = Pass::new(body, guard.clone(), 0).with_values(samples).rewrite();
    let stride = |variable| {
        let next = pass.at_end(variable)?.first.constant()?;
        let stride = BinaryOp::Subtract.apply(next, sample(variable)) as i16;
        Some((variable, i32::from(stride)))
    };
    body.written().iter().filter_map(stride).collect()
}
