//! The identities that `simplify` applies to pure operations.

use stlc_runtime::abi::BinaryOp::{self, *};
use stlc_runtime::abi::UnaryOp;

use super::simplify::Simplifier;
use crate::analysis::known_bits::up_to;
use crate::ir::Op;
use crate::ir::Operand::{self, Constant};

/// How far `narrow` looks into the operations behind a value.
const NARROWING_DEPTH: u32 = 4;

/// How far `assuming` looks into a logic string.
const ASSUMPTION_DEPTH: u32 = 3;

impl Simplifier<'_> {
    /// The operands, if this operation gave the value.
    fn made_by(&self, value: Operand, op: BinaryOp) -> Option<(Operand, Operand)> {
        self.definition(value)
            .filter(|(own, _)| *own == Op::Binary(op))
            .map(|(_, [left, right, _])| (left, right))
    }

    fn made_with_constant(&self, value: Operand, op: BinaryOp) -> Option<(Operand, u32)> {
        self.made_by(value, op).and_then(|(left, right)| Some((left, right.constant()?)))
    }

    fn not(&mut self, truth: Operand) -> Operand {
        self.binary(Xor, truth, Constant(1))
    }

    fn are_opposite(&self, a: Operand, b: Operand) -> bool {
        self.made_with_constant(a, Xor) == Some((b, 1))
            || self.made_with_constant(b, Xor) == Some((a, 1))
    }

    /// A truth value, without the parts that `known` settles. A branch of a ladder rung repeats
    /// all that is to its left, and this is how the repetitions drop out.
    fn assuming(&mut self, truth: Operand, known: (Operand, bool), depth: u32) -> Operand {
        if truth == known.0 || self.are_opposite(truth, known.0) {
            return Constant(((truth == known.0) == known.1).into());
        }
        match (self.definition(truth), depth.checked_sub(1)) {
            (Some((Op::Binary(op @ (And | Or)), [a, b, _])), Some(depth))
                if self.bits(a).is_truth() && self.bits(b).is_truth() =>
            {
                let simpler = [a, b].map(|operand| self.assuming(operand, known, depth));
                if simpler == [a, b] { truth } else { self.binary(op, simpler[0], simpler[1]) }
            }
            _ => truth,
        }
    }

    /// Whether `b` is true wherever `a` is.
    fn implies(&mut self, a: Operand, b: Operand) -> bool {
        self.assuming(b, (a, true), ASSUMPTION_DEPTH) == Constant(1)
    }

    /// Something simpler that agrees with `value` in the `wanted` bits. This is how the upper half of
    /// an accumulator drops out of INT arithmetic.
    pub fn narrow(&mut self, value: Operand, wanted: u32) -> Operand {
        self.narrow_within(value, wanted, NARROWING_DEPTH)
    }

    fn narrow_within(&mut self, value: Operand, wanted: u32, depth: u32) -> Operand {
        let (Some((op, [a, b, _])), Some(depth), false) =
            (self.definition(value), depth.checked_sub(1), wanted == u32::MAX)
        else {
            return value;
        };
        let (bits_a, bits_b) = (self.bits(a), self.bits(b));
        match op {
            Op::Unary(UnaryOp::SignExtendWord) if wanted <= 0xFFFF => {
                self.narrow_within(a, wanted, depth)
            }
            Op::Binary(And) if bits_b.certain & wanted == wanted => {
                self.narrow_within(a, wanted, depth)
            }
            Op::Binary(Or | Xor) if bits_b.possible & wanted == 0 => {
                self.narrow_within(a, wanted, depth)
            }
            Op::Binary(Or | Xor) if bits_a.possible & wanted == 0 => {
                self.narrow_within(b, wanted, depth)
            }
            Op::Binary(op @ (Add | Subtract | Multiply | And | Or | Xor)) if wanted > 1 => {
                let reaching = if matches!(op, And | Or | Xor) { wanted } else { up_to(wanted) };
                let narrowed = (
                    self.narrow_within(a, reaching, depth),
                    self.narrow_within(b, reaching, depth),
                );
                if narrowed == (a, b) {
                    value
                } else {
                    self.compute(Op::Binary(op), [narrowed.0, narrowed.1, Operand::ZERO])
                }
            }
            _ => value,
        }
    }

    pub fn unary(&mut self, op: UnaryOp, value: Operand) -> Operand {
        let value = match op {
            UnaryOp::SignExtendWord
                if self.definition(value).is_some_and(|(own, _)| own == Op::Unary(op)) =>
            {
                return value;
            }
            UnaryOp::SignExtendWord if self.bits(value).possible & 0x8000 == 0 => {
                return self.binary(And, value, Constant(0xFFFF));
            }
            UnaryOp::SignExtendWord => self.narrow(value, 0xFFFF),
            UnaryOp::SwapBytes | UnaryOp::IntToReal => value,
            _ => self.any_nan(value),
        };
        self.compute(Op::Unary(op), [value, Operand::ZERO, Operand::ZERO])
    }

    /// To an operation on REALs, one NaN is as good as another.
    fn any_nan(&self, value: Operand) -> Operand {
        if let Some((Op::Unary(UnaryOp::UnifyNan), [raw, ..])) = self.definition(value) {
            raw
        } else {
            value
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        let commutes = matches!(op, Add | Multiply | And | Or | Xor | Equal | NotEqual);
        // Constants sort last.
        let (a, b) = if commutes && a > b { (b, a) } else { (a, b) };
        let (a, b) = match (op, b) {
            // A bounds check, with the access's length moved into the limit.
            (LessUnsigned, _)
                if let (Constant(limit), Some((start, length))) =
                    (a, self.made_with_constant(b, Add))
                    && length <= limit
                    && self.bits(start).possible.checked_add(length).is_some() =>
            {
                (Constant(limit - length), start)
            }
            (And | Or, Operand::Value(_)) if self.bits(a).is_truth() && self.bits(b).is_truth() => {
                let simpler = self.assuming(b, (a, op == And), ASSUMPTION_DEPTH);
                if simpler != b {
                    return self.binary(op, a, simpler);
                }
                (a, b)
            }
            (Equal | NotEqual, _) if let Some(words) = self.as_words(a, b) => {
                return self.binary(op, words.0, words.1);
            }
            (And, Constant(mask)) => (self.narrow(a, mask), b),
            (ShiftLeft, Constant(count)) => (self.narrow(a, u32::MAX.wrapping_shr(count)), b),
            (ShiftRight, Constant(count)) => (self.narrow(a, u32::MAX.wrapping_shl(count)), b),
            _ if op.takes_reals() => (self.any_nan(a), self.any_nan(b)),
            _ => (a, b),
        };
        let simpler =
            self.without_effect(op, a, b).or_else(|| self.with_constant(op, a, b.constant()?));
        simpler.unwrap_or_else(|| self.compute(Op::Binary(op), [a, b, Operand::ZERO]))
    }

    /// Two INTs are equal if their words are, so neither needs its sign extended.
    fn as_words(&self, a: Operand, b: Operand) -> Option<(Operand, Operand)> {
        let word = |int: Operand| match (self.definition(int), int) {
            (Some((Op::Unary(UnaryOp::SignExtendWord), [word, ..])), _) => {
                (self.bits(word).possible <= 0xFFFF).then_some(word)
            }
            (_, Constant(value)) if UnaryOp::SignExtendWord.apply(value) == value => {
                Some(Constant(value & 0xFFFF))
            }
            _ => (self.bits(int).possible <= 0x7FFF).then_some(int),
        };
        word(a).zip(word(b)).filter(|&words| words != (a, b))
    }

    /// Where the result is one of the operands, or a constant.
    fn without_effect(&self, op: BinaryOp, a: Operand, b: Operand) -> Option<Operand> {
        let is_within = |inner, outer| {
            inner == outer || self.bits(inner).possible & !self.bits(outer).certain == 0
        };
        Some(match op {
            And if is_within(a, b) => a,
            And if is_within(b, a) => b,
            Or if is_within(b, a) => a,
            Or if is_within(a, b) => b,
            And | Or if self.bits(a).is_truth() && self.are_opposite(a, b) => {
                Constant((op == Or).into())
            }
            Xor | Subtract | NotEqual | Less | LessUnsigned if a == b => Constant(0),
            Equal | LessOrEqual | LessOrEqualUnsigned if a == b => Constant(1),
            Add | Subtract | Xor | ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft
                if b == Constant(0) =>
            {
                a
            }
            Multiply | Divide if b == Constant(1) => a,
            _ => return None,
        })
    }

    fn with_constant(&mut self, op: BinaryOp, a: Operand, constant: u32) -> Option<Operand> {
        let undone_shift = |shift| {
            self.made_with_constant(a, shift)
                .filter(|(_, count)| *count == constant)
                .map(|(value, _)| value)
        };
        let (op, a, constant) = match op {
            Divide => return self.quotient(a, constant),
            Remainder => return self.remainder(a, constant),
            Multiply if constant.is_power_of_two() => (ShiftLeft, a, constant.ilog2()),
            Subtract => (Add, a, constant.wrapping_neg()),
            Equal | NotEqual if self.bits(a).is_truth() && constant <= 1 => {
                (Xor, a, constant ^ u32::from(op == Equal))
            }
            Xor if constant == 1
                && let Some((Op::Binary(comparison), [left, right, _])) = self.definition(a)
                && let Some(opposite) = opposite(comparison) =>
            {
                return Some(self.binary(opposite, right, left));
            }
            ShiftRight if let Some(value) = undone_shift(ShiftLeft) => {
                (And, value, u32::MAX.wrapping_shr(constant))
            }
            ShiftLeft if let Some(value) = undone_shift(ShiftRight) => {
                (And, value, u32::MAX.wrapping_shl(constant))
            }
            Add | And | Or | Xor | Multiply => {
                let (value, earlier) = self.made_with_constant(a, op)?;
                (op, value, op.apply(earlier, constant))
            }
            ShiftLeft | ShiftRight | ShiftRightSigned => {
                let (value, earlier) = self.made_with_constant(a, op)?;
                (op, value, Some(earlier % 32 + constant % 32).filter(|&count| count < 32)?)
            }
            _ => return None,
        };
        Some(self.binary(op, a, Constant(constant)))
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        let are_truths = self.bits(if_true).is_truth() && self.bits(if_false).is_truth();
        match (condition, if_true, if_false) {
            (Constant(0), ..) => if_false,
            (Constant(_), ..) => if_true,
            _ if if_true == if_false => if_true,
            (_, _, Constant(0)) if are_truths => self.binary(And, condition, if_true),
            (_, Constant(1), _) if are_truths => self.binary(Or, condition, if_false),
            (_, Constant(0), _) | (_, _, Constant(1)) if are_truths => {
                let opposite = self.not(condition);
                if if_true == Constant(0) {
                    self.binary(And, opposite, if_false)
                } else {
                    self.binary(Or, opposite, if_true)
                }
            }
            _ if are_truths && self.are_opposite(if_true, if_false) => {
                self.binary(Xor, condition, if_false)
            }
            _ if are_truths && self.implies(if_false, if_true) => {
                let more = self.binary(And, condition, if_true);
                self.binary(Or, if_false, more)
            }
            _ if let Some((inner, 1)) = self.made_with_constant(condition, Xor) => {
                self.select(inner, if_false, if_true)
            }
            _ => {
                // An inner select on the same condition has no choice.
                let [if_true, if_false] = [(if_true, 1), (if_false, 2)].map(|(value, way)| {
                    self.definition(value)
                        .filter(|&(op, operands)| op == Op::Select && operands[0] == condition)
                        .map_or(value, |(_, operands)| operands[way])
                });
                self.compute(Op::Select, [condition, if_true, if_false])
            }
        }
    }
}

/// The comparison that holds of the swapped operands exactly when this one does not hold.
fn opposite(comparison: BinaryOp) -> Option<BinaryOp> {
    let pairs = [(Equal, NotEqual), (Less, LessOrEqual), (LessUnsigned, LessOrEqualUnsigned)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|(own, _)| *own == comparison)
        .map(|(_, other)| other)
}
