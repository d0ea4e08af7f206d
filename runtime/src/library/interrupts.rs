//! SFC 28-34 and 39-42: setting up, cancelling and disabling interrupts.

use super::call::{Attempt, Call, Failure, Outcome, require};
use crate::data::time::Moment;
use crate::data::{Micros, Width};
use crate::machine::{ObClass, Repeat};

fn ob_of_class(call: &mut Call, class: ObClass) -> Attempt<u16> {
    let ob = call.word(1)?;
    require(class.numbers().contains(&ob), 0x8090).and(Ok(ob))
}

pub(super) fn set_time_of_day(call: &mut Call) -> Outcome {
    let ob = ob_of_class(call, ObClass::TimeOfDay)?;
    let start = Moment::from_bytes(call.read_complex(2)?).ok_or(Failure::Status(0x8091))?;
    let start = Moment(start.0 - start.0 % 60_000);
    let repeat = Repeat::from_period(call.word(3)?).ok_or(Failure::Status(0x8092))?;
    require(repeat.next(start, call.machine.very_moment()).is_some(), 0x80A1)?;
    let interrupt = call.machine.state.schedule.interrupt(ob);
    (interrupt.calendar, interrupt.due) = (Some((start, repeat)), None);
    call.status(0)
}

pub(super) fn cancel_time_of_day(call: &mut Call) -> Outcome {
    let ob = ob_of_class(call, ObClass::TimeOfDay)?;
    let interrupt = call.machine.state.schedule.interrupt(ob);
    interrupt.due = None;
    require(interrupt.calendar.take().is_some(), 0x80A0)?;
    call.machine.disturb();
    call.status(0)
}

pub(super) fn activate_time_of_day(call: &mut Call) -> Outcome {
    let ob = ob_of_class(call, ObClass::TimeOfDay)?;
    require(call.machine.state.schedule.interrupt(ob).calendar.is_some(), 0x80A0)?;
    let now = call.machine.very_moment();
    call.machine.activate_time_of_day(ob, now).ok_or(Failure::Status(0x80A1))?;
    call.status(0)
}

fn query(call: &mut Call, class: ObClass) -> Outcome {
    let ob = ob_of_class(call, class)?;
    let machine = &mut *call.machine;
    let is_starting = crate::ob::is_startup(machine.state.run.ob);
    let is_active = machine.state.schedule.interrupt(ob).due.is_some();
    let bits =
        [is_starting, machine.state.schedule.is_disabled(ob), is_active, false, machine.has_ob(ob)];
    call.write(3, Width::Word, bits.iter().rev().fold(0, |word, &bit| word << 1 | u32::from(bit)))?;
    call.status(0)
}

pub(super) fn query_time_of_day(call: &mut Call) -> Outcome {
    query(call, ObClass::TimeOfDay)
}

pub(super) fn start_delay(call: &mut Call) -> Outcome {
    let (ob, delay, sign) = (ob_of_class(call, ObClass::Delay)?, call.dint(2)?, call.word(3)?);
    require((1..=60_000).contains(&delay), 0x8091)?;
    let due = call.machine.very_time() + Micros::from_millis(delay as u64);
    let interrupt = call.machine.state.schedule.interrupt(ob);
    interrupt.due = Some(due);
    interrupt.words = [0, sign, 0, delay as u16];
    call.status(0)
}

pub(super) fn cancel_delay(call: &mut Call) -> Outcome {
    let ob = ob_of_class(call, ObClass::Delay)?;
    require(call.machine.state.schedule.interrupt(ob).due.take().is_some(), 0x80A0)?;
    call.machine.disturb();
    call.status(0)
}

pub(super) fn query_delay(call: &mut Call) -> Outcome {
    query(call, ObClass::Delay)
}

/// A bit for each OB that MODE and OB_NR choose: all, the class that OB_NR begins, or that one OB.
fn chosen_obs(call: &mut Call, mode: u32) -> Attempt<u128> {
    let ob = call.word(2)?;
    let is_interrupt = ObClass::of(ob).is_some() || (50..80).contains(&ob);
    match mode {
        0 => Ok(u128::MAX),
        1 => require(is_interrupt && ob % 10 == 0, 0x8090).map(|()| 0x3FF << ob),
        2 => require(is_interrupt, 0x8090).map(|()| 1 << ob),
        _ => Err(Failure::Status(0x8091)),
    }
}

pub(super) fn disable(call: &mut Call) -> Outcome {
    // Bit 7 only keeps the events out of a real CPU's diagnostic buffer.
    let mode = call.read(1, Width::Byte)? & 0x7F;
    call.machine.state.schedule.disabled |= chosen_obs(call, mode)?;
    call.status(0)
}

pub(super) fn enable(call: &mut Call) -> Outcome {
    let mode = call.read(1, Width::Byte)?;
    call.machine.state.schedule.disabled &= !chosen_obs(call, mode)?;
    call.status(0)
}

/// Interrupts never pre-empt an OB here, so there is only the count to keep.
pub(super) fn begin_delaying(call: &mut Call) -> Outcome {
    let delays = (call.machine.state.run.interrupt_delays + 1).min(i16::MAX as u16);
    call.machine.state.run.interrupt_delays = delays;
    call.status(delays)
}

pub(super) fn end_delaying(call: &mut Call) -> Outcome {
    let delays =
        call.machine.state.run.interrupt_delays.checked_sub(1).ok_or(Failure::Status(0x8080))?;
    call.machine.state.run.interrupt_delays = delays;
    call.status(delays)
}
