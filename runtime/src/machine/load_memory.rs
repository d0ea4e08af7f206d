//! Load memory: what each data block holds after a cold restart. Only what a program has changed is stored.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::abi::Extent;

/// The size of the largest memory card.
const CREATED_BYTES: usize = 8 << 20;

pub(crate) type LoadMemory = BTreeMap<u16, LoadedBlock>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LoadedBlock {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// Whether it has a copy in work memory.
    pub is_linked: bool,
}

impl Machine {
    pub fn in_load_memory(&self, number: u16) -> Option<&[u8]> {
        let changed = self.state.load_memory.get(&number).map(|block| &block.bytes[..]);
        let compiled = self.image.data_block(number).filter(|block| {
            let in_work_memory = self.data_block(number).map(|found| found.readable);
            block.attributes.unlinked || in_work_memory == Some(block.extent())
        });
        changed.or(compiled.map(|block| &block.initial[..]))
    }

    /// As much as fits.
    pub fn copy_from_load_memory(&mut self, number: u16, source: Range<usize>, target: Extent) {
        let changed = self.state.load_memory.get(&number).map(|block| &block.bytes);
        let Some(block) = changed.or_else(|| Some(&self.image.data_block(number)?.initial)) else {
            return;
        };
        self.memory[target.range()]
            .iter_mut()
            .zip(&block[source])
            .for_each(|(to, from)| *to = *from);
    }

    pub fn copy_to_load_memory(&mut self, source: Extent, number: u16, target: Range<usize>) {
        self.disturb();
        let compiled = self.image.data_block(number);
        let block = self.state.load_memory.entry(number).or_insert_with(|| LoadedBlock {
            bytes: compiled.map(|block| block.initial.clone()).unwrap_or_default(),
            is_linked: compiled.is_some_and(|block| !block.attributes.unlinked),
        });
        block.bytes[target]
            .iter_mut()
            .zip(&self.memory[source.range()])
            .for_each(|(to, from)| *to = *from);
        // SFC 20 reads an unlinked block from the arena.
        if let Some(unlinked) = compiled.filter(|block| block.attributes.unlinked) {
            self.memory[unlinked.extent().range()].copy_from_slice(&block.bytes);
        }
    }

    /// Tells whether there was room.
    pub fn add_to_load_memory(&mut self, number: u16, block: LoadedBlock) -> bool {
        let taken: usize = self.state.load_memory.values().map(|block| block.bytes.len()).sum();
        if taken + block.bytes.len() > CREATED_BYTES
            || block.is_linked && self.link(number, &block.bytes).is_none()
        {
            return false;
        }
        self.disturb();
        self.state.load_memory.insert(number, block);
        true
    }

    fn link(&mut self, number: u16, bytes: &[u8]) -> Option<()> {
        self.create_data_block(number, bytes.len() as u32)?;
        let extent = self.data_block(number)?.readable;
        self.bytes_mut(extent).copy_from_slice(bytes);
        Some(())
    }

    /// After a cold restart has deleted them from work memory.
    pub fn link_created_blocks(&mut self) {
        let blocks = std::mem::take(&mut self.state.load_memory);
        for (&number, block) in &blocks {
            if block.is_linked && self.image.data_block(number).is_none() {
                self.link(number, &block.bytes);
            }
        }
        self.state.load_memory = blocks;
    }
}
