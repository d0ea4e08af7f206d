//! Initial values, and the contents of data blocks.

use stlc_runtime::data::{Elementary, Literal, Offset, Pointer, Type, Value, with_article};

use super::directory::{EntryId, Origin};
use super::{Checker, DataBlock};
use crate::diagnostic::{Checked, Code, Reported};
use crate::source::Span;
use crate::syntax::ast::{Initial, Operand, OperandKind, Root, Step};

impl Checker<'_> {
    pub(super) fn data_block(&mut self, entry: EntryId) -> Checked<(DataBlock, Type)> {
        let ty = self.structure_of(entry)?;
        let (id, ast) = (self.directory[entry].id, self.directory[entry].ast);
        let mut initial = self.info(ty).map_or(Vec::new(), |info| info.initial.clone());
        let stub =
            self.info(ty).and_then(|info| info.instance_of).map(|entry| &self.directory[entry]);
        let is_guessed = stub.is_some_and(|stub| {
            stub.origin == Origin::Stub && stub.ast.attributes.withheld.is_none()
        });
        // Its true size is unknown, and no access is to fail on our guess.
        if is_guessed {
            initial.resize(super::stubs::UNKNOWN_BYTES, 0);
        }
        for (path, values) in &ast.values {
            let Root::Bare(name) = &path.root else { continue };
            if is_guessed
                && self.types.structure(ty).is_some_and(|known| known.field(&name.text).is_none())
            {
                continue;
            }
            let first = (Step::Member(name.text.clone()), name.span);
            if let Ok((member, offset)) = self.part_of(ty, [&first].into_iter().chain(&path.steps))
            {
                _ = self.assign(member, values, &mut initial, offset);
            }
        }
        for (start, bytes, span) in &ast.attributes.raw_bytes {
            match initial.get_mut(*start as usize..).and_then(|rest| rest.get_mut(..bytes.len())) {
                Some(place) => place.copy_from_slice(bytes),
                None => {
                    _ = self.diagnostics.add(
                        Code::BadDeclaration,
                        *span,
                        "these bytes lie past the block's end",
                    )
                }
            }
        }
        Ok((DataBlock { number: id.number, initial, attributes: ast.attributes.data }, ty))
    }

    /// Writes a variable's default, and over it the values that its declaration gives.
    pub(super) fn initialise(
        &mut self,
        ty: Type,
        values: &[Initial],
        bytes: &mut [u8],
        offset: Offset,
    ) {
        self.write_default(ty, bytes, offset);
        _ = self.assign(ty, values, bytes, offset);
    }

    fn write_default(&self, ty: Type, bytes: &mut [u8], offset: Offset) {
        let default = match (ty, self.info(ty), self.types.array(ty)) {
            (_, Some(info), _) => &info.initial[..],
            (_, _, Some(array)) if array.element.width().is_none() => {
                return array.offsets().for_each(|element| {
                    self.write_default(array.element, bytes, offset + element)
                });
            }
            (Type::String(capacity), ..) => &[capacity],
            // 1990-01-01, a Monday.
            (Type::DateAndTime, ..) => &[0x90, 1, 1, 0, 0, 0, 0, 2],
            _ => return,
        };
        bytes[offset.byte() as usize..][..default.len()].copy_from_slice(default);
    }

    fn assign(
        &mut self,
        ty: Type,
        values: &[Initial],
        bytes: &mut [u8],
        offset: Offset,
    ) -> Checked<()> {
        match (values, self.types.array(ty).cloned()) {
            ([], _) => Ok(()),
            (_, Some(array)) => {
                let mut slots = array.offsets().map(|element| (array.element, offset + element));
                self.assign_each(&mut slots, values, bytes)
            }
            ([Initial::Value(operand)], None) => {
                let value = self.constant_of_type(operand, ty)?;
                if let Type::String(capacity) = ty {
                    bytes[offset.byte() as usize + 2..][..capacity.into()].fill(0);
                }
                value.store(ty, bytes, offset);
                Ok(())
            }
            ([Initial::Members(members, _)], None) if members.is_empty() => Ok(()),
            ([Initial::Members(members, _)], None) if self.types.structure(ty).is_some() => {
                let fields =
                    self.types.structure(ty).into_iter().flat_map(|structure| &structure.fields);
                let stored = fields.map(|field| {
                    (
                        if field.holds_reference() { Type::Pointer } else { field.ty },
                        offset + field.offset,
                    )
                });
                self.assign_each(&mut stored.collect::<Vec<_>>().into_iter(), members, bytes)
            }
            ([.., last], None) => self.fail(
                Code::TypeMismatch,
                span_of(last),
                format!("{} takes one value", with_article(self.type_name(ty))),
            ),
        }
    }

    /// Deals the values out to the elements of an array or the members of a structure.
    fn assign_each(
        &mut self,
        slots: &mut dyn Iterator<Item = (Type, Offset)>,
        values: &[Initial],
        bytes: &mut [u8],
    ) -> Checked<()> {
        for value in values {
            if let Initial::Repeat(count, repeated, span) = value {
                if *count == 0 || repeated.is_empty() {
                    return self.fail(
                        Code::TypeMismatch,
                        *span,
                        "a repetition needs a count above 0 and a value",
                    );
                }
                (0..*count).try_for_each(|_| self.assign_each(slots, repeated, bytes))?;
                continue;
            }
            let Some((ty, offset)) = slots.next() else {
                return self.fail(
                    Code::TypeMismatch,
                    span_of(value),
                    "there are more values than elements",
                );
            };
            match value {
                Initial::Members(elements, _) if self.types.array(ty).is_some() => {
                    self.assign(ty, elements, bytes, offset)?
                }
                _ => self.assign(ty, std::slice::from_ref(value), bytes, offset)?,
            }
        }
        Ok(())
    }

    /// A constant as the bytes that a variable of the type would hold.
    pub(super) fn constant_of_type(&mut self, operand: &Operand, ty: Type) -> Checked<Value> {
        let value = match (&operand.kind, ty) {
            (OperandKind::Literal(literal), _) => {
                return self.literal_of_type(literal, ty, operand.span);
            }
            (OperandKind::UnsupportedLiteral, _) => return self.unsupported_literal(operand.span),
            (OperandKind::Nil, Type::Any) => {
                Some(Value::Bytes(vec![0x10, 0, 0, 0, 0, 0, 0, 0, 0, 0]))
            }
            (OperandKind::Nil, Type::Pointer) => Some(Value::Bytes(vec![0; 6])),
            (OperandKind::Pointer(literal), _) => {
                let db = literal
                    .db
                    .as_ref()
                    .map(|name| self.data_block_number(name, true))
                    .transpose()?;
                let pointer = literal
                    .area
                    .map_or(literal.offset.0, |area| Pointer::new(area, literal.offset).0);
                pointer_value(ty, db, pointer, literal.any)
            }
            (
                &OperandKind::Numbered {
                    kind,
                    number: crate::syntax::ast::Number::Constant(number),
                    ..
                },
                Type::Number(wanted),
            ) => (kind == wanted).then_some(Value::Bits(number.into())),
            (OperandKind::Path(path), Type::Number(wanted)) => {
                self.symbolic_number(path, wanted).map(|number| Value::Bits(number.into()))
            }
            _ => None,
        };
        value.ok_or_else(|| {
            self.diagnostics.add(
                Code::TypeMismatch,
                operand.span,
                format!("this is not a constant of type {}", self.types.name(ty)),
            )
        })
    }

    pub(super) fn literal_of_type(
        &mut self,
        literal: &Literal,
        ty: Type,
        span: Span,
    ) -> Checked<Value> {
        if let Literal::Text(text) = literal {
            self.encode(text, span)?;
        }
        if let (&Literal::Integer(number @ 0..=0x3999), Type::Elementary(Elementary::S5Time)) =
            (literal, ty)
        {
            self.tolerate(span, "a plain number for an S5TIME, which is taken as its bits");
            return Ok(Value::Bits(number as u32));
        }
        match literal.to_value(ty, self.code_page) {
            Some(value) => Ok(value),
            None if self.info(ty).is_some_and(|info| info.missing.is_some()) => Err(Reported),
            None => self.fail(
                Code::TypeMismatch,
                span,
                format!("this constant does not fit the type {}", self.type_name(ty)),
            ),
        }
    }

    pub(super) fn encode(&mut self, text: &str, span: Span) -> Checked<Vec<u8>> {
        let bytes = self.code_page.encode(text);
        bytes.map_err(|missing| self.diagnostics.add(Code::BadLiteral, span, missing.to_string()))
    }

    pub(super) fn unsupported_literal<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(
            Code::Unsupported,
            span,
            "this constant's type is not supported: only the S7-1200 and S7-1500 have it",
        )
    }
}

/// A pointer constant as a POINTER, an ANY or a DWORD.
pub(super) fn pointer_value(
    ty: Type,
    db: Option<u16>,
    pointer: u32,
    any: Option<(Type, u16)>,
) -> Option<Value> {
    let address = [&db.unwrap_or(0).to_be_bytes()[..], &pointer.to_be_bytes()].concat();
    match (ty, any) {
        (Type::Pointer, None) => Some(Value::Bytes(address)),
        (Type::Any, _) => {
            let (element, count) = any.unwrap_or((Elementary::Bool.into(), 1));
            Some(Value::Bytes(
                [&[0x10, element.any_code()?][..], &count.to_be_bytes(), &address].concat(),
            ))
        }
        (Type::Elementary(Elementary::DWord | Elementary::DInt), None) if db.is_none() => {
            Some(Value::Bits(pointer))
        }
        _ => None,
    }
}

fn span_of(value: &Initial) -> Span {
    match value {
        Initial::Value(operand) => operand.span,
        Initial::Repeat(_, _, span) | Initial::Members(_, span) => *span,
    }
}
