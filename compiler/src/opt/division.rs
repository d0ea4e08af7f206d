//! Divides by a constant with a multiplication.

use stlc_runtime::abi::BinaryOp::*;
use stlc_runtime::abi::UnaryOp;

use super::simplify::Simplifier;
use crate::ir::Op;
use crate::ir::Operand::{self, Constant};

impl Simplifier<'_> {
    pub(super) fn quotient(&mut self, dividend: Operand, divisor: u32) -> Option<Operand> {
        if (divisor as i32) < 2 {
            return None;
        }
        if divisor.is_power_of_two() && self.bits(dividend).possible >> 31 == 0 {
            return Some(self.binary(ShiftRight, dividend, Constant(divisor.ilog2())));
        }
        if let Some((factor, shift)) =
            reciprocal(divisor, u64::from(self.bits(dividend).possible) + 1, 31)
        {
            let product = self.binary(Multiply, dividend, Constant(factor as u32));
            return Some(self.binary(ShiftRight, product, Constant(shift)));
        }
        let is_int = self
            .definition(dividend)
            .is_some_and(|(op, _)| op == Op::Unary(UnaryOp::SignExtendWord));
        let rounded_down = match reciprocal(divisor, 1 << 15, 31).filter(|_| is_int) {
            Some((factor, shift)) => {
                let product = self.binary(Multiply, dividend, Constant(factor as u32));
                self.binary(ShiftRightSigned, product, Constant(shift))
            }
            None => {
                let (factor, shift) = reciprocal(divisor, 1 << 31, 63)?;
                let (factor, shift) =
                    (factor << 32u32.saturating_sub(shift), shift.saturating_sub(32));
                let high = self.binary(MultiplyHigh, dividend, Constant(factor as u32));
                // The signed product has taken such a factor for 2^32 less.
                let high = if factor >> 31 == 0 { high } else { self.binary(Add, high, dividend) };
                self.binary(ShiftRightSigned, high, Constant(shift))
            }
        };
        let minus_one = self.binary(ShiftRightSigned, dividend, Constant(31));
        Some(self.binary(Subtract, rounded_down, minus_one))
    }

    pub(super) fn remainder(&mut self, dividend: Operand, divisor: u32) -> Option<Operand> {
        let quotient = self.quotient(dividend, divisor)?;
        let whole = self.binary(Multiply, quotient, Constant(divisor));
        Some(self.binary(Subtract, dividend, whole))
    }
}

/// A factor and a shift that divide every number below `limit` exactly, with a product of at most `bits` bits.
/// The factor is a little too large. So for a negative number down to `-limit`, the result is 1 too small.
fn reciprocal(divisor: u32, limit: u64, bits: u32) -> Option<(u64, u32)> {
    let (divisor, limit) = (u128::from(divisor), u128::from(limit));
    (0..bits).find_map(|shift| {
        let factor = (1u128 << shift) / divisor + 1;
        let error = (factor * divisor - (1 << shift)) * limit;
        (error <= 1 << shift && (factor * limit) >> bits == 0).then_some((factor as u64, shift))
    })
}
