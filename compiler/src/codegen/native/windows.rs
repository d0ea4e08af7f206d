//! Chooses where in the arena the base register points.
//!
//! A scan is too long for the instruction cache, so it runs as fast as its bytes can be fetched.
//! An access near the base takes three bytes less, and a block's accesses mostly lie together: in its
//! L frame, or in its instance.

use std::ops::Range;

use crate::ir::{Block, Function, Op};
use crate::regalloc::Location;

/// How far a one-byte displacement reaches to either side.
const REACH: u32 = 128;
/// In accesses.
const LOOKAHEAD: usize = 32;
/// So many more accesses must be near a new base to pay for setting it.
const LEAST_GAIN: usize = 6;
/// In accesses. Cranelift's allocator reloads a value that lives much longer before each use.
const LONGEST_LIFE: usize = 64;

/// In blocks. The base stays while such a jump is open, or it would have to be set again where that ends.
const SHORT_JUMP: usize = 12;

/// The offset in the arena that the base moves to, wherever it moves.
#[derive(Debug, Default)]
pub(super) struct Windows {
    /// For each block of the range: the base where it starts, and whether it must set that itself.
    pub entries: Vec<(u32, bool)>,
    /// For each load and store, in order.
    pub moves: Vec<Option<u32>>,
}

/// Which base the edges into a block bring.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Arriving {
    Nothing,
    Base(u32),
    Various,
}

impl Windows {
    /// `entries` are the blocks that are entered from outside the range.
    pub fn choose(
        function: &Function<Location>,
        range: Range<usize>,
        entries: impl Iterator<Item = usize>,
    ) -> Self {
        let blocks = &function.blocks[range.clone()];
        let mut arriving = vec![Arriving::Nothing; blocks.len()];
        entries.for_each(|block| arriving[block - range.start] = Arriving::Various);
        // The base stays where it is in a short loop.
        let mut is_steady = vec![false; blocks.len()];
        let predecessors = predecessors_within(blocks, range.start);
        for (head, from) in predecessors.iter().enumerate() {
            let Some(&latch) = from.last().filter(|&&latch| latch >= head && !is_steady[head])
            else {
                continue;
            };
            let is_closed = |own: usize| {
                let from = &predecessors[own];
                arriving[own] == Arriving::Nothing
                    && from.first().is_some_and(|first| (head..own).contains(first))
                    && from.last() <= Some(&latch)
            };
            let accesses = blocks[head..=latch]
                .iter()
                .flat_map(|block| &block.quads)
                .filter_map(|quad| offset(quad.op));
            if latch - head < LONGEST_LIFE
                && accesses.count() <= LONGEST_LIFE
                && (head + 1..=latch).all(is_closed)
            {
                is_steady[head..=latch].fill(true);
            } else {
                arriving[head] = Arriving::Various;
            }
        }
        let offsets: Vec<u32> = blocks
            .iter()
            .flat_map(|block| &block.quads)
            .filter_map(|quad| offset(quad.op))
            .collect();
        let (mut windows, mut age, mut join) = (Self::default(), 0, 0);
        for (index, block) in blocks.iter().enumerate() {
            let (mut base, is_set) = match arriving[index] {
                Arriving::Base(base) => (base, false),
                _ => (best_base(&offsets[windows.moves.len()..]).0, true),
            };
            age *= usize::from(!is_set);
            windows.entries.push((base, is_set));
            let mut leave = |target: usize, base, join: &mut usize| {
                if target <= range.start + index + SHORT_JUMP {
                    *join = target.max(*join);
                }
                if let Some(own) =
                    target.checked_sub(range.start).and_then(|own| arriving.get_mut(own))
                {
                    let agrees = [Arriving::Nothing, Arriving::Base(base)].contains(own);
                    *own = if agrees { Arriving::Base(base) } else { Arriving::Various };
                }
            };
            for quad in &block.quads {
                if let Some(target) = quad.op.exit() {
                    leave(target.index(), base, &mut join);
                }
                if offset(quad.op).is_some() {
                    let moved = next_base(base, age, &offsets[windows.moves.len()..])
                        .filter(|_| join <= range.start + index || age > 2 * LONGEST_LIFE)
                        .filter(|_| !is_steady[index]);
                    (base, age) = moved.map_or((base, age + 1), |base| (base, 0));
                    windows.moves.push(moved);
                }
            }
            block
                .terminator
                .targets()
                .iter()
                .for_each(|target| leave(target.index(), base, &mut join));
        }
        windows
    }
}

fn predecessors_within(blocks: &[Block<Location>], first: usize) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        let targets = block.successors().filter_map(|target| target.index().checked_sub(first));
        targets
            .filter(|&target| target < blocks.len())
            .for_each(|target| predecessors[target].push(index));
    }
    predecessors
}

fn offset(op: Op) -> Option<u32> {
    if let Op::Load(access) | Op::Store(access) = op { Some(access.offset) } else { None }
}

fn is_near(base: u32, offset: u32) -> bool {
    offset.wrapping_sub(base).wrapping_add(REACH) < 2 * REACH
}

fn count_near(base: u32, coming: &[u32]) -> usize {
    coming.iter().take(LOOKAHEAD).filter(|&&offset| is_near(base, offset)).count()
}

/// With the number of accesses that are near it.
fn best_base(coming: &[u32]) -> (u32, usize) {
    let counted = coming.iter().take(LOOKAHEAD / 4).map(|&base| (base, count_near(base, coming)));
    counted.max_by_key(|&(_, count)| count).unwrap_or_default()
}

fn next_base(base: u32, age: usize, coming: &[u32]) -> Option<u32> {
    if age >= LONGEST_LIFE {
        return Some(best_base(coming).0);
    }
    let wanted = coming[0];
    (!is_near(base, wanted) && count_near(wanted, coming) >= count_near(base, coming) + LEAST_GAIN)
        .then_some(wanted)
}
