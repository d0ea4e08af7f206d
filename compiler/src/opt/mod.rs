//! The optimiser. No pass may change a byte of memory that can be seen, or a fault.

mod algebra;
mod branches;
mod copies;
mod dead_code;
mod dead_stores;
mod division;
mod known_memory;
mod loops;
pub mod memos;
mod merge_stores;
mod selects;
mod simplify;

pub use dead_code::remove_dead_code;

use crate::analysis::summaries::Summaries;
use crate::ir::verify::verify;
use crate::ir::{Function, FunctionId, MemoryMap};

#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub id: FunctionId,
    pub memory: &'a MemoryMap,
    pub summaries: Summaries<'a>,
    /// The bytecode machine pays for each operation, and little for a branch.
    pub is_native: bool,
    pub copies_loops: bool,
    pub verify: bool,
}

type Pass = (&'static str, fn(&mut Function, Context));

const SIMPLIFY: Pass = ("simplify", simplify::run);
const BRANCHES: Pass = ("branches", branches::run);
const COPIES: Pass = ("copies", copies::run);
const DEAD_CODE: Pass = ("dead code", dead_code::run);
const DEAD_STORES: Pass = ("dead stores", dead_stores::run);
const SELECTS: Pass = ("selects", selects::run);
const LOOPS: Pass = ("loops", speed_up_loops);
const ROTATION: Pass = ("rotation", loops::rotation::run);
const MERGE_STORES: Pass = ("merge stores", merge_stores::run);

/// What can be done without knowing the other functions. It removes most of what lowering wrote.
pub fn optimize_alone(function: &mut Function, context: Context) {
    run(
        &[DEAD_CODE, SIMPLIFY, DEAD_CODE, BRANCHES, COPIES, SIMPLIFY, DEAD_CODE, BRANCHES],
        function,
        context,
    );
}

/// The rest, once the summaries say what callers and callees read.
pub fn optimize_in_program(function: &mut Function, context: Context) {
    run(&[DEAD_CODE, DEAD_STORES, BRANCHES, SELECTS, BRANCHES], function, context);
    run(
        &[SIMPLIFY, DEAD_CODE, LOOPS, DEAD_STORES, MERGE_STORES, DEAD_CODE, BRANCHES],
        function,
        context,
    );
}

fn speed_up_loops(function: &mut Function, context: Context) {
    if context.copies_loops && loops::run(function, context) {
        run(
            &[DEAD_CODE, SIMPLIFY, DEAD_CODE, BRANCHES, SIMPLIFY, DEAD_CODE, ROTATION],
            function,
            context,
        );
    }
}

fn run(passes: &[Pass], function: &mut Function, context: Context) {
    for (name, pass) in passes {
        pass(function, context);
        if context.verify {
            verify(function).unwrap_or_else(|problem| panic!("the pass `{name}` broke {problem}"));
        }
    }
}

/// Keeps the items whose positions are not in `doomed`, which runs from the last to the first.
fn remove_positions<T>(items: &mut Vec<T>, mut doomed: Vec<usize>) {
    let mut positions = 0..;
    items.retain(|_| {
        let position = positions.next();
        doomed.pop_if(|next| Some(*next) == position).is_none()
    });
}
