//! Code blocks: their scopes, their labels, and each operand against its instruction.

use rustc_hash::FxHashMap;
use stlc_runtime::abi::START_INFO_BYTES;
use stlc_runtime::data::{
    BlockKind, Elementary, Literal, Offset, Pointer, Section, Type, Value, Width, fold_case,
    with_article,
};

use super::directory::{EntryId, Origin};
use super::layout::Arrangement;
use super::operands::Resolved;
use super::{Checker, CodeBlock, Number, Operand, Statement, start_inputs};
use crate::diagnostic::{Checked, Code, Diagnostic, Reported};
use crate::source::Span;
use crate::syntax::ast::{self, Argument, BlockName, Initial, Name};
use crate::syntax::mnemonics::{Mnemonic, OperandClass};
use crate::syntax::opcode::{Opcode, Register, Size, Special};

/// The block whose statements are being checked.
pub(super) struct Scope<'a> {
    pub block: &'a ast::Block,
    pub interface: Checked<Type>,
    pub temporaries: Checked<Type>,
    pub constants: FxHashMap<String, Checked<Literal>>,
    /// Labels differ by case, unlike all other names.
    labels: FxHashMap<&'a str, (usize, Span)>,
    /// The first byte of L that neither a TEMP nor an absolute address has taken.
    pub local_end: u32,
    /// The most that any one call copies.
    pub scratch_bytes: u32,
}

