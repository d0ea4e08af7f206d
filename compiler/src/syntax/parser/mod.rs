//! A recursive-descent parser. docs/grammar.md has the grammar.
//!
//! After an error it skips to the next statement or declaration, so one run reports them all.

mod attributes;
mod blocks;
mod declarations;
mod operands;
mod pointers;
mod statements;

use stlc_runtime::data::{BlockId, BlockKind};

use super::ast::{File, LanguageClues, Name};
use super::lexer::{Token, TokenKind, tokenize};
use crate::diagnostic::{Checked, Code, Diagnostic, Diagnostics, Reported};
use crate::limits;
use crate::source::{FileId, Span};

pub fn parse(file: FileId, text: &str, allows_test_instructions: bool) -> (File, Diagnostics) {
    parse_as(file, text, allows_test_instructions, false)
}

/// The blocks of an SCL source without their code. Those whose declarations cannot be read are left out.
pub fn parse_outlines(file: FileId, text: &str) -> File {
    let (mut file, _) = parse_as(file, text, false, true);
    file.blocks.retain(|block| !block.is_damaged && block.kind != BlockKind::Ob);
    file
}

fn parse_as(
    file: FileId,
    text: &str,
    allows_test_instructions: bool,
    is_scl: bool,
) -> (File, Diagnostics) {
    let tokens = tokenize(text);
    let mut parser = Parser {
        file,
        text,
        tokens: tokens.code,
        position: 0,
        depth: 0,
        has_given_up: false,
        allows_test_instructions,
        is_scl,
        languages: LanguageClues::default(),
        mentions: Vec::new(),
        diagnostics: Diagnostics::default(),
    };
    let blocks = parser.file();
    let comments = tokens.comments.iter().map(|&token| parser.span_of(token)).collect();
    (File { id: file, blocks, mentions: parser.mentions, comments }, parser.diagnostics)
}

struct Parser<'a> {
    file: FileId,
    text: &'a str,
    tokens: Vec<Token>,
    position: usize,
    depth: usize,
    has_given_up: bool,
    allows_test_instructions: bool,
    is_scl: bool,
    /// For the block that is being parsed.
    languages: LanguageClues,
    mentions: Vec<BlockId>,
    diagnostics: Diagnostics,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn token(&self) -> Token {
        self.ahead(0)
    }

    fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.start as usize..token.end as usize]
    }

    fn spelling(&self) -> &'a str {
        self.text_of(self.token())
    }

    fn span_of(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    fn span(&self) -> Span {
        self.span_of(self.token())
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { end: self.tokens[self.position.saturating_sub(1)].end.max(start.start), ..start }
    }

    fn at_end(&self) -> bool {
        self.position + 1 >= self.tokens.len()
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.token().kind == Some(kind)
    }

    /// Whether a token of this kind comes at `distance`, with no line break before it.
    fn on_line(&self, distance: usize, kind: TokenKind) -> bool {
        self.ahead(distance).kind == Some(kind) && !self.ahead(distance).starts_line
    }

    fn at_word(&self, word: &str) -> bool {
        self.at(TokenKind::Word) && self.spelling().eq_ignore_ascii_case(word)
    }

    fn bump(&mut self) -> &'a str {
        let spelling = self.spelling();
        self.position += usize::from(!self.at_end());
        spelling
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.at(kind);
        self.position += usize::from(is_there);
        is_there
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.eat(TokenKind::Word)
    }

    fn expect(&mut self, kind: TokenKind, what: &str) -> Checked<&'a str> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    fn expected(&mut self, what: &str) -> Reported {
        let (span, found) = (self.span(), self.spelling());
        self.report(match self.token().kind {
            None if self.at_end() => Diagnostic::new(
                Code::UnexpectedEnd,
                span,
                format!("the file ends where {what} should come"),
            ),
            Some(TokenKind::OpenComment) => {
                Diagnostic::new(Code::Syntax, span, "this comment is never closed")
            }
            Some(TokenKind::OpenQuote) => {
                Diagnostic::new(Code::Syntax, span, "this quote is not closed on its line")
            }
            _ => Diagnostic::new(Code::Syntax, span, format!("expected {what}, found `{found}`")),
        })
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if self.has_given_up {
            return Reported;
        }
        if self.diagnostics.error_count() == limits::ERRORS_PER_FILE {
            return self
                .give_up(self.span(), format!("more than {} errors", limits::ERRORS_PER_FILE));
        }
        // Every rule that is still open would miss its end too.
        self.has_given_up = self.at_end() && diagnostic.code == Code::UnexpectedEnd;
        self.diagnostics.report(diagnostic)
    }

    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(code, span, message)))
    }

    /// Ends the file here. Every loop in the parser stops at the end.
    fn give_up(&mut self, span: Span, reason: String) -> Reported {
        self.position = self.tokens.len() - 1;
        self.has_given_up = true;
        self.diagnostics.add(
            Code::LimitExceeded,
            span,
            format!("{reason}: the rest of the file is not read"),
        )
    }

    /// Runs a rule that can contain itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == limits::NESTING {
            return Err(self
                .give_up(self.span(), format!("more than {} levels of nesting", limits::NESTING)));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn skip_until(&mut self, stops: impl Fn(&Self) -> bool) {
        while !self.at_end() && !stops(self) {
            self.bump();
        }
    }

    /// Skips the rest of something that began at token `start`: past its `;`, or to the next line.
    fn recover(&mut self, start: usize) {
        if self.position == start {
            self.bump();
        }
        self.skip_until(|parser| {
            parser.token().starts_line
                || parser.at(TokenKind::Semicolon)
                || parser.at_block_boundary()
        });
        self.eat(TokenKind::Semicolon);
    }

    /// A name, with or without `#` and quotes.
    fn name(&mut self, what: &str) -> Checked<Name> {
        if !(self.at(TokenKind::Word) || self.at(TokenKind::Local) || self.at(TokenKind::Quoted)) {
            return Err(self.expected(what));
        }
        let span = self.span();
        let spelling = self.bump();
        Ok(Name {
            text: spelling.strip_prefix('#').unwrap_or(spelling).trim_matches('"').to_owned(),
            span,
        })
    }

    /// A decimal integer that fits `T`, with its sign.
    fn integer<T: TryFrom<i64>>(&mut self, what: &str) -> Checked<T> {
        let start = self.span();
        let sign = if self.eat(TokenKind::Minus) { -1 } else { 1 };
        self.eat(TokenKind::Plus);
        let digits = self.expect(TokenKind::Integer, what)?.replace('_', "");
        match digits.parse::<i64>().ok().and_then(|value| T::try_from(sign * value).ok()) {
            Some(value) => Ok(value),
            None => self.fail(
                Code::BadLiteral,
                self.since(start),
                format!("this number is out of range for {what}"),
            ),
        }
    }

    /// One or more of `item`, with commas between them.
    fn comma_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(TokenKind::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// Splits `MW10` into `MW` and `10`. Both parts are empty unless the word is letters and then digits.
fn split_digits(word: &str) -> (&str, &str) {
    let (letters, digits) =
        word.split_at(word.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(word.len()));
    if digits.bytes().all(|byte| byte.is_ascii_digit()) { (letters, digits) } else { ("", "") }
}
