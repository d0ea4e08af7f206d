//! A block's L frame: its TEMPs, and behind them the scratch of what STEP 7 expands.

use stlc_runtime::data::{Field, Offset, Type};

use super::statements::Scope;
use super::{Checker, Location, Number, Operand};
use crate::diagnostic::{Code, Diagnostic};

/// Deals out the room for one call's copies as STEP 7 does: BOOLs side by side, and the rest unaligned.
#[derive(Debug, Clone, Copy)]
pub struct Scratch {
    /// At a byte's start it means that there is no bit left.
    next_bit: Offset,
    next_byte: u32,
}

impl Scratch {
    pub(super) fn at(byte: u32) -> Self {
        Self { next_bit: Offset(0), next_byte: byte }
    }

    /// Once the first bit of this byte has taken the RLO.
    pub fn after_flags_at(byte: u32) -> Self {
        Self { next_bit: Offset::of_byte(byte) + Offset(1), next_byte: byte + 1 }
    }

    pub fn take(&mut self, bits: u32) -> Offset {
        let is_shared = bits == 1 && self.next_bit.bit() != 0;
        let start = if is_shared { self.next_bit } else { Offset::of_byte(self.next_byte) };
        if !is_shared {
            self.next_byte += bits.div_ceil(8);
        }
        if bits == 1 {
            self.next_bit = start + Offset(1);
        }
        start
    }

    pub(super) fn end(self) -> u32 {
        self.next_byte
    }
}

/// ACCU 1, ACCU 2, and the number of a timer, a counter or a block.
const SAVED_BYTES: u32 = 10;

impl Checker<'_> {
    /// One instruction cannot reach part of a complex parameter, or a timer that an FB was given.
    pub(super) fn room_for_accus(
        &self,
        scope: &mut Scope,
        operand: &Operand,
        stated: Option<u32>,
    ) -> Option<Offset> {
        let is_expanded = match operand {
            Operand::Place(place) => matches!(place.location, Location::Referenced { .. }),
            Operand::Numbered(_, Number::Variable(Location::Instance(offset)))
            | Operand::InstanceDb(Number::Variable(Location::Instance(offset))) => {
                let fields = &self.types.structure(scope.interface.ok()?)?.fields;
                let first = fields.partition_point(|field| field.offset < *offset);
                let is_number =
                    |field: &Field| field.offset == *offset && matches!(field.ty, Type::Number(_));
                scope.has_instance_base() && fields.get(first).is_some_and(is_number)
            }
            _ => false,
        };
        let start = is_expanded.then(|| scope.scratch_distance(stated))?;
        scope.scratch_bytes = scope.scratch_bytes.max(start + SAVED_BYTES);
        Some(Offset::of_byte(start))
    }

    /// Where its scratch starts, and its size. What a block states wins over what its addresses suggest.
    pub(super) fn frame(&mut self, scope: &Scope) -> (u32, u32) {
        let stated = scope.block.attributes.frame;
        let temp_bytes = scope.temporaries.map_or(0, |ty| self.types.bytes(ty));
        if let Some(room) = stated.temp_bytes.filter(|&room| temp_bytes > room) {
            let message = format!(
                "the TEMPs take {temp_bytes} bytes, and STEP 7's own code uses L from byte {room} on"
            );
            let help = "move any L address in the block past the TEMPs, and then delete its stlc_ attributes";
            self.diagnostics.report(
                Diagnostic::new(Code::BadDeclaration, scope.block.name.span(), message).help(help),
            );
        }
        let start = match (stated.scratch_start, stated.bytes) {
            (Some(start), _) => start.max(temp_bytes),
            (None, Some(bytes)) => bytes.max(temp_bytes),
            (None, None) => scope.local_end,
        };
        let end = (start + scope.scratch_bytes)
            .max(stated.bytes.unwrap_or(0))
            .max(scope.reserved_bytes());
        (start, end.next_multiple_of(2))
    }
}
