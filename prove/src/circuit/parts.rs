//! Parts are sealed pieces of a circuit. A proof first leaves each open, so that it may give any value, and
//! closes it by its definition only if that matters. Equal parts with equal arguments are one.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use stlc_runtime::abi::{BinaryOp, UnaryOp};

use super::{Bits, Circuit, Lit, Node, constant, number_in, sign_extended};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    /// Its arguments as they are, which only a clock decides. Left open, a timer may run out at any moment.
    Time,
    /// Its argument, which says that the CPU stops. Left open it is 0, and the program runs on.
    Stops,
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// What has no model, and so is never closed.
    Unknown(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PartId(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub operation: Operation,
    pub arguments: Bits,
    pub width: usize,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Parts {
    /// Each with the node of its first output. The others follow that.
    all: Vec<(Rc<Part>, usize)>,
    known: FxHashMap<Rc<Part>, PartId>,
}

impl Circuit {
    pub fn part(&self, id: PartId) -> &Part {
        &self.parts.all[id.0 as usize].0
    }

    pub fn outputs_of(&self, id: PartId) -> Bits {
        let (part, first) = &self.parts.all[id.0 as usize];
        (*first..first + part.width).map(Lit::of_node).collect()
    }

    pub fn parts(&self) -> impl Iterator<Item = (PartId, &Part)> {
        (0..).map(PartId).zip(self.parts.all.iter().map(|(part, _)| &**part))
    }

    /// One that has known arguments gives way to its value.
    pub fn seal(&mut self, mut part: Part) -> Bits {
        use BinaryOp::{Multiply, MultiplyHigh, RealAdd, RealMultiply};
        let commutes = matches!(
            part.operation,
            Operation::Binary(Multiply | MultiplyHigh | RealAdd | RealMultiply)
        );
        if commutes && part.arguments[32..] < part.arguments[..32] {
            part.arguments.rotate_left(32);
        }
        let is_known = part.arguments.iter().all(|bit| bit.known().is_some());
        if is_known && let Some(value) = self.define(&part) {
            return value;
        }
        if let Some(&id) = self.parts.known.get(&part) {
            return self.outputs_of(id);
        }
        let part = Rc::new(part);
        let id = self.add_part(part.clone());
        self.parts.known.insert(part, id);
        self.outputs_of(id)
    }

    /// A part that is like no other, and has no arguments.
    pub fn open_part(&mut self, operation: Operation, width: usize) -> Bits {
        let id = self.add_part(Rc::new(Part { operation, arguments: Vec::new(), width }));
        self.outputs_of(id)
    }

    fn add_part(&mut self, part: Rc<Part>) -> PartId {
        let id = PartId(self.parts.all.len() as u32);
        self.parts.all.push((part.clone(), self.size()));
        for _ in 0..part.width {
            self.push(Node::Output(id), false, None);
        }
        id
    }

    pub fn by_time(&mut self, bits: &[Lit]) -> Bits {
        self.seal(Part { operation: Operation::Time, arguments: bits.to_vec(), width: bits.len() })
    }

    pub fn when_time_says(&mut self, lit: Lit) -> Lit {
        self.by_time(&[lit])[0]
    }

    pub fn unknown(&mut self, what: &'static str, arguments: Bits, width: usize) -> Bits {
        self.seal(Part { operation: Operation::Unknown(what), arguments, width })
    }

    pub fn define(&mut self, part: &Part) -> Option<Bits> {
        let arguments = &part.arguments[..];
        Some(match part.operation {
            Operation::Time | Operation::Stops => arguments.to_vec(),
            Operation::Unary(UnaryOp::IntToReal) => self.integer_to_real(arguments),
            Operation::Unary(UnaryOp::RealToInt) => self.real_to_integer(arguments),
            Operation::Unary(op) => self.real_to_whole(op, arguments),
            Operation::Binary(op) => self.costly(op, &arguments[..32], &arguments[32..]),
            Operation::Unknown(_) => return None,
        })
    }

    fn costly(&mut self, op: BinaryOp, a: &[Lit], b: &[Lit]) -> Bits {
        match op {
            BinaryOp::RealAdd => self.real_add(a, b),
            BinaryOp::RealMultiply => self.real_multiply(a, b),
            BinaryOp::RealDivide => self.real_divide(a, b),
            BinaryOp::Multiply => self.multiply(a, b),
            BinaryOp::MultiplyHigh => {
                self.multiply(&sign_extended(a, 64), &sign_extended(b, 64)).split_off(32)
            }
            _ => {
                let (quotient, remainder) = self.divide_signed(a, b);
                let wraps = [self.equals(a, 1 << 31), self.equals(b, u32::MAX.into())];
                let (overflows, has_divisor) = (self.all(wraps), self.is_nonzero(b));
                let is_defined = self.and(has_divisor, !overflows);
                self.only_if(
                    is_defined,
                    if op == BinaryOp::Divide { &quotient } else { &remainder },
                )
            }
        }
    }

    /// What [`UnaryOp::apply`] gives, but for the payload of a NaN, which no program sees.
    pub fn unary(&mut self, op: UnaryOp, bits: &[Lit]) -> Bits {
        match op {
            UnaryOp::SignExtendWord => sign_extended(&bits[..16], 32),
            UnaryOp::SwapBytes => bits.chunks(8).rev().flatten().copied().collect(),
            UnaryOp::SquareRoot => self.unknown("SQRT", bits.to_vec(), 32),
            UnaryOp::UnifyNan => {
                let is_nan = self.is_nan(bits);
                self.choose(is_nan, &[Lit::TRUE; 32], bits)
            }
            _ => self.seal(Part {
                operation: Operation::Unary(op),
                arguments: bits.to_vec(),
                width: 32,
            }),
        }
    }

    /// The same for [`BinaryOp::apply`].
    pub fn binary(&mut self, op: BinaryOp, a: &[Lit], b: &[Lit]) -> Bits {
        use BinaryOp::*;
        let zero = Lit::FALSE;
        let up = |bits: &[Lit], at: usize, by| at.checked_sub(by).map_or(zero, |from| bits[from]);
        let down =
            |fill| move |bits: &[Lit], at: usize, by: usize| *bits.get(at + by).unwrap_or(&fill);
        match op {
            Add => self.add(a, b),
            Subtract => self.subtract(a, b),
            And => self.bitwise(a, b, Self::and),
            Or => self.bitwise(a, b, Self::or),
            Xor => self.bitwise(a, b, Self::xor),
            ShiftLeft => self.shift(a, &b[..5], up),
            ShiftRight => self.shift(a, &b[..5], down(zero)),
            ShiftRightSigned => self.shift(a, &b[..5], down(a[31])),
            RotateLeft => self.shift(a, &b[..5], |bits, at, by| bits[(at + 32 - by) % 32]),
            RealSubtract => self.binary(RealAdd, a, &[&b[..31], &[!b[31]]].concat()),
            // Pointers are computed with these, so their values must be seen.
            Multiply | MultiplyHigh | Divide | Remainder if number_in(b).is_some() => {
                self.costly(op, a, b)
            }
            Multiply if number_in(a).is_some() => self.costly(op, a, b),
            Multiply | MultiplyHigh | Divide | Remainder | RealAdd | RealMultiply | RealDivide => {
                self.seal(Part {
                    operation: Operation::Binary(op),
                    arguments: [a, b].concat(),
                    width: 32,
                })
            }
            _ => [vec![self.compare(op, a, b)], constant(0, 31)].concat(),
        }
    }

    fn compare(&mut self, op: BinaryOp, a: &[Lit], b: &[Lit]) -> Lit {
        use BinaryOp::*;
        match op {
            Equal => self.equal(a, b),
            NotEqual => !self.equal(a, b),
            Less => self.less(a, b),
            LessOrEqual => !self.less(b, a),
            LessUnsigned => self.below(a, b),
            LessOrEqualUnsigned => !self.below(b, a),
            RealEqual => self.real_equal(a, b),
            RealLess => self.real_less(a, b),
            RealLessOrEqual => {
                let (is_greater, is_unordered) = (self.real_less(b, a), self.real_unordered(a, b));
                self.and(!is_greater, !is_unordered)
            }
            _ => self.real_unordered(a, b),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::circuit::{Copier, Treatment};

    const EDGES: [u32; 12] = [
        0,
        1,
        0x7FFF,
        0xFFFF,
        0x007F_FFFF,
        0x0080_0000,
        0x3F00_0000,
        0x3FC0_0000,
        0x4B00_0000,
        0x4F00_0000,
        0x7F7F_FFFF,
        0x7F80_0000,
    ];

    fn operand(rng: &mut Rng, near: u32) -> u32 {
        let magnitude = match rng.u32(..6) {
            0 => EDGES[rng.usize(..EDGES.len())].wrapping_add_signed(rng.i32(-1..=1)),
            1 => rng.u32(..) >> rng.u32(..32),
            2 => near.wrapping_add(rng.u32(..) >> rng.u32(4..32)),
            3 => (rng.i32(-2000..2000) as f32 / 4.0).to_bits(),
            4 => rng.u32(..) << rng.u32(..23) & 0x7F_FFFF | rng.u32(..) & 0x7F80_0000,
            _ => rng.u32(..),
        };
        magnitude ^ u32::from(rng.bool()) << 31
    }

    /// Builds the gates on variables, some of them narrow or known, and then evaluates them.
    fn check(
        name: &str,
        gives_real: bool,
        build: impl Fn(&mut Circuit, &[Lit], &[Lit]) -> Bits,
        expected: impl Fn(u32, u32) -> u32,
    ) {
        let mut rng = Rng::with_seed(1);
        for round in 0..12 {
            let mut sealed = Circuit::default();
            let [a, b] = [round % 2 * 16, round % 3 * 16].map(|missing| {
                let variables: Bits = (missing..32).map(|_| sealed.new_input().1).collect();
                let known = || constant(operand(&mut rng, 0).into(), 32);
                Some(sign_extended(&variables, 32)).filter(|_| missing < 32).unwrap_or_else(known)
            });
            let result = build(&mut sealed, &a, &b);
            let (mut circuit, mut copy) = (Circuit::default(), Copier::of(&sealed));
            let [a, b, result] = [a, b, result].map(|bits| {
                let closed = |&bit| copy.get(&mut circuit, bit, &mut |_| Treatment::Close);
                bits.iter().map(closed).collect::<Bits>()
            });
            for _ in 0..if round == 0 { 4_000 } else { 200 } {
                let mut values = vec![false; circuit.size()];
                let first = operand(&mut rng, 0);
                for (bits, number) in [(&a, first), (&b, operand(&mut rng, first))] {
                    for (index, bit) in bits.iter().enumerate().rev() {
                        values[bit.node()] = bit.known().is_none() && number >> index & 1 != 0;
                    }
                }
                let level = |values: &[bool], lit: Lit| values[lit.node()] != lit.is_negated();
                for (index, node) in circuit.nodes().iter().enumerate() {
                    if let Node::And(a, b) = *node {
                        values[index] = level(&values, a) && level(&values, b);
                    }
                }
                let [a, b, found] = [&a, &b, &result].map(|bits| {
                    bits.iter()
                        .rev()
                        .fold(0, |word, &bit| word << 1 | u32::from(level(&values, bit)))
                });
                let unified = |bits| if gives_real { UnaryOp::UnifyNan.apply(bits) } else { bits };
                assert_eq!(found, unified(expected(a, b)), "{name} of {a:08X} and {b:08X}");
            }
        }
    }

    #[test]
    fn each_unary_operation_gives_what_the_engines_give() {
        use UnaryOp::*;
        for op in
            [SignExtendWord, SwapBytes, IntToReal, RealToInt, Nearest, Ceiling, Floor, UnifyNan]
        {
            let gives_real = matches!(op, Nearest | Ceiling | Floor);
            check(
                &format!("{op:?}"),
                gives_real,
                |circuit, a, _| circuit.unary(op, a),
                |a, _| op.apply(a),
            );
        }
    }

    #[test]
    fn each_binary_operation_gives_what_the_engines_give() {
        use BinaryOp::*;
        let integers = [Add, Subtract, Multiply, MultiplyHigh, Divide, Remainder, And, Or, Xor];
        let shifts = [ShiftLeft, ShiftRight, ShiftRightSigned, RotateLeft];
        let orders = [Equal, NotEqual, Less, LessOrEqual, LessUnsigned, LessOrEqualUnsigned];
        let reals = [RealAdd, RealSubtract, RealMultiply, RealDivide];
        let real_orders = [RealEqual, RealLess, RealLessOrEqual, RealUnordered];
        for op in [&integers[..], &shifts, &orders, &reals, &real_orders].concat() {
            let build = |circuit: &mut Circuit, a: &[Lit], b: &[Lit]| circuit.binary(op, a, b);
            check(&format!("{op:?}"), reals.contains(&op), build, |a, b| op.apply(a, b));
        }
    }
}
