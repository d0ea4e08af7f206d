//! Where everything lies in the arena.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::data::Area;

/// The capacity of the CPU that a program is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sizes {
    pub inputs: u32,
    pub outputs: u32,
    pub flags: u32,
    /// The bytes of terminals in each direction, which may reach beyond the process image.
    pub peripherals: u32,
    /// The bytes of each priority class's L stack.
    pub local: u32,
    pub timers: u32,
    pub counters: u32,
    /// How many blocks may be open at once below an OB.
    pub call_depth: u32,
    /// The backward jumps and calls that one run of an OB may make.
    pub watchdog: u32,
}

impl Default for Sizes {
    fn default() -> Self {
        Self {
            inputs: 16_384,
            outputs: 16_384,
            flags: 16_384,
            peripherals: 16_384,
            local: 65_536,
            timers: 2_048,
            counters: 2_048,
            call_depth: 64,
            watchdog: 10_000_000,
        }
    }
}

impl Sizes {
    pub const MAX_CALL_DEPTH: u32 = 128;

    pub fn input_terminals(&self) -> u32 {
        self.peripherals.max(self.inputs)
    }

    pub fn output_terminals(&self) -> u32 {
        self.peripherals.max(self.outputs)
    }

    pub fn errors(&self) -> Vec<SizeOutOfRange> {
        let limits = [
            ("inputs", self.inputs, 0..=65_536),
            ("outputs", self.outputs, 0..=65_536),
            ("flags", self.flags, 0..=65_536),
            ("peripherals", self.peripherals, 0..=65_536),
            ("local", self.local, super::START_INFO_BYTES..=65_536),
            ("timers", self.timers, 0..=65_536),
            ("counters", self.counters, 0..=65_536),
            ("call-depth", self.call_depth, 1..=Self::MAX_CALL_DEPTH),
            ("watchdog", self.watchdog, 1..=1_000_000_000),
        ];
        let broken = limits.into_iter().filter(|(_, size, range)| !range.contains(size));
        broken.map(|(key, size, range)| SizeOutOfRange { key, size, range }).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("size `{key}` is {size}, and must be {} to {}", range.start(), range.end())]
pub struct SizeOutOfRange {
    pub key: &'static str,
    size: u32,
    range: RangeInclusive<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub start: u32,
    pub length: u32,
}

impl Extent {
    pub fn end(self) -> u32 {
        self.start.saturating_add(self.length)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end() as usize
    }

    pub fn contains(self, address: u32) -> bool {
        (self.start..self.end()).contains(&address)
    }

    /// The `length` bytes from `offset`, if they lie inside.
    pub fn part(self, offset: u32, length: u32) -> Option<Self> {
        (offset.checked_add(length)? <= self.length)
            .then(|| Self { start: self.start + offset, length })
    }
}

/// What a computed access may touch in one area or data block.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// Starts at 0 if there is no such data block.
    pub readable: Extent,
    pub writable: Extent,
}

impl Descriptor {
    pub const BYTES: u32 = 16;
    /// The table's first slots describe the areas. Data block n has slot `FIRST_DB + n`.
    pub const FIRST_DB: u32 = 8;

    /// The offset of the cell that holds an extent's start. Its length is in the next cell.
    pub const fn start_cell(is_write: bool) -> u32 {
        if is_write { 8 } else { 0 }
    }

    pub fn of(extent: Extent) -> Self {
        Self { readable: extent, writable: extent }
    }

    pub fn extent(self, is_write: bool) -> Extent {
        if is_write { self.writable } else { self.readable }
    }

    pub fn cells(self) -> [u32; 4] {
        [self.readable.start, self.readable.length, self.writable.start, self.writable.length]
    }
}

/// A timer is its count in binary, its time base and its status. The program's code starts and stops it.
/// The CPU's clock counts it down.
pub mod timer {
    pub const BYTES: u32 = 4;
    pub const COUNT: u32 = 0;
    pub const BASE: u32 = 2;
    pub const STATUS: u32 = 3;

    pub const OUTPUT: u8 = 1 << 0;
    /// The RLO of the last start instruction.
    pub const START_RLO: u8 = 1 << 1;
    /// The RLO of the last FR.
    pub const ENABLE_RLO: u8 = 1 << 2;
    pub const RUNNING: u8 = 1 << 3;
    pub const OUTPUT_AT_EXPIRY: u8 = 1 << 4;
    /// It has been started since the clock last looked.
    pub const IS_FRESH: u8 = 1 << 5;
}

/// A counter is its binary value in a word, and then a byte of remembered RLOs.
pub mod counter {
    pub const BYTES: u32 = 4;
    pub const EDGES: u32 = 2;
    pub const UP_BIT: u32 = 0;
    pub const DOWN_BIT: u32 = 1;
    pub const SET_BIT: u32 = 2;
    pub const ENABLE_BIT: u32 = 3;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub timers: Extent,
    pub counters: Extent,
    pub inputs: Extent,
    pub outputs: Extent,
    pub flags: Extent,
    pub input_terminals: Extent,
    pub output_terminals: Extent,
    /// All L stacks, one after the other.
    pub stacks: Extent,
    /// The constant lists of pointers through which FCs reach their parameters.
    pub parameter_lists: Extent,
    pub descriptors: Extent,
    pub data_blocks: Extent,
    /// Room for the data blocks that SFC 22 creates.
    pub pool: Extent,
    /// A [`crate::Count`] for each statement, if the program was built to count.
    pub counts: Extent,
    /// Where optimised code keeps earlier results. All zeros is as good as anything that it has put there.
    pub memos: Extent,
}

impl Layout {
    pub fn extents(&self) -> [Extent; 14] {
        [
            self.timers,
            self.counters,
            self.inputs,
            self.outputs,
            self.flags,
            self.input_terminals,
            self.output_terminals,
            self.stacks,
            self.parameter_lists,
            self.descriptors,
            self.data_blocks,
            self.pool,
            self.counts,
            self.memos,
        ]
    }

    pub fn size(&self) -> u32 {
        self.memos.end()
    }

    /// The areas that are the same for every block have a descriptor. The others get an empty one.
    pub fn area(&self, area: Area) -> Descriptor {
        match area {
            Area::Peripheral => {
                Descriptor { readable: self.input_terminals, writable: self.output_terminals }
            }
            Area::Input => Descriptor::of(self.inputs),
            Area::Output => Descriptor::of(self.outputs),
            Area::Flag => Descriptor::of(self.flags),
            Area::Data | Area::Instance | Area::Local | Area::CallerLocal => Descriptor::default(),
        }
    }

    /// DB 0 stands for "none open": it can be opened, and every access to it fails.
    pub fn no_data_block(&self) -> Descriptor {
        Descriptor::of(Extent { start: self.data_blocks.start, length: 0 })
    }

    /// One more than the highest data block number that has a slot.
    pub fn data_block_slots(&self) -> u32 {
        (self.descriptors.length / Descriptor::BYTES).saturating_sub(Descriptor::FIRST_DB)
    }
}
