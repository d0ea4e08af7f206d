//! What an operand stands for, before it is held against its instruction.

use stlc_runtime::data::{
    Address, Area, AreaName, BlockKind, Elementary, Literal, Offset, Pointer, Type, Width,
};

use super::statements::Scope;
use super::{Checker, Location, Number, Operand};
use crate::diagnostic::{Checked, Code};
use crate::source::Span;
use crate::syntax::ast::{self, BlockName, OperandKind, Path, Root};
use crate::syntax::opcode::{Condition, Special};

#[derive(Debug, Clone)]
pub(super) struct Variable {
    pub location: Location,
    pub ty: Type,
    /// An address has a width and no type, so it suits any type of that width.
    pub is_typed: bool,
    /// Not a member or an element.
    pub is_whole: bool,
    /// Written as `PQ`, not `PI`.
    pub is_output: bool,
}

impl Variable {
    pub fn new(location: Location, ty: Type) -> Self {
        Self { location, ty, is_typed: true, is_whole: true, is_output: false }
    }

    fn at(location: Location, width: Width, is_output: bool) -> Self {
        Self {
            is_typed: false,
            is_output,
            ..Self::new(location, Elementary::of_width(width).into())
        }
    }

    /// Whether its name allows it: `PI` can only be read, and `PQ` only written.
    pub fn allows(&self, is_write: bool) -> bool {
        let is_peripheral = matches!(
            self.location,
            Location::Absolute { area: Area::Peripheral, .. }
                | Location::MemoryIndirect { area: Area::Peripheral, .. }
        );
        !is_peripheral || self.is_output == is_write
    }
}

#[derive(Debug, Clone)]
pub(super) enum Resolved {
    Literal(Literal),
    Variable(Variable),
    Numbered(BlockKind, Number),
    InstanceDb(Number),
    Pointer {
        db: Option<u16>,
        pointer: Pointer,
        any: Option<(Type, u16)>,
    },
    /// `P##name`
    PointerTo(Variable),
    Nil,
    Status(Condition),
    Special(Special),
}

