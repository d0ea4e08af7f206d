//! The call of an FB or SFB: copies into its instance, and out of it.

use stlc_runtime::data::{Address, Area, BlockKind, Offset, Pointer, Section, Width};

use super::values::Place;
use super::{FoldedCall, Matcher, local};
use crate::interface::{Member, Shape, spell};
use crate::mc7::{Operand, Register};

/// In words, and its place if that is still to be written.
type Actual = (String, Option<Place>);

impl Matcher<'_> {
    pub(super) fn function_block(&mut self) -> Option<FoldedCall> {
        let flags = self.end_of_string()?;
        let is_member = self.expect("L", Operand::Word("DINO")).is_some();
        let start = flags
            .checked_sub(if is_member { 6 } else { 4 })
            .filter(|&byte| self.is_past_temporaries(byte))?;
        let own_number = local(Offset::of_byte(start + 4), Width::Word);
        if is_member {
            self.expect("T", Operand::Address(own_number))?;
        }
        self.expect("CDB", Operand::None)?;
        let instance = self.take("OPNDI")?;
        self.instance = Some(instance);
        self.open_instance = self.instance;
        self.save_ar2(start)?;

        let position = self.code.iter().position(|instruction| instruction.mnemonic == "UC")?;
        let [base, call] = self.code.get(position.checked_sub(1)?..)?.first_chunk()?;
        let (Operand::Constant(bits, ..), Operand::Numbered(callee)) = (base.operand, call.operand)
        else {
            return None;
        };
        let data = self.scope.directory.data_of(callee).filter(|_| callee.kind.has_instance())?;
        let (spelling, member) = match (base.mnemonic, instance) {
            ("LAR2", Operand::Numbered(db))
                if !is_member
                    && Pointer(bits) == Pointer::new(Area::Data, Offset(0))
                    && self.scope.directory.is_instance_of(db.number, callee) =>
            {
                (format!("{}, {}", self.scope.block(callee), self.scope.block(db)), None)
            }
            ("+AR2", _)
                if is_member
                    && bits < 0x8000
                    && instance == Operand::Computed(BlockKind::Db, own_number) =>
            {
                let is_callee = |shape: &Shape| match *shape {
                    Shape::Instance { of, is_current, .. } => is_current && of == callee,
                    _ => false,
                };
                let name = self
                    .scope
                    .own_variable(Offset(bits), &is_callee)
                    .filter(|name| !name.contains('.'))?;
                (name, Some(Offset(bits)))
            }
            _ => return None,
        };

        let formals: Vec<&Member> = data.parameters().collect();
        let mut actuals = self.copies_in(&formals, member);
        self.reopen_instance()?;
        self.expect(base.mnemonic, base.operand)?;
        self.expect("UC", call.operand)?;
        self.restore_ar2()?;
        self.copies_out(&formals, member, &mut actuals)?;
        self.follow_opens();
        self.reopen_instance()?;
        self.expect("CDB", Operand::None)?;
        let named = formals
            .iter()
            .zip(actuals)
            .filter_map(|(formal, actual)| Some((spell(&formal.name), actual?.0)));
        Some(FoldedCall {
            callee: spelling,
            actuals: named.collect(),
            parameters: formals.len(),
            scratch: start,
        })
    }

    fn copies_in(&mut self, formals: &[&Member], member: Option<Offset>) -> Vec<Option<Actual>> {
        let copy = |matcher: &mut Self, formal: &Member| {
            let at = |distance, width| {
                slot(member, Offset(formal.offset) + Offset::of_byte(distance), width)
            };
            match formal.stored() {
                Shape::Simple(ty) if let Some(width) = ty.width() => {
                    let read = matcher
                        .copy_in(at(0, width), width)
                        .filter(|_| formal.section != Section::Output)?;
                    Some((
                        matcher.name(read, formal)?,
                        (formal.section == Section::InOut).then_some(read),
                    ))
                }
                Shape::Simple(_) if !formal.stored().is_complex() => {
                    Some((matcher.reference(formal, &at)?, None))
                }
                _ => None,
            }
        };
        formals.iter().map(|formal| self.attempt(|matcher| copy(matcher, formal))).collect()
    }

    fn copies_out(
        &mut self,
        formals: &[&Member],
        member: Option<Offset>,
        actuals: &mut [Option<Actual>],
    ) -> Option<()> {
        for (formal, actual) in
            formals.iter().zip(actuals).filter(|(formal, _)| formal.section != Section::Input)
        {
            let Some(width) = formal.shape.elementary().map(|ty| ty.width()) else { continue };
            let written = self.attempt(|matcher| {
                matcher.copy_out(slot(member, Offset(formal.offset), width), width)
            });
            match (formal.section, written) {
                (Section::Output, Some(written)) => {
                    *actual = Some((self.name(written, formal)?, None))
                }
                _ if written == actual.as_ref().and_then(|(_, read)| *read) => {}
                _ => return None,
            }
        }
        Some(())
    }

    /// A parameter may be left out, and then the next instructions are another's.
    fn attempt<T>(&mut self, matches: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (code, open_instance) = (self.code, self.open_instance);
        let found = matches(self);
        if found.is_none() {
            self.code = code;
            self.open_instance = open_instance;
        }
        found
    }
}

fn slot(member: Option<Offset>, offset: Offset, width: Width) -> Operand {
    match member {
        None => Operand::Address(Address::new(Area::Instance, offset, width)),
        Some(start) => Operand::RegisterIndirect {
            area: Some(Area::Instance),
            width,
            register: Register::Ar2,
            offset: start + offset,
        },
    }
}
