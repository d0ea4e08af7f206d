//! Values that change by the same amount in each pass of a loop, and what the guard must check for that to hold.

use stlc_runtime::abi::BinaryOp::{self, *};
use stlc_runtime::abi::UnaryOp;

use super::guard::Guard;
use crate::analysis::known_bits::KnownBits;
use crate::ir::{Op, Operand};

/// With these two limits, no line moves as far as 2^30.
pub(super) const MOST_PASSES: u32 = 0xFFFF;
const GREATEST_STRIDE: u32 = 1 << 14;
/// A value that is cut to fewer bits is meant to wrap, as the index of a ring buffer is.
const FEWEST_BITS: u32 = 16;

/// In pass k, counted from 0, it is `first + k * stride`, modulo 2^32.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Line {
    /// A value of the guard's.
    pub first: Operand,
    pub stride: i32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Comparison {
    pub op: BinaryOp,
    pub left: Line,
    pub right: Line,
}

/// Something that must hold from the first pass to the last, and does if it holds in those two.
#[derive(Debug, Clone, Copy)]
pub(super) enum Assumption {
    /// Only so many of the low bits change, once the bias is added.
    NoCarry {
        line: Line,
        bias: u32,
        bits: u32,
    },
    /// By this order it keeps moving in one direction.
    NoWrap {
        line: Line,
        less: BinaryOp,
    },
    False(Comparison),
}

impl Line {
    pub const PASS: Self = Self { first: Operand::ZERO, stride: 1 };

    pub fn fixed(first: Operand) -> Self {
        Self { first, stride: 0 }
    }

    pub fn constant(self) -> Option<u32> {
        self.first.constant().filter(|_| self.stride == 0)
    }

    pub fn is_gentle(self) -> bool {
        self.stride.unsigned_abs() <= GREATEST_STRIDE
    }

    pub fn can_count(self) -> bool {
        self.is_gentle() && self.stride > 0 && self.stride.count_ones() == 1
    }

    pub fn at(self, pass: Operand, guard: &mut Guard) -> Operand {
        let distance = guard.binary(Multiply, pass, self.stride as u32);
        guard.binary(Add, self.first, distance)
    }

    /// The stride of an operation's result, and what that rests on. `bits` are those of its operands.
    pub fn stride_of(
        op: Op,
        [a, b, c]: [Self; 3],
        bits: [KnownBits; 3],
    ) -> Option<(i32, Option<Assumption>)> {
        let is_fixed = [a, b, c].iter().all(|line| line.stride == 0);
        let stride = match (op, b.constant()) {
            // These may not be computed ahead of their checks.
            (Op::Binary(Divide | Remainder), _) => return None,
            (Op::Unary(_) | Op::Binary(_) | Op::Select, _) if is_fixed => 0,
            (Op::Binary(Add), _) => a.stride.wrapping_add(b.stride),
            (Op::Binary(Or), _) if bits[0].possible & bits[1].possible == 0 => {
                a.stride.wrapping_add(b.stride)
            }
            (Op::Binary(Subtract), _) => a.stride.wrapping_sub(b.stride),
            (Op::Binary(op @ (Multiply | ShiftLeft)), Some(by)) => {
                op.apply(a.stride as u32, by) as i32
            }
            (Op::Binary(Equal | NotEqual), _) if a.stride == b.stride => 0,
            _ if !a.is_gentle() => return None,
            (Op::Binary(And), Some(mask)) => return a.masked(mask),
            (Op::Binary(ShiftRight), Some(by)) if by <= a.stride.trailing_zeros() && by < 32 => {
                return Some((
                    a.stride >> by,
                    Some(Assumption::NoWrap { line: a, less: LessUnsigned }),
                ));
            }
            (Op::Unary(UnaryOp::SignExtendWord), _) => {
                return Some((
                    a.stride,
                    Some(Assumption::NoCarry { line: a, bias: 0x8000, bits: 16 }),
                ));
            }
            _ => return None,
        };
        Some((stride, None))
    }

    fn masked(self, mask: u32) -> Option<(i32, Option<Assumption>)> {
        let moving = u32::MAX.unbounded_shl(self.stride.trailing_zeros());
        let no_carry =
            |bits: u32| Some(Assumption::NoCarry { line: self, bias: 0, bits: bits.min(30) });
        match ((mask | !moving).trailing_ones(), (mask & moving).trailing_zeros()) {
            (32, _) => Some((self.stride, None)),
            (_, 32) => Some((0, None)),
            (kept @ FEWEST_BITS.., _) => Some((self.stride, no_carry(kept))),
            (_, dropped @ FEWEST_BITS..) => Some((0, no_carry(dropped))),
            _ => None,
        }
    }
}

impl Comparison {
    pub fn is_true(truth: Line) -> Self {
        Self { op: NotEqual, left: truth, right: Line::fixed(Operand::ZERO) }
    }

    pub fn at(self, pass: Operand, guard: &mut Guard) -> Operand {
        let [left, right] = [self.left, self.right].map(|line| line.at(pass, guard));
        guard.binary(self.op, left, right)
    }

    /// What it takes for it to be false in every pass.
    pub fn denial(self) -> Option<Vec<Assumption>> {
        let less = match self.op {
            Less | LessOrEqual => Less,
            LessUnsigned | LessOrEqualUnsigned => LessUnsigned,
            NotEqual if self.left.stride == self.right.stride => {
                return Some(vec![Assumption::False(self)]);
            }
            _ => return None,
        };
        let [left, right] = [self.left, self.right].map(|line| Assumption::NoWrap { line, less });
        Some(vec![left, right, Assumption::False(self)])
    }

    /// The first pass in which it is true, if the guard confirms that.
    pub fn first_true_pass(self, guard: &mut Guard) -> Option<Operand> {
        let closing = self.right.stride - self.left.stride;
        let speed = closing.unsigned_abs();
        let extra = match self.op {
            Equal if closing != 0 => 0,
            Less | LessUnsigned if closing > 0 => speed,
            LessOrEqual | LessOrEqualUnsigned if closing > 0 => speed - 1,
            _ => return None,
        };
        let [ahead, behind] =
            if closing > 0 { [self.left, self.right] } else { [self.right, self.left] };
        let gap = guard.binary(Subtract, ahead.first, behind.first);
        let gap = guard.binary(Add, gap, extra);
        Some(match speed.is_power_of_two() {
            true => guard.binary(ShiftRight, gap, speed.ilog2()),
            false => guard.binary(Divide, gap, speed),
        })
    }
}

impl Assumption {
    pub fn check_up_to(self, last: Operand, guard: &mut Guard) {
        let is_broken = match self {
            Self::NoCarry { line, bias, bits } => {
                let ends = [line.first, line.at(last, guard)];
                let [first, last] = ends.map(|end| guard.binary(Add, end, bias));
                let changed = guard.binary(Xor, first, last);
                guard.binary(LessUnsigned, Operand::Constant((1 << bits) - 1), changed)
            }
            Self::NoWrap { line, .. } if line.stride == 0 => return,
            Self::NoWrap { line, less } => match line.at(last, guard) {
                last if line.stride > 0 => guard.binary(less, last, line.first),
                last => guard.binary(less, line.first, last),
            },
            Self::False(comparison) => comparison.at(last, guard),
        };
        guard.refuse_if(is_broken);
    }
}
