//! Constants in words. Each is read back before it is used, so that none loses a bit.

use stlc_runtime::data::{CodePage, Elementary, Literal, Offset, Pointer, Type, Value, Width};

use crate::mc7::Style;

/// As a variable of the type takes it. `None` if no literal has these bytes.
pub(super) fn of_type(ty: Type, bytes: &[u8], page: CodePage) -> Option<String> {
    let value = match (ty, ty.width()) {
        (Type::Elementary(_), Some(width)) => Value::Bits(width.read(bytes, 0)),
        (Type::DateAndTime, _) => Value::Bytes(bytes.to_vec()),
        (Type::String(_), _) => {
            let (used, rest) = bytes.split_at_checked(2 + usize::from(*bytes.get(1)?))?;
            Value::Bytes(rest.iter().all(|&byte| byte == 0).then(|| used.to_vec())?)
        }
        _ => return None,
    };
    of_value(ty, &value, page)
}

pub(super) fn of_value(ty: Type, value: &Value, page: CodePage) -> Option<String> {
    let prefix = if ty == Elementary::DInt.into() { "L#" } else { "" };
    let text = format!("{prefix}{}", value.display_in(ty, page));
    let is_one_token = ty != Elementary::Real.into() || value.number(ty).is_finite();
    (is_one_token && Literal::parse(&text).ok()?.to_value(ty, page)? == *value).then_some(text)
}

pub(super) fn hex(bits: u32, width: Width) -> String {
    format!("{}#16#{bits:X}", ["B", "B", "W", "DW"][width as usize])
}

/// `None` for bits that no pointer constant has.
pub(super) fn pointer(bits: u32) -> Option<String> {
    let pointer = Pointer(bits);
    let offset = pointer.offset();
    if bits == offset.0 {
        return Some(format!("P#{offset}"));
    }
    let area = pointer.area();
    let bit_letter = if area.is_data_block() { "X" } else { "" };
    (Pointer::new(area, offset) == pointer)
        .then(|| format!("P#{}{bit_letter} {offset}", area.letters()))
}

/// As an instruction takes it.
pub(super) fn operand(bits: u32, width: Width, style: Style, page: CodePage) -> String {
    let typed = |ty: Elementary| of_value(ty.into(), &Value::Bits(bits), page);
    let bytes = &bits.to_be_bytes()[4 - width.bytes() as usize..];
    let text = match (style, width) {
        (Style::Hex, _) => None,
        (Style::Integer, Width::Byte) => Some(bits.to_string()),
        (Style::Integer, Width::Word) => typed(Elementary::Int),
        (Style::Integer, _) => typed(Elementary::DInt),
        (Style::Pointer, Width::Word) => Some(format!("P#{}", Offset(bits))),
        (Style::Pointer, _) => pointer(bits),
        (Style::Real, _) => typed(Elementary::Real),
        (Style::Time, _) => typed(Elementary::Time),
        (Style::Date, _) => typed(Elementary::Date),
        (Style::TimeOfDay, _) => typed(Elementary::TimeOfDay),
        (Style::S5Time, _) => typed(Elementary::S5Time),
        (Style::Binary, _) => Some(format!("2#{bits:b}")),
        (Style::Count, _) => {
            stlc_runtime::data::bcd::decode(bits).filter(|&n| n < 1000).map(|n| format!("C#{n}"))
        }
        (Style::Bytes, _) => {
            Some(format!("B#({})", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")))
        }
        (Style::Characters, _) => {
            let characters =
                &bytes[bytes.iter().position(|&byte| byte != 0).unwrap_or(bytes.len() - 1)..];
            let length = characters.len() as u8;
            of_type(Type::String(length), &[&[length, length], characters].concat(), page)
        }
    };
    text.unwrap_or_else(|| hex(bits, width))
}
