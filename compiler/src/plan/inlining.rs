//! Which blocks are copied into their callers. In a copy the frame, the instance and the parameters
//! are constants, so inlining is also how blocks are specialised.

use super::BlockPlan;
use super::call_graph::{CallGraph, Node};
use crate::sema::{CodeBlock, Program, Transfer};

/// Each level takes ten of a function's variables.
pub const MAX_INLINE_DEPTH: usize = 7;

/// Inlines all blocks up to the greatest size that keeps the program's growth within the budget.
pub(super) fn choose(plans: &mut [BlockPlan], program: &Program, graph: &CallGraph, budget: usize) {
    let sizes: Vec<usize> = program.blocks.iter().zip(&*plans).map(size).collect();
    let original: usize = graph.blocks().map(|block| sizes[block]).sum();
    for largest in std::iter::successors(Some(budget), |&size| (size > 0).then_some(size / 4)) {
        let (mut expanded, mut depths) = (sizes.clone(), vec![0; sizes.len()]);
        plans.iter_mut().for_each(|plan| plan.is_inlined = false);
        for (position, node) in graph.callers_first().rev().enumerate() {
            let Node::Block(block) = node else { continue };
            for callee in graph.callees(node) {
                if let Node::Block(callee) = *callee
                    && plans[callee].is_inlined
                {
                    expanded[block] = expanded[block].saturating_add(expanded[callee]);
                    depths[block] = depths[block].max(depths[callee] + 1);
                }
            }
            plans[block].is_inlined = position < graph.bottom_up.len()
                && expanded[block] <= largest
                && depths[block] < MAX_INLINE_DEPTH;
        }
        let functions = || {
            graph.blocks().filter(|&block| {
                !plans[block].is_inlined || graph.is_entered_otherwise(block, program)
            })
        };
        // One huge function would also keep all but one core idle.
        let grows_too_much =
            functions().map(|block| expanded[block]).fold(0, usize::saturating_add)
                > original + budget
                || functions().any(|block| expanded[block] - sizes[block] > budget);
        if !grows_too_much {
            return;
        }
    }
}

/// In statements, with each copy of a parameter counted as one.
fn size((block, plan): (&CodeBlock, &BlockPlan)) -> usize {
    let is_copy = |transfer: &&Transfer| !matches!(transfer, Transfer::Register { .. });
    1 + block.statements.len()
        + plan.unrolled.iter().map(|each| each.size).sum::<usize>()
        + block
            .calls()
            .flat_map(|call| call.before.iter().chain(&call.after))
            .filter(is_copy)
            .count()
}
