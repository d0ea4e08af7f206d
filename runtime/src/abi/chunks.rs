//! Compares and copies scattered pieces of the arena, for the memos that spare code from running.

use serde::{Deserialize, Serialize};

pub const CHUNK_BYTES: u32 = 16;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunks {
    pub addresses: Vec<u32>,
    /// From here on they lie one after the other.
    pub copy: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BulkOp {
    /// Gives 1 if any chunk differs from its copy.
    Differs,
    Keep,
    PutBack,
}

impl Chunks {
    /// Each one's address, and that of its copy.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        let copies =
            std::iter::successors(Some(self.copy), |at| Some(at.wrapping_add(CHUNK_BYTES)));
        self.addresses.iter().copied().zip(copies)
    }

    /// `None` for a chunk that lies outside the arena, or not before the copy.
    pub(crate) fn apply(&self, op: BulkOp, arena: &mut [u8]) -> Option<u32> {
        const BYTES: usize = CHUNK_BYTES as usize;
        let (originals, copies) = arena.split_at_mut_checked(self.copy as usize)?;
        let (originals, _) = originals.as_chunks_mut::<BYTES>();
        let copies = copies.as_chunks_mut::<BYTES>().0.get_mut(..self.addresses.len())?;
        for (&address, copy) in self.addresses.iter().zip(copies) {
            let original = originals.get_mut(address as usize / BYTES)?;
            match op {
                BulkOp::Differs if original != copy => return Some(1),
                BulkOp::Differs => {}
                BulkOp::Keep => *copy = *original,
                BulkOp::PutBack => *original = *copy,
            }
        }
        Some(0)
    }
}
