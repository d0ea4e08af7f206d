//! A value as a user gives it, before it meets the type of its place.

use std::fmt;
use std::str::FromStr;

use super::ValueError;
use crate::data::{Elementary, Literal, Type, Value, bcd};

/// Tests, CSV files, HTTP and Python all turn their values into this.
#[derive(Debug, Clone, PartialEq)]
pub enum Given {
    /// `13`
    Whole(i64),
    /// `13.0` or `1e3`, and the REAL that is nearest to it.
    Fraction(f64, f32),
    /// `C#13`, which is BCD in a word and plain 13 in a counter.
    Count(u32),
    /// A constant that says more of its type: `TRUE`, `16#D`, `L#13`, `T#2s`, `'text'`.
    Literal(Literal),
    /// The whole of a structure, an array or a string, as memory holds it.
    Bytes(Vec<u8>),
}

impl Given {
    pub fn fraction(number: f64) -> Self {
        Self::Fraction(number, number as f32)
    }

    pub fn typed(ty: Elementary, bits: u32) -> Self {
        Self::Literal(Literal::Typed(ty, bits))
    }
}

impl From<bool> for Given {
    fn from(truth: bool) -> Self {
        Self::typed(Elementary::Bool, truth.into())
    }
}

impl FromStr for Given {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let text = text.trim();
        if let Ok(whole) = text.parse() {
            return Ok(Self::Whole(whole));
        }
        let literal = Literal::parse(text).map_err(|reason| match reason.contains(text) {
            true => ValueError::Misspelt(reason),
            false => ValueError::Misspelt(format!("`{text}`: {reason}")),
        })?;
        let is_count = text.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("C#"));
        Ok(match literal {
            Literal::Integer(whole) => Self::Whole(whole),
            Literal::Typed(_, bits) if is_count && let Some(count) = bcd::decode(bits) => {
                Self::Count(count)
            }
            Literal::Typed(Elementary::Real, bits)
                if let Ok(exact) = text.replace('_', "").parse() =>
            {
                Self::Fraction(exact, f32::from_bits(bits))
            }
            literal => Self::Literal(literal),
        })
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) | Self::Literal(Literal::Integer(whole)) => whole.fmt(f),
            Self::Fraction(exact, _) => write!(f, "{exact:?}"),
            Self::Count(count) => write!(f, "C#{count}"),
            Self::Literal(Literal::Pattern(bits)) => write!(f, "16#{bits:X}"),
            Self::Literal(Literal::Typed(ty, bits)) => {
                Value::Bits(*bits).display((*ty).into()).fmt(f)
            }
            Self::Literal(Literal::Text(text)) => write!(f, "'{text}'"),
            Self::Literal(Literal::DateAndTime(moment)) => {
                Value::Bytes(moment.to_bytes().to_vec()).display(Type::DateAndTime).fmt(f)
            }
            Self::Bytes(bytes) => write!(f, "a value of {} bytes", bytes.len()),
        }
    }
}
