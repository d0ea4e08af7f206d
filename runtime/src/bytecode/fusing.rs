//! Fused steps, which do the bit logic of up to three instructions at once. Each still writes every cell
//! that those would have, so nothing needs to know which are used later.

use super::steps::{Action, Detail, NOTHING, SPARE, Step, ZERO, own};
use super::{Cell, Instruction, Place, Source};
use crate::abi::{BinaryOp, Format};

/// The step for the first of these instructions, and how many it stands for.
pub(super) fn fuse(code: &[Instruction]) -> Option<(Step, usize)> {
    let negation = |index: usize| code.get(index).and_then(as_negation);
    let (operand, result, length) = match *code.first()? {
        Instruction::Store { place, value: Source::Cell(value) } => {
            return Some((Step { to: own(value), ..at_bit(Action::Coil, place)? }, 1));
        }
        Instruction::Load { to, place } => {
            let is_negated = negation(1) == Some((to, to));
            let step = at_bit(Action::Contact, place)?;
            let detail = Detail { is_negated, ..step.detail };
            (Step { detail, b: own(to), ..step }, to, 1 + usize::from(is_negated))
        }
        _ if let Some((to, from)) = negation(0) => {
            let detail = Detail { is_negated: true, ..NOTHING.detail };
            (
                Step {
                    action: Action::Gate,
                    detail,
                    b: own(to),
                    constant: own(from).into(),
                    ..NOTHING
                },
                to,
                1,
            )
        }
        ref first => {
            let (_, _, [_, right]) = as_logic(first)?;
            (
                Step { action: Action::Gate, b: SPARE, constant: own(right).into(), ..NOTHING },
                right,
                0,
            )
        }
    };
    let (is_or, a, to, length) = match code.get(length).and_then(as_logic) {
        Some((is_or, to, [other, right])) if right == result => {
            (is_or, own(other), own(to), length + 1)
        }
        Some((is_or, to, [left, other])) if left == result => {
            (is_or, own(other), own(to), length + 1)
        }
        _ => (true, ZERO, SPARE, length),
    };
    Some((Step { a, to, detail: Detail { is_or, ..operand.detail }, ..operand }, length))
}

fn at_bit(action: Action, place: Place) -> Option<Step> {
    let Place {
        format: Format::BIT,
        base: Source::Constant(0),
        offset,
        bit: Source::Constant(bit),
    } = place
    else {
        return None;
    };
    let detail = Detail { bit: bit as u8 % 8, ..NOTHING.detail };
    Some(Step { action, detail, constant: offset, ..NOTHING })
}

/// Its result and its operand.
fn as_negation(instruction: &Instruction) -> Option<(Cell, Cell)> {
    match *instruction {
        Instruction::Binary {
            op: BinaryOp::Xor,
            to,
            left: Source::Cell(from),
            right: Source::Constant(1),
        } => Some((to, from)),
        _ => None,
    }
}

/// Whether it is an `Or`, its result and its operands.
fn as_logic(instruction: &Instruction) -> Option<(bool, Cell, [Cell; 2])> {
    match *instruction {
        Instruction::Binary {
            op: op @ (BinaryOp::And | BinaryOp::Or),
            to,
            left: Source::Cell(left),
            right: Source::Cell(right),
        } => Some((op == BinaryOp::Or, to, [left, right])),
        _ => None,
    }
}
