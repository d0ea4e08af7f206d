//! Names: local variables, symbols, and the members and elements of both.

use stlc_runtime::SymbolTarget;
use stlc_runtime::data::{
    Area, BlockId, BlockKind, Elementary, Field, Literal, Offset, Section, Type, Width,
    with_article,
};

use super::directory::{Absent, Origin};
use super::missing::Need;
use super::operands::{Resolved, Variable};
use super::statements::Scope;
use super::{Checker, Location, Number};
use crate::diagnostic::{Checked, Code, Diagnostic, Reported};
use crate::source::Span;
use crate::syntax::ast::{BlockName, Name, Operand, OperandKind, Path, Root, Step};

impl Checker<'_> {
    pub(super) fn path(&mut self, scope: &mut Scope, path: &Path) -> Checked<Resolved> {
        let root = match &path.root {
            Root::DataBlock(number, _) => {
                Resolved::Numbered(BlockKind::Db, Number::Constant(*number))
            }
            Root::Local(name) => match self.local(scope, name)? {
                Some(local) => local,
                None if self.directory.row(&name.text).is_some() && !self.is_incomplete(scope) => {
                    self.global(name, path)?
                }
                None => return Err(self.unknown_local(scope, name)),
            },
            Root::Global(name) => self.global(name, path)?,
            Root::Bare(name) => match self.local(scope, name)? {
                Some(local) => local,
                None if self.is_incomplete(scope) && self.directory.row(&name.text).is_none() => {
                    return Err(Reported);
                }
                None => self.global(name, path)?,
            },
        };
        let mut variable = match root {
            _ if path.steps.is_empty() => return Ok(root),
            Resolved::Variable(variable) => variable,
            Resolved::Numbered(BlockKind::Db, Number::Constant(number)) => {
                self.whole_data_block(number, path.span)?
            }
            _ => {
                return self.fail(
                    Code::WrongOperand,
                    path.steps[0].1,
                    "only a variable or a data block has parts",
                );
            }
        };
        let mut steps = &path.steps[..];
        if let (
            [(Step::Peripheral, _)],
            Location::Absolute { area: area @ (Area::Input | Area::Output), .. },
        ) = (steps, &mut variable.location)
        {
            variable.is_output = *area == Area::Output;
            (*area, steps) = (Area::Peripheral, &[]);
        }
        let (ty, offset) = self.part_of(variable.ty, steps)?;
        Ok(Resolved::Variable(Variable {
            location: variable.location.plus(offset),
            ty,
            is_whole: false,
            ..variable
        }))
    }

    fn is_incomplete(&self, scope: &Scope) -> bool {
        [scope.interface, scope.temporaries]
            .iter()
            .any(|ty| ty.map_or(true, |ty| self.info(ty).is_some_and(|info| info.is_incomplete)))
    }

    fn local_fields(&self, scope: &Scope) -> impl Iterator<Item = &stlc_runtime::data::StructType> {
        [scope.interface, scope.temporaries]
            .into_iter()
            .flatten()
            .filter_map(|ty| self.types.structure(ty))
    }

    pub(super) fn local_field(&self, scope: &Scope, name: &str) -> Option<&Field> {
        self.local_fields(scope).find_map(|structure| structure.field(name))
    }

    fn local(&mut self, scope: &Scope, name: &Name) -> Checked<Option<Resolved>> {
        // In TIA, a function's own name is its return value.
        let is_own_name =
            || matches!(&scope.block.name, BlockName::Symbol(own) if own.text == name.text);
        let returned = || self.local_field(scope, "RET_VAL").filter(|_| is_own_name());
        let Some(field) = self.local_field(scope, &name.text).or_else(returned) else {
            self.refuse_start_input(scope.block, name)?;
            return scope
                .constants
                .get(&stlc_runtime::data::fold_case(&name.text))
                .cloned()
                .transpose()
                .map(|literal| literal.map(Resolved::Literal));
        };
        let (own, is_reference) = match (field.section, scope.block.kind) {
            (Section::Temp, _) => {
                (Location::Absolute { area: Area::Local, db: None, offset: field.offset }, false)
            }
            (_, BlockKind::Fc) => (
                Location::Parameter { index: field.offset.0, offset: Offset(0) },
                field.ty.is_complex(),
            ),
            _ => (Location::Instance(field.offset), field.holds_reference()),
        };
        Ok(Some(match field.ty {
            Type::Number(kind) => Resolved::Numbered(kind, Number::Variable(own)),
            ty => {
                let location = if is_reference {
                    Location::Referenced { holder: Box::new(own), offset: Offset(0) }
                } else {
                    own
                };
                Resolved::Variable(Variable::new(location, ty))
            }
        }))
    }

    fn unknown_local(&mut self, scope: &Scope, name: &Name) -> Reported {
        if self.is_incomplete(scope) {
            return Reported;
        }
        let names = self
            .local_fields(scope)
            .flat_map(|structure| &structure.fields)
            .map(|field| field.name.as_str());
        let error = Diagnostic::new(
            Code::UnknownName,
            name.span,
            format!("this block declares no `{}`", name.text),
        );
        let error = self.with_suggestion(error, &name.text, names);
        self.diagnostics.report(error)
    }

    pub(super) fn with_suggestion<'n>(
        &self,
        error: Diagnostic,
        name: &str,
        candidates: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let is_shown = self.diagnostics.error_count() < crate::limits::DIAGNOSTICS_SHOWN;
        if is_shown { error.suggest(name, candidates) } else { error }
    }

    fn global(&mut self, name: &Name, path: &Path) -> Checked<Resolved> {
        match self.directory.row(&name.text).map(|row| row.symbol.target) {
            Some(SymbolTarget::Memory(address, ty)) => {
                let location =
                    Location::Absolute { area: address.area, db: None, offset: address.offset };
                Ok(Resolved::Variable(Variable {
                    is_output: address.is_output,
                    ..Variable::new(location, ty.into())
                }))
            }
            Some(SymbolTarget::Block(BlockId { kind, number })) => {
                Ok(Resolved::Numbered(kind, Number::Constant(number)))
            }
            Some(SymbolTarget::Constant(ty, bits)) => {
                Ok(Resolved::Literal(Literal::Typed(ty, bits)))
            }
            None => {
                let need = if matches!(path.steps.first(), Some((Step::Member(_), _))) {
                    Need::Members
                } else {
                    Need::Symbol
                };
                self.note_missing(
                    Absent { id: None, symbol: Some(name.text.clone()) },
                    need,
                    name.span,
                );
                Err(Reported)
            }
        }
    }

    /// The number of the timer, counter or block that a symbol stands for.
    pub(super) fn symbolic_number(&self, path: &Path, kind: BlockKind) -> Option<u16> {
        let (Root::Global(name) | Root::Bare(name)) = &path.root else { return None };
        let SymbolTarget::Block(id) = self.directory.row(&name.text)?.symbol.target else {
            return None;
        };
        (id.kind == kind && path.steps.is_empty()).then_some(id.number)
    }

    pub(super) fn whole_data_block(&mut self, number: u16, span: Span) -> Checked<Variable> {
        let entry =
            self.directory.find_number(BlockKind::Db.numbered(number)).map_err(|absent| {
                self.note_missing(absent, Need::Members, span);
                Reported
            })?;
        let location = Location::Absolute { area: Area::Data, db: Some(number), offset: Offset(0) };
        Ok(Variable::new(location, self.structure_of(entry)?))
    }

    /// The number of a data block that is opened, or with `by_address` reached by an absolute address.
    pub(super) fn data_block_number(&mut self, name: &BlockName, by_address: bool) -> Checked<u16> {
        let span = name.span();
        let id = match self.directory.find(name) {
            Ok(entry) if by_address && self.directory[entry].ast.attributes.is_optimised => {
                let message = format!(
                    "{} has optimised access, so its variables have no addresses",
                    self.directory.describe(self.directory[entry].id)
                );
                return Err(self.diagnostics.report(
                    Diagnostic::new(Code::NoFixedLayout, span, message).help("name the variable"),
                ));
            }
            Ok(entry) => self.directory[entry].id,
            // Opening DB 0 closes the data block.
            Err(Absent { id: Some(id), .. }) if id.number == 0 || id.kind != BlockKind::Db => id,
            Err(absent) => {
                let id = absent.id;
                self.note_missing(
                    absent,
                    if id.is_some() { Need::Data } else { Need::Symbol },
                    span,
                );
                id.ok_or(Reported)?
            }
        };
        if id.kind == BlockKind::Db {
            Ok(id.number)
        } else {
            self.fail(Code::WrongOperand, span, format!("{id} is not a data block"))
        }
    }

    /// The type and the offset of what the steps lead to.
    pub(super) fn part_of<'s>(
        &mut self,
        whole: Type,
        steps: impl IntoIterator<Item = &'s (Step, Span)>,
    ) -> Checked<(Type, Offset)> {
        steps.into_iter().try_fold((whole, Offset(0)), |(ty, offset), (step, span)| {
            let (part, distance) = match step {
                Step::Member(name) => self.member(ty, name, *span)?,
                Step::Index(indices) => {
                    let indices = indices
                        .iter()
                        .map(|index| self.index(index))
                        .collect::<Checked<Vec<_>>>()?;
                    self.types
                        .element(ty, &indices)
                        .or_else(|reason| self.fail(Code::WrongOperand, *span, reason))?
                }
                &Step::Slice(width, index) => slice(ty, width, index).ok_or_else(|| {
                    self.diagnostics.add(
                        Code::WrongOperand,
                        *span,
                        format!("{} has no such slice", with_article(self.types.name(ty))),
                    )
                })?,
                Step::Peripheral => {
                    return self.fail(
                        Code::WrongOperand,
                        *span,
                        "`:P` goes with an input or an output",
                    );
                }
            };
            Ok((part, offset + distance))
        })
    }

    fn member(&mut self, ty: Type, name: &str, span: Span) -> Checked<(Type, Offset)> {
        let structure = self.types.structure(ty);
        if let Some(field) = structure.and_then(|structure| structure.field(name)) {
            return Ok((
                if field.holds_reference() { Type::Pointer } else { field.ty },
                field.offset,
            ));
        }
        let info = self.info(ty);
        if info.is_some_and(|info| info.is_incomplete) {
            return Err(Reported);
        }
        if info
            .and_then(|info| info.instance_of)
            .is_some_and(|entry| self.directory[entry].origin == Origin::Stub)
        {
            let message = format!(
                "the layout of the stubbed {} is unknown, and no call shows the type of `{name}`",
                self.type_name(ty)
            );
            return self.fail(Code::NoFixedLayout, span, message);
        }
        let names = structure
            .into_iter()
            .flat_map(|structure| &structure.fields)
            .map(|field| field.name.as_str());
        let error = Diagnostic::new(
            Code::UnknownName,
            span,
            format!("{} has no member `{name}`", self.type_name(ty)),
        );
        let error = self.with_suggestion(error, name, names);
        Err(self.diagnostics.report(error))
    }

    fn index(&mut self, operand: &Operand) -> Checked<i32> {
        match operand.kind {
            OperandKind::Literal(Literal::Pattern(index)) => {
                Ok(index.try_into().unwrap_or(i32::MAX))
            }
            OperandKind::Literal(Literal::Integer(index)) => {
                Ok(index.try_into().unwrap_or(i32::MAX))
            }
            _ => self.fail(
                Code::Unsupported,
                operand.span,
                "an index that is not a number is not supported: use an address register",
            ),
        }
    }
}

/// Slices count from the least significant end, which is the last byte.
fn slice(ty: Type, width: Width, index: u32) -> Option<(Type, Offset)> {
    let (whole, first_bit) =
        (ty.width().filter(|&whole| whole > width)?, index.checked_mul(width.bits())?);
    let byte = whole.bytes().checked_sub((first_bit / 8).checked_add(width.bytes())?)?;
    Some((Elementary::of_width(width).into(), Offset(byte * 8 + first_bit % 8)))
}
