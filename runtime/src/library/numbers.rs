//! LIMIT, MAX, MIN and SEL, which take any numeric type, and the analogue scaling functions.

use super::call::{Any, Attempt, Call, Outcome, Use, real_bits};
use crate::data::{Elementary, Type, Width};

/// An analogue module's value at the top of its nominal range.
const FULL_SCALE: f32 = 27_648.0;
const OUT_OF_RANGE: u32 = 8;

/// The values of the ANY parameters from `first` on, which must be single values of RET_VAL's type.
fn uniform<const N: usize>(
    call: &mut Call,
    first: u32,
) -> Attempt<Option<(Any, Elementary, [u32; N])>> {
    let Some(result @ Any { ty: Type::Elementary(ty), count: 1, .. }) = call.any(4)? else {
        return Ok(None);
    };
    let mut values = [0; N];
    for (parameter, value) in (first..).zip(&mut values) {
        let Some(any) = call.any(parameter)?.filter(|any| (any.ty, any.count) == (result.ty, 1))
        else {
            return Ok(None);
        };
        let extent = call.start_of(parameter, any, ty.width().bytes(), Use::Read)?;
        *value = ty.width().read(call.machine.bytes(extent), any.pointer.offset().bit());
    }
    Ok(Some((result, ty, values)))
}

fn write_result(call: &mut Call, result: Any, width: Width, value: u32) -> Attempt<()> {
    let extent = call.start_of(4, result, width.bytes(), Use::Write)?;
    width.write(call.machine.bytes_mut(extent), result.pointer.offset().bit(), value);
    Ok(())
}

/// `choose` gives the index of the input to return. Without one, BR is 0 and the result stays.
fn choose_number(call: &mut Call, choose: fn([f64; 3]) -> Option<usize>) -> Outcome {
    let Some((result, ty, values)) = uniform::<3>(call, 1)? else { return Ok(false) };
    let numbers = values.map(|bits| match ty {
        Elementary::Int => f64::from(bits as i16),
        Elementary::DInt => f64::from(bits as i32),
        Elementary::Real => f64::from(f32::from_bits(bits)),
        _ => f64::NAN,
    });
    if numbers.iter().any(|number| number.is_nan()) {
        return Ok(false);
    }
    let Some(index) = choose(numbers) else { return Ok(false) };
    write_result(call, result, ty.width(), values[index]).and(Ok(true))
}

pub(super) fn limit(call: &mut Call) -> Outcome {
    choose_number(call, |[low, value, high]| match () {
        () if low > high => None,
        () if value < low => Some(0),
        () if value > high => Some(2),
        () => Some(1),
    })
}

pub(super) fn maximum(call: &mut Call) -> Outcome {
    choose_number(call, |numbers| {
        Some((1..3).fold(0, |best, next| if numbers[next] > numbers[best] { next } else { best }))
    })
}

pub(super) fn minimum(call: &mut Call) -> Outcome {
    choose_number(call, |numbers| {
        Some((1..3).fold(0, |best, next| if numbers[next] < numbers[best] { next } else { best }))
    })
}

pub(super) fn select(call: &mut Call) -> Outcome {
    let Some((result, ty, values)) = uniform::<2>(call, 2)? else { return Ok(false) };
    let chosen = values[usize::from(call.flag(1)?)];
    write_result(call, result, ty.width(), chosen).and(Ok(true))
}

/// HI_LIM, LO_LIM and the module's value at the bottom of its range.
fn scaling(call: &mut Call) -> Attempt<(f32, f32, f32)> {
    Ok((call.real(2)?, call.real(3)?, if call.flag(4)? { -FULL_SCALE } else { 0.0 }))
}

fn write_scaled(call: &mut Call, width: Width, value: u32, is_in_range: bool) -> Outcome {
    call.write(5, Width::Word, if is_in_range { 0 } else { OUT_OF_RANGE })?;
    call.write(6, width, value).and(Ok(is_in_range))
}

pub(super) fn scale(call: &mut Call) -> Outcome {
    let (raw, (high, low, bottom)) = (f32::from(call.int(1)?), scaling(call)?);
    let scaled = match () {
        () if raw > FULL_SCALE => high,
        () if raw < bottom => low,
        () => (raw - bottom) / (FULL_SCALE - bottom) * (high - low) + low,
    };
    write_scaled(call, Width::DWord, real_bits(scaled), (bottom..=FULL_SCALE).contains(&raw))
}

pub(super) fn unscale(call: &mut Call) -> Outcome {
    let (value, (high, low, bottom)) = (call.real(1)?, scaling(call)?);
    let raw = match () {
        () if value < high.min(low) => bottom,
        () if value > high.max(low) => FULL_SCALE,
        () => (value - low) / (high - low) * (FULL_SCALE - bottom) + bottom,
    };
    let is_in_range = (high.min(low)..=high.max(low)).contains(&value);
    write_scaled(call, Width::Word, raw as i16 as u32, is_in_range)
}
