//! STEP 7's way from a parameter to the operand behind it, which takes several instructions.

use stlc_runtime::data::{Offset, Width};

use super::{Lowering, unchecked};
use crate::ir::Variable as V;
use crate::sema::{Location, Operand, Place};
use crate::syntax::opcode::Register;

impl Lowering<'_> {
    /// It leaves the accumulators and a number in the scratch at `start`. Gives the operand that is left to reach.
    pub(super) fn follow_parameter(&mut self, start: Offset, operand: &Operand) -> Operand {
        let slot = |byte, width| Location::Scratch(start + Offset::of_byte(byte)).of_width(width);
        self.write(&slot(0, Width::DWord), self.get(V::ACCU1));
        self.write(&slot(4, Width::DWord), self.get(V::ACCU2));
        match operand {
            Operand::Numbered(_, number) | Operand::InstanceDb(number) => {
                let number = self.number(number);
                self.write(&slot(8, Width::Word), number);
                operand.clone()
            }
            &Operand::Place(Place {
                location: Location::Referenced { ref holder, offset },
                width,
            }) => {
                let (db, pointer) = self.read_reference(holder);
                self.write(&slot(8, Width::Word), db);
                self.set(V::AR1, pointer);
                // After an error OB, the access goes on in the data block that was open.
                self.step(|lowering| lowering.open(V::DB, db));
                let rest =
                    Location::RegisterIndirect { area: None, register: Register::Ar1, offset };
                Operand::Place(rest.of_width(width))
            }
            _ => unchecked(operand),
        }
    }
}
