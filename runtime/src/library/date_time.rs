//! The IEC functions on DATE_AND_TIME and S5TIME. A date that does not exist gives BR 0 and no result.

use std::cmp::Ordering;

use super::call::{Attempt, Call, Outcome};
use crate::data::time::{DAY_MS, Moment, decode_s5time, encode_s5time};
use crate::data::{Width, bcd};

fn moment(call: &mut Call, parameter: u32) -> Attempt<Option<Moment>> {
    call.read_complex(parameter).map(Moment::from_bytes)
}

/// Writes the nearest DATE_AND_TIME, and tells whether it is the exact one.
fn write_clamped(call: &mut Call, parameter: u32, moment: Moment) -> Outcome {
    call.write_complex(parameter, &Moment(moment.0.clamp(0, Moment::END.0 - 1)).to_bytes())?;
    Ok(moment.fits_date_and_time())
}

pub(super) fn shift<const SIGN: i64>(call: &mut Call) -> Outcome {
    let Some(start) = moment(call, 1)? else { return Ok(false) };
    let duration = i64::from(call.dint(2)?);
    write_clamped(call, 3, Moment(start.0 + SIGN * duration))
}

pub(super) fn combine(call: &mut Call) -> Outcome {
    let moment = Moment(i64::from(call.word(1)?) * DAY_MS + i64::from(call.dint(2)?));
    // Siemens' block has two digits for the year, and takes 2100 for a leap year.
    call.write_complex(3, &Moment(moment.0.rem_euclid(Moment::END.0)).to_bytes()).and(Ok(true))
}

pub(super) fn difference(call: &mut Call) -> Outcome {
    let (Some(later), Some(earlier)) = (moment(call, 1)?, moment(call, 2)?) else {
        return Ok(false);
    };
    let exact = later.0 - earlier.0;
    let clamped = exact.clamp(i32::MIN.into(), i32::MAX.into());
    call.write(3, Width::DWord, clamped as u32)?;
    Ok(clamped == exact)
}

fn extract(call: &mut Call, width: Width, part: fn(Moment) -> u32) -> Outcome {
    let Some(moment) = moment(call, 1)? else { return Ok(false) };
    call.write(2, width, part(moment)).and(Ok(true))
}

pub(super) fn date(call: &mut Call) -> Outcome {
    extract(call, Width::Word, |moment| moment.days() as u32)
}

pub(super) fn weekday(call: &mut Call) -> Outcome {
    extract(call, Width::Word, Moment::weekday)
}

pub(super) fn time_of_day(call: &mut Call) -> Outcome {
    extract(call, Width::DWord, |moment| moment.time_of_day_ms() as u32)
}

/// BCD bytes compare like the numbers that they hold, once the century is known. Only an ordering
/// needs the century, so only an ordering can fail on a year that is not BCD.
pub(super) fn compare(call: &mut Call, holds: fn(Ordering) -> bool) -> Outcome {
    let dates: [[u8; 8]; 2] = [call.read_complex(1)?, call.read_complex(2)?];
    let is_ordering = holds(Ordering::Less) != holds(Ordering::Greater);
    if is_ordering && dates.iter().any(|date| bcd::decode(date[0].into()).is_none()) {
        return Ok(false);
    }
    let [first, second] = dates.map(|date| (date[0] < 0x90, date));
    call.write(3, Width::Bit, holds(first.cmp(&second)).into()).and(Ok(true))
}

pub(super) fn from_s5time(call: &mut Call) -> Outcome {
    let Some(ms) = decode_s5time(call.word(1)?.into()) else { return Ok(false) };
    call.write(2, Width::DWord, ms).and(Ok(true))
}

pub(super) fn to_s5time(call: &mut Call) -> Outcome {
    let ms = call.dint(1)?;
    let exact = u32::try_from(ms).ok().and_then(encode_s5time);
    call.write(2, Width::Word, exact.unwrap_or(if ms < 0 { 0 } else { 0x3999 }))?;
    Ok(exact.is_some())
}
