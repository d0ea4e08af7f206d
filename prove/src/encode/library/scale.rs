//! FC 105, which nearly every analogue input goes through.

use stlc_runtime::abi::{BinaryOp, UnaryOp};

use super::Call;
use crate::circuit::{Bits, Lit, constant, sign_extended};
use crate::encode::Encoder;
use crate::encode::state::State;

const FULL_SCALE: f32 = 27_648.0;
const OUT_OF_RANGE: u64 = 8;

fn real(number: f32) -> Bits {
    constant(number.to_bits().into(), 32)
}

impl Encoder<'_> {
    pub(super) fn scale(&mut self, call: &Call, state: &mut State) -> Lit {
        let [raw, high, low, bipolar] = [1, 2, 3, 4].map(|number| self.input(call, number));
        let circuit = &mut *self.circuit;
        let raw = sign_extended(&raw, 32);
        let limit =
            |bipolar: bool| constant(if bipolar { -FULL_SCALE as i32 as u64 } else { 0 }, 32);
        let lowest = circuit.choose(bipolar[0], &limit(true), &limit(false));
        let is_above = circuit.less(&constant(FULL_SCALE as u64, 32), &raw);
        let is_below = circuit.less(&raw, &lowest);

        // Both are whole numbers that a REAL holds exactly.
        let above_bottom = circuit.subtract(&raw, &lowest);
        let above_bottom = circuit.unary(UnaryOp::IntToReal, &above_bottom);
        let range = circuit.choose(bipolar[0], &real(2.0 * FULL_SCALE), &real(FULL_SCALE));
        let fraction = circuit.binary(BinaryOp::RealDivide, &above_bottom, &range);
        let span = circuit.binary(BinaryOp::RealSubtract, &high, &low);
        let part = circuit.binary(BinaryOp::RealMultiply, &fraction, &span);
        let within = circuit.binary(BinaryOp::RealAdd, &part, &low);
        let scaled = circuit.choose(is_below, &low, &within);
        let scaled = circuit.choose(is_above, &high, &scaled);
        let scaled = circuit.unary(UnaryOp::UnifyNan, &scaled);

        let is_outside = circuit.or(is_above, is_below);
        let status = circuit.only_if(is_outside, &constant(OUT_OF_RANGE, 16));
        self.set_output(call, 5, call.when, &status, state);
        self.set_output(call, 6, call.when, &scaled, state);
        !is_outside
    }
}
