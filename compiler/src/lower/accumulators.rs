//! Load, transfer, and the accumulator stack.

use stlc_runtime::data::Width;

use super::{Lowering, registers, unchecked};
use crate::ir::Variable as V;
use crate::ir::builder::Value;
use crate::sema::Operand;
use crate::syntax::opcode::Special;

impl<'b> Lowering<'b> {
    /// Zero-extended to 32 bits.
    pub(super) fn value_of(&mut self, operand: &Operand) -> Value<'b> {
        let data_block = |is_instance| self.get(if is_instance { V::DI } else { V::DB });
        match *operand {
            Operand::Constant(bits, _) => self.constant(bits),
            Operand::Place(ref place) => self.read(place),
            Operand::Numbered(kind, ref number) => self.count_of(kind, number, false),
            Operand::ParameterPointer(index, offset) => self.parameter_pointer(index, offset),
            Operand::Status(condition) => self.condition(condition),
            Operand::Special(Special::StatusWord) => self.status_word(),
            Operand::Special(Special::DataBlockNumber { is_instance }) => data_block(is_instance),
            Operand::Special(Special::DataBlockLength { is_instance }) => {
                self.data_block_extent(data_block(is_instance), false).1
            }
            Operand::Special(Special::Address(register)) => self.get(registers::variable(register)),
            Operand::Special(Special::Accu(index)) => self.get(V::ACCUS[usize::from(index)]),
            _ => unchecked(operand),
        }
    }

    /// A load that faults leaves 0 in ACCU1.
    pub(super) fn make_room_for_load(&self) {
        self.set(V::ACCU2, self.get(V::ACCU1));
        if self.plan.can_resume() {
            self.set(V::ACCU1, 0);
        }
    }

    /// `L` and `LC`
    pub(super) fn load(&mut self, operand: &Operand, as_bcd: bool) {
        let register = matches!(operand, Operand::Constant(..) | Operand::Special(_))
            .then(|| self.value_of(operand));
        self.make_room_for_load();
        let value = register.unwrap_or_else(|| match operand {
            Operand::Numbered(kind, number) => self.count_of(*kind, number, as_bcd),
            _ => self.value_of(operand),
        });
        self.set(V::ACCU1, value);
    }

    /// `T`
    pub(super) fn transfer(&mut self, operand: &Operand) {
        match operand {
            Operand::Place(place) => self.write(place, self.powered(self.get(V::ACCU1))),
            _ => self.set_status_word(self.get(V::ACCU1)),
        }
    }

    pub(super) fn swap(&self, first: V, second: V) {
        let values = (self.get(first), self.get(second));
        self.set(first, values.1);
        self.set(second, values.0);
    }

    fn accus(&self) -> &'static [V] {
        if self.options.has_four_accus { &V::ACCUS } else { &V::ACCUS[..2] }
    }

    /// `PUSH` from ACCU1, and `ENT` from ACCU2.
    pub(super) fn shift_accus_up(&self, from: usize) {
        self.accus()[from..].windows(2).rev().for_each(|pair| self.set(pair[1], self.get(pair[0])));
    }

    /// `POP` into ACCU1, and `LEAVE` into ACCU2.
    pub(super) fn shift_accus_down(&self, into: usize) {
        self.accus()[into..].windows(2).for_each(|pair| self.set(pair[0], self.get(pair[1])));
    }

    /// After arithmetic on two operands. With two accumulators, ACCU2 stays.
    pub(super) fn drop_accu2(&self) {
        self.shift_accus_down(1);
    }

    pub(super) fn change_accu1(&self, change: impl FnOnce(Value<'b>) -> Value<'b>) {
        self.set(V::ACCU1, change(self.get(V::ACCU1)));
    }

    /// The rest of ACCU1 is kept.
    pub(super) fn set_low(&self, width: Width, value: Value<'b>) {
        self.change_accu1(|accu| accu.with_bits(width.mask(), value));
    }
}
