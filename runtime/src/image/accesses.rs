//! What a program's own code can touch in the arena. The runtime's services come on top.

use serde::{Deserialize, Serialize};

use crate::abi::Extent;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accesses {
    /// But for I, Q and the terminals, whose bytes in use the runtime knows.
    pub written: Extents,
    /// But for the loads in `copied`.
    pub loaded: Extents,
    /// In order: each ET that is loaded just after its timer's call, only to be stored, and where it goes.
    pub copied: Vec<(u32, Extent)>,
    /// The counts of timers that it reads.
    pub timer_counts: Extents,
    /// For each byte of the flags up to the last that it names, the bits that it reads or writes.
    pub flag_bits: Vec<u8>,
    pub may_reach_any_flag: bool,
    /// How many quadruples it has, which tells roughly what a scan costs.
    pub code_size: u32,
}

impl Accesses {
    pub fn copies_of(&self, extent: Extent) -> impl Iterator<Item = Extent> {
        let first = self
            .copied
            .partition_point(|(from, to)| from.saturating_add(to.length) <= extent.start);
        self.copied[first..]
            .iter()
            .take_while(move |(from, _)| *from < extent.end())
            .map(|&(_, to)| to)
    }

    pub fn bits_of_flag_byte(&self, byte: u16) -> u8 {
        let named = self.flag_bits.get(usize::from(byte)).copied().unwrap_or(0);
        if self.may_reach_any_flag { u8::MAX } else { named }
    }
}

/// Some bytes of the arena, as extents in order that do not meet.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extents(Vec<Extent>);

impl Extents {
    /// Comparing this many bytes more takes less time than starting on another extent.
    pub const CHEAP_GAP: u32 = 192;

    /// Those that lie no more than `gap` bytes apart are joined.
    pub fn joining(mut extents: Vec<Extent>, gap: u32) -> Self {
        extents.retain(|extent| extent.length > 0);
        extents.sort_unstable_by_key(|extent| extent.start);
        extents.dedup_by(|next, kept| {
            let is_near = next.start <= kept.end().saturating_add(gap);
            if is_near {
                kept.length = kept.length.max(next.end() - kept.start);
            }
            is_near
        });
        Self(extents)
    }

    pub fn iter(&self) -> impl Iterator<Item = Extent> {
        self.0.iter().copied()
    }

    pub fn without(&self, holes: &Self) -> Vec<Extent> {
        let mut parts = Vec::new();
        for extent in self.iter() {
            let mut start = extent.start;
            for hole in
                holes.iter().filter(|hole| hole.start < extent.end() && extent.start < hole.end())
            {
                parts.push(Extent { start, length: hole.start.saturating_sub(start) });
                start = hole.end();
            }
            parts.push(Extent { start, length: extent.end().saturating_sub(start) });
        }
        parts.retain(|part| part.length > 0);
        parts
    }

    pub fn meet(&self, other: Extent) -> bool {
        let next = self.0.get(self.0.partition_point(|extent| extent.end() <= other.start));
        next.is_some_and(|extent| extent.start < other.end())
    }

    pub fn covers(&self, wanted: Extent) -> bool {
        let before = &self.0[..self.0.partition_point(|extent| extent.start <= wanted.start)];
        before.last().is_some_and(|extent| wanted.end() <= extent.end())
    }
}
