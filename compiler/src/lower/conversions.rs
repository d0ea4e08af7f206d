//! BCD, integers and REALs into each other.

use stlc_runtime::abi::{BinaryOp, Check, UnaryOp};

use super::Lowering;
use crate::ir::Variable as V;
use crate::ir::builder::Value;
use crate::syntax::opcode::{Rounding, Size};

/// The digits below the sign nibble.
fn digit_count(size: Size) -> u32 {
    size.width().bits() / 4 - 1
}

/// Whether one of its lowest digits is above 9: then its 8 is set, and its 4 or its 2.
pub(super) fn is_bad_bcd(bcd: Value, digits: u32) -> Value {
    (bcd & ((bcd << 1) | (bcd << 2)) & (0x8888_8888 >> (32 - 4 * digits))).differs_from(0)
}

pub(super) fn decode_bcd(bcd: Value, digits: u32) -> Value {
    (1..digits).fold(bcd & 0xF, |sum, digit| sum + ((bcd >> (4 * digit)) & 0xF) * 10u32.pow(digit))
}

/// Each ten of a decimal place is sixteen in BCD, so each place adds six times what lies above it.
pub(super) fn encode_bcd(value: Value, digits: u32) -> Value {
    // Only a value that fits counts, and a small one is divided faster.
    let value = value & (10u32.pow(digits).next_power_of_two() - 1);
    (1..digits).fold(value, |bcd, digit| {
        bcd + value.binary(BinaryOp::Divide, 10u32.pow(digit)) * (6 << (4 * (digit - 1)))
    })
}

impl<'b> Lowering<'b> {
    /// Checks the lowest digits of `bcd`, if `matters`.
    pub(super) fn require_bcd(&mut self, bcd: Value<'b>, digits: u32, matters: Value<'b>) {
        self.check(
            Check::Bcd,
            matters & is_bad_bcd(bcd, digits),
            &[bcd & ((1 << (4 * digits)) - 1)],
        );
    }

    /// `BTI` and `BTD`
    pub(super) fn bcd_to_integer(&mut self, size: Size) {
        let bcd = self.get(V::ACCU1);
        self.require_bcd(bcd, digit_count(size), self.constant(true));
        let magnitude = decode_bcd(bcd, digit_count(size));
        self.set_low(
            size.width(),
            bcd.bit(size.width().bits() - 1).select(magnitude.negated(), magnitude),
        );
    }

    /// `ITB` and `DTB`. A value with too many digits stays as it is.
    pub(super) fn integer_to_bcd(&self, size: Size) {
        let (accu, digits) = (self.get(V::ACCU1), digit_count(size));
        let value = if size == Size::Word { accu.signed_word() } else { accu };
        let is_negative = value.less_than(0);
        let magnitude = is_negative.select(value.negated(), value);
        let overflow = !magnitude.below(10u32.pow(digits));
        let bcd = encode_bcd(magnitude, digits) | is_negative.select(0xF << (4 * digits), 0);
        self.set_low(size.width(), overflow.select(accu, bcd));
        self.set_overflow(overflow);
    }

    /// `DTR`
    pub(super) fn integer_to_real(&self) {
        self.change_accu1(|integer| integer.unary(UnaryOp::IntToReal));
    }

    /// `RND`, `RND+`, `RND-` and `TRUNC`. A NaN, or a REAL that no DINT holds, stays as it is.
    pub(super) fn round(&self, rounding: Rounding) {
        let (real, limit) = (self.get(V::ACCU1), 2f32.powi(31));
        let whole = match rounding {
            Rounding::Nearest => real.unary(UnaryOp::Nearest),
            Rounding::Up => real.unary(UnaryOp::Ceiling),
            Rounding::Down => real.unary(UnaryOp::Floor),
            Rounding::TowardZero => real,
        };
        // Near the limits every REAL is whole already, so rounding cannot cross them.
        let fits = self.constant((-limit).to_bits()).binary(BinaryOp::RealLessOrEqual, real)
            & real.binary(BinaryOp::RealLess, limit.to_bits());
        self.set(V::ACCU1, fits.select(whole.unary(UnaryOp::RealToInt), real));
        self.set_overflow(!fits);
    }

    /// `CAW` and `CAD`
    pub(super) fn swap_bytes(&self, size: Size) {
        self.set_low(
            size.width(),
            self.get(V::ACCU1).unary(UnaryOp::SwapBytes) >> (32 - size.width().bits()),
        );
    }
}
