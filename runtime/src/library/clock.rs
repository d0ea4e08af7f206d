//! SFC 0 to 4, 48, 64, 100 and 101: the clock and the run-time meters.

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
    set_from(call, 1)
}

/// Mode 2 sets only the clock's status, which nothing here reads.
pub(super) fn set_with_status(call: &mut Call) -> Outcome {
    match call.read(1, Width::Byte)? {
        1 | 3 => set_from(call, 2),
        2 => call.status(0),
        _ => call.status(0x8080),
    }
}

/// This clock is no master of others.
pub(super) fn synchronise(call: &mut Call) -> Outcome {
    call.status(1)
}

fn set_from(call: &mut Call, parameter: u32) -> Outcome {
    let bytes: [u8; 8] = call.read_complex(parameter)?;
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

/// Mode 0 reads, 1 starts and 2 stops. 4 sets, and 5 and 6 set and then start or stop.
pub(super) fn long_meter(call: &mut Call) -> Outcome {
    let (mode, preset, clock) =
        (call.read(2, Width::Byte)?, call.dint(3)?, call.machine.state.clock);
    require(matches!(mode, 0..=2 | 4..=6), 0x8091)?;
    let meter = meter(call)?;
    if mode >= 4 {
        meter.counted = Micros(u64::try_from(preset).or(Err(Failure::Status(0x8081)))? * HOUR);
    }
    if mode % 4 != 0 {
        meter.switch(mode % 4 == 1, clock);
    }
    let meter = *meter;
    let hours = i32::try_from(meter.counted.0 / HOUR);
    call.write(5, Width::Bit, meter.running_since.is_some().into())?;
    call.write(6, Width::DWord, hours.unwrap_or(i32::MAX) as u32)?;
    call.status(if hours.is_ok() { 0 } else { 0x8082 })
}
