//! CALL, UC and CC: finding the callee and its instance, and matching actuals to parameters.

use stlc_runtime::data::{
    Area, BlockId, BlockKind, Elementary, Field, Literal, Offset, Section, StructType, Type, Width,
};
use stlc_runtime::image::{CodeBlock, StubCall, StubParameter};
use stlc_runtime::library::LIBRARY;

use super::actuals::Passing;
use super::directory::{Absent, EntryId, Origin};
use super::missing::{MissingId, Need};
use super::operands::{Resolved, Variable};
use super::statements::Scope;
use super::{Call, Callee, Checker, Instance, Location, Number};
use crate::diagnostic::{Checked, Code, Diagnostic, Reported};
use crate::source::Span;
use crate::syntax::ast::{self, BlockName, Name, OperandKind, Root};
use crate::syntax::opcode::Opcode;

/// What TIA calls some parameters of the built-in blocks.
const OTHER_PARAMETER_NAMES: [(&str, &str); 6] =
    [("LD", "LOAD"), ("OUT", "CDT"), ("OUT", "RET_VAL"), ("IN", "S"), ("IN", "PDT"), ("K", "G")];

#[derive(Debug, Clone)]
enum Target {
    Known(EntryId),
    Missing(MissingId),
    Indirect(BlockKind, Number),
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        scope: &mut Scope,
        opcode: Opcode,
        ast: &ast::Call,
        span: Span,
    ) -> Checked<Call> {
        let target = self.target(scope, &ast.callee);
        // Every actual is looked at, so that one run finds all that is wrong or missing.
        let actuals: Vec<_> = ast
            .actuals
            .iter()
            .map(|(name, actual)| (name, self.resolve(scope, actual), actual.span))
            .collect();
        let (target, mut instance) = target?;
        if let Some(operand) = &ast.instance {
            let given = self.instance(scope, &target, operand)?;
            if instance.replace(given).is_some() {
                return self.fail(
                    Code::BadCall,
                    operand.span,
                    "a multi-instance needs no instance DB",
                );
            }
        }
        let call = |callee| Call {
            callee,
            instance: instance.clone(),
            before: Vec::new(),
            after: Vec::new(),
            parameters: Vec::new(),
            actuals: Vec::new(),
        };
        let entry = match target {
            Target::Known(entry) => entry,
            Target::Indirect(..) if !actuals.is_empty() => {
                return self.fail(
                    Code::BadCall,
                    span,
                    "a block with a computed number takes no parameters",
                );
            }
            Target::Indirect(kind, number) => return Ok(call(Callee::Indirect(kind, number))),
            Target::Missing(missing) => {
                let missing = self.missing.get(missing);
                let (has_instance, known) = missing.interface.get_or_insert_default();
                *has_instance |= instance.is_some();
                for (name, ty) in actuals.iter().filter_map(|(name, actual, _)| {
                    Some((&name.text, natural_type(actual.as_ref().ok()?)?))
                }) {
                    if known.len() < crate::limits::PARAMETERS
                        && !known.iter().any(|(other, _)| other.eq_ignore_ascii_case(name))
                    {
                        known.push((name.clone(), ty));
                    }
                }
                return Ok(Call {
                    instance: None,
                    ..call(Callee::Absent(missing.absent.id.unwrap_or(BlockKind::Fc.numbered(0))))
                });
            }
        };
        let callee = match self.directory[entry].origin {
            Origin::Code(index) => Callee::Block(index),
            Origin::Library(index) => self.built_in(entry, index, ast.callee.span)?,
            Origin::Stub | Origin::Data => {
                return self.stub_call(scope, entry, call(Callee::Stub(0)), actuals);
            }
        };
        let id = self.directory[entry].id;
        let interface = self.structure_of(entry)?;
        let mut passing = Passing::new(call(callee));
        passing.value_type =
            if let Some(Type::Elementary(ty)) = ast.value_type { Some(ty) } else { None };
        let needs_instance =
            opcode == Opcode::Call || matches!(passing.call.callee, Callee::Library(_));
        if id.kind.has_instance() && needs_instance && instance.is_none() {
            let error = Diagnostic::new(
                Code::BadCall,
                span,
                format!("{} needs an instance DB", self.type_name(interface)),
            );
            return Err(self
                .diagnostics
                .report(error.help("write `CALL FB 1, DB 1`, or declare a multi-instance")));
        }
        match opcode {
            Opcode::Call => self.match_actuals(&mut passing, entry, interface, actuals, span)?,
            _ if id.kind.has_instance() && ast.pointers.is_empty() => {}
            _ => self.pointer_list(scope, &mut passing, interface, &ast.pointers, span)?,
        }
        Ok(passing.finish(scope))
    }

    fn built_in(&mut self, entry: EntryId, index: u16, span: Span) -> Checked<Callee> {
        let block = &LIBRARY[usize::from(index)];
        let interface = self.structure_of(entry)?;
        if self.library_bytes.insert(index, self.types.bytes(interface)).is_none()
            && block.needs_hardware
        {
            let message = format!(
                "{} \"{}\" needs hardware or a partner, and answers \"not available\" here",
                block.id, block.name
            );
            self.diagnostics.add(Code::NeedsHardware, span, message);
        }
        Ok(Callee::Library(index))
    }

    /// The name of a block that an operand spells out, unless a local variable hides it.
    fn block_named(&self, scope: &Scope, operand: &ast::Operand) -> Option<BlockName> {
        match &operand.kind {
            &OperandKind::Numbered { kind, number: ast::Number::Constant(number), .. } => {
                Some(BlockName::Number(kind.numbered(number), operand.span))
            }
            OperandKind::Path(path) if path.steps.is_empty() => match &path.root {
                Root::Bare(name) if self.local_field(scope, &name.text).is_some() => None,
                Root::Global(name) | Root::Bare(name) => Some(BlockName::Symbol(name.clone())),
                Root::Local(_) | Root::DataBlock(..) => None,
            },
            _ => None,
        }
    }

    fn target(
        &mut self,
        scope: &mut Scope,
        operand: &ast::Operand,
    ) -> Checked<(Target, Option<Instance>)> {
        let found = match self.block_named(scope, operand) {
            Some(name) => match self.directory.find(&name) {
                Ok(entry) => self.directory[entry]
                    .id
                    .kind
                    .is_callable()
                    .then_some((Target::Known(entry), None)),
                Err(Absent { id: Some(id), .. }) if !id.kind.is_callable() => None,
                Err(absent) => Some((
                    Target::Missing(self.note_missing(absent, Need::Call, operand.span)),
                    None,
                )),
            },
            None => match self.resolve(scope, operand)? {
                Resolved::Numbered(kind @ (BlockKind::Fc | BlockKind::Fb), number) => {
                    Some((Target::Indirect(kind, number), None))
                }
                Resolved::Variable(variable) => self
                    .multi_instance(&variable)
                    .map(|(target, instance)| (target, Some(instance))),
                _ => None,
            },
        };
        found.ok_or_else(|| {
            self.diagnostics.add(
                Code::BadCall,
                operand.span,
                "only an FC, FB, SFC, SFB or a multi-instance can be called",
            )
        })
    }

    fn multi_instance(&self, variable: &Variable) -> Option<(Target, Instance)> {
        let (&Location::Instance(offset), Some(info)) =
            (&variable.location, self.info(variable.ty))
        else {
            return None;
        };
        let target = info.instance_of.map(Target::Known).or(info.missing.map(Target::Missing))?;
        Some((target, Instance::Member(offset)))
    }

    /// What follows the comma in `CALL FB 1, DB 1`.
    fn instance(
        &mut self,
        scope: &mut Scope,
        target: &Target,
        operand: &ast::Operand,
    ) -> Checked<Instance> {
        let span = operand.span;
        let callee = match *target {
            Target::Known(entry) if !self.directory[entry].id.kind.has_instance() => {
                return self.fail(Code::BadCall, span, "a function has no instance DB");
            }
            Target::Known(entry) => Some(entry),
            _ => None,
        };
        let (instance, ty) = match self
            .block_named(scope, operand)
            .map(|name| self.directory.find(&name))
        {
            Some(Ok(entry)) if self.directory[entry].id.kind == BlockKind::Db => (
                Instance::DataBlock(Number::Constant(self.directory[entry].id.number)),
                self.structure_of(entry)?,
            ),
            Some(Err(
                absent @ Absent { id: None | Some(BlockId { kind: BlockKind::Db, .. }), .. },
            )) => {
                let need = if matches!(target, Target::Missing(_)) && absent.id.is_some() {
                    Need::Data
                } else {
                    Need::Instance
                };
                let missing = self.note_missing(absent, need, span);
                self.missing.get(missing).template = self.spelling(target);
                return Ok(Instance::DataBlock(Number::Constant(0)));
            }
            Some(_) => return self.fail(Code::BadCall, span, "this is not a data block"),
            None => match self.resolve(scope, operand)? {
                Resolved::Numbered(BlockKind::Db, number) | Resolved::InstanceDb(number) => {
                    return Ok(Instance::DataBlock(number));
                }
                Resolved::Variable(Variable {
                    location: Location::Instance(offset), ty, ..
                }) => (Instance::Member(offset), ty),
                _ => return self.fail(Code::BadCall, span, "this is not a data block"),
            },
        };
        match callee
            .filter(|&callee| self.directory[callee].origin != Origin::Stub)
            .map(|callee| self.structure_of(callee))
        {
            Some(Ok(wanted)) if !self.is_same_shape(ty, wanted) => self.fail(
                Code::BadCall,
                span,
                format!(
                    "this holds the data of {}, not of {}",
                    self.type_name(ty),
                    self.type_name(wanted)
                ),
            ),
            _ => Ok(instance),
        }
    }

    /// How a source would name the callee.
    fn spelling(&mut self, target: &Target) -> Option<String> {
        match *target {
            Target::Known(entry) => Some(self.directory[entry].ast.name.to_string()),
            Target::Missing(missing) => Some(self.missing.get(missing).absent.spelling()),
            Target::Indirect(..) => None,
        }
    }

    fn match_actuals(
        &mut self,
        passing: &mut Passing,
        entry: EntryId,
        ty: Type,
        actuals: Vec<(&Name, Checked<Resolved>, Span)>,
        span: Span,
    ) -> Checked<()> {
        let (id, is_built_in) =
            (self.directory[entry].id, matches!(passing.call.callee, Callee::Library(_)));
        let is_incomplete = self.info(ty).is_some_and(|info| info.is_incomplete);
        let mut matched: Vec<(usize, Checked<Resolved>, Span)> = Vec::new();
        let mut outcome = Ok(());
        for (name, actual, actual_span) in actuals {
            let interface = self.types.structure(ty).ok_or(Reported)?;
            match parameter_position(interface, &name.text, is_built_in) {
                Some(position) => matched.push((position, actual, actual_span)),
                None if is_incomplete => outcome = Err(Reported),
                None => {
                    let names = interface
                        .fields
                        .iter()
                        .filter(|field| field.section.is_parameter())
                        .map(|field| field.name.as_str());
                    let error = Diagnostic::new(
                        Code::BadCall,
                        name.span,
                        format!("{} has no parameter `{}`", self.type_name(ty), name.text),
                    );
                    outcome = Err(self
                        .diagnostics
                        .report(self.with_suggestion(error, &name.text, names)));
                }
            }
        }
        matched.sort_by_key(|(position, ..)| *position);
        if let Some(pair) = matched.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let error = Diagnostic::new(Code::BadCall, pair[1].2, "this parameter is given twice");
            return Err(self.diagnostics.report(error.related(pair[0].2, "first given here")));
        }
        let fields = &self.types.structure(ty).ok_or(Reported)?.fields;
        if !id.kind.has_instance() && matched.len() < fields.len() && outcome.is_ok() {
            let left_out = (0..fields.len()).filter(|position| {
                matched.binary_search_by_key(position, |entry| entry.0).is_err()
            });
            let names: Vec<_> =
                left_out.take(20).map(|position| fields[position].name.as_str()).collect();
            let message = format!(
                "a call of a function gives every parameter, and this one leaves out {}",
                names.join(", ")
            );
            outcome = self.fail(Code::BadCall, span, message);
        }
        for (position, actual, actual_span) in matched {
            let formal = self.types.structure(ty).ok_or(Reported)?.fields[position].clone();
            outcome = outcome.and(actual.and_then(|actual| {
                self.pass(passing, &formal, id.kind.has_instance(), actual, actual_span)
            }));
        }
        outcome
    }

    /// `UC FC 9 { P#L 2.0, P#L 4.0 }`, as STEP 7 shows a call whose interface it has lost.
    fn pointer_list(
        &mut self,
        scope: &mut Scope,
        passing: &mut Passing,
        ty: Type,
        pointers: &[ast::Operand],
        span: Span,
    ) -> Checked<()> {
        let formals: Vec<Type> =
            self.types.structure(ty).ok_or(Reported)?.fields.iter().map(|field| field.ty).collect();
        if formals.len() != pointers.len() {
            let message = format!(
                "{} has {} parameters, and this passes {}",
                self.type_name(ty),
                formals.len(),
                pointers.len()
            );
            return Err(self
                .diagnostics
                .report(Diagnostic::new(Code::BadCall, span, message).help("use CALL")));
        }
        for (formal, operand) in formals.into_iter().zip(pointers) {
            let Resolved::Pointer { db: None, pointer, any: None } =
                self.resolve(scope, operand)?
            else {
                return self.fail(
                    Code::BadCall,
                    operand.span,
                    "the list holds pointers such as P#L 2.0",
                );
            };
            let area =
                if pointer.area() == Area::CallerLocal { Area::Local } else { pointer.area() };
            let location = Location::Absolute { area, db: None, offset: pointer.offset() };
            let bytes = if formal.is_complex() { 6 } else { self.types.bytes(formal) };
            if area == Area::Local {
                scope.local_end = scope.local_end.max(pointer.offset().byte() + bytes);
            }
            match formal {
                Type::Number(_) if !pointer.has_area() => passing.pass_number(pointer.0 as u16),
                _ if pointer.has_area()
                    && (formal.width() == Some(Width::Bit) || pointer.offset().bit() == 0) =>
                {
                    passing.pass_address(
                        location.of_width(formal.width().unwrap_or(Width::Byte)),
                        bytes,
                        operand.span,
                    );
                }
                _ => {
                    return self.fail(
                        Code::BadCall,
                        operand.span,
                        "this pointer cannot lead to its parameter",
                    );
                }
            }
        }
        Ok(())
    }

    /// A stub has no declared interface, so each elementary actual is passed as it is, in and out.
    fn stub_call(
        &mut self,
        scope: &mut Scope,
        entry: EntryId,
        call: Call,
        actuals: Vec<(&Name, Checked<Resolved>, Span)>,
    ) -> Checked<Call> {
        let id = self.directory[entry].id;
        let block = CodeBlock { id, symbol: self.directory.symbol_of(id).cloned(), statements: 0 };
        let mut stub = StubCall { block, parameters: Vec::new() };
        let mut passing = Passing::new(Call {
            callee: Callee::Stub(self.stub_calls.len() as u32),
            instance: None,
            ..call
        });
        for (name, actual, span) in actuals {
            let actual = actual?;
            let Some(ty) = natural_type(&actual) else { continue };
            let address = match &actual {
                Resolved::Variable(variable) => {
                    super::usage::address_of(&variable.location.clone().of_width(ty.width()), false)
                }
                _ => None,
            };
            let section = match &actual {
                Resolved::Variable(variable) if !variable.allows(false) => Section::Output,
                Resolved::Variable(variable)
                    if variable.allows(true) && !self.is_read_only(&variable.location) =>
                {
                    Section::InOut
                }
                _ => Section::Input,
            };
            self.pass(
                &mut passing,
                &Field { name: name.text.clone(), ty: ty.into(), offset: Offset(0), section },
                false,
                actual,
                span,
            )?;
            stub.parameters.push(StubParameter { name: name.text.clone(), ty, actual: address });
        }
        self.stub_calls.push(stub);
        Ok(passing.finish(scope))
    }

    fn is_read_only(&self, location: &Location) -> bool {
        let &Location::Absolute { db: Some(number), .. } = location else { return false };
        self.directory
            .find_number(BlockKind::Db.numbered(number))
            .is_ok_and(|entry| self.directory[entry].ast.attributes.data.read_only)
    }
}

