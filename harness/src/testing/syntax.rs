//! A test file as it is written.

use std::ops::Range;

/// Bytes of the file.
pub type Span = Range<usize>;

/// What is wrong with a test file, and where.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    pub span: Span,
    pub message: String,
}

pub(super) type Bound<T> = Result<T, Mistake>;

impl Mistake {
    pub(super) fn at<T>(span: &Span, message: impl Into<String>) -> Result<T, Self> {
        Err(Self { span: span.clone(), message: message.into() })
    }
}

#[derive(Debug, Clone)]
pub struct CaseSyntax {
    pub name: String,
    pub span: Span,
    pub unit: Option<Unit>,
    /// It is a PROOF, which is not run but proved.
    pub is_proof: bool,
    /// Short names for tags, from the VAR section.
    pub(super) aliases: Vec<(String, String)>,
    pub(super) statements: Vec<Statement>,
}

/// The block that a case tests alone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unit {
    pub block: String,
    /// Each parameter that is wired, with its actual as STL.
    pub actuals: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub(super) struct Statement {
    pub span: Span,
    pub step: Option<String>,
    /// Whether it is the first value of a short name, which the case may well replace.
    pub is_initial: bool,
    pub form: Form,
}

#[derive(Debug, Clone)]
pub(super) enum Form {
    Assignment(Term, Term),
    Call { name: String, arguments: Vec<(Option<String>, Term)> },
}

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub span: Span,
    pub shape: Shape,
}

impl Term {
    pub fn name(&self) -> Bound<&str> {
        match &self.shape {
            Shape::Name(name) => Ok(name),
            _ => Mistake::at(&self.span, "a name is needed here"),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Shape {
    Literal(String),
    Name(String),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    Xor,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Operator {
    /// From the loosest binding to the tightest, as in SCL.
    pub const LEVELS: [&[(&str, Self)]; 6] = [
        &[("OR", Self::Or)],
        &[("XOR", Self::Xor)],
        &[("AND", Self::And), ("&", Self::And)],
        &[
            ("=", Self::Equal),
            ("==", Self::Equal),
            ("<>", Self::NotEqual),
            ("<", Self::Less),
            ("<=", Self::LessOrEqual),
            (">", Self::Greater),
            (">=", Self::GreaterOrEqual),
        ],
        &[("+", Self::Add), ("-", Self::Subtract)],
        &[("*", Self::Multiply), ("/", Self::Divide), ("MOD", Self::Modulo)],
    ];

    pub fn is_logic(self) -> bool {
        matches!(self, Self::Or | Self::Xor | Self::And)
    }

    pub fn is_comparison(self) -> bool {
        Self::LEVELS[3].iter().any(|&(_, operator)| operator == self)
    }
}
