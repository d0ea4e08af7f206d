//! Logic strings, parentheses, coils, edges and the master control relay.

use stlc_runtime::abi::Check;
use stlc_runtime::data::Width;

use super::addressing::Want;
use super::{Lowering, unchecked};
use crate::ir::Variable as V;
use crate::ir::builder::Value;
use crate::sema::{Operand, Place};
use crate::syntax::opcode::{Gate, Logic};

const NESTING_DEPTH: u32 = 7;
const MCR_DEPTH: u32 = 8;

impl<'b> Lowering<'b> {
    /// The RLO and the OR bit after the running string is combined with `bit`.
    pub(super) fn combine(&self, logic: Logic, bit: Value<'b>) -> (Value<'b>, Value<'b>) {
        let (rlo, is_open) = (self.get(V::RLO), self.get(V::FC));
        let bit = if logic.is_negated { !bit } else { bit };
        match logic.gate {
            Gate::And => {
                let or = self.get(V::OR) & is_open;
                (((rlo | !is_open) & bit) | or, or)
            }
            Gate::Or => ((rlo & is_open) | bit, self.constant(0)),
            Gate::Xor => ((rlo & is_open) ^ bit, self.constant(0)),
        }
    }

    fn continue_string(&self, rlo: Value, or: Value, status: Value) {
        self.set(V::RLO, rlo);
        self.set(V::OR, or);
        self.set(V::STA, status);
        self.set(V::FC, 1);
    }

    /// `A`, `AN`, `O`, `ON`, `X` and `XN` with an operand.
    pub(super) fn check_contact(&mut self, logic: Logic, operand: &Operand) {
        let bit = match operand {
            Operand::Numbered(kind, number) => self.output_of(*kind, number),
            _ => self.value_of(operand),
        };
        let (rlo, or) = self.combine(logic, bit);
        self.continue_string(rlo, or, bit);
    }

    /// `O` alone. A true left side is latched in OR, and a false one makes the next check a first check.
    pub(super) fn or_of_ands(&self) {
        let (rlo, is_open) = (self.get(V::RLO), self.get(V::FC));
        self.set(V::OR, (rlo | self.get(V::OR)) & is_open);
        self.set(V::FC, rlo & is_open);
        self.set(V::STA, 1);
    }

    /// `A(` and its like. In place of the pending operation, the nesting stack takes its outcome
    /// for either value of the inner string. The third stack holds OR, below a 1 that marks the depth.
    pub(super) fn nest(&mut self, logic: Logic) {
        let ((if_false, or), (if_true, _)) =
            (self.combine(logic, self.constant(0)), self.combine(logic, self.constant(1)));
        self.check(Check::NestingOverflow, self.get(self.here.nesting[2]).bit(NESTING_DEPTH), &[]);
        for (stack, bit) in self.here.nesting.into_iter().zip([if_false, if_true, or]) {
            self.set(stack, (self.get(stack) << 1) | bit);
        }
        self.end_string_with_status(1);
    }

    pub(super) fn unnest(&mut self) {
        let stacks = self.here.nesting.map(|stack| self.get(stack));
        self.check(Check::NestingUnderflow, (stacks[2] >> 1).equals(0), &[]);
        self.here
            .nesting
            .into_iter()
            .zip(stacks)
            .for_each(|(stack, bits)| self.set(stack, bits >> 1));
        let [if_false, if_true, or] = stacks.map(|bits| bits & 1);
        self.continue_string(self.get(V::RLO).select(if_true, if_false), or, self.constant(1));
    }

    /// `=`
    pub(super) fn assign(&mut self, operand: &Operand) {
        let Operand::Place(place) = operand else { unchecked(operand) };
        let bit = self.powered(self.get(V::RLO));
        self.end_string_with_status(bit);
        self.write(place, bit);
    }

    /// `S` and `R` on a bit.
    pub(super) fn latch(&mut self, place: &Place, is_set: bool) {
        self.end_string();
        let (acts, target) = (
            self.powered(self.get(V::RLO)),
            self.reach(&place.location, Want::one(Width::Bit, true)),
        );
        self.set(V::STA, self.latch_bit(target, acts, is_set));
    }

    /// `FP` and `FN`. The operand remembers the RLO of the last time.
    pub(super) fn edge(&mut self, operand: &Operand, is_rising: bool) {
        let Operand::Place(place) = operand else { unchecked(operand) };
        let memory = self.reach(&place.location, Want::one(Width::Bit, true));
        let (rlo, previous) = (self.get(V::RLO), self.fetch(memory));
        self.put(memory, rlo);
        self.start_string(if is_rising { rlo & !previous } else { !rlo & previous }, rlo);
    }

    /// `NOT`
    pub(super) fn invert_rlo(&self) {
        self.set(V::RLO, !self.get(V::RLO));
        self.set(V::STA, 1);
    }

    /// `SET` and `CLR`
    pub(super) fn set_rlo(&self, value: bool) {
        self.set(V::RLO, value);
        self.end_string_with_status(value);
    }

    /// The value, or 0 inside an MCR zone that is switched off.
    pub(super) fn powered(&self, value: Value<'b>) -> Value<'b> {
        let Some(is_active) = self.here.mcr_is_active else { return value };
        (self.get(is_active) & self.get(V::MCR_OFF).differs_from(0)).select(0, value)
    }

    pub(super) fn open_mcr_zone(&mut self) {
        let depth = self.get(V::MCR_DEPTH);
        self.check(Check::McrOverflow, depth.equals(MCR_DEPTH), &[]);
        self.set(V::MCR_DEPTH, depth + 1);
        self.set(V::MCR_OFF, (self.get(V::MCR_OFF) << 1) | !self.get(V::RLO));
        self.end_string_with_status(1);
    }

    pub(super) fn close_mcr_zone(&mut self) {
        let depth = self.get(V::MCR_DEPTH);
        self.check(Check::McrUnderflow, depth.equals(0), &[]);
        self.set(V::MCR_DEPTH, depth - 1);
        self.set(V::MCR_OFF, self.get(V::MCR_OFF) >> 1);
        self.end_string_with_status(1);
    }

    pub(super) fn activate_mcr(&self, is_active: bool) {
        if let Some(variable) = self.here.mcr_is_active {
            self.set(variable, is_active);
        }
    }
}
