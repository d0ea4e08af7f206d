//! Cuts a long function into pieces. Cranelift's time and memory grow faster than a function does,
//! and pieces compile side by side.

use std::ops::Range;

use crate::ir::{BlockId, Function};
use crate::regalloc::Location;

#[derive(Debug)]
pub(super) struct Piece {
    pub blocks: Range<usize>,
    /// The blocks at which other pieces enter it, in order.
    pub entries: Vec<BlockId>,
    pub routine: usize,
}

#[derive(Debug)]
pub(super) struct Cut {
    /// Empty if the function stays whole.
    pub pieces: Vec<Piece>,
}

impl Cut {
    pub fn new(function: &Function<Location>, piece_size: usize, first_routine: usize) -> Self {
        let is_in_loop = function.starts_within_loops();
        let (mut starts, mut size) = (vec![0], 0);
        for (index, block) in function.blocks.iter().enumerate() {
            if size > if is_in_loop[index] { 3 * piece_size } else { piece_size } {
                starts.push(index);
                size = 0;
            }
            size += block.quads.len() + 1;
        }
        if starts.len() == 1 {
            return Self { pieces: Vec::new() };
        }
        starts.push(function.blocks.len());
        let predecessors = function.predecessors();
        let pieces = starts.windows(2).zip(first_routine..).map(|(bounds, routine)| {
            let blocks = bounds[0]..bounds[1];
            let is_entry = |&block: &usize| {
                block == 0 || predecessors[block].iter().any(|from| !blocks.contains(from))
            };
            Piece {
                entries: blocks
                    .clone()
                    .filter(is_entry)
                    .map(|block| BlockId(block as u32))
                    .collect(),
                blocks,
                routine,
            }
        });
        Self { pieces: pieces.collect() }
    }
}
