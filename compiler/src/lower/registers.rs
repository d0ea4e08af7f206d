//! The address registers and the data block registers.

use stlc_runtime::data::Pointer;

use super::addressing::advance;
use super::{Lowering, unchecked};
use crate::ir::Variable as V;
use crate::sema::Operand;
use crate::syntax::opcode::Register;

pub(super) fn variable(register: Register) -> V {
    if register == Register::Ar1 { V::AR1 } else { V::AR2 }
}

impl Lowering<'_> {
    /// `LAR1` and `LAR2`
    pub(super) fn load_address(&mut self, register: Register, operand: &Operand) {
        let pointer =
            if *operand == Operand::None { self.get(V::ACCU1) } else { self.value_of(operand) };
        self.set(variable(register), pointer);
    }

    /// `TAR1` and `TAR2`
    pub(super) fn transfer_address(&mut self, register: Register, operand: &Operand) {
        let pointer = self.get(variable(register));
        match operand {
            Operand::Place(place) => self.write(place, pointer),
            Operand::Special(_) => self.set(V::AR2, pointer),
            _ => {
                self.set(V::ACCU2, self.get(V::ACCU1));
                self.set(V::ACCU1, pointer);
            }
        }
    }

    /// `+AR1` and `+AR2` add a constant or ACCU1-L, each with its sign.
    pub(super) fn add_to_address(&self, register: Register, operand: &Operand) {
        let distance = match *operand {
            Operand::Constant(bits, _) => self.constant(Pointer(bits).offset().0).signed_word(),
            _ => self.get(V::ACCU1).signed_word(),
        };
        self.set(variable(register), advance(self.get(variable(register)), distance));
    }

    /// `OPN`
    pub(super) fn open_data_block(&mut self, operand: &Operand) {
        let (register, number) = match operand {
            Operand::Numbered(_, number) => (V::DB, self.number(number)),
            Operand::InstanceDb(number) => (V::DI, self.number(number)),
            _ => unchecked(operand),
        };
        self.open(register, number);
    }
}
