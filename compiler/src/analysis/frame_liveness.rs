//! Which bits of the L stack may still be read.
//!
//! The stack keeps its leftovers, and real programs rely on that. So what an OB reads before
//! writing it is live when the OB ends or the CPU stops, and all that a called function leaves is live.

use stlc_runtime::abi::START_INFO_BYTES;
use stlc_runtime::data::Width;

use super::solver::{Direction, Lattice, solve};
use crate::ir::{Access, Function, FunctionKind, Op, Operand, Region, Terminator};

/// Bytes further from the function's frame than this count as always live.
const TRACKED_BYTES: u32 = 1_024;

/// A bit for each bit from the start of the function's frame.
type Bits = Vec<u64>;

#[derive(Debug)]
pub struct FrameLiveness {
    /// The offset of the frame's first byte in a `Frame` access.
    origin: u32,
    at_exit: Bits,
    live_in: Vec<Bits>,
}

impl FrameLiveness {
    pub fn analyse(function: &Function) -> Self {
        let origin = if let FunctionKind::Ob { stack, .. } = function.kind { stack } else { 0 };
        let ends = function.quads().filter_map(|quad| match quad.op {
            Op::Load(access) | Op::Store(access) if access.region == Region::Frame => {
                Some(access.offset - origin + access.width().bytes())
            }
            _ => None,
        });
        let words = ends.fold(START_INFO_BYTES, u32::max).min(TRACKED_BYTES).div_ceil(8) as usize;
        let solve_for = |at_exit| Self { origin, at_exit, live_in: Vec::new() }.solved(function);
        if !matches!(function.kind, FunctionKind::Ob { .. }) {
            return solve_for(vec![u64::MAX; words]);
        }
        let within_one_run = solve_for(vec![0; words]);
        let mut leftovers = within_one_run.live_in[0].clone();
        (0..START_INFO_BYTES as usize * 8)
            .for_each(|bit| leftovers[bit / 64] &= !(1 << (bit % 64)));
        if leftovers == within_one_run.at_exit { within_one_run } else { solve_for(leftovers) }
    }

    fn solved(self, function: &Function) -> Self {
        let initial = vec![vec![0; self.at_exit.len()]; function.blocks.len()];
        let live_in =
            solve(Direction::Backward(&function.predecessors()), initial, |block, facts| {
                let live = self.walk(facts.all(), function, block, |_| {});
                facts.raise(block, &live);
            });
        Self { live_in, ..self }
    }

    /// A bit for each byte.
    pub fn start_info_read(&self) -> u32 {
        let is_read =
            |&byte: &u32| (self.live_in[0][byte as usize / 8] >> (byte % 8 * 8)) as u8 != 0;
        (0..START_INFO_BYTES).filter(is_read).map(|byte| 1 << byte).sum()
    }

    /// The positions of the stores in a block that nothing can read, from the last to the first.
    pub fn dead_stores(&self, function: &Function, block: usize) -> Vec<usize> {
        let mut dead = Vec::new();
        self.walk(&self.live_in, function, block, |position| dead.push(position));
        dead
    }

    /// The bits of a `Frame` access. With a computed bit number, those of the whole byte.
    fn bits_of(&self, access: Access, bit: Operand) -> std::ops::Range<usize> {
        let first = (access.offset - self.origin) as usize * 8;
        match bit.constant().filter(|_| access.width() == Width::Bit) {
            Some(bit) => first + bit as usize..first + bit as usize + 1,
            None => first..first + access.width().bytes() as usize * 8,
        }
    }

    fn walk(
        &self,
        live_in: &[Bits],
        function: &Function,
        block: usize,
        mut found_dead: impl FnMut(usize),
    ) -> Bits {
        let (block, tracked) = (&function.blocks[block], self.at_exit.len() * 64);
        let mut live = if block.terminator == Terminator::Return {
            self.at_exit.clone()
        } else {
            vec![0; self.at_exit.len()]
        };
        block
            .terminator
            .targets()
            .iter()
            .for_each(|target| _ = live.join(&live_in[target.index()]));
        for (position, quad) in block.quads.iter().enumerate().rev() {
            match quad.op {
                Op::Store(access) if access.region == Region::Frame => {
                    let bits = self.bits_of(access, quad.operands[1]);
                    if bits.end <= tracked
                        && bits.clone().all(|bit| live[bit / 64] >> (bit % 64) & 1 == 0)
                    {
                        found_dead(position);
                    } else if quad.operands[1].constant().is_some() {
                        bits.filter(|&bit| bit < tracked)
                            .for_each(|bit| live[bit / 64] &= !(1 << (bit % 64)));
                    }
                }
                Op::Load(access) if access.region == Region::Frame => {
                    self.bits_of(access, quad.operands[1])
                        .filter(|&bit| bit < tracked)
                        .for_each(|bit| live[bit / 64] |= 1 << (bit % 64));
                }
                Op::Load(access) if access.region.overlaps(Region::Frame) => live.fill(u64::MAX),
                // An error OB has a stack of its own, so it matters only in that it may stop the CPU.
                Op::Check { .. } | Op::Interrupt { .. } => _ = live.join(&self.at_exit),
                op if op.effect().touches(Region::Frame) => live.fill(u64::MAX),
                _ => {}
            }
            if let Some(target) = quad.op.exit() {
                live.join(&live_in[target.index()]);
            }
        }
        live
    }
}