impl Scope<'_> {
    pub fn has_instance_base(&self) -> bool {
        self.block.kind == BlockKind::Fb && !self.block.attributes.is_code_version_1
    }

    /// How far into the block's scratch a statement's own starts, if that states a byte of L.
    pub fn scratch_distance(&self, stated: Option<u32>) -> u32 {
        let starts = stated.zip(self.block.attributes.frame.scratch_start);
        starts.map_or(0, |(own, block)| own.saturating_sub(block))
    }

    pub fn reserved_bytes(&self) -> u32 {
        if self.block.kind == BlockKind::Ob { START_INFO_BYTES } else { 0 }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn code_block(&mut self, entry: EntryId) -> CodeBlock {
        let (id, block) = (self.directory[entry].id, self.directory[entry].ast);
        self.user =
            if let Origin::Code(index) = self.directory[entry].origin { Some(index) } else { None };
        let mut scope = self.scope(entry, block);
        let statements = (0..block.body.statements.len()).map(|index| {
            let ast::Statement { mnemonic, scratch_start, span, .. } = block.body.statements[index];
            let (opcode, operand) = match self.statement(&mut scope, index) {
                Ok(operand) => (mnemonic.opcode, operand),
                Err(Reported) => (Opcode::Nothing, Operand::None),
            };
            let saved_accus = self.room_for_accus(&mut scope, &operand, scratch_start);
            Statement { opcode, operand, saved_accus, span }
        });
        let statements = statements.collect();
        self.user = None;
        let (scratch_start, frame_bytes) = self.frame(&scope);
        let structure = |ty: Checked<Type>| {
            ty.ok().and_then(|ty| self.types.structure(ty)).cloned().unwrap_or_default()
        };
        let mut checked = CodeBlock {
            id,
            symbol: self.directory.symbol_of(id).cloned(),
            name_span: block.name.span(),
            span: block.span,
            interface: structure(scope.interface),
            temporaries: structure(scope.temporaries),
            scratch_start,
            frame_bytes,
            has_instance_base: scope.has_instance_base(),
            is_code_version_1: block.attributes.is_code_version_1,
            statements,
            networks: block.body.networks.clone(),
        };
        start_inputs::add_prologue(&mut checked, block);
        checked
    }

    fn scope(&mut self, entry: EntryId, block: &'a ast::Block) -> Scope<'a> {
        let interface = self.structure_of(entry);
        let temps = block.variables.iter().filter(|(section, _)| *section == Section::Temp);
        let mut temps: Vec<_> =
            temps.map(|(section, declaration)| (*section, declaration)).collect();
        let start_inputs = start_inputs::temporaries(block, self.directory[entry].id.number);
        temps.splice(..0, start_inputs.iter().map(|declaration| (Section::Temp, declaration)));
        let temporaries = self.lay_out(&temps, Arrangement::Packed, false, block.name.span());
        for (_, ast::Declaration { name, .. }) in temps {
            if interface.is_ok_and(|ty| {
                self.types
                    .structure(ty)
                    .is_some_and(|interface| interface.field(&name.text).is_some())
            }) {
                self.diagnostics.add(
                    Code::DefinedTwice,
                    name.span,
                    format!("`{}` is declared twice", name.text),
                );
            }
        }
        let mut labels = FxHashMap::default();
        for (Name { text, span }, statement) in &block.body.labels {
            if let Some((_, first)) = labels.insert(text.as_str(), (*statement, *span)) {
                let error = Diagnostic::new(
                    Code::DefinedTwice,
                    *span,
                    format!("the label `{text}` is defined twice"),
                );
                self.diagnostics.report(error.related(first, "first defined here"));
            }
        }
        let constants = block
            .constants
            .iter()
            .map(|constant| (fold_case(&constant.name.text), self.named_constant(constant)));
        let constants = constants.collect();
        let scope = Scope {
            block,
            interface,
            temporaries,
            constants,
            labels,
            local_end: 0,
            scratch_bytes: 0,
        };
        Scope {
            local_end: temporaries.map_or(0, |ty| self.types.bytes(ty)).max(scope.reserved_bytes()),
            ..scope
        }
    }

    fn named_constant(&mut self, constant: &ast::Declaration) -> Checked<Literal> {
        let ty = self.resolve_type(&constant.ty)?;
        match (&constant.initial[..], ty) {
            ([Initial::Value(value)], Type::Elementary(elementary)) => {
                match self.constant_of_type(value, ty)? {
                    Value::Bits(bits) => Ok(Literal::Typed(elementary, bits)),
                    Value::Bytes(_) => Err(Reported),
                }
            }
            _ => self.fail(
                Code::Unsupported,
                constant.name.span,
                "a named constant needs an elementary type and one value",
            ),
        }
    }

    fn statement(&mut self, scope: &mut Scope, index: usize) -> Checked<Operand> {
        let ast::Statement { mnemonic, argument, span, .. } = &scope.block.body.statements[index];
        if matches!(mnemonic.opcode, Opcode::Enter | Opcode::Leave) && !self.options.has_four_accus
        {
            let error = Diagnostic::new(
                Code::Unsupported,
                *span,
                format!("{} needs four accumulators", mnemonic.english),
            );
            return Err(self.diagnostics.report(error.help("for an S7-400, pass `--accus 4`")));
        }
        match argument {
            Argument::Nothing => Ok(Operand::None),
            Argument::One(operand) => self.operand_for(scope, mnemonic, operand),
            Argument::Pair(pair) => {
                let [left, right] =
                    [&pair[0], &pair[1]].map(|operand| self.operand_for(scope, mnemonic, operand));
                Ok(Operand::Pair(Box::new([left?, right?])))
            }
            Argument::Label(name) => {
                self.label(scope, mnemonic.opcode, name, index).map(Operand::Label)
            }
            Argument::Call(call) => self
                .call(scope, mnemonic.opcode, call, *span)
                .map(|call| Operand::Call(Box::new(call))),
        }
    }

    fn label(
        &mut self,
        scope: &Scope,
        opcode: Opcode,
        name: &Name,
        index: usize,
    ) -> Checked<usize> {
        let Some(&(target, _)) = scope.labels.get(name.text.as_str()) else {
            let error = Diagnostic::new(
                Code::BadJump,
                name.span,
                format!("this block has no label `{}`", name.text),
            );
            return Err(self.diagnostics.report(self.with_suggestion(
                error,
                &name.text,
                scope.labels.keys().copied(),
            )));
        };
        let list =
            scope.block.body.statements.get(index + 1..target).filter(|list| list.len() <= 256);
        if opcode == Opcode::JumpList
            && !list
                .is_some_and(|list| list.iter().all(|entry| entry.mnemonic.opcode == Opcode::Jump))
        {
            return self.fail(
                Code::BadJump,
                name.span,
                "a jump list is at most 256 unconditional jumps, with this label right after them",
            );
        }
        Ok(target)
    }

    fn operand_for(
        &mut self,
        scope: &mut Scope,
        mnemonic: &Mnemonic,
        operand: &ast::Operand,
    ) -> Checked<Operand> {
        let span = operand.span;
        let resolved = self.resolve(scope, operand)?;
        let found = match &resolved {
            Resolved::Variable(variable) if variable.is_typed => {
                format!(", and this is {}", with_article(self.type_name(variable.ty)))
            }
            _ => String::new(),
        };
        let is_write =
            matches!(mnemonic.class, OperandClass::Destination | OperandClass::PointerDestination);
        let operand = match resolved {
            Resolved::Literal(literal) => self.constant(&literal, mnemonic.opcode, span)?,
            Resolved::Variable(variable) if !variable.allows(is_write) => {
                return self.fail(
                    Code::WrongOperand,
                    span,
                    "PI can only be read, and PQ only written",
                );
            }
            Resolved::Variable(variable)
                if self.info(variable.ty).is_some_and(|info| info.missing.is_some()) =>
            {
                return Err(Reported);
            }
            Resolved::Variable(variable) => {
                variable.ty.width().map(|width| Operand::Place(variable.location.of_width(width)))
            }
            Resolved::Numbered(BlockKind::Db, number) if mnemonic.opens_instance() => {
                Some(Operand::InstanceDb(number))
            }
            Resolved::Numbered(kind, number) => Some(Operand::Numbered(kind, number)),
            Resolved::InstanceDb(number) => Some(Operand::InstanceDb(number)),
            Resolved::Pointer { db: None, pointer, any: None } => {
                Some(Operand::Constant(pointer.0, Width::DWord))
            }
            Resolved::PointerTo(variable) => Some(self.address_of(&variable, span)?),
            Resolved::Status(condition) => Some(Operand::Status(condition)),
            Resolved::Special(special) => Some(Operand::Special(special)),
            Resolved::Pointer { .. } | Resolved::Nil => None,
        };
        let Some(operand) = operand.filter(|operand| suits(operand, mnemonic)) else {
            return self.fail(
                Code::WrongOperand,
                span,
                format!("this instruction takes {}{found}", mnemonic.class.description()),
            );
        };
        match (&operand, mnemonic.opcode) {
            (
                &Operand::Numbered(_, Number::Constant(number))
                | &Operand::InstanceDb(Number::Constant(number)),
                Opcode::OpenDataBlock,
            ) => {
                self.data_block_number(
                    &BlockName::Number(BlockKind::Db.numbered(number), span),
                    true,
                )?;
            }
            (Operand::Constant(16, _), Opcode::Shift(_, Size::Word)) => {
                self.tolerate(span, "a word shifts by at most 15")
            }
            _ => {}
        }
        Ok(operand)
    }

    /// A literal as `L` would load it. Its width says whether `+` adds an INT or a DINT.
    fn constant(
        &mut self,
        literal: &Literal,
        opcode: Opcode,
        span: Span,
    ) -> Checked<Option<Operand>> {
        let (bits, width) = match literal {
            Literal::Text(text) => {
                let bytes = self.encode(text, span)?;
                (
                    (bytes.len() <= 4)
                        .then(|| bytes.iter().fold(0, |bits, &byte| bits << 8 | u32::from(byte))),
                    Width::DWord,
                )
            }
            Literal::Typed(Elementary::Real, _) if opcode == Opcode::AddConstant => {
                (None, Width::DWord)
            }
            Literal::Typed(ty, bits) => (Some(*bits), ty.width()),
            Literal::Integer(-0x8000..=0x7FFF) | Literal::Pattern(..=0xFFFF) => {
                (literal.bits(), Width::Word)
            }
            _ => (literal.bits(), Width::DWord),
        };
        Ok(bits.map(|bits| Operand::Constant(bits, width)))
    }
}

fn suits(operand: &Operand, mnemonic: &Mnemonic) -> bool {
    use BlockKind::{Counter, Db, Timer};
    use OperandClass as Class;
    let width = if let Operand::Place(place) = operand { Some(place.width) } else { None };
    let (is_bit, is_bytes) = (width == Some(Width::Bit), width > Some(Width::Bit));
    let is = |wanted| matches!(operand, Operand::Numbered(kind, _) if *kind == wanted);
    let at_most = |limit| matches!(*operand, Operand::Constant(value, width) if value <= limit && width != Width::Bit);
    let is_ar2 = *operand == Operand::Special(Special::Address(Register::Ar2))
        && matches!(
            mnemonic.opcode,
            Opcode::LoadAddress(Register::Ar1) | Opcode::TransferAddress(Register::Ar1)
        );
    let is_pointer =
        matches!(operand, Operand::ParameterPointer(..) | Operand::Constant(_, Width::DWord));
    let is_size = |size| matches!(mnemonic.opcode, Opcode::WordLogic(_, own) | Opcode::Shift(_, own) if own == size);
    match mnemonic.class {
        Class::Contact | Class::ContactOrNothing => {
            is_bit || is(Timer) || is(Counter) || matches!(operand, Operand::Status(_))
        }
        Class::Bit => is_bit,
        Class::BitOrCounter => is_bit || is(Counter),
        Class::BitTimerOrCounter => is_bit || is(Timer) || is(Counter),
        Class::Timer => is(Timer),
        Class::Counter => is(Counter),
        Class::TimerOrCounter => is(Timer) || is(Counter),
        Class::Source => {
            let is_register = matches!(operand, Operand::Special(special) if !matches!(special, Special::Address(_)));
            is_bytes || at_most(u32::MAX) || is_pointer || is(Timer) || is(Counter) || is_register
        }
        Class::Destination => is_bytes || *operand == Operand::Special(Special::StatusWord),
        Class::DataBlock => is(Db) || matches!(operand, Operand::InstanceDb(_)),
        Class::Mask => at_most(if is_size(Size::Word) { 0xFFFF } else { u32::MAX }),
        Class::Count => at_most(if is_size(Size::Word) { 16 } else { 32 }),
        Class::SmallConstant => at_most(255),
        Class::Integer => at_most(u32::MAX),
        Class::PointerSource => is_pointer || width == Some(Width::DWord) || is_ar2,
        Class::PointerDestination => width == Some(Width::DWord) || is_ar2,
        Class::Offset => {
            matches!(*operand, Operand::Constant(bits, Width::DWord) if Pointer(bits).offset() < Offset::of_byte(8192))
        }
        Class::Pair => {
            !matches!(operand, Operand::InstanceDb(_))
                && (is(Timer) || is(Counter) || !matches!(operand, Operand::Numbered(..)))
        }
        Class::Nothing | Class::Label | Class::Call | Class::Block => false,
    }
}
