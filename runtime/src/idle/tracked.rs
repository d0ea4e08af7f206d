//! A value with what is known of its dependence on the clock, and how operations pass that on.

use super::ledger::Ledger;
use crate::abi::{BinaryOp, Format, UnaryOp};
use crate::data::Micros;

/// Where a value was loaded from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Location {
    pub address: u32,
    pub format: Format,
    pub bit: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Tracked {
    pub bits: u32,
    /// The bits that may be others in a later run, though not before `until`.
    pub(super) drifting: u32,
    pub(super) until: Micros,
    /// The bits that an earlier run has left at `origin`. They count as read only once they are used.
    pub(super) inherited: u32,
    pub(super) origin: Location,
}

impl Tracked {
    pub const fn steady(bits: u32) -> Self {
        let origin = Location { address: 0, format: Format::Cell, bit: 0 };
        Self { bits, drifting: 0, until: Micros::MAX, inherited: 0, origin }
    }

    pub(super) fn drifting(bits: u32, drifting: u32, until: Micros) -> Self {
        Self {
            drifting,
            until: if drifting == 0 { Micros::MAX } else { until },
            ..Self::steady(bits)
        }
    }

    /// The bits at which it does not settle an `And`, or an `Or`, by itself.
    fn open_bits(self, op: BinaryOp) -> u32 {
        self.drifting | if op == BinaryOp::And { self.bits } else { !self.bits }
    }
}

impl Ledger {
    /// For a value that decides what the run does: a condition, an address or a service's argument.
    #[inline]
    pub fn rely_on(&mut self, value: Tracked) -> u32 {
        self.use_bits(value, u32::MAX);
        self.until = self.until.min(value.until);
        value.bits
    }

    pub fn unary(&mut self, op: UnaryOp, value: Tracked) -> Tracked {
        self.use_bits(value, u32::MAX);
        let drifting = match op {
            _ if value.drifting == 0 => 0,
            UnaryOp::SignExtendWord | UnaryOp::SwapBytes => op.apply(value.drifting),
            _ => u32::MAX,
        };
        Tracked::drifting(op.apply(value.bits), drifting, value.until)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Tracked, b: Tracked) -> Tracked {
        use BinaryOp::*;
        // Only one operand can excuse the other.
        let (masked, whole) = if a.inherited == 0 { (b, a) } else { (a, b) };
        self.use_bits(masked, if matches!(op, And | Or) { whole.open_bits(op) } else { u32::MAX });
        self.use_bits(whole, u32::MAX);
        let drifting = match op {
            _ if a.drifting | b.drifting == 0 => 0,
            And | Or => a.drifting & b.open_bits(op) | b.drifting & a.open_bits(op),
            Xor => a.drifting | b.drifting,
            ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft if b.drifting == 0 => {
                op.apply(a.drifting, b.bits)
            }
            _ if op.is_comparison() => 1,
            _ => u32::MAX,
        };
        Tracked::drifting(op.apply(a.bits, b.bits), drifting, a.until.min(b.until))
    }

    pub fn select(&mut self, condition: Tracked, if_true: Tracked, if_false: Tracked) -> Tracked {
        self.use_bits(condition, u32::MAX);
        let chosen = if condition.bits != 0 { if_true } else { if_false };
        if condition.drifting == 0 {
            return chosen;
        }
        self.use_bits(if_true, u32::MAX);
        self.use_bits(if_false, u32::MAX);
        let drifting = if_true.drifting | if_false.drifting | if_true.bits ^ if_false.bits;
        Tracked::drifting(
            chosen.bits,
            drifting,
            condition.until.min(if_true.until).min(if_false.until),
        )
    }
}