fn parameter_position(interface: &StructType, name: &str, is_built_in: bool) -> Option<usize> {
    let others = OTHER_PARAMETER_NAMES
        .iter()
        .filter(|(other, _)| is_built_in && other.eq_ignore_ascii_case(name));
    let mut positions = [name]
        .into_iter()
        .chain(others.map(|(_, own)| *own))
        .filter_map(|name| interface.position(name));
    positions.find(|&position| interface.fields[position].section.is_parameter())
}

/// The elementary type that an actual has by itself.
pub(super) fn natural_type(actual: &Resolved) -> Option<Elementary> {
    match *actual {
        Resolved::Variable(Variable { ty: Type::Elementary(ty), .. })
        | Resolved::Literal(Literal::Typed(ty, _)) => Some(ty),
        Resolved::Literal(Literal::Integer(-0x8000..=0x7FFF)) => Some(Elementary::Int),
        Resolved::Literal(Literal::Integer(-0x8000_0000..=0x7FFF_FFFF)) => Some(Elementary::DInt),
        Resolved::Literal(Literal::Pattern(..=0xFFFF)) => Some(Elementary::Word),
        Resolved::Literal(Literal::Integer(_) | Literal::Pattern(_)) => Some(Elementary::DWord),
        _ => None,
    }
}
