//! What the compiler knows of the arena: which accesses can meet, and which cells never change.

use std::collections::BTreeMap;

use stlc_runtime::abi::{Descriptor, Format, Layout};
use stlc_runtime::data::{Area, Width};

use super::Operand;

/// The part of the arena that an access stays inside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region {
    Inputs,
    Outputs,
    Flags,
    Terminals,
    Timers,
    Counters,
    Data,
    /// L, at a known distance from the function's own frame.
    Frame,
    /// L, anywhere.
    Local,
    /// I, Q, M or the L of the function's callers.
    Parameter,
    /// Whatever an area-crossing pointer can reach.
    Anywhere,
    /// The descriptors and the parameter lists.
    Tables,
    Homes,
    Memos,
    Counts,
    /// The cell after the arena's end, which another thread reads.
    Mark,
}

impl Region {
    fn covers(self, other: Self) -> bool {
        use Region::*;
        match self {
            Anywhere => {
                !matches!(other, Timers | Counters | Tables | Homes | Memos | Counts | Mark)
            }
            Parameter => matches!(other, Parameter | Inputs | Outputs | Flags | Local),
            Local => matches!(other, Local | Frame),
            _ => self == other,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.covers(other) || other.covers(self)
    }
}

/// What a service or a call may read and write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    None,
    /// Only state that the runtime keeps to itself.
    Private,
    Timers,
    /// Q and the terminals.
    Outputs,
    Data,
    /// It may also stop the CPU.
    Everything,
}

impl Effect {
    pub fn touches(self, region: Region) -> bool {
        match self {
            Self::None | Self::Private => false,
            Self::Timers => region == Region::Timers,
            Self::Outputs => region.overlaps(Region::Outputs) || region.overlaps(Region::Terminals),
            Self::Data => region.overlaps(Region::Data),
            Self::Everything => true,
        }
    }
}

/// The arena's bytes from `base + offset`, where the base is an operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    pub region: Region,
    pub format: Format,
    pub offset: u32,
}

impl Access {
    pub fn width(self) -> Width {
        self.format.width()
    }

    /// Whether two accesses, each with its base and its bit number, may share a bit.
    pub fn may_meet(
        self,
        [base, bit]: [Operand; 2],
        other: Self,
        [other_base, other_bit]: [Operand; 2],
    ) -> bool {
        if base != other_base {
            return self.region.overlaps(other.region);
        }
        let share_a_byte = self.offset < other.offset + other.width().bytes()
            && other.offset < self.offset + self.width().bytes();
        let are_other_bits = (self.format, other.format) == (Format::BIT, Format::BIT)
            && bit.constant().zip(other_bit.constant()).is_some_and(|(bit, other)| bit != other);
        share_a_byte && !are_other_bits
    }
}

#[derive(Debug, Default)]
pub struct MemoryMap {
    pub layout: Layout,
    pub parameter_lists: Vec<u32>,
    pub data_blocks: BTreeMap<u16, Descriptor>,
    pub can_create_data_blocks: bool,
    pub can_delete_data_blocks: bool,
    /// Most error OBs are empty, and only keep the CPU from stopping.
    pub error_obs_spare_data_blocks: bool,
}

impl MemoryMap {
    /// The value of a table's cell, if it is the same whenever the program runs.
    pub fn constant_at(&self, address: u32) -> Option<u32> {
        let Layout { parameter_lists, descriptors, .. } = self.layout;
        if parameter_lists.contains(address) {
            return self
                .parameter_lists
                .get((address - parameter_lists.start) as usize / 4)
                .copied();
        }
        let position =
            address.checked_sub(descriptors.start).filter(|_| descriptors.contains(address))?;
        let descriptor = match (position / Descriptor::BYTES).checked_sub(Descriptor::FIRST_DB) {
            None => self.layout.area(Area::ALL[(position / Descriptor::BYTES) as usize]),
            Some(0) => self.layout.no_data_block(),
            Some(_) if self.can_delete_data_blocks => return None,
            Some(number) => match self.data_blocks.get(&(number as u16)) {
                None if self.can_create_data_blocks => return None,
                found => found.copied().unwrap_or_default(),
            },
        };
        Some(descriptor.cells()[(position % Descriptor::BYTES / 4) as usize])
    }

    /// The access with a constant base folded into it. `None` if that lies outside the arena.
    pub fn fold(&self, access: Access, base: u32) -> Option<Access> {
        let offset = access.offset.checked_add(base)?;
        let layout = &self.layout;
        let regions = [
            (layout.inputs, Region::Inputs),
            (layout.outputs, Region::Outputs),
            (layout.flags, Region::Flags),
            (layout.input_terminals, Region::Terminals),
            (layout.output_terminals, Region::Terminals),
            (layout.data_blocks, Region::Data),
            (layout.stacks, Region::Frame),
        ];
        let region = match access.region {
            Region::Anywhere | Region::Parameter | Region::Local => {
                regions.into_iter().find(|(extent, _)| extent.contains(offset))?.1
            }
            region => region,
        };
        (offset.checked_add(access.width().bytes())? <= layout.size()).then_some(Access {
            region,
            offset,
            ..access
        })
    }
}
