//! The IEC conversions between numbers and STRING. When one fails, its result is left alone.

use std::fmt::Arguments;
use std::io::{Cursor, Write};

use super::call::{Call, Outcome};
use crate::data::Width;

/// Formats on the stack, since a scan allocates nothing.
fn formatted<'b>(buffer: &'b mut [u8; 16], text: Arguments) -> &'b [u8] {
    let mut cursor = Cursor::new(&mut buffer[..]);
    cursor.write_fmt(text).expect("no number here is longer than 14 characters");
    let length = cursor.position() as usize;
    &buffer[..length]
}

fn write_whole(call: &mut Call, text: Arguments) -> Outcome {
    let mut buffer = [0; 16];
    let text = formatted(&mut buffer, text);
    Ok(text.len() <= call.capacity(2)? && call.write_text(2, &[text])?)
}

pub(super) fn from_int(call: &mut Call) -> Outcome {
    let value = call.int(1)?;
    write_whole(call, format_args!("{value:+}"))
}

pub(super) fn from_dint(call: &mut Call) -> Outcome {
    let value = call.dint(1)?;
    write_whole(call, format_args!("{value:+}"))
}

/// In REAL arithmetic, with a power that is a product of squares, so that it rounds as Siemens' blocks do.
fn times_power_of_ten(value: f32, exponent: i32) -> f32 {
    const SQUARES: [f32; 6] = [1e1, 1e2, 1e4, 1e8, 1e16, 1e32];
    let step = exponent.clamp(f32::MIN_10_EXP - 1, f32::MAX_10_EXP);
    let factors = SQUARES.iter().enumerate().filter(|(bit, _)| step.unsigned_abs() >> bit & 1 != 0);
    let power: f32 = factors.map(|(_, square)| square).product();
    let scaled = if step < 0 { value / power } else { value * power };
    if step == exponent { scaled } else { times_power_of_ten(scaled, exponent - step) }
}

const FRACTION_SCALE: u32 = 10_000_000;

pub(super) fn from_real(call: &mut Call) -> Outcome {
    let value = call.real(1)?;
    if !value.is_finite() {
        return Ok(false);
    }
    let (sign, size) = (if value < 0.0 { '-' } else { '+' }, value.abs());
    let exponent = if size == 0.0 { 0 } else { libm::log10f(size) as i32 + i32::from(size > 1.0) };
    let digits =
        (times_power_of_ten(size, -exponent) * FRACTION_SCALE as f32).round_ties_even() as u32;
    let (whole, fraction) = (digits / FRACTION_SCALE, digits % FRACTION_SCALE);
    write_whole(call, format_args!("{sign}{whole}.{fraction:07}E{exponent:+03}"))
}

fn to_integer(call: &mut Call, width: Width, longest: usize) -> Outcome {
    let text = call.text(1)?;
    let value = str::from_utf8(&text)
        .ok()
        .filter(|text| text.len() <= longest)
        .and_then(|text| text.parse::<i64>().ok());
    let Some(value) = value else { return Ok(false) };
    let highest = i64::from(width.mask() / 2);
    let clamped = value.clamp(-highest - 1, highest);
    call.write(2, width, clamped as u32)?;
    Ok(clamped == value)
}

pub(super) fn to_int(call: &mut Call) -> Outcome {
    to_integer(call, Width::Word, 6)
}

pub(super) fn to_dint(call: &mut Call) -> Outcome {
    to_integer(call, Width::DWord, 11)
}

pub(super) fn to_real(call: &mut Call) -> Outcome {
    const SHAPE: &[u8] = b"+0.0000000E+00";
    let text = call.text(1)?;
    let fits = |(&character, &shape): (&u8, &u8)| match shape {
        b'+' => matches!(character, b'+' | b'-'),
        b'0' => character.is_ascii_digit(),
        _ => character == shape,
    };
    let number = text.get(..SHAPE.len()).filter(|number| number.iter().zip(SHAPE).all(fits));
    let Some(number) = number else { return Ok(false) };
    let signed = |sign: u8, digits: &[u8]| {
        let digits = digits.iter().filter(|digit| digit.is_ascii_digit());
        let size = digits.fold(0, |size, digit| size * 10 + i32::from(digit - b'0'));
        if sign == b'-' { -size } else { size }
    };
    let mantissa = signed(number[0], &number[1..10]) as f32 / FRACTION_SCALE as f32;
    let value = times_power_of_ten(mantissa, signed(number[11], &number[12..]));
    call.write(2, Width::DWord, value.clamp(f32::MIN, f32::MAX).to_bits())?;
    Ok(value.is_finite())
}
