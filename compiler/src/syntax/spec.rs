//! The tokens of STL. `build.rs` hands this to lexgen.
//!
//! There are no keyword tokens. A variable may be called `T` and a label `M1`, so only the parser
//! can tell what a word is.

use lexgen::{Mode, Rule, Spec};

/// Any character beyond ASCII may be part of a name, except the blanks among them.
const LETTER: &str = r"[A-Za-z_[^\x00-\x7F\u{A0}\u{3000}\u{FEFF}]]";
const DIGITS: &str = "[0-9]+(_[0-9]+)*";
const LITERAL_PREFIX: &str = "2|8|16|B|W|DW|LW|L|C|T|LT|D|DT|LDT|DTL|TOD|LTOD|S5T|BOOL|BYTE|WORD|DWORD|LWORD\
    |U?[SDL]?INT|L?REAL|L?TIME|S5TIME|DATE|TIME_OF_DAY|DATE_AND_TIME";
const COMMENT_BODY: &str = r"\(\*([^*]|\*+[^*)])*";
const SLASHED_COMMENT_BODY: &str = r"/\*([^*]|\*+[^*/])*";
const STRING_BODY: &str = r"'([^'$\r\n]|\$[^\r\n])*";

pub fn stl() -> Spec {
    let word = format!("{LETTER}({LETTER}|[0-9])*");
    let quoted = r#""[^"\r\n]*""#;
    let exponent = "[eE][+-]?[0-9]+";
    let mut code = vec![
        Rule::skip("Space", r"[ \t\x0B\x0C\x1A\u{A0}\u{3000}\u{FEFF}]+"),
        Rule::token("Newline", r"[\r\n]+"),
        Rule::token("Comment", r"//[^\r\n]*"),
        Rule::skip("BlockComment", format!(r"{COMMENT_BODY}\*+\)")),
        Rule::skip("BlockComment", format!(r"{SLASHED_COMMENT_BODY}\*+/")),
        Rule::token("OpenComment", format!(r"({COMMENT_BODY}|{SLASHED_COMMENT_BODY})\**")),
        Rule::token("Title", r"(?i-u:TITLE)[ \t\u{A0}]*=").then("Title"),
        Rule::token("Word", &word),
        Rule::token("Local", format!("#({word}|{quoted})")),
        Rule::token("Quoted", quoted),
        Rule::token("String", format!("((?i-u:W?STRING|W?CHAR)#)?{STRING_BODY}'")),
        Rule::token("OpenQuote", format!(r#""[^"\r\n]*|{STRING_BODY}"#)),
        Rule::token("Integer", DIGITS),
        Rule::token("Real", format!(r"{DIGITS}(\.{DIGITS}({exponent})?|{exponent})")),
        Rule::token("Literal", format!(r"(?i-u:{LITERAL_PREFIX})#[-+_0-9][-+_0-9A-Za-z#:.]*")),
        Rule::token("Literal", r"(?i-u:16#[A-F][0-9A-Z_]*|BOOL#[A-Z]+|B#\([0-9, \t]*\))"),
        Rule::token("PointerPrefix", "[Pp]#"),
        Rule::token("Operator", "==|<>|>=|<=|[=<>*/]"),
    ];
    let punctuation = [
        ("Assign", ":="),
        ("Arrow", "=>"),
        ("Colon", ":"),
        ("Semicolon", ";"),
        ("Comma", ","),
        ("Range", r"\.\."),
        ("Dot", r"\."),
        ("Plus", r"\+"),
        ("Minus", "-"),
        ("Percent", "%"),
        ("LeftParen", r"\("),
        ("RightParen", r"\)"),
        ("LeftBracket", r"\["),
        ("RightBracket", r"\]"),
        ("LeftBrace", r"\{"),
        ("RightBrace", r"\}"),
    ];
    code.extend(punctuation.map(|(name, regex)| Rule::token(name, regex)));
    let title = vec![
        Rule::token("TitleText", r"[^\r\n]+"),
        Rule::token("Newline", r"[\r\n]+").then("Code"),
    ];
    Spec {
        name: "TokenKind",
        modes: vec![Mode { name: "Code", rules: code }, Mode { name: "Title", rules: title }],
    }
}
