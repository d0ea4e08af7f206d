//! What a program reads and writes, as its statements mean it. That tells which memory is someone else's.

use std::collections::{BTreeMap, BTreeSet};

use stlc_runtime::Use;
use stlc_runtime::data::Width;

/// Each is a mask of the bits of one byte.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Marks {
    pub read: u8,
    /// Where the value is not plainly one that the program has just put there.
    pub read_as_found: u8,
    pub written: u8,
    pub reset: u8,
    /// A system block keeps its state there.
    pub internal: u8,
}

impl Marks {
    /// Read, and never written or only reset.
    pub fn given_by_others(self) -> u8 {
        self.read_as_found & !self.written & !self.internal
    }

    /// Written, and never read.
    pub fn shown_to_others(self) -> u8 {
        (self.written | self.reset) & !self.read & !self.internal
    }

    pub fn assigned(self) -> u8 {
        self.written | self.reset | self.internal
    }
}

/// Its addresses are the arena's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Survey {
    pub marks: BTreeMap<u32, Marks>,
    /// Each with the number of its bit.
    pub accesses: BTreeSet<(u32, u32, Width)>,
    /// The bits that a scan can leave otherwise than it finds them.
    pub changed: BTreeMap<u32, u8>,
    /// The delays that each OB is started with, in milliseconds. `None` is one that is computed.
    pub delays: BTreeMap<u16, BTreeSet<Option<u64>>>,
}

impl Survey {
    pub fn marks_at(&self, address: u32) -> Marks {
        self.marks.get(&address).copied().unwrap_or_default()
    }

    pub fn note(&mut self, meant: Use, address: u32, mask: u8, varies: bool) {
        let marks = self.marks.entry(address).or_default();
        match meant {
            Use::Read if varies => {
                marks.read |= mask;
                marks.read_as_found |= mask;
            }
            Use::Read => marks.read |= mask,
            Use::Write => marks.written |= mask,
            Use::Reset => marks.reset |= mask,
        }
    }

    pub fn note_access(
        &mut self,
        meant: Use,
        (address, bit): (u32, u32),
        width: Width,
        varies: bool,
    ) {
        let mask = if width == Width::Bit { 1 << bit } else { u8::MAX };
        (0..width.bytes())
            .for_each(|index| self.note(meant, address.saturating_add(index), mask, varies));
        self.accesses.insert((address, bit, width));
    }

    pub fn note_internal(&mut self, addresses: std::ops::Range<u32>) {
        addresses.for_each(|address| self.marks.entry(address).or_default().internal = u8::MAX);
    }
}
