//! SFC 0 to 4, 48, 64, 100 and 101: the clock and the run-time meters.

use serde::{Deserialize, Serialize};

use super::call::{Attempt, Call, Failure, Outcome, Use, require};
use crate::data::time::Moment;
use crate::data::{Micros, Width};
use crate::machine::Machine;

const HOUR: u64 = 3_600_000_000;

/// A run-time meter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Meter {
    counted: Micros,
    running_since: Option<Micros>,
}

impl Meter {
    fn time(self, clock: Micros) -> Micros {
        self.counted + self.running_since.map_or(Micros::ZERO, |since| clock - since)
    }

    pub fn switch(&mut self, is_on: bool, clock: Micros) {
        if is_on != self.running_since.is_some() {
            self.counted = self.time(clock);
            self.running_since = is_on.then_some(clock);
        }
    }

    fn set(&mut self, hours: u64, clock: Micros) {
        self.counted = Micros(hours * HOUR);
        self.running_since = self.running_since.and(Some(clock));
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
    let extent = call.referenced(2, 8, Use::WriteTime)?;
    call.machine.write_date(extent, u32::MAX);
    call.status(0)
}

pub(super) fn tick_count(call: &mut Call) -> Outcome {
    let (extent, pointer) = call.actual(1, 4, Use::WriteTime)?;
    let machine = &mut *call.machine;
    let ticks = machine.tick_count();
    machine.drift(extent, machine.tick_after(1));
    machine.bytes_mut(extent).copy_from_slice(&ticks.to_be_bytes());
    call.wrote(pointer, extent);
    Ok(true)
}

/// The index of the one that NR names.
fn meter_number(call: &mut Call) -> Attempt<usize> {
    let number = call.read(1, Width::Byte)? as usize;
    require(number < call.machine.state.meters.len(), 0x8080).and(Ok(number))
}

fn change_meter(machine: &mut Machine, number: usize, change: impl FnOnce(&mut Meter, Micros)) {
    let before = machine.state.meters[number];
    change(&mut machine.state.meters[number], machine.state.clock);
    if machine.state.meters[number] != before {
        machine.disturb();
    }
}

fn set_hours(machine: &mut Machine, number: usize, hours: i32) -> Attempt<()> {
    let hours = u64::try_from(hours).or(Err(Failure::Status(0x8081)))?;
    if machine.state.meters[number].running_since.is_some() {
        machine.disturb();
    }
    change_meter(machine, number, |meter, clock| meter.set(hours, clock));
    Ok(())
}

/// Whether it runs, and its whole hours.
fn reading(machine: &mut Machine, number: usize) -> (bool, u64) {
    let (meter, clock) = (machine.state.meters[number], machine.state.clock);
    let time = meter.time(clock).0;
    if meter.running_since.is_some() {
        machine.relies_until(clock + Micros(HOUR - time % HOUR));
    }
    (meter.running_since.is_some(), time / HOUR)
}

pub(super) fn set_meter(call: &mut Call) -> Outcome {
    let hours = call.int(2)?;
    let number = meter_number(call)?;
    set_hours(call.machine, number, hours.into())?;
    call.status(0)
}

pub(super) fn control_meter(call: &mut Call) -> Outcome {
    let is_on = call.flag(2)?;
    let number = meter_number(call)?;
    change_meter(call.machine, number, |meter, clock| meter.switch(is_on, clock));
    call.status(0)
}

pub(super) fn read_meter(call: &mut Call) -> Outcome {
    let number = meter_number(call)?;
    let (is_running, hours) = reading(call.machine, number);
    let hours = i16::try_from(hours);
    call.write(3, Width::Bit, is_running.into())?;
    call.write(4, Width::Word, hours.unwrap_or(i16::MAX) as u32)?;
    call.status(if hours.is_ok() { 0 } else { 0x8081 })
}

/// Mode 0 reads, 1 starts and 2 stops. 4 sets, and 5 and 6 set and then start or stop.
pub(super) fn long_meter(call: &mut Call) -> Outcome {
    let (mode, preset) = (call.read(2, Width::Byte)?, call.dint(3)?);
    require(matches!(mode, 0..=2 | 4..=6), 0x8091)?;
    let number = meter_number(call)?;
    if mode >= 4 {
        set_hours(call.machine, number, preset)?;
    }
    if mode % 4 != 0 {
        change_meter(call.machine, number, |meter, clock| meter.switch(mode % 4 == 1, clock));
    }
    let (is_running, hours) = reading(call.machine, number);
    let hours = i32::try_from(hours);
    call.write(5, Width::Bit, is_running.into())?;
    call.write(6, Width::DWord, hours.unwrap_or(i32::MAX) as u32)?;
    call.status(if hours.is_ok() { 0 } else { 0x8082 })
}
