//! Files, blocks and their headers.

use stlc_runtime::data::{BlockKind, Section};

use super::{Parser, split_digits};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{
    Attributes, Block, BlockName, Body, Declaration, LanguageClues, Name, TypeName,
};
use crate::syntax::lexer::TokenKind;

const BLOCK_KEYWORDS: [(&str, BlockKind); 5] = [
    ("ORGANIZATION_BLOCK", BlockKind::Ob),
    ("FUNCTION_BLOCK", BlockKind::Fb),
    ("FUNCTION", BlockKind::Fc),
    ("DATA_BLOCK", BlockKind::Db),
    ("TYPE", BlockKind::Udt),
];

const SECTIONS: [(&str, Section); 5] = [
    ("VAR_INPUT", Section::Input),
    ("VAR_OUTPUT", Section::Output),
    ("VAR_IN_OUT", Section::InOut),
    ("VAR", Section::Static),
    ("VAR_TEMP", Section::Temp),
];

const FIELDS: [&str; 4] = ["AUTHOR", "FAMILY", "NAME", "VERSION"];

const FLAGS: [&str; 7] = [
    "KNOW_HOW_PROTECT",
    "STANDARD",
    "RETAIN",
    "NON_RETAIN",
    "READ_ONLY",
    "UNLINKED",
    "CODE_VERSION1",
];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Vec<Block> {
        if self.at_end() {
            self.report(Diagnostic::new(
                Code::NoSource,
                self.span(),
                "the file holds no block and no statement",
            ));
            return Vec::new();
        }
        self.skip_until(|parser| parser.token().starts_line && parser.opening_keyword().is_some());
        let has_blocks = !self.at_end();
        self.position = 0;
        if !has_blocks {
            return vec![self.bare_statements()];
        }
        let mut blocks = Vec::new();
        while !self.at_end() {
            if let Some((keyword, kind)) = self.opening_keyword() {
                blocks.extend(self.block(keyword, kind));
            } else if !self.eat(TokenKind::Semicolon) {
                self.expected("a block, such as FUNCTION or DATA_BLOCK");
                self.skip_until(|parser| parser.opening_keyword().is_some());
            }
        }
        blocks
    }

    /// Whether this word is a variable, a member or a label, and so no keyword.
    pub(super) fn is_used_as_name(&self) -> bool {
        use TokenKind::{Assign, Colon, Dot, LeftBrace, LeftBracket};
        [Colon, Assign, Dot, LeftBracket].into_iter().any(|kind| self.on_line(1, kind))
            || self.on_line(1, LeftBrace) && !self.at_word("STRUCT")
    }

    fn keyword_among<T: Copy>(&self, table: &[(&'static str, T)]) -> Option<(&'static str, T)> {
        table.iter().copied().find(|(keyword, _)| self.at_word(keyword) && !self.is_used_as_name())
    }

    fn opening_keyword(&self) -> Option<(&'static str, BlockKind)> {
        self.keyword_among(&BLOCK_KEYWORDS)
    }

    fn at_closing_keyword(&self) -> bool {
        let (prefix, rest) = self.spelling().split_at_checked(4).unwrap_or_default();
        prefix.eq_ignore_ascii_case("END_")
            && BLOCK_KEYWORDS.iter().any(|(keyword, _)| rest.eq_ignore_ascii_case(keyword))
            && !self.is_used_as_name()
    }

    pub(super) fn at_block_boundary(&self) -> bool {
        self.at_end()
            || self.at_closing_keyword()
            || self.token().starts_line && self.opening_keyword().is_some()
    }

    /// Whether a list of declarations cannot go on past this.
    pub(super) fn at_section_boundary(&self) -> bool {
        self.at_body() || self.keyword_among(&SECTIONS).is_some() || self.at_block_boundary()
    }

    fn at_body(&self) -> bool {
        self.keyword_among(&[("BEGIN", ()), ("NETWORK", ())]).is_some()
    }

    fn empty_block(kind: BlockKind, name: BlockName) -> Block {
        Block {
            kind,
            span: name.span(),
            name,
            attributes: Attributes::default(),
            variables: Vec::new(),
            constants: Vec::new(),
            template: None,
            values: Vec::new(),
            body: Body::default(),
            body_start: 0,
            languages: LanguageClues::default(),
            is_damaged: false,
        }
    }

    fn bare_statements(&mut self) -> Block {
        let start = self.span();
        let mut block =
            Self::empty_block(BlockKind::Ob, BlockName::Number(BlockKind::Ob.numbered(1), start));
        block.body = self.body();
        if !self.at_end() {
            self.expected("a statement");
        }
        self.finish(block, start)
    }

    fn finish(&mut self, block: Block, start: Span) -> Block {
        Block { span: self.since(start), languages: std::mem::take(&mut self.languages), ..block }
    }

    fn block(&mut self, keyword: &str, kind: BlockKind) -> Option<Block> {
        let (start, errors_before) = (self.span(), self.diagnostics.error_count());
        self.bump();
        let Ok(name) = self.block_name() else {
            self.skip_until(|parser| {
                parser.token().starts_line && parser.opening_keyword().is_some()
            });
            return None;
        };
        let mut block = Self::empty_block(kind, name);
        let skips_code = self.is_scl && !matches!(kind, BlockKind::Db | BlockKind::Udt);
        while !self.at_body() && !self.at_block_boundary() {
            if skips_code && !self.skip_to_header_item() {
                break;
            }
            let position = self.position;
            if self.header_item(&mut block).is_err() {
                self.recover(position);
            }
        }
        block.is_damaged = self.diagnostics.error_count() > errors_before || self.has_given_up;
        block.body_start = self.span().start;
        self.eat_word("BEGIN");
        match kind {
            _ if skips_code => {
                self.skip_until(Self::at_block_boundary);
                block.attributes.withheld = Some("it is SCL".to_owned());
            }
            BlockKind::Db | BlockKind::Udt => block.values = self.actual_values(),
            _ => block.body = self.body(),
        }
        let closing = format!("END_{keyword}");
        if self.at_end() || self.opening_keyword().is_some() {
            let message = format!(
                "the {} before {closing}",
                if self.at_end() { "file ends" } else { "next block starts" }
            );
            self.report(
                Diagnostic::new(Code::UnexpectedEnd, self.span(), message)
                    .related(start, "the block starts here"),
            );
        } else if !self.eat_word(&closing) {
            self.expected(&closing);
            self.bump();
        }
        Some(self.finish(block, start))
    }

    /// In SCL, passes over constants and labels. Its code may start without BEGIN.
    fn skip_to_header_item(&mut self) -> bool {
        for (opening, closing) in [("CONST", "END_CONST"), ("LABEL", "END_LABEL")].repeat(2) {
            if self.eat_word(opening) {
                self.skip_until(|parser| parser.at_word(closing) || parser.at_block_boundary());
                self.eat_word(closing);
            }
        }
        use TokenKind::{Colon, LeftBrace, Semicolon, Title};
        let is_field =
            FIELDS.iter().any(|word| self.at_word(word)) && !self.on_line(1, TokenKind::Assign);
        [Colon, LeftBrace, Semicolon, Title].into_iter().any(|kind| self.at(kind))
            || is_field
            || FLAGS.iter().any(|word| self.at_word(word))
            || self.keyword_among(&SECTIONS).is_some()
    }

    /// `FC 10`, `DB7`, `"Dose"` or `Dose`.
    pub(super) fn block_name(&mut self) -> Checked<BlockName> {
        let start = self.span();
        self.eat(TokenKind::Percent);
        let (letters, digits) = split_digits(self.spelling());
        match BlockKind::parse(letters) {
            Some(kind)
                if !matches!(kind, BlockKind::Timer | BlockKind::Counter)
                    && (!digits.is_empty() || self.on_line(1, TokenKind::Integer)) =>
            {
                Ok(BlockName::Number(kind.numbered(self.number_after(kind)?), self.since(start)))
            }
            _ => self.name("a block's number or name").map(BlockName::Symbol),
        }
    }

    /// Takes `FC 10` or `FC10`, and gives the number.
    pub(super) fn number_after(&mut self, kind: BlockKind) -> Checked<u16> {
        let start = self.span();
        let digits = match split_digits(self.bump()) {
            (_, "") => self.expect(TokenKind::Integer, "a number")?,
            (_, digits) => digits,
        };
        let Ok(number) = digits.parse() else {
            return self.fail(
                Code::BadAddress,
                self.since(start),
                format!("{kind} numbers end at 65535"),
            );
        };
        self.mentions.push(kind.numbered(number));
        Ok(number)
    }

    fn header_item(&mut self, block: &mut Block) -> Checked<()> {
        let is_data = matches!(block.kind, BlockKind::Db | BlockKind::Udt);
        let start = self.span();
        if self.eat(TokenKind::Title) {
            self.eat(TokenKind::TitleText);
        } else if self.eat_bare_title()
            || self.eat(TokenKind::Semicolon)
            || is_data && self.eat(TokenKind::Colon)
        {
        } else if self.eat(TokenKind::Colon) {
            self.return_type(block, start)?;
        } else if self.at(TokenKind::LeftBrace) {
            self.block_attributes(&mut block.attributes)?;
        } else if FIELDS.iter().any(|word| self.at_word(word))
            && (self.is_used_as_name() || self.on_line(1, TokenKind::Real))
        {
            self.free_text();
        } else if let Some(flag) = FLAGS.into_iter().find(|flag| self.at_word(flag)) {
            self.bump();
            let Attributes { data, is_code_version_1, .. } = &mut block.attributes;
            data.non_retain |= flag == "NON_RETAIN";
            data.read_only |= flag == "READ_ONLY";
            data.unlinked |= flag == "UNLINKED";
            *is_code_version_1 |= flag == "CODE_VERSION1";
        } else if let Some((_, section)) = self.keyword_among(&SECTIONS) {
            self.section(block, section)?;
        } else if is_data && self.eat_word("STRUCT") {
            let members = self.declarations("END_STRUCT")?;
            block.variables.extend(members.into_iter().map(|member| (Section::Static, member)));
        } else if block.kind == BlockKind::Db && self.at_word("ARRAY") {
            self.type_name()?;
            let name = |text: &str| Name { text: text.to_owned(), span: start };
            let ty = TypeName::Unsupported(name("an ARRAY data block"));
            block.variables.push((
                Section::Static,
                Declaration { name: name("THIS"), overlays: None, ty, initial: Vec::new() },
            ));
        } else if block.kind == BlockKind::Db && self.eat_word("IEC_TIMER") {
            // The three timers lie alike, and each call says which one it means.
            block.template = Some(BlockName::Number(BlockKind::Sfb.numbered(4), start));
        } else if block.kind == BlockKind::Db
            && block.template.is_none()
            && block.variables.is_empty()
        {
            block.template = Some(self.block_name()?);
        } else {
            return Err(self.expected(if is_data {
                "STRUCT or BEGIN"
            } else {
                "a VAR section or BEGIN"
            }));
        }
        Ok(())
    }

    /// `TITLE` with no `=`.
    pub(super) fn eat_bare_title(&mut self) -> bool {
        self.ahead(1).starts_line && self.eat_word("TITLE")
    }

    /// Skips `AUTHOR : anything`, which ends with its line or at a keyword in capitals.
    fn free_text(&mut self) {
        self.position += 2;
        // In `FAMILY : VAR`, a keyword that ends the line is the text, unless declarations follow it.
        let starts_declaration = |parser: &Self| {
            let is_field = FIELDS.iter().any(|word| parser.text_of(parser.ahead(1)) == *word);
            !is_field && parser.on_line(2, TokenKind::Colon)
                || parser.text_of(parser.ahead(1)) == "END_VAR"
        };
        let is_last = !self.token().starts_line && self.ahead(1).starts_line;
        if is_last && self.keyword_among(&SECTIONS).is_some() && !starts_declaration(self) {
            self.bump();
        }
        self.skip_until(|parser| {
            let word = parser.spelling();
            let is_keyword =
                parser.at_section_boundary() || FLAGS.contains(&word) || word == "STRUCT";
            let is_next_field = parser.at(TokenKind::Word)
                && parser.on_line(1, TokenKind::Colon)
                && word == "VERSION";
            parser.token().starts_line
                || parser.at(TokenKind::Title)
                || parser.at(TokenKind::LeftBrace)
                || (is_keyword || is_next_field) && word == word.to_ascii_uppercase()
        });
    }

    fn return_type(&mut self, block: &mut Block, span: Span) -> Checked<()> {
        if self.eat_word("VOID") {
            return Ok(());
        }
        if block.kind != BlockKind::Fc {
            return self.fail(Code::Syntax, self.span(), "only a FUNCTION has a return type");
        }
        let name = Name { text: "RET_VAL".to_owned(), span };
        let declaration =
            Declaration { name, overlays: None, ty: self.type_name()?, initial: Vec::new() };
        block.variables.push((Section::Output, declaration));
        Ok(())
    }

    fn section(&mut self, block: &mut Block, section: Section) -> Checked<()> {
        self.bump();
        let mut is_constant = false;
        while let Some((qualifier, ())) = self.keyword_among(&[
            ("CONSTANT", ()),
            ("RETAIN", ()),
            ("NON_RETAIN", ()),
            ("DB_SPECIFIC", ()),
        ]) {
            is_constant |= qualifier == "CONSTANT";
            self.bump();
        }
        let declarations = self.declarations("END_VAR")?;
        match is_constant {
            true => block.constants.extend(declarations),
            false => block
                .variables
                .extend(declarations.into_iter().map(|declaration| (section, declaration))),
        }
        Ok(())
    }
}
