//! The value of a register.

use std::rc::Rc;

use stlc_runtime::abi::{BinaryOp, UnaryOp};

use crate::circuit::{Bits, Circuit, Lit, constant, number_in, resized};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Value {
    Known(u32),
    Varying(Rc<Varying>),
}

/// Its bounds, without a sign, settle the watchdog's checks. Gates alone cannot.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Varying {
    bits: Bits,
    bounds: [u32; 2],
}

impl Value {
    pub const ZERO: Self = Self::Known(0);

    pub fn of(bits: &[Lit]) -> Self {
        Self::within(bits, [0, u32::MAX])
    }

    fn within(bits: &[Lit], [low, high]: [u32; 2]) -> Self {
        if let Some(number) = number_in(bits) {
            return Self::Known(number as u32);
        }
        let highest =
            bits.iter().rev().fold(0, |all, &bit| all << 1 | u32::from(bit != Lit::FALSE));
        Self::Varying(Rc::new(Varying {
            bits: resized(bits, 32),
            bounds: [low, high.min(highest)],
        }))
    }

    pub fn bits(&self) -> Bits {
        match self {
            Self::Known(number) => constant((*number).into(), 32),
            Self::Varying(varying) => varying.bits.clone(),
        }
    }

    pub fn bounds(&self) -> [u32; 2] {
        match self {
            Self::Known(number) => [*number; 2],
            Self::Varying(varying) => varying.bounds,
        }
    }

    pub fn is_true(&self, circuit: &mut Circuit) -> Lit {
        match self {
            Self::Known(number) => (*number != 0).into(),
            Self::Varying(varying) => circuit.is_nonzero(&varying.bits),
        }
    }

    pub fn select(circuit: &mut Circuit, condition: Lit, if_true: &Self, if_false: &Self) -> Self {
        match condition.known() {
            Some(false) => if_false.clone(),
            None if if_true != if_false => {
                let ([low, high], [other_low, other_high]) = (if_true.bounds(), if_false.bounds());
                let bits = circuit.choose(condition, &if_true.bits(), &if_false.bits());
                Self::within(&bits, [low.min(other_low), high.max(other_high)])
            }
            _ => if_true.clone(),
        }
    }

    pub fn unary(&self, circuit: &mut Circuit, op: UnaryOp) -> Self {
        match self {
            Self::Known(number) => Self::Known(op.apply(*number)),
            Self::Varying(varying) => Self::of(&circuit.unary(op, &varying.bits)),
        }
    }

    pub fn binary(&self, circuit: &mut Circuit, op: BinaryOp, other: &Self) -> Self {
        let ends = |right| self.bounds().map(|left| op.apply(left, right));
        let is_positive = self.bounds()[1] <= i32::MAX as u32;
        let bounds = match (self, op, other) {
            (Self::Known(left), _, Self::Known(right)) => {
                return Self::Known(op.apply(*left, *right));
            }
            (_, BinaryOp::Less, Self::Known(0)) if is_positive => return Self::ZERO,
            (_, BinaryOp::Add | BinaryOp::Subtract, &Self::Known(right))
                if ends(right).is_sorted() =>
            {
                ends(right)
            }
            _ => [0, u32::MAX],
        };
        Self::within(&circuit.binary(op, &self.bits(), &other.bits()), bounds)
    }
}
