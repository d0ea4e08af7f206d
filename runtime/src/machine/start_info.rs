//! The 20 bytes that the CPU puts at the start of an OB's local data.

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::abi::{Check, Extent, START_INFO_BYTES};
use crate::data::{BlockId, BlockKind, Pointer};
use crate::image::Ob;

/// The twelve bytes before the date and time: event class, event number, priority, OB number, and
/// eight that depend on the OB.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StartInfo(pub [u8; 12]);

impl StartInfo {
    pub fn new(event: u16, priority: u8, ob: u16, words: [u16; 4]) -> Self {
        let mut bytes = [0; 12];
        bytes[..2].copy_from_slice(&event.to_be_bytes());
        bytes[2..4].copy_from_slice(&[priority, ob as u8]);
        bytes[4..].copy_from_slice(words.map(u16::to_be_bytes).as_flattened());
        Self(bytes)
    }

    pub fn priority(self) -> u8 {
        self.0[2]
    }

    /// For OB 10 to OB 47.
    pub fn interrupt(ob: u16, priority: u8, words: [u16; 4]) -> Self {
        // The event numbers of OB 35 and its like read as BCD: 16#36 is the sixth of the thirties.
        let event = if ob >= 40 { 0x41 } else { (ob / 10) << 4 | (ob % 10 + 1) };
        Self::new(0x1100 | event, priority, ob, words)
    }

    /// For OB 121 and OB 122. The address within the block stays 0, since there is no MC7 code.
    pub fn synchronous_error(
        ob: u16,
        code: u8,
        priority: u8,
        check: Check,
        details: [u32; 2],
        block: Option<BlockId>,
    ) -> Self {
        let block_type: u16 = match block.map(|block| block.kind) {
            Some(BlockKind::Fc) => 0x8C,
            Some(BlockKind::Fb) => 0x8E,
            _ => 0x88,
        };
        let pointer = Pointer(details[0]);
        let (area, register) = match check {
            Check::Access { .. } if matches!(code, 0x30 | 0x31) => (0, details[1]),
            Check::Access { width, .. } => {
                ((width as u16) << 4 | pointer.area() as u16, pointer.offset().byte())
            }
            Check::Number(_) => (0, details[0]),
            _ => (0, 0),
        };
        let class = if ob == crate::ob::PROGRAMMING_ERROR { 0x2500 } else { 0x2900 };
        let words =
            [block_type << 8 | area, register as u16, block.map_or(0, |block| block.number), 0];
        Self::new(class | u16::from(code), priority, ob, words)
    }

    /// For OB 80, which learns what was running.
    pub fn cycle_overrun(running: Self, priority: u8, ob: u16) -> Self {
        Self::new(0x3501, 26, 80, [0, 0, running.event(), u16::from(priority) << 8 | ob])
    }

    /// For OB 85, which learns which OB was called for in vain.
    pub fn not_loaded(wanted: Self) -> Self {
        Self::new(
            0x35A1,
            26,
            85,
            [0, 0, wanted.event(), u16::from_be_bytes([wanted.0[2], wanted.0[3]])],
        )
    }

    fn event(self) -> u16 {
        u16::from_be_bytes([self.0[0], self.0[1]])
    }
}

impl Machine {
    #[inline]
    pub fn write_start_info(&mut self, ob: &Ob, StartInfo(bytes): StartInfo) {
        let length = bytes.len() as u32;
        if ob.start_info_read != 0 {
            self.bytes_mut(Extent { length, ..ob.stack }).copy_from_slice(&bytes);
        }
        if let read @ 1.. = ob.start_info_read >> length {
            self.write_date(
                Extent { start: ob.stack.start + length, length: START_INFO_BYTES - length },
                read,
            );
        }
    }
}
