//! Values as memory holds them, and as people read them.

use super::time::{self, DAY_MS, Moment};
use super::{CodePage, Elementary, Offset, Type, Width};

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Value {
    /// A value that fits an accumulator, zero-extended.
    Bits(u32),
    Bytes(Vec<u8>),
}

impl Width {
    /// Reads big-endian from the start of `bytes`.
    pub fn read(self, bytes: &[u8], bit: u32) -> u32 {
        match self {
            Self::Bit => u32::from(bytes[0] >> bit & 1),
            Self::Byte => bytes[0].into(),
            Self::Word => u16::from_be_bytes([bytes[0], bytes[1]]).into(),
            Self::DWord => u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// Writes the low bits of `value` big-endian to the start of `bytes`.
    pub fn write(self, bytes: &mut [u8], bit: u32, value: u32) {
        match self {
            Self::Bit => bytes[0] = bytes[0] & !(1 << bit) | (value as u8 & 1) << bit,
            Self::Byte => bytes[0] = value as u8,
            Self::Word => bytes[..2].copy_from_slice(&(value as u16).to_be_bytes()),
            Self::DWord => bytes[..4].copy_from_slice(&value.to_be_bytes()),
        }
    }
}

impl Value {
    /// Stores it as a `ty` at `offset` in `area`.
    pub fn store(&self, ty: Type, area: &mut [u8], offset: Offset) {
        let target = &mut area[offset.byte() as usize..];
        match self {
            Self::Bits(bits) => {
                ty.width().unwrap_or(Width::Byte).write(target, offset.bit(), *bits)
            }
            Self::Bytes(bytes) => target[..bytes.len()].copy_from_slice(bytes),
        }
    }

    /// The reverse of [`Self::number`]. `None` if the type cannot hold it exactly, except that a REAL is rounded.
    pub fn of_number(number: f64, ty: Type) -> Option<Self> {
        let value = Self::Bits(match ty {
            Type::Elementary(Elementary::Real) => {
                return Some(Self::Bits((number as f32).to_bits()))
                    .filter(|value| value.number(ty).is_finite() == number.is_finite());
            }
            Type::Elementary(Elementary::S5Time) => time::encode_s5time(number as u32)?,
            _ => number as i64 as u32 & ty.width()?.mask(),
        });
        (value.number(ty) == number).then_some(value)
    }

    /// Times are in milliseconds. What is no number gives NaN.
    pub fn number(&self, ty: Type) -> f64 {
        let &Self::Bits(bits) = self else { return f64::NAN };
        match ty {
            Type::Elementary(Elementary::Int) => (bits as i16).into(),
            Type::Elementary(Elementary::DInt | Elementary::Time) => (bits as i32).into(),
            Type::Elementary(Elementary::Real) => f32::from_bits(bits).into(),
            Type::Elementary(Elementary::S5Time) => {
                time::decode_s5time(bits).map_or(f64::NAN, f64::from)
            }
            _ => bits.into(),
        }
    }

    /// The characters of a CHAR or a STRING.
    pub fn characters(&self, ty: Type) -> Option<Vec<u8>> {
        match (self, ty) {
            (&Self::Bits(bits), Type::Elementary(Elementary::Char)) => Some(vec![bits as u8]),
            (Self::Bytes(bytes), Type::String(_)) => {
                let ([_, length], rest) = bytes.split_first_chunk()?;
                Some(rest[..rest.len().min(usize::from(*length))].to_vec())
            }
            _ => None,
        }
    }

    /// As an STL literal of the type, with text as the code page reads it.
    pub fn display_in(&self, ty: Type, code_page: CodePage) -> String {
        let readable = self.characters(ty).and_then(|bytes| {
            let text = code_page.decode(&bytes);
            (code_page.encode(&text) == Ok(bytes)).then_some(text)
        });
        let is_legible =
            |text: &String| text.chars().all(|letter| letter.is_ascii() || !letter.is_control());
        match readable.filter(is_legible) {
            Some(text) => quote(text.chars(), |letter| !letter.is_control()),
            None => self.display(ty),
        }
    }

    /// As an STL literal of the type, in ASCII.
    pub fn display(&self, ty: Type) -> String {
        if let Some(bytes) = self.characters(ty) {
            return quote(bytes.into_iter().map(char::from), |letter| matches!(letter, ' '..='~'));
        }
        match (self, ty) {
            (&Self::Bits(bits), Type::Elementary(elementary)) => {
                display_elementary(bits, elementary)
            }
            (Self::Bits(number), _) => number.to_string(),
            (Self::Bytes(bytes), _) => {
                let moment = bytes[..]
                    .try_into()
                    .ok()
                    .filter(|_| ty == Type::DateAndTime)
                    .and_then(Moment::from_bytes);
                match moment {
                    Some(moment) => moment.civil().strftime("DT#%F-%T%.3f").to_string(),
                    None => bytes
                        .iter()
                        .fold("16#".to_owned(), |text, byte| text + &format!("{byte:02X}")),
                }
            }
        }
    }
}

fn display_elementary(bits: u32, ty: Elementary) -> String {
    let duration = |ms: i64| time::format_duration(ms * 1000);
    match ty {
        Elementary::Bool => if bits == 0 { "FALSE" } else { "TRUE" }.to_owned(),
        Elementary::Byte | Elementary::Char => format!("B#16#{bits:02X}"),
        Elementary::Word => format!("W#16#{bits:04X}"),
        Elementary::Int => (bits as i16).to_string(),
        Elementary::DInt => (bits as i32).to_string(),
        Elementary::Real => format!("{:?}", f32::from_bits(bits)),
        Elementary::Date => Moment(i64::from(bits) * DAY_MS).civil().strftime("D#%F").to_string(),
        Elementary::TimeOfDay if i64::from(bits) < DAY_MS => {
            Moment(bits.into()).civil().strftime("TOD#%T%.3f").to_string()
        }
        Elementary::DWord | Elementary::TimeOfDay => format!("DW#16#{bits:08X}"),
        Elementary::Time => format!("T#{}", duration((bits as i32).into())),
        Elementary::S5Time => match time::decode_s5time(bits) {
            Some(ms) => format!("S5T#{}", duration(ms.into())),
            None => display_elementary(bits, Elementary::Word),
        },
    }
}

fn quote(characters: impl Iterator<Item = char>, is_plain: fn(char) -> bool) -> String {
    let escaped = characters.map(|character| match character {
        '$' | '\'' => format!("${character}"),
        _ if is_plain(character) => character.to_string(),
        _ => format!("${:02X}", u32::from(character)),
    });
    format!("'{}'", escaped.collect::<String>())
}
