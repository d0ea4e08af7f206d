//! Chooses the stretches of blocks that get a memo.

use std::collections::BTreeSet;
use std::ops::Range;

use stlc_runtime::abi::CHUNK_BYTES;

use crate::ir::{Access, Block, Effect, Function, Op, Operand};

/// In quadruples. A longer stretch shares more of its chunks, and a shorter one is less often disturbed.
const USUAL_SIZE: usize = 800;
/// A jump that goes further does not hold its blocks together.
const GREATEST_SIZE: usize = 3_000;
/// What a memo costs where it hits, in quadruples. It must cost less than half as much as its stretch.
const OVERHEAD: usize = 24;
const CHUNK_COST: usize = 2;

/// Blocks with one way in and one way out, which touch memory only at fixed places.
#[derive(Debug)]
pub(super) struct Stretch {
    pub blocks: Range<usize>,
    /// The addresses of the chunks that it reads or writes.
    pub touched: BTreeSet<u32>,
    pub written: BTreeSet<u32>,
}

/// The function's last block must be its only way back.
pub(super) fn choose(function: &Function, takes_all: bool) -> Vec<Stretch> {
    let wanted = if takes_all { OVERHEAD } else { USUAL_SIZE };
    let predecessors = function.predecessors();
    let is_in_loop = function.starts_within_loops();
    let mut stretches = Vec::new();
    let mut first = 0;
    while first + 1 < function.blocks.len() {
        let end = (!is_in_loop[first])
            .then(|| end_from(first, wanted, function, &predecessors, &is_in_loop));
        match end.flatten() {
            Some(end) => {
                let stretch = Stretch::of(first..end, function);
                if takes_all || stretch.pays(function) {
                    stretches.push(stretch);
                }
                first = end;
            }
            None => first += 1,
        }
    }
    stretches
}

fn end_from(
    first: usize,
    wanted: usize,
    function: &Function,
    predecessors: &[Vec<usize>],
    is_in_loop: &[bool],
) -> Option<usize> {
    let (mut size, mut furthest, mut end) = (0, 0, None);
    for index in first..function.blocks.len() - 1 {
        let block = &function.blocks[index];
        let is_entered = index > first && predecessors[index].iter().any(|&from| from < first);
        size += block.quads.len() + 1;
        if is_entered || size > GREATEST_SIZE || !is_repeatable(block) {
            break;
        }
        furthest = block.successors().map(|target| target.index()).fold(furthest, usize::max);
        if furthest <= index + 1 && !is_in_loop[index + 1] {
            end = Some(index + 1);
            if size >= wanted {
                break;
            }
        }
    }
    end
}

/// A run that does ask the runtime for something is not kept, so that is no obstacle where it is rare.
fn is_repeatable(block: &Block) -> bool {
    block.quads.iter().all(|quad| match quad.op {
        Op::Load(_) | Op::Store(_) => quad.operands[0] == Operand::ZERO,
        Op::Call { .. } => false,
        op if op.effect() == Effect::None || block.is_cold => true,
        op => op.is_conditional() && quad.operands[0].constant().is_none(),
    })
}

impl Stretch {
    fn of(blocks: Range<usize>, function: &Function) -> Self {
        let mut stretch =
            Self { blocks: blocks.clone(), touched: BTreeSet::new(), written: BTreeSet::new() };
        for quad in function.blocks[blocks].iter().flat_map(|block| &block.quads) {
            if let Op::Load(access) | Op::Store(access) = quad.op {
                stretch.add(access, matches!(quad.op, Op::Store(_)));
            }
        }
        stretch
    }

    fn pays(&self, function: &Function) -> bool {
        let hot = function.blocks[self.blocks.clone()].iter().filter(|block| !block.is_cold);
        let size: usize = hot.map(|block| block.quads.len()).sum();
        2 * (OVERHEAD + CHUNK_COST * (self.touched.len() + self.written.len())) < size
    }

    pub fn add(&mut self, access: Access, is_write: bool) {
        for byte in [access.offset, access.offset + access.width().bytes() - 1] {
            let chunk = byte - byte % CHUNK_BYTES;
            self.touched.insert(chunk);
            if is_write {
                self.written.insert(chunk);
            }
        }
    }
}
