//! The way to an operand behind a parameter: part of a complex one, or a timer that an FB was given.

use stlc_runtime::data::{Address, Area, BlockKind, Offset, Type, Width};

use super::{Matcher, local};
use crate::interface::{Member, Shape, spell};
use crate::listing::operands::{Scope, of_width};
use crate::mc7::{Instruction, Operand, Register};

pub(in crate::listing) struct FoldedAccess {
    pub mnemonic: &'static str,
    pub operand: String,
    /// The byte of L at which it saves the accumulators.
    pub scratch: u32,
    /// How many instructions it stands for.
    pub length: usize,
}

pub(in crate::listing) fn fold(code: &[Instruction], scope: &Scope) -> Option<FoldedAccess> {
    let mut matcher = Matcher::new(code, scope);
    let bracket = code.first()?.bracket();
    matcher.take("BLD");
    let scratch = matcher.save_accus()?;
    let number = local(Offset::of_byte(scratch + 8), Width::Word);
    let (mnemonic, operand) = match (bracket, scope.kind) {
        (None, BlockKind::Fb) => matcher.numbered(scratch, number)?,
        (Some(5), BlockKind::Fc) | (Some(18), BlockKind::Fb) => matcher.part(scratch, number)?,
        _ => return None,
    };
    Some(FoldedAccess { mnemonic, operand, scratch, length: code.len() - matcher.code.len() })
}

fn accu_at(byte: u32) -> Operand {
    Operand::Address(local(Offset::of_byte(byte), Width::DWord))
}

fn own(offset: Offset, width: Width) -> Operand {
    Operand::RegisterIndirect { area: Some(Area::Instance), width, register: Register::Ar2, offset }
}

fn behind_ar1(offset: Offset, width: Width) -> Operand {
    Operand::RegisterIndirect { area: None, width, register: Register::Ar1, offset }
}

impl<'a> Matcher<'a> {
    fn save_accus(&mut self) -> Option<u32> {
        let Operand::Address(first) = self.take("T")? else { return None };
        let start = first.offset.byte();
        let is_scratch =
            Operand::Address(first) == accu_at(start) && self.is_past_temporaries(start);
        self.expect("TAK", Operand::None)?;
        self.expect("T", accu_at(start + 4))?;
        is_scratch.then_some(start)
    }

    /// Gives the instruction that all this was for.
    fn restore_accus(&mut self, start: u32) -> Option<&'a Instruction> {
        self.expect("L", accu_at(start + 4))?;
        self.expect("L", accu_at(start))?;
        self.code.split_off_first()
    }

    fn own_word(&mut self) -> Option<Offset> {
        let loaded = self.take("L")?;
        let Operand::RegisterIndirect { offset, .. } = loaded else { return None };
        (loaded == own(offset, Width::Word)).then_some(offset)
    }

    fn numbered(&mut self, scratch: u32, number: Address) -> Option<(&'static str, String)> {
        let offset = self.own_word()?;
        self.expect("T", Operand::Address(number))?;
        let access = self.restore_accus(scratch)?;
        let Operand::Computed(kind, holder) = access.operand else { return None };
        let is_wanted =
            |shape: &Shape| matches!(shape, Shape::Simple(Type::Number(own)) if *own == kind);
        let name = self.scope.own_variable(offset, &is_wanted)?;
        let is_plain = holder == number && !kind.is_callable() && !name.contains('.');
        is_plain.then_some((access.mnemonic, name))
    }

    fn part(&mut self, scratch: u32, number: Address) -> Option<(&'static str, String)> {
        let (parameter, pointer) = self.number_of_referenced_block()?;
        self.expect("T", Operand::Address(number))?;
        self.expect("OPN", Operand::Computed(BlockKind::Db, number))?;
        self.expect("L", pointer)?;
        self.expect("LAR1", Operand::None)?;
        let access = self.restore_accus(scratch)?;
        let Operand::RegisterIndirect { width, offset, .. } = access.operand else { return None };
        let path = parameter.shape.find(offset.0, &of_width(width))?;
        (access.operand == behind_ar1(offset, width))
            .then(|| (access.mnemonic, format!("#{}{path}", spell(&parameter.name))))
    }

    /// Loads the first word of a parameter's POINTER. Gives the parameter, and the operand for the rest.
    fn number_of_referenced_block(&mut self) -> Option<(&'a Member, Operand)> {
        let rest = Offset::of_byte(2);
        if self.scope.kind == BlockKind::Fb {
            let offset = self.own_word()?;
            let mut references =
                self.scope.interface.data.parameters().filter(|member| member.is_reference);
            let parameter = references.find(|member| member.offset == offset.0)?;
            return Some((parameter, own(offset + rest, Width::DWord)));
        }
        let Operand::ParameterPointer(position) = self.take("L")? else { return None };
        self.expect("LAR1", Operand::None)?;
        self.expect("L", behind_ar1(Offset(0), Width::Word))?;
        let parameter = self.scope.parameter(position);
        parameter.shape.is_complex().then_some((parameter, behind_ar1(rest, Width::DWord)))
    }
}
