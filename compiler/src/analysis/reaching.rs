//! Reaching definitions. Its users only ask whether exactly one reaches, which keeps the facts small.

use super::solver::{Direction, Lattice, solve};
use crate::ir::{Block, Function, Op, Variable};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The value that the function was entered with.
    Entry,
    /// The `Write` or the call at this position of this block.
    At(u32, u32),
    Several,
}

impl Lattice for Definition {
    fn join(&mut self, other: &Self) -> bool {
        let changes = *self != *other && *self != Self::Several;
        if changes {
            *self = Self::Several;
        }
        changes
    }
}

/// By variable. `None` for a block that nothing reaches.
pub type Reaching = Option<Vec<Definition>>;

/// Where each block starts.
pub fn analyse(function: &Function) -> Vec<Reaching> {
    let mut initial = vec![None; function.blocks.len()];
    initial[0] = Some(vec![Definition::Entry; function.variable_count]);
    solve(Direction::Forward, initial, |index, facts| {
        let (block, mut state) = (&function.blocks[index], facts.all()[index].clone());
        for position in 0..block.quads.len() {
            if let Some(target) = block.quads[position].op.exit() {
                facts.raise(target.index(), &state);
            }
            state.iter_mut().for_each(|definitions| step(definitions, block, index, position));
        }
        block.terminator.targets().iter().for_each(|target| facts.raise(target.index(), &state));
    })
}

/// Moves past one quadruple of block `index`.
pub fn step(definitions: &mut [Definition], block: &Block, index: usize, position: usize) {
    let here = Definition::At(index as u32, position as u32);
    match block.quads[position].op {
        Op::Write(variable) => definitions[variable.index()] = here,
        Op::Call { .. } => definitions[..Variable::MACHINE_COUNT].fill(here),
        _ => {}
    }
}
