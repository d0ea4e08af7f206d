//! The data blocks that a program creates and deletes while it runs.

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::abi::{Descriptor, Extent};

const MAX_BLOCKS: usize = 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pool {
    /// In the order in which they lie.
    blocks: Vec<(u16, Extent)>,
}

impl Pool {
    pub fn numbers(&self) -> impl Iterator<Item = u16> {
        self.blocks.iter().map(|&(number, _)| number)
    }

    pub fn new(room: Extent) -> Self {
        Self { blocks: Vec::with_capacity(if room.length == 0 { 0 } else { MAX_BLOCKS }) }
    }
}

impl Machine {
    /// Puts a zeroed block into the first gap that holds it. `None` if there is none.
    pub fn create_data_block(&mut self, number: u16, length: u32) -> Option<()> {
        let (room, blocks) = (self.image.layout.pool, &mut self.state.pool.blocks);
        let starts = [room.start].into_iter().chain(blocks.iter().map(|(_, extent)| extent.end()));
        let ends = blocks.iter().map(|(_, extent)| extent.start).chain([room.end()]);
        let mut gaps = starts.zip(ends).enumerate().filter(|_| blocks.len() < MAX_BLOCKS);
        let (index, (start, _)) = gaps.find(|(_, (start, end))| start + length <= *end)?;
        let extent = Extent { start, length };
        blocks.insert(index, (number, extent));
        self.disturb();
        self.bytes_mut(extent).fill(0);
        self.describe_data_block(number, Descriptor::of(extent));
        Some(())
    }

    pub fn delete_data_block(&mut self, number: u16) {
        self.disturb();
        self.state.pool.blocks.retain(|&(created, _)| created != number);
        self.describe_data_block(number, Descriptor::default());
    }

    pub fn delete_created_data_blocks(&mut self) {
        while let Some(&(number, _)) = self.state.pool.blocks.last() {
            self.delete_data_block(number);
        }
    }

    /// The numbers of the data blocks in work memory, in order.
    pub fn data_block_numbers(&self) -> Vec<u16> {
        let compiled = self.image.data_blocks.iter().map(|block| block.number);
        let mut numbers: Vec<u16> =
            compiled.chain(self.state.pool.blocks.iter().map(|block| block.0)).collect();
        numbers.retain(|&number| self.data_block(number).is_some());
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}
