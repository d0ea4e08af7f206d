//! Text to syntax tree. Parsing never fails: it gives a tree and a list of errors.

pub mod ast;
pub mod expansions;
mod language;
pub mod lexer;
pub mod mnemonics;
pub mod opcode;
mod parser;
pub mod print;

pub use language::settle_languages;
pub use parser::{parse, parse_outlines};
