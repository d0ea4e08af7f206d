//! Operands: constants, addresses and names.

use stlc_runtime::abi::Relation;
use stlc_runtime::data::{Area, AreaName, BlockKind, Elementary, Language, Literal, Offset, Width};

use super::{Parser, split_digits};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{BlockName, Number, Operand, OperandKind, Path, Root, Step};
use crate::syntax::lexer::TokenKind;
use crate::syntax::opcode::{Condition, Register, Special};

/// The names of the status bits in each language, from bit 0.
const STATUS_BITS: [[&str; 9]; 2] = [
    ["FC", "RLO", "STA", "OR", "OS", "OV", "CC0", "CC1", "BR"],
    ["ER", "VKE", "STA", "OR", "OS", "OV", "A0", "A1", "BIE"],
];

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Checked<Operand> {
        use TokenKind::*;
        let start = self.span();
        self.eat(Percent);
        let kind = match self.token().kind {
            Some(Integer | Real | Minus | Plus | Literal | String) => self.literal()?,
            Some(PointerPrefix) => self.pointer()?,
            Some(Operator) => self.comparison_with_zero()?,
            Some(LeftBracket) => self.indirect(None, Width::Bit)?,
            Some(Word) => self.word_operand()?,
            _ => self.named_operand()?,
        };
        Ok(Operand { kind, span: self.since(start) })
    }

    fn literal(&mut self) -> Checked<OperandKind> {
        let start = self.span();
        let is_signed = self.at(TokenKind::Minus) || self.at(TokenKind::Plus);
        let sign = if is_signed { self.bump() } else { "" };
        if is_signed && !(self.on_line(0, TokenKind::Integer) || self.on_line(0, TokenKind::Real)) {
            return Err(self.expected("a number"));
        }
        let spelling = self.bump();
        match Literal::parse(&format!("{sign}{spelling}")) {
            Ok(literal) => Ok(OperandKind::Literal(literal)),
            // A DATE_AND_TIME that was all zeros in the CPU has no month.
            Err(_)
                if Literal::has_unsupported_prefix(spelling)
                    || spelling.starts_with("DT#00-0-0-") =>
            {
                Ok(OperandKind::UnsupportedLiteral)
            }
            Err(reason) => self.fail(Code::BadLiteral, self.since(start), reason),
        }
    }

    fn comparison_with_zero(&mut self) -> Checked<OperandKind> {
        use Relation::*;
        let relations = [Equal, NotEqual, Greater, Less, GreaterOrEqual, LessOrEqual];
        match relations.into_iter().find(|relation| relation.sign() == self.spelling()) {
            Some(relation) if self.text_of(self.ahead(1)) == "0" => {
                self.position += 2;
                Ok(OperandKind::Status(Condition::Result(relation)))
            }
            _ => Err(self.expected("an operand")),
        }
    }

    fn word_operand(&mut self) -> Checked<OperandKind> {
        let (start, word) = (self.span(), self.spelling());
        if let Some(kind) = self.reserved_word().filter(|_| !self.on_line(1, TokenKind::Dot)) {
            self.bump();
            return Ok(kind);
        }
        if ["__ACCU", "__AR", "__DBR", "__STW"].iter().any(|name| self.at_word(name))
            || word.starts_with("__CNST_")
        {
            return self.test_operand();
        }
        let (letters, digits) = split_digits(word);
        // `M [1]` is an element of an array called M.
        let is_indirect = digits.is_empty()
            && self.on_line(1, TokenKind::LeftBracket)
            && !matches!(self.ahead(2).kind, Some(TokenKind::Integer | TokenKind::Minus));
        if let Some(name) = AreaName::parse(letters) {
            if is_indirect {
                self.languages.note(name.language, start);
                self.bump();
                return self.indirect(Some(name), name.width);
            }
            if let Some((mut name, offset)) = self.absolute()? {
                if matches!(name.area, Area::Input | Area::Output) && self.eat_peripheral_suffix() {
                    name = AreaName {
                        area: Area::Peripheral,
                        is_output: name.area == Area::Output,
                        ..name
                    };
                }
                return Ok(OperandKind::Absolute { db: None, name, offset });
            }
        }
        if let Some(width) = width_of_letter(letters).filter(|_| is_indirect) {
            self.bump();
            return self.indirect(None, width);
        }
        let is_instance = letters.eq_ignore_ascii_case("DI");
        let Some(kind) = BlockKind::parse(letters).or(is_instance.then_some(BlockKind::Db)) else {
            return self.named_operand();
        };
        let has_number = !digits.is_empty() || self.on_line(1, TokenKind::Integer);
        let has_member = self.on_line(if digits.is_empty() { 2 } else { 1 }, TokenKind::Dot);
        let number = if is_indirect {
            self.position += 2;
            let index = self.nested(Self::operand)?;
            self.expect(TokenKind::RightBracket, "`]`")?;
            Number::Indirect(Box::new(index))
        } else if has_number && !has_member {
            Number::Constant(self.number_after(kind)?)
        } else {
            return self.named_operand();
        };
        if kind == BlockKind::Counter {
            let is_english = letters.eq_ignore_ascii_case("C");
            self.languages
                .note(Some(if is_english { Language::English } else { Language::German }), start);
        }
        Ok(OperandKind::Numbered { kind, is_instance, number })
    }

    fn reserved_word(&mut self) -> Option<OperandKind> {
        use OperandKind::{Special as Of, Status};
        let word = Some(self.spelling()).filter(|word| word.len() <= 5)?.to_ascii_uppercase();
        let language = [("BR", Language::English), ("BIE", Language::German)]
            .into_iter()
            .find(|row| row.0 == word);
        self.languages.note(language.map(|row| row.1), self.span());
        Some(match &*word {
            "TRUE" | "FALSE" => {
                OperandKind::Literal(Literal::Typed(Elementary::Bool, (word == "TRUE").into()))
            }
            "NIL" => OperandKind::Nil,
            "NULL" if self.spelling() == word => OperandKind::Nil,
            "BR" | "BIE" => Status(Condition::BinaryResult),
            "OV" => Status(Condition::Overflow),
            "OS" => Status(Condition::StoredOverflow),
            "UO" => Status(Condition::Unordered),
            "STW" => Of(Special::StatusWord),
            "DBNO" | "DINO" => Of(Special::DataBlockNumber { is_instance: word == "DINO" }),
            "DBLG" | "DILG" => Of(Special::DataBlockLength { is_instance: word == "DILG" }),
            "AR1" => Of(Special::Address(Register::Ar1)),
            "AR2" => Of(Special::Address(Register::Ar2)),
            _ => return None,
        })
    }

    /// `MW 4` or `M4.0`. `None`, with nothing taken, if the word is a name.
    pub(super) fn absolute(&mut self) -> Checked<Option<(AreaName, Offset)>> {
        let start = self.span();
        let Some(name) = AreaName::parse(split_digits(self.spelling()).0) else { return Ok(None) };
        let offset = self.offset_after_letters(name.width)?;
        self.languages.note(name.language.filter(|_| offset.is_some()), start);
        Ok(offset.map(|offset| (name, offset)))
    }

    /// Takes an area's letters and the number after them, if there is one.
    pub(super) fn offset_after_letters(&mut self, width: Width) -> Checked<Option<Offset>> {
        let (start, (_, digits)) = (self.span(), split_digits(self.spelling()));
        let has_bit = self.on_line(1, TokenKind::Dot) && self.on_line(2, TokenKind::Integer);
        let has_steps = self.on_line(1, TokenKind::Dot) || self.on_line(1, TokenKind::LeftBracket);
        let (text, tokens) = match digits {
            "" if self.on_line(1, TokenKind::Integer) || self.on_line(1, TokenKind::Real) => {
                (self.text_of(self.ahead(1)).to_owned(), 2)
            }
            "" => return Ok(None),
            _ if has_bit => (format!("{digits}.{}", self.text_of(self.ahead(2))), 3),
            _ if width == Width::Bit || has_steps => return Ok(None),
            _ => (digits.to_owned(), 1),
        };
        self.position += tokens;
        Offset::parse(&text, width)
            .map(Some)
            .or_else(|reason| self.fail(Code::BadAddress, self.since(start), reason))
    }

    /// A path, or a fully qualified address.
    pub(super) fn named_operand(&mut self) -> Checked<OperandKind> {
        let (start, kind) = (self.span(), self.token().kind);
        let (letters, digits) = split_digits(self.spelling());
        let root = if letters.eq_ignore_ascii_case("DB")
            && (!digits.is_empty() || self.on_line(1, TokenKind::Integer))
        {
            Root::DataBlock(self.number_after(BlockKind::Db)?, self.since(start))
        } else {
            let name = self.name("an operand")?;
            match kind {
                Some(TokenKind::Local) => Root::Local(name),
                Some(TokenKind::Quoted) => Root::Global(name),
                _ => Root::Bare(name),
            }
        };
        let db = match &root {
            Root::DataBlock(number, span) => {
                Some(BlockName::Number(BlockKind::Db.numbered(*number), *span))
            }
            Root::Global(name) if self.on_line(0, TokenKind::Dot) => {
                Some(BlockName::Symbol(name.clone()))
            }
            _ => None,
        };
        let before_dot = self.position;
        if db.is_some() && self.eat(TokenKind::Dot) {
            let is_marked = self.eat(TokenKind::Percent);
            let (letters, digits) = split_digits(self.spelling());
            let area = AreaName::parse(letters).filter(|name| name.area == Area::Data);
            // `"Data".DBW0` names a member, as the structures of many converted programs show.
            let is_member =
                matches!(db, Some(BlockName::Symbol(_))) && !is_marked && !digits.is_empty();
            if area.is_some_and(|name| !is_member || name.width == Width::Bit)
                && let Some((name, offset)) = self.absolute()?
            {
                return Ok(OperandKind::Absolute { db: db.map(Box::new), name, offset });
            }
        }
        self.position = before_dot;
        Ok(OperandKind::Path(Box::new(self.path_from(root, start)?)))
    }

    pub(super) fn path_from(&mut self, root: Root, start: Span) -> Checked<Path> {
        let mut steps = Vec::new();
        loop {
            let step_start = self.span();
            let step = if self.on_line(0, TokenKind::LeftBracket) {
                self.bump();
                let indices = self.comma_list(|parser| parser.nested(Self::index))?;
                self.expect(TokenKind::RightBracket, "`]`")?;
                Step::Index(indices)
            } else if self.eat_peripheral_suffix() {
                Step::Peripheral
            } else if !self.eat(TokenKind::Dot) {
                return Ok(Path { root, steps, span: self.since(start) });
            } else if self.eat(TokenKind::Percent) {
                self.slice()?
            } else {
                Step::Member(self.name("a member's name")?.text)
            };
            steps.push((step, self.since(step_start)));
        }
    }

    /// An index may be an expression, which only the S7-1500 can compute.
    fn index(&mut self) -> Checked<Operand> {
        let mut index = self.operand()?;
        while self.eat(TokenKind::Plus)
            || self.eat(TokenKind::Minus)
            || self.eat(TokenKind::Operator)
        {
            self.operand()?;
            index = Operand { kind: OperandKind::UnsupportedLiteral, span: self.since(index.span) };
        }
        Ok(index)
    }

    fn eat_peripheral_suffix(&mut self) -> bool {
        let is_there = self.on_line(0, TokenKind::Colon)
            && self.text_of(self.ahead(1)).eq_ignore_ascii_case("P");
        self.position += if is_there { 2 } else { 0 };
        is_there
    }

    fn slice(&mut self) -> Checked<Step> {
        let (letter, digits) = split_digits(self.spelling());
        let width =
            width_of_letter(letter).or(letter.eq_ignore_ascii_case("X").then_some(Width::Bit));
        let (width, index) = width
            .zip(digits.parse().ok())
            .ok_or_else(|| self.expected("a slice, such as %X0 or %B1"))?;
        self.bump();
        Ok(Step::Slice(width, index))
    }

    pub(super) fn require_test_instructions(&mut self, span: Span) -> Checked<()> {
        if self.allows_test_instructions {
            return Ok(());
        }
        let error = Diagnostic::new(
            Code::UnknownInstruction,
            span,
            "this is a test instruction, which no CPU has",
        );
        Err(self.report(error.help("pass `--test-instructions` to use it")))
    }

    fn test_operand(&mut self) -> Checked<OperandKind> {
        use std::f32::consts;
        let start = self.span();
        self.require_test_instructions(start)?;
        let word = self.bump().to_ascii_uppercase();
        let real = |bits| Some(OperandKind::Literal(Literal::Typed(Elementary::Real, bits)));
        let special = |special| Some(OperandKind::Special(special));
        self.position += usize::from(word == "__STW" && self.spelling() == "/");
        let selector = if word.starts_with("__CNST_") { "" } else { self.bump() };
        let kind = match (&*word, selector.parse::<u8>().ok()) {
            ("__ACCU", Some(number @ 1..=4)) => special(Special::Accu(number - 1)),
            ("__AR", Some(1)) => special(Special::Address(Register::Ar1)),
            ("__AR", Some(2)) => special(Special::Address(Register::Ar2)),
            ("__DBR", Some(number @ 1..=2)) => {
                special(Special::DataBlockNumber { is_instance: number == 2 })
            }
            ("__STW", number) => {
                let named = STATUS_BITS.iter().find_map(|names| {
                    names.iter().position(|name| name.eq_ignore_ascii_case(selector))
                });
                let bit = number.filter(|&number| number < 9).or(named.map(|bit| bit as u8));
                bit.map(|bit| OperandKind::Status(Condition::Bit(bit)))
            }
            ("__CNST_PI", _) => real(consts::PI.to_bits()),
            ("__CNST_E", _) => real(consts::E.to_bits()),
            ("__CNST_PINF", _) => real(f32::INFINITY.to_bits()),
            ("__CNST_NINF", _) => real(f32::NEG_INFINITY.to_bits()),
            ("__CNST_PNAN", _) => real(0x7FFF_FFFF),
            ("__CNST_NNAN", _) => real(0xFFFF_FFFF),
            _ => None,
        };
        kind.map_or_else(
            || self.fail(Code::Syntax, self.since(start), "there is no such test operand"),
            Ok,
        )
    }
}

fn width_of_letter(letter: &str) -> Option<Width> {
    let widths = [("B", Width::Byte), ("W", Width::Word), ("D", Width::DWord)];
    widths.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(letter)).map(|(_, width)| width)
}
