//! The call of an FC or SFC: a list of pointers, to the actuals or to copies of them.

use stlc_compiler::sema::Scratch;
use stlc_runtime::data::{Address, Area, BlockKind, Offset, Pointer, Section, Type, Width};

use super::values::Place;
use super::{FoldedCall, Matcher, local};
use crate::interface::{Member, Shape, spell};
use crate::mc7::Operand;

/// An actual, or the copy that is still to be written to it.
enum Passed {
    Done(String),
    Pending { copy: Address, read: Option<Place> },
}

impl Matcher<'_> {
    pub(super) fn function(&mut self) -> Option<FoldedCall> {
        let saves_ar2 = self.scope.kind == BlockKind::Fb;
        let flags = self.end_of_string()?;
        let start = flags
            .checked_sub(if saves_ar2 { 4 } else { 0 })
            .filter(|&byte| self.is_past_temporaries(byte))?;
        if saves_ar2 {
            self.save_ar2(start)?;
        }
        let call = self.code.iter().find(|instruction| instruction.mnemonic == "UC")?;
        let (Operand::Numbered(callee), Some(pointers)) = (call.operand, &call.pointers) else {
            return None;
        };
        let formals = &self.scope.directory.data_of(callee)?.members;
        let mut scratch = Scratch::after_flags_at(flags);
        let pairs = (formals.len() == pointers.len()).then(|| formals.iter().zip(pointers))?;
        let passed = pairs
            .map(|(formal, &pointer)| self.pass(formal, Pointer(pointer), start, &mut scratch));
        let passed: Vec<Passed> = passed.collect::<Option<_>>()?;
        self.expect("UC", call.operand)?;
        if saves_ar2 {
            self.restore_ar2()?;
        }
        let mut actuals = Vec::new();
        for (formal, passed) in formals.iter().zip(passed) {
            let actual = match passed {
                Passed::Done(actual) => actual,
                Passed::Pending { copy, read } => {
                    let written = self
                        .copy_out(Operand::Address(copy), copy.width)
                        .filter(Place::needs_copy)?;
                    read.is_none_or(|read| read == written)
                        .then(|| self.name(written, formal))??
                }
            };
            actuals.push((spell(&formal.name), actual));
        }
        Some(FoldedCall {
            callee: self.scope.block(callee),
            parameters: actuals.len(),
            actuals,
            scratch: start,
        })
    }

    fn pass(
        &mut self,
        formal: &Member,
        pointer: Pointer,
        start: u32,
        scratch: &mut Scratch,
    ) -> Option<Passed> {
        if let Shape::Simple(Type::Number(kind)) = formal.shape {
            let is_plain = pointer.0 & 0x8000_FFFF == 0;
            return is_plain
                .then(|| Passed::Done(self.scope.block(kind.numbered((pointer.0 >> 16) as u16))));
        }
        let offset = Some(pointer.offset())
            .filter(|&offset| Pointer::new(pointer.area(), offset) == pointer)?;
        if pointer.area() != Area::CallerLocal || offset.byte() < start {
            return self.direct(formal, pointer.area(), offset).map(Passed::Done);
        }
        let bits = if formal.shape.is_complex() { 48 } else { formal.shape.bits() };
        let slot = Some(scratch.take(bits)).filter(|&slot| slot == offset)?;
        let at = |distance, width| Operand::Address(local(slot + Offset::of_byte(distance), width));
        let Some(ty) = formal.shape.elementary() else {
            return self.reference(formal, &at).map(Passed::Done);
        };
        let copy = local(slot, ty.width());
        if formal.section == Section::Output {
            return Some(Passed::Pending { copy, read: None });
        }
        let read = self.copy_in(at(0, ty.width()), ty.width()).filter(Place::needs_copy)?;
        match formal.section {
            Section::Input => self.name(read, formal).map(Passed::Done),
            _ => Some(Passed::Pending { copy, read: Some(read) }),
        }
    }

    fn direct(&self, formal: &Member, area: Area, offset: Offset) -> Option<String> {
        let area = match area {
            Area::CallerLocal => Area::Local,
            Area::Local => return None,
            area => area,
        };
        if let Shape::Simple(Type::Any) = formal.shape {
            let temporary = Some(local(offset, Width::Byte)).filter(|_| area == Area::Local)?;
            return self.scope.variable(temporary, &|shape| shape.is_like(&formal.shape));
        }
        let width = formal.shape.elementary()?.width();
        let is_output = area == Area::Peripheral && formal.section == Section::Output;
        let address = Address { is_output, ..Address::new(area, offset, width) };
        (width == Width::Bit || offset.bit() == 0)
            .then(|| self.name(Place::Address(address), formal))?
    }
}