impl Checker<'_> {
    pub(super) fn resolve(
        &mut self,
        scope: &mut Scope,
        operand: &ast::Operand,
    ) -> Checked<Resolved> {
        let span = operand.span;
        let resolved = match &operand.kind {
            OperandKind::Literal(literal) => Resolved::Literal(literal.clone()),
            OperandKind::UnsupportedLiteral => return self.unsupported_literal(span),
            OperandKind::Nil => Resolved::Nil,
            OperandKind::Path(path) => self.path(scope, path)?,
            OperandKind::Absolute { db, name, offset } => {
                let db = db.as_deref().map(|db| self.data_block_number(db, true)).transpose()?;
                self.note_address(scope, name.area, offset.byte() + name.width.bytes(), span)?;
                self.missing.note_reach(db, offset.byte() + name.width.bytes());
                Resolved::Variable(Variable::at(
                    Location::Absolute { area: name.area, db, offset: *offset },
                    name.width,
                    name.is_output,
                ))
            }
            &OperandKind::MemoryIndirect {
                name: AreaName { area, width, is_output, .. },
                ref pointer,
            } => {
                self.note_address(scope, area, 0, span)?;
                let pointer = Box::new(self.pointer_holder(scope, pointer, Width::DWord)?);
                Resolved::Variable(Variable::at(
                    Location::MemoryIndirect { area, pointer },
                    width,
                    is_output,
                ))
            }
            &OperandKind::RegisterIndirect { area, width, register, offset } => {
                area.map_or(Ok(()), |area| self.note_address(scope, area, 0, span))?;
                Resolved::Variable(Variable::at(
                    Location::RegisterIndirect { area, register, offset },
                    width,
                    false,
                ))
            }
            OperandKind::Numbered { kind, is_instance, number } => {
                let number = match number {
                    ast::Number::Constant(number) => Number::Constant(*number),
                    ast::Number::Indirect(holder) => {
                        Number::Variable(self.pointer_holder(scope, holder, Width::Word)?)
                    }
                };
                if *is_instance {
                    Resolved::InstanceDb(number)
                } else {
                    Resolved::Numbered(*kind, number)
                }
            }
            OperandKind::Pointer(literal) => {
                let db =
                    literal.db.as_ref().map(|db| self.data_block_number(db, true)).transpose()?;
                let end =
                    literal.offset.byte() + literal.any.map_or(1, |any| self.bytes_of_any(any));
                literal.area.map_or(Ok(()), |area| self.note_address(scope, area, end, span))?;
                let pointer = literal
                    .area
                    .map_or(Pointer(literal.offset.0), |area| Pointer::new(area, literal.offset));
                Resolved::Pointer { db, pointer, any: literal.any }
            }
            OperandKind::PointerTo(path) => self.pointer_to(scope, path, span)?,
            OperandKind::Status(condition) => Resolved::Status(*condition),
            OperandKind::Special(special) => Resolved::Special(*special),
        };
        if let Resolved::Variable(Variable {
            location: Location::Absolute { area, offset, .. },
            ty,
            is_output,
            ..
        }) = resolved
            && area <= Area::Output
            && let Some(width) = ty.width()
        {
            self.named_io.insert(Address { is_output, ..Address::new(area, offset, width) });
        }
        Ok(resolved)
    }

    pub(super) fn bytes_of_any(&self, (element, count): (Type, u16)) -> u32 {
        (self.types.stride(element) * u32::from(count)).div_ceil(8)
    }

    /// An absolute L address makes the frame that large, and an optimised block has none.
    fn note_address(&mut self, scope: &mut Scope, area: Area, end: u32, span: Span) -> Checked<()> {
        if scope.block.attributes.is_optimised && area == Area::Instance {
            return self.fail(
                Code::NoFixedLayout,
                span,
                "this block has optimised access, so its variables have no addresses",
            );
        }
        if area == Area::Local {
            scope.local_end = scope.local_end.max(end.min(crate::limits::DATA_BYTES));
        }
        Ok(())
    }

    /// The word or double word inside the brackets of a memory-indirect operand.
    fn pointer_holder(
        &mut self,
        scope: &mut Scope,
        operand: &ast::Operand,
        width: Width,
    ) -> Checked<Location> {
        match self.resolve(scope, operand)? {
            Resolved::Variable(Variable { location, ty, .. }) if ty.width() == Some(width) => {
                match location {
                    Location::Absolute {
                        area: Area::Flag | Area::Local | Area::Data | Area::Instance,
                        db: None,
                        ..
                    }
                    | Location::Instance(_)
                    | Location::Parameter { .. } => return Ok(location),
                    _ => {}
                }
            }
            _ => {}
        }
        let message = format!(
            "the brackets take a {} in M, L, the open DB or DI, or a local variable",
            width.noun()
        );
        self.fail(Code::WrongOperand, operand.span, message)
    }

    fn pointer_to(&mut self, scope: &mut Scope, path: &Path, span: Span) -> Checked<Resolved> {
        let variable = match self.path(scope, path)? {
            Resolved::Variable(variable) => variable,
            Resolved::Numbered(kind, Number::Variable(location)) => {
                Variable::new(location, Type::Number(kind))
            }
            _ => return self.fail(Code::WrongOperand, span, "only a variable has an address"),
        };
        match (&path.root, &variable.location) {
            (_, &Location::Absolute { db: Some(number), .. }) => {
                self.data_block_number(
                    &BlockName::Number(BlockKind::Db.numbered(number), span),
                    true,
                )?;
                self.tolerate(span, "a pointer to a data block's variable by its name");
            }
            (Root::Global(_), _) => self.tolerate(span, "a pointer to a symbol"),
            _ => self.note_address(scope, Area::Instance, 0, span)?,
        }
        Ok(Resolved::PointerTo(variable))
    }

    /// `P##name` as the 32 bits that `L` and `LAR1` load.
    pub(super) fn address_of(&mut self, variable: &Variable, span: Span) -> Checked<Operand> {
        let constant =
            |area, offset| Ok(Operand::Constant(Pointer::new(area, offset).0, Width::DWord));
        let location = match &variable.location {
            Location::Referenced { holder, offset: Offset(0) } if variable.is_whole => holder,
            location => location,
        };
        match *location {
            Location::Absolute { area, offset, .. } => constant(area, offset),
            Location::Instance(offset) => constant(Area::Instance, offset),
            Location::Parameter { index, offset } => Ok(Operand::ParameterPointer(index, offset)),
            _ => self.fail(
                Code::WrongOperand,
                span,
                "a part of a parameter that is passed by reference has no constant address",
            ),
        }
    }
}
