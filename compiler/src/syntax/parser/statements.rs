//! Networks, labels, statements and calls.

use stlc_runtime::data::{AreaName, Type, Width};

use super::attributes::value_of;
use super::{Parser, split_digits};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{Argument, Body, Call, Name, Network, Operand, Statement};
use crate::syntax::lexer::TokenKind;
use crate::syntax::mnemonics::{MNEMONICS, Meanings, Mnemonic, OperandClass};

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Body {
        let mut body = Body::default();
        while !self.at_block_boundary() {
            let start = self.position;
            if self.body_item(&mut body).is_err() {
                self.recover(start);
            }
        }
        body
    }

    fn body_item(&mut self, body: &mut Body) -> Checked<()> {
        let (span, first_statement) = (self.span(), body.statements.len());
        if self.at(TokenKind::Word) && self.on_line(1, TokenKind::Colon) {
            body.labels.push((self.name("a label")?, first_statement));
            self.bump();
        } else if self.eat_word("NETWORK") || self.eat_word("NETZWERK") {
            // The editor's view numbers its networks, and puts the title after a colon.
            self.position += usize::from(self.on_line(0, TokenKind::Integer));
            if self.on_line(0, TokenKind::Colon) {
                self.skip_until(|parser| parser.token().starts_line);
            }
            body.networks.push(Network { title: String::new(), first_statement, span });
        } else if self.on_line(1, TokenKind::Assign) || self.at(TokenKind::Local) {
            self.label_with_assignment(body)?;
        } else if self.eat(TokenKind::Title) {
            let title = if self.at(TokenKind::TitleText) { self.bump().trim() } else { "" };
            if let Some(network) = body.networks.last_mut() {
                title.clone_into(&mut network.title);
            }
        } else if !self.eat(TokenKind::Semicolon) && !self.eat_bare_title() && !self.eat_call_mark()
        {
            let meanings = self.mnemonic()?;
            let mnemonic = meanings.english.or(meanings.german).expect("a spelling has a meaning");
            let statement = self.statement(mnemonic, span)?;
            body.ambiguous.extend(meanings.is_ambiguous().then_some(first_statement));
            body.statements.push(statement);
        }
        Ok(())
    }

    /// The editor puts `Call` and `End Call` around the expansion of a call that is out of date.
    fn eat_call_mark(&mut self) -> bool {
        let is_end =
            self.at_word("END") && self.text_of(self.ahead(1)).eq_ignore_ascii_case("CALL");
        let is_start = self.at_word("CALL")
            && self.ahead(1).starts_line
            && self.text_of(self.ahead(1)).eq_ignore_ascii_case("BLD");
        self.position += if is_end { 2 } else { usize::from(is_start) };
        is_end || is_start
    }

    /// In `x:= Q 0.0`, a label's colon and the instruction `=` have run together.
    fn label_with_assignment(&mut self, body: &mut Body) -> Checked<()> {
        let (start, sign) = (self.span(), self.span_of(self.ahead(1)));
        if !self.at(TokenKind::Word) || start.end != sign.start {
            let error = Diagnostic::new(
                Code::Syntax,
                start,
                format!("expected an instruction, found `{}`", self.spelling()),
            );
            let help = "this looks like SCL, which stlc does not compile, \
                        or like a parameter outside its CALL";
            return Err(self.report(error.help(help)));
        }
        body.labels.push((self.name("a label")?, body.statements.len()));
        self.bump();
        let mnemonic =
            Meanings::of("=").and_then(|meanings| meanings.english).expect("`=` is an instruction");
        body.statements.push(self.statement(mnemonic, Span { start: sign.start + 1, ..sign })?);
        Ok(())
    }

    /// All that follows the mnemonic.
    fn statement(&mut self, mnemonic: &'static Mnemonic, start: Span) -> Checked<Statement> {
        let argument = self.argument(mnemonic)?;
        let span = self.since(start);
        let attributes =
            if self.on_line(0, TokenKind::LeftBrace) { self.attributes()? } else { Vec::new() };
        let scratch_start = self.scratch_start(&attributes, span)?;
        if !self.at_statement_end() {
            return Err(self.expected("`;` or the end of the line"));
        }
        Ok(Statement { mnemonic, argument, scratch_start, span })
    }

    fn at_statement_end(&self) -> bool {
        self.token().starts_line || self.at(TokenKind::Semicolon) || self.at_block_boundary()
    }

    /// A mnemonic may be two tokens, as `==I`, `RND+` and `A(` are.
    fn mnemonic(&mut self) -> Checked<Meanings> {
        let (start, first, second) = (self.span(), self.token(), self.ahead(1));
        if let Some((meanings, length)) = self.joined_to_address() {
            self.tokens[self.position].start += length;
            self.tokens[self.position].starts_line = false;
            self.languages.note(meanings.language(), Span { end: start.start + length, ..start });
            return Ok(meanings);
        }
        let pair = if first.end == second.start {
            Meanings::of(&self.text[first.start as usize..second.end as usize])
        } else if self.on_line(1, TokenKind::LeftParen)
            || !self.at(TokenKind::Word) && self.on_line(1, TokenKind::Word)
        {
            Meanings::of(&format!("{}{}", self.spelling(), self.text_of(second)))
        } else {
            None
        };
        let pair = pair.filter(|_| second.kind.is_some());
        let Some(meanings) = pair.or_else(|| Meanings::of(self.spelling())) else {
            if !self.at(TokenKind::Word) {
                return Err(self.expected("an instruction"));
            }
            let spelling = self.spelling();
            let spellings = MNEMONICS
                .iter()
                .flat_map(|mnemonic| [mnemonic.english, mnemonic.german])
                .filter(|name| name.starts_with(char::is_alphabetic));
            let error = Diagnostic::new(
                Code::UnknownInstruction,
                start,
                format!("`{spelling}` is not an instruction"),
            );
            return Err(self.report(if ["LD", "LDN", "ALD", "OLD"].contains(&spelling) {
                error.help("this looks like STL for the S7-200, which is another language")
            } else {
                error.suggest(spelling, spellings)
            }));
        };
        self.position += if pair.is_some() { 2 } else { 1 };
        self.languages.note(meanings.language(), self.since(start));
        if meanings.english.is_some_and(Mnemonic::is_test_instruction) {
            self.require_test_instructions(self.since(start))?;
        }
        Ok(meanings)
    }

    /// The editor also takes `UE0.0` and `LMW10`. Gives the mnemonic and its length, if only one fits.
    fn joined_to_address(&self) -> Option<(Meanings, u32)> {
        let (letters, digits) = split_digits(self.spelling());
        if digits.is_empty() || !self.at(TokenKind::Word) {
            return None;
        }
        let mut readings = (1..letters.len().min(4)).filter_map(|length| {
            let (mnemonic, area) = letters.split_at_checked(length)?;
            let is_bit = AreaName::parse(area)?.width == Width::Bit;
            (is_bit == self.on_line(1, TokenKind::Dot))
                .then_some((Meanings::of(mnemonic)?, length as u32))
        });
        readings.next().filter(|_| readings.next().is_none())
    }

    fn argument(&mut self, mnemonic: &Mnemonic) -> Checked<Argument> {
        if self.at_statement_end() {
            if mnemonic.class.may_be_absent() {
                return Ok(Argument::Nothing);
            }
            let last = self.span_of(self.tokens[self.position - 1]);
            let message =
                format!("this instruction needs an operand: {}", mnemonic.class.description());
            return self.fail(Code::Syntax, last, message);
        }
        match mnemonic.class {
            OperandClass::Nothing => {
                self.fail(Code::Syntax, self.span(), "this instruction takes no operand")
            }
            OperandClass::Label => self.name("a label").map(Argument::Label),
            OperandClass::Call => self.call(),
            OperandClass::Block => self.call_without_parameters(),
            OperandClass::Pair => {
                let left = self.operand()?;
                self.expect(TokenKind::Comma, "`,` and a second value")?;
                Ok(Argument::Pair(Box::new([left, self.operand()?])))
            }
            _ => self.operand().map(Argument::One),
        }
    }

    fn call_without_parameters(&mut self) -> Checked<Argument> {
        let mut call = Call {
            callee: self.operand()?,
            instance: None,
            value_type: None,
            scratch_start: None,
            actuals: Vec::new(),
            pointers: Vec::new(),
        };
        if self.eat(TokenKind::LeftBrace) {
            while !self.eat(TokenKind::RightBrace) {
                call.pointers.push(self.operand()?);
                self.eat(TokenKind::Comma);
            }
        }
        // The editor's view has one on each line.
        while self.at(TokenKind::PointerPrefix) {
            call.pointers.push(self.operand()?);
        }
        Ok(Argument::Call(Box::new(call)))
    }

    fn call(&mut self) -> Checked<Argument> {
        let callee = self.operand()?;
        let instance = if self.eat(TokenKind::Comma) { Some(self.operand()?) } else { None };
        let attributes = self.attributes()?;
        let mut value_type = value_of(&attributes, "value_type").and_then(Type::from_keyword);
        let scratch_start = self.scratch_start(&attributes, callee.span)?;
        let mut actuals = Vec::new();
        if self.eat(TokenKind::LeftParen) {
            self.parenthesised_actuals(&mut actuals)?;
        } else {
            // The editor's view has one parameter on each line and no punctuation, after a typed call's type.
            let has_type = Type::from_keyword(self.spelling()).is_some()
                && self.ahead(1).starts_line
                && self.on_line(2, TokenKind::Assign);
            if has_type {
                value_type = Type::from_keyword(self.bump());
            }
            while self.at_actual() {
                actuals.extend(self.actual()?);
            }
        }
        Ok(Argument::Call(Box::new(Call {
            callee,
            instance,
            value_type,
            scratch_start,
            actuals,
            pointers: Vec::new(),
        })))
    }

    fn at_actual(&self) -> bool {
        self.on_line(1, TokenKind::Assign) || self.on_line(1, TokenKind::Arrow)
    }

    fn parenthesised_actuals(&mut self, actuals: &mut Vec<(Name, Operand)>) -> Checked<()> {
        let mut outcome = Ok(());
        while !self.eat(TokenKind::RightParen) {
            if self.at_block_boundary()
                || self.at(TokenKind::Semicolon)
                || self.token().starts_line && !self.at_actual()
            {
                return Err(self.expected("a parameter or `)`"));
            }
            match self.actual() {
                Ok(actual) => actuals.extend(actual),
                Err(reported) => {
                    outcome = Err(reported);
                    self.skip_until(|parser| {
                        parser.at_actual_end() || parser.at(TokenKind::Semicolon)
                    });
                }
            }
            self.eat(TokenKind::Comma);
        }
        outcome
    }

    fn at_actual_end(&self) -> bool {
        self.at(TokenKind::Comma) || self.at(TokenKind::RightParen) || self.token().starts_line
    }

    /// `None` for a parameter that is listed and left open.
    fn actual(&mut self) -> Checked<Option<(Name, Operand)>> {
        let name = self.name("a parameter's name").inspect_err(|_| _ = self.bump())?;
        if !self.eat(TokenKind::Arrow) {
            self.expect(TokenKind::Assign, "`:=`")?;
        }
        if self.at_actual_end() || self.at(TokenKind::Semicolon) {
            return Ok(None);
        }
        Ok(Some((name, self.operand()?)))
    }
}
