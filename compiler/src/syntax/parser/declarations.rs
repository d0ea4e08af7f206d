//! Variables, their types and their initial values.

use stlc_runtime::data::{Bounds, Type};

use super::Parser;
use crate::diagnostic::{Checked, Code};
use crate::syntax::ast::{Declaration, Initial, Name, Operand, OperandKind, Path, Root, TypeName};
use crate::syntax::lexer::TokenKind;

/// The types that only the S7-1200 and S7-1500 have.
const NEWER_TYPES: [&str; 21] = [
    "SINT",
    "USINT",
    "UINT",
    "UDINT",
    "LINT",
    "ULINT",
    "LWORD",
    "LREAL",
    "LTIME",
    "LTOD",
    "LTIME_OF_DAY",
    "LDT",
    "DTL",
    "WCHAR",
    "WSTRING",
    "VARIANT",
    "DB_ANY",
    "HW_IO",
    "HW_ANY",
    "REF_TO",
    "IEC_TIMER",
];

impl Parser<'_> {
    /// Everything up to and including the `closing` keyword.
    pub(super) fn declarations(&mut self, closing: &str) -> Checked<Vec<Declaration>> {
        let mut declarations = Vec::new();
        while !self.eat_word(closing) {
            if self.at_section_boundary() || self.at_word("END_VAR") {
                self.expected(closing);
                break;
            }
            let start = self.position;
            if !self.eat(TokenKind::Semicolon) && self.declaration(&mut declarations).is_err() {
                self.recover(start);
            }
        }
        Ok(declarations)
    }

    fn declaration(&mut self, declarations: &mut Vec<Declaration>) -> Checked<()> {
        let names = self.comma_list(|parser| parser.name("a variable's name"))?;
        self.attributes()?;
        let overlays = if self.eat_word("AT") {
            Some(self.name("the variable to lay it over")?)
        } else {
            None
        };
        self.attributes()?;
        self.expect(TokenKind::Colon, "`:` and a type")?;
        let start = self.position;
        if names.len() > 1 && Type::from_keyword(self.spelling()).is_none() {
            return Err(self.expected("an elementary type for a list of names"));
        }
        for name in names {
            self.position = start;
            let ty = self.type_name()?;
            let initial =
                if self.eat(TokenKind::Assign) { self.initial_values()? } else { Vec::new() };
            declarations.push(Declaration { name, overlays: overlays.clone(), ty, initial });
        }
        self.end_of_item()
    }

    /// A `;`, which the end of a line or of the list can stand in for.
    fn end_of_item(&mut self) -> Checked<()> {
        let is_closed =
            self.at_word("END_VAR") || self.at_word("END_STRUCT") || self.at_block_boundary();
        if self.eat(TokenKind::Semicolon) || self.token().starts_line || is_closed {
            return Ok(());
        }
        Err(self.expected("`;`"))
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName> {
        let start = self.span();
        if self.eat_word("STRUCT") {
            return self
                .nested(|parser| Ok(TypeName::Struct(parser.declarations("END_STRUCT")?, start)));
        }
        if self.eat_word("ARRAY") {
            return self.nested(Self::array);
        }
        let has_namespace = self.on_line(1, TokenKind::Dot);
        if has_namespace || NEWER_TYPES.iter().any(|name| self.at_word(name)) {
            let name = self.name("a type")?;
            self.skip_until(|parser| parser.token().starts_line || parser.at(TokenKind::Semicolon));
            return Ok(TypeName::Unsupported(name));
        }
        match Type::from_keyword(self.spelling()) {
            Some(Type::String(_)) if self.ahead(1).kind == Some(TokenKind::LeftBracket) => {
                self.position += 2;
                let length = match self.at(TokenKind::Integer) {
                    true => Ok(self.integer::<u8>("a string's length, 0 to 254")?),
                    false => Err(self.name("a string's length")?),
                };
                self.expect(TokenKind::RightBracket, "`]`")?;
                match length {
                    Ok(u8::MAX) => self.fail(
                        Code::BadLiteral,
                        self.since(start),
                        "a STRING holds at most 254 characters",
                    ),
                    Ok(length) => Ok(TypeName::Builtin(Type::String(length))),
                    Err(name) => Ok(TypeName::Unsupported(Name {
                        text: "a named length".to_owned(),
                        ..name
                    })),
                }
            }
            Some(ty) => {
                self.bump();
                Ok(TypeName::Builtin(ty))
            }
            None if self.at_section_boundary() || self.at_word("END_VAR") => {
                Err(self.expected("a type"))
            }
            None if self.at(TokenKind::Word) || self.at(TokenKind::Quoted) => {
                self.block_name().map(TypeName::Block)
            }
            None => Err(self.expected("a type")),
        }
    }

    fn array(&mut self) -> Checked<TypeName> {
        let start = self.span();
        self.expect(TokenKind::LeftBracket, "`[`")?;
        let bounds = self.comma_list(|parser| {
            if parser.spelling() == "*" {
                parser.bump();
                return Ok(None);
            }
            let low = parser.bound()?;
            parser.expect(TokenKind::Range, "`..`")?;
            Ok(low.zip(parser.bound()?).map(|(low, high)| Bounds { low, high }))
        })?;
        self.expect(TokenKind::RightBracket, "`]`")?;
        let span = self.since(start);
        if !self.eat_word("OF") {
            return Err(self.expected("OF"));
        }
        let element = Box::new(self.type_name()?);
        Ok(match bounds.into_iter().collect() {
            Some(bounds) => TypeName::Array { bounds, element, span },
            None => TypeName::Unsupported(Name {
                text: "an ARRAY whose bounds are not numbers".to_owned(),
                span,
            }),
        })
    }

    /// `None` for a named constant.
    fn bound(&mut self) -> Checked<Option<i32>> {
        if self.eat(TokenKind::Word) || self.eat(TokenKind::Local) || self.eat(TokenKind::Quoted) {
            return Ok(None);
        }
        self.integer("an array bound").map(Some)
    }

    /// `1, 2, 9 (0)`, which TIA puts in brackets.
    fn initial_values(&mut self) -> Checked<Vec<Initial>> {
        let is_bracketed = self.eat(TokenKind::LeftBracket);
        let values = self.comma_list(|parser| parser.nested(Self::initial_value))?;
        if is_bracketed {
            self.expect(TokenKind::RightBracket, "`]`")?;
        }
        Ok(values)
    }

    fn initial_value(&mut self) -> Checked<Initial> {
        let start = self.span();
        let is_repeated =
            self.at(TokenKind::Integer) && self.ahead(1).kind == Some(TokenKind::LeftParen);
        let count = if is_repeated { Some(self.integer("a repeat count")?) } else { None };
        if self.at(TokenKind::LeftBracket) {
            return Ok(Initial::Members(self.initial_values()?, self.since(start)));
        }
        // TIA can name the members that it sets.
        if self.on_line(1, TokenKind::Assign) {
            self.position += 2;
            self.nested(Self::initial_value)?;
            return Ok(Initial::Value(Operand {
                kind: OperandKind::UnsupportedLiteral,
                span: self.since(start),
            }));
        }
        if !self.eat(TokenKind::LeftParen) {
            return self.operand().map(Initial::Value);
        }
        let values = if self.at(TokenKind::RightParen) {
            Vec::new()
        } else {
            self.comma_list(|parser| parser.nested(Self::initial_value))?
        };
        self.expect(TokenKind::RightParen, "`)`")?;
        Ok(match count {
            Some(count) if values.is_empty() => {
                Initial::Repeat(count, vec![Initial::Members(values, start)], self.since(start))
            }
            Some(count) => Initial::Repeat(count, values, self.since(start)),
            None => Initial::Members(values, self.since(start)),
        })
    }

    /// The assignments after a data block's BEGIN.
    pub(super) fn actual_values(&mut self) -> Vec<(Path, Vec<Initial>)> {
        let mut values = Vec::new();
        while !self.at_block_boundary() {
            let start = self.position;
            if self.eat(TokenKind::Semicolon) {
                continue;
            }
            match self.actual_value() {
                Ok(value) => values.push(value),
                Err(_) => self.recover(start),
            }
        }
        values
    }

    fn actual_value(&mut self) -> Checked<(Path, Vec<Initial>)> {
        let name = self.name("a variable's name")?;
        let start = name.span;
        let path = self.path_from(Root::Bare(name), start)?;
        self.expect(TokenKind::Assign, "`:=`")?;
        let values = self.initial_values()?;
        self.end_of_item()?;
        Ok((path, values))
    }
}
