//! SFC 0-4 and 64: the clock and the run-time meters.

use serde::{Deserialize, Serialize};

use super::call::{Attempt, Call, Failure, Outcome, require};
use crate::data::time::Moment;
use crate::data::{Micros, Width};

const HOUR: u64 = 3_600_000_000;

/// A run-time meter.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Meter {
    counted: Micros,
    running_since: Option<Micros>,
}

impl Meter {
    pub fn switch(&mut self, is_on: bool, clock: Micros) {
        self.counted += self.running_since.map_or(Micros::ZERO, |since| clock - since);
        self.running_since = is_on.then_some(clock);
    }
}

pub(super) fn set(call: &mut Call) -> Outcome {
    let bytes: [u8; 8] = call.read_complex(1)?;
    let midnight = [bytes[0], bytes[1], bytes[2], 0, 0, 0, 0, 0];
    require(Moment::from_bytes(midnight).is_some(), 0x8080)?;
    call.machine.set_date(Moment::from_bytes(bytes).ok_or(Failure::Status(0x8081))?);
    call.status(0)
}

pub(super) fn read(call: &mut Call) -> Outcome {
    call.write_complex(2, &call.machine.now().to_bytes())?;
    call.status(0)
}

pub(super) fn tick_count(call: &mut Call) -> Outcome {
    call.write(1, Width::DWord, call.machine.tick_count())?;
    Ok(true)
}

/// The meter that NR names, brought up to now.
fn meter<'a>(call: &'a mut Call) -> Attempt<&'a mut Meter> {
    let (number, clock) = (call.read(1, Width::Byte)?, call.machine.state.clock);
    let meter =
        call.machine.state.meters.get_mut(number as usize).ok_or(Failure::Status(0x8080))?;
    meter.switch(meter.running_since.is_some(), clock);
    Ok(meter)
}

pub(super) fn set_meter(call: &mut Call) -> Outcome {
    let hours = u64::try_from(call.int(2)?);
    let meter = meter(call)?;
    meter.counted = Micros(hours.or(Err(Failure::Status(0x8081)))? * HOUR);
    call.status(0)
}

pub(super) fn control_meter(call: &mut Call) -> Outcome {
    let (is_on, clock) = (call.flag(2)?, call.machine.state.clock);
    meter(call)?.switch(is_on, clock);
    call.status(0)
}

pub(super) fn read_meter(call: &mut Call) -> Outcome {
    let meter = *meter(call)?;
    let hours = i16::try_from(meter.counted.0 / HOUR);
    call.write(3, Width::Bit, meter.running_since.is_some().into())?;
    call.write(4, Width::Word, hours.unwrap_or(i16::MAX) as u32)?;
    call.status(if hours.is_ok() { 0 } else { 0x8081 })
}
