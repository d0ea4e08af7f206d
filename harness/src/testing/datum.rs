//! A value with the PLC's encoding taken off.

use stlc_runtime::data::time::Moment;
use stlc_runtime::data::{CodePage, Elementary, Type, Value};

pub(super) const BOOL: Type = Type::Elementary(Elementary::Bool);
pub(super) const WORD: Type = Type::Elementary(Elementary::Word);
pub(super) const INT: Type = Type::Elementary(Elementary::Int);
pub(super) const DWORD: Type = Type::Elementary(Elementary::DWord);
pub(super) const DINT: Type = Type::Elementary(Elementary::DInt);
pub(super) const REAL: Type = Type::Elementary(Elementary::Real);
pub(super) const TIME: Type = Type::Elementary(Elementary::Time);
pub(super) const S5TIME: Type = Type::Elementary(Elementary::S5Time);

/// An `f64` holds every 32-bit number exactly.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Datum {
    Number(f64),
    Bytes(Vec<u8>),
}

/// The types that compare with each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Number,
    Duration,
    Text,
    Only(Type),
}

impl Family {
    pub fn of(ty: Type) -> Self {
        use Elementary::*;
        match ty {
            Type::Elementary(Byte | Word | DWord | Int | DInt | Real) | Type::Number(_) => {
                Self::Number
            }
            Type::Elementary(Time | S5Time) => Self::Duration,
            Type::String(_) => Self::Text,
            _ => Self::Only(ty),
        }
    }
}

impl Datum {
    pub fn of(value: Value, ty: Type) -> Self {
        match (value, ty) {
            (value @ Value::Bits(_), _) => Self::Number(value.number(ty)),
            (value, Type::String(_)) => Self::Bytes(value.characters(ty).unwrap_or_default()),
            // The century comes first, so that dates compare in order. The weekday is left out.
            (Value::Bytes(bytes), Type::DateAndTime) if bytes.len() == 8 => Self::Bytes(
                [&[u8::from(bytes[0] < 0x90)], &bytes[..7], &[bytes[7] & 0xF0]].concat(),
            ),
            (Value::Bytes(bytes), _) => Self::Bytes(bytes),
        }
    }

    /// `None` if it does not fit.
    pub fn encode(&self, ty: Type) -> Option<Value> {
        let value = match (self, ty) {
            (&Self::Number(number), _) => return Value::of_number(number, ty),
            (Self::Bytes(text), Type::String(capacity)) => {
                let length = u8::try_from(text.len()).ok().filter(|&length| length <= capacity)?;
                Value::Bytes([&[capacity, length], &text[..]].concat())
            }
            (Self::Bytes(bytes), Type::DateAndTime) => {
                let moment = Moment::from_bytes(bytes[1..].try_into().ok()?);
                Value::Bytes(
                    moment.map_or(bytes[1..].to_vec(), |moment| moment.to_bytes().to_vec()),
                )
            }
            (Self::Bytes(bytes), _) => Value::Bytes(bytes.clone()),
        };
        (Self::of(value.clone(), ty) == *self).then_some(value)
    }

    pub fn display(&self, ty: Type, code_page: CodePage) -> String {
        match (self.encode(ty), self) {
            (Some(value), _) => value.display_in(ty, code_page),
            (None, Self::Number(number)) => number.to_string(),
            (None, Self::Bytes(bytes)) => Value::Bytes(bytes.clone()).display(Type::Any),
        }
    }

    pub fn number(&self) -> f64 {
        if let Self::Number(number) = *self { number } else { f64::NAN }
    }
}
