//! The control-flow graph.

use super::{Block, BlockId, Function, Op, Terminator};

impl<V> Terminator<V> {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Switch(_, targets) => targets,
            Self::Return | Self::Unreachable => &[],
        }
    }
}

impl<V> Block<V> {
    /// Once for each edge.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.quads
            .iter()
            .filter_map(|quad| quad.op.exit())
            .chain(self.terminator.targets().iter().copied())
    }

    pub fn redirect(&mut self, new_target: impl Fn(BlockId) -> BlockId) {
        for quad in &mut self.quads {
            if let Op::ExitIf(target) | Op::Check { resume: Some(target), .. } = &mut quad.op {
                *target = new_target(*target);
            }
        }
        match &mut self.terminator {
            Terminator::Jump(target) => *target = new_target(*target),
            Terminator::Switch(_, targets) => {
                targets.iter_mut().for_each(|target| *target = new_target(*target))
            }
            Terminator::Return | Terminator::Unreachable => {}
        }
    }
}

impl<V> Function<V> {
    /// For each block, the index of the block at the start of each edge into it.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.successors().for_each(|successor| predecessors[successor.index()].push(index));
        }
        predecessors
    }

    /// For each block, whether a jump from there or later goes to a block before it.
    pub fn starts_within_loops(&self) -> Vec<bool> {
        let mut earliest = usize::MAX;
        let mut within = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            earliest = block.successors().map(BlockId::index).fold(earliest, usize::min);
            within[index] = earliest < index;
        }
        within
    }

    /// Keeps these blocks, in this order. No edge may lead from them to another.
    pub fn keep_blocks(&mut self, order: impl IntoIterator<Item = BlockId>) {
        let mut numbers = vec![BlockId(u32::MAX); self.blocks.len()];
        let mut kept = Vec::new();
        for old in order {
            numbers[old.index()] = BlockId(kept.len() as u32);
            kept.push(std::mem::take(&mut self.blocks[old.index()]));
        }
        kept.iter_mut().for_each(|block| block.redirect(|old| numbers[old.index()]));
        self.blocks = kept;
    }

    pub fn remove_unreachable_blocks(&mut self) {
        let mut is_reached = vec![false; self.blocks.len()];
        let mut pending = vec![BlockId(0)];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block.index()], true) {
                pending.extend(self.blocks[block.index()].successors());
            }
        }
        self.keep_blocks(
            (0..is_reached.len() as u32).map(BlockId).filter(|block| is_reached[block.index()]),
        );
    }
}
