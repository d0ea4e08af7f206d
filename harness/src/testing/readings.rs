//! A WORD or a DWORD is only bits. These are the numbers that it may stand for.

use stlc_runtime::data::{Elementary, Literal, Type, Value};
use stlc_runtime::{Given, Tag, Usage};

use super::datum::{DINT, DWORD, INT, REAL, WORD};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Signed,
    Unsigned,
    Real,
}

impl Reading {
    pub const ALL: [Self; 3] = [Self::Signed, Self::Unsigned, Self::Real];

    /// The type of these bits when they are read so.
    pub fn of(self, bits: Type) -> Type {
        match self {
            Self::Signed if bits == WORD => INT,
            Self::Signed => DINT,
            Self::Unsigned => bits,
            Self::Real => REAL,
        }
    }
}

pub(super) fn is_bits(ty: Type) -> bool {
    ty == WORD || ty == DWORD
}

fn highest_signed(bits: Type) -> i64 {
    if bits == WORD { i16::MAX.into() } else { i32::MAX.into() }
}

/// What a case has shown of a tag by the constants that it writes there.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Evidence {
    is_signed: bool,
    is_unsigned: bool,
    is_integer: bool,
    is_real: bool,
}

impl Evidence {
    pub fn add(&mut self, given: &Given, bits: Type) {
        use Elementary::{DInt, Int, Real, Time};
        match *given {
            Given::Whole(0) => {}
            Given::Whole(..0) | Given::Literal(Literal::Typed(Int | DInt | Time, _)) => {
                self.is_signed = true
            }
            Given::Whole(whole) if whole > highest_signed(bits) => self.is_unsigned = true,
            Given::Whole(_) => self.is_integer = true,
            Given::Fraction(..) | Given::Literal(Literal::Typed(Real, _)) => {
                self.is_real = bits == DWORD
            }
            _ => {}
        }
    }
}

/// Never empty, and in the order of [`Reading::ALL`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Readings(Vec<Reading>);

impl Readings {
    /// By what the program and the case do with it.
    pub(super) fn of(tag: &Tag, mut evidence: Evidence) -> Self {
        evidence.is_signed |= tag.usage == Usage::Integer && !evidence.is_unsigned;
        evidence.is_real |= tag.usage == Usage::Real;
        let has_sign = evidence.is_signed || evidence.is_unsigned;
        let is_silent = !has_sign && !evidence.is_integer && !evidence.is_real;
        let is_either = !has_sign && (evidence.is_integer || is_silent);
        let is_possible = |reading: &Reading| match reading {
            Reading::Signed => evidence.is_signed || is_either,
            Reading::Unsigned => evidence.is_unsigned || is_either,
            Reading::Real => evidence.is_real || is_silent && tag.ty == DWORD,
        };
        Self(Reading::ALL.into_iter().filter(is_possible).collect())
    }

    /// Beside a number that only one of the integer readings can reach.
    pub(super) fn beside(self, whole: i64, bits: Type) -> Self {
        match whole {
            ..0 => self.preferring(Reading::Signed, Reading::Unsigned),
            _ if whole > highest_signed(bits) => {
                self.preferring(Reading::Unsigned, Reading::Signed)
            }
            _ => self,
        }
    }

    /// It settles a doubt between the two, but does not overrule what is known.
    pub(super) fn preferring(mut self, kept: Reading, dropped: Reading) -> Self {
        if self.0.contains(&kept) {
            self.0.retain(|&reading| reading != dropped);
        }
        if self.0.contains(&dropped) { self.with(kept) } else { self }
    }

    pub(super) fn with(self, added: Reading) -> Self {
        let is_possible = |reading: &Reading| *reading == added || self.0.contains(reading);
        Self(Reading::ALL.into_iter().filter(is_possible).collect())
    }

    pub(super) fn first(&self) -> Reading {
        self.0[0]
    }

    pub(super) fn has(&self, reading: Reading) -> bool {
        self.0.contains(&reading)
    }

    pub(super) fn only(&self) -> Option<Reading> {
        if let [only] = self.0[..] { Some(only) } else { None }
    }

    /// The wanted reading where it is possible, and else the first. No CPU computes a REAL that is
    /// not normal, while every small integer is one.
    pub(super) fn number(&self, wanted: Reading, value: &Value, bits: Type) -> f64 {
        let is_plausible = wanted != Reading::Real || (value.number(REAL) as f32).is_normal();
        let reading = if is_plausible && self.0.contains(&wanted) { wanted } else { self.first() };
        value.number(reading.of(bits))
    }
}
