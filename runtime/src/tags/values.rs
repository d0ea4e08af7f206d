//! The one rule by which a value takes the type of the place that it goes to.

use super::{Given, Tag, Typing, Usage};
use crate::data::{
    Elementary, Literal, MissingCharacter, Type, TypeTable, Value, bcd, with_article,
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("{0}")]
    Misspelt(String),
    #[error("{given} does not fit {ty}, the type of {tag}")]
    DoesNotFit { given: String, ty: String, tag: String },
    #[error(
        "it is ambiguous whether {tag} takes {whole} as a REAL or as an integer: \
         write {real} or L#{whole}, or give the tag a type, as in {tag}:REAL or {tag}:DINT"
    )]
    RealOrInteger { tag: String, whole: i64, real: String },
    #[error(transparent)]
    MissingCharacter(#[from] MissingCharacter),
}

impl Tag {
    /// Reads an STL literal or a plain number as a value for this tag.
    pub fn parse_value(&self, text: &str) -> Result<Value, ValueError> {
        let given = text.parse().map_err(|error| self.with_example(error))?;
        let value = self.convert(&given)?;
        value.ok_or_else(|| self.misfit(format!("`{}`", text.trim())))
    }

    #[inline]
    pub fn value_of(&self, given: &Given) -> Result<Value, ValueError> {
        // A host may do this between any two scans.
        if let Given::Literal(Literal::Typed(ty, bits)) = *given
            && self.ty == ty.into()
        {
            return Ok(Value::Bits(bits));
        }
        self.convert(given)?.ok_or_else(|| self.misfit(given.to_string()))
    }

    /// For the types whose literals people do not guess.
    fn with_example(&self, error: ValueError) -> ValueError {
        use Elementary::{Char, Date, S5Time, Time, TimeOfDay};
        let example = match self.ty {
            Type::String(_) => "'text'",
            Type::Elementary(Char) => "'a'",
            Type::Elementary(Time | S5Time) => "T#1s500ms",
            Type::Elementary(Date) => "D#2024-03-01",
            Type::Elementary(TimeOfDay) => "TOD#6:30:00",
            Type::DateAndTime => "DT#2024-03-01-6:30:00",
            _ => return error,
        };
        ValueError::Misspelt(format!("{error}; {} takes a value such as {example}", self.name))
    }

    fn misfit(&self, given: String) -> ValueError {
        let ty = with_article(TypeTable::default().name(self.ty));
        ValueError::DoesNotFit { given, ty, tag: self.name.clone() }
    }

    /// `None` if it does not fit.
    fn convert(&self, given: &Given) -> Result<Option<Value>, ValueError> {
        let is_double_word = self.ty == Elementary::DWord.into();
        Ok(match *given {
            // Zero has the same bits either way.
            Given::Whole(whole) if is_double_word && whole != 0 && self.may_be_real() => {
                return Err(self.real_or_integer(whole, format!("{whole}.0")));
            }
            Given::Whole(whole) => self.whole(whole),
            Given::Fraction(exact, _)
                if is_double_word
                    && self.usage == Usage::Integer
                    && is_whole(exact)
                    && exact != 0.0 =>
            {
                return Err(self.real_or_integer(exact as i64, format!("REAL#{exact:?}")));
            }
            Given::Fraction(exact, real)
                if is_double_word || self.ty == Elementary::Real.into() =>
            {
                (real.is_finite() == exact.is_finite()).then_some(Value::Bits(real.to_bits()))
            }
            Given::Fraction(exact, _) if is_whole(exact) => self.whole(exact as i64),
            Given::Fraction(..) => None,
            Given::Count(count)
                if self.ty == Elementary::Int.into() && self.typing != Typing::Addressed =>
            {
                Some(Value::Bits(count))
            }
            Given::Count(count) => {
                self.literal(&Literal::Typed(Elementary::Word, bcd::encode(count)))?
            }
            Given::Literal(ref literal) => self.literal(literal)?,
            Given::Bytes(ref bytes) => {
                let is_sound = match self.ty {
                    Type::String(room) => {
                        matches!(bytes[..], [most, used, ..] if most == room && used <= room)
                    }
                    ty => ty.width().is_none(),
                };
                let fits = is_sound && bytes.len() <= self.bytes as usize;
                fits.then(|| Value::Bytes(bytes.clone()))
            }
        })
    }

    fn may_be_real(&self) -> bool {
        match self.typing {
            Typing::Stated => false,
            Typing::Named | Typing::Addressed => self.usage == Usage::Real,
            Typing::Undeclared => matches!(self.usage, Usage::Real | Usage::Unclear),
        }
    }

    fn real_or_integer(&self, whole: i64, real: String) -> ValueError {
        ValueError::RealOrInteger { tag: self.name.clone(), whole, real }
    }

    fn whole(&self, whole: i64) -> Option<Value> {
        use Elementary::{Char, Date, S5Time, Time, TimeOfDay};
        match self.ty {
            Type::Elementary(Time | S5Time) | Type::Number(_) => {
                Value::of_number(whole as f64, self.ty)
            }
            Type::Elementary(Char | Date | TimeOfDay) if self.typing == Typing::Addressed => {
                Value::of_number(whole as f64, self.ty)
            }
            _ => Literal::Integer(whole).to_value(self.ty, self.code_page),
        }
    }

    fn literal(&self, literal: &Literal) -> Result<Option<Value>, ValueError> {
        use Elementary::{Byte, DWord, S5Time, Time, Word};
        if let Literal::Text(text) = literal {
            self.code_page.encode(text)?;
        }
        let ty = match (literal, self.ty) {
            (&Literal::Typed(own @ (Time | S5Time), bits), Type::Elementary(Time | S5Time))
                if self.ty != own.into() =>
            {
                return Ok(Value::of_number(Value::Bits(bits).number(own.into()), self.ty));
            }
            (
                Literal::Pattern(_) | Literal::Typed(Byte | Word | DWord, _) | Literal::Text(_),
                Type::Elementary(declared),
            ) if self.typing == Typing::Addressed => Elementary::of_width(declared.width()).into(),
            _ => self.ty,
        };
        Ok(literal.to_value(ty, self.code_page))
    }
}

fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 1e15
}
