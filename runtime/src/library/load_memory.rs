//! SFC 82 to 84: data blocks in load memory. Every job ends in the call that starts it.

use super::call::{Attempt, Call, Failure, Outcome, Use, require};
use super::data_blocks::{UNLINKED, attributes, free_number};
use crate::data::{Area, Width};
use crate::machine::LoadedBlock;

const IDLE: u16 = 0x7000;
const WRONG_AREA: u8 = 0x24;
const PAST_THE_END: u8 = 0x22;

/// The data block that an ANY points into, and the bytes there.
fn range_in(call: &mut Call, parameter: u32, usage: Use) -> Attempt<(u16, std::ops::Range<usize>)> {
    let failure = |code: u8| Failure::Parameter(parameter, code + u8::from(usage == Use::Write));
    let any = call
        .any(parameter)?
        .filter(|any| any.pointer.area() == Area::Data && any.pointer.has_area());
    let any = any.ok_or(failure(WRONG_AREA))?;
    let block = call.machine.in_load_memory(any.db).ok_or(Failure::Status(0x80B1))?;
    let start = any.pointer.offset().byte() as usize;
    let end = start + any.bits(block.get(start).copied().unwrap_or(0)).div_ceil(8) as usize;
    if end <= block.len() { Ok((any.db, start..end)) } else { Err(failure(PAST_THE_END)) }
}

fn status_of_lengths(source: usize, target: usize) -> u16 {
    match source.cmp(&target) {
        std::cmp::Ordering::Less => 0x0081,
        std::cmp::Ordering::Equal => 0,
        std::cmp::Ordering::Greater => 0x8081,
    }
}

fn is_requested(call: &mut Call, busy: u32) -> Attempt<bool> {
    call.write(busy, Width::Bit, 0)?;
    call.flag(1)
}

pub(super) fn read(call: &mut Call) -> Outcome {
    if !is_requested(call, 4)? {
        return call.status(IDLE);
    }
    let (number, source) = range_in(call, 2, Use::Read)?;
    let (_, target) = call.range(5, Use::Write)?;
    call.machine.copy_from_load_memory(number, source.clone(), target);
    call.status(status_of_lengths(source.len(), target.length as usize))
}

pub(super) fn write(call: &mut Call) -> Outcome {
    if !is_requested(call, 4)? {
        return call.status(IDLE);
    }
    let (_, source) = call.range(2, Use::Read)?;
    let (number, target) = range_in(call, 5, Use::Write)?;
    call.machine.copy_to_load_memory(source, number, target.clone());
    call.status(status_of_lengths(source.length as usize, target.len()))
}

pub(super) fn create(call: &mut Call) -> Outcome {
    if !is_requested(call, 8)? {
        return call.status(IDLE);
    }
    let (number, length) = free_number(call, 2, 9)?;
    let is_linked = attributes(call, 5)? & UNLINKED == 0;
    let (_, source) = call.range(6, Use::Read)?;
    let mut bytes = call.machine.bytes(source).to_vec();
    let status = status_of_lengths(bytes.len(), length.into());
    bytes.resize(length.into(), 0);
    require(call.machine.add_to_load_memory(number, LoadedBlock { bytes, is_linked }), 0x80B2)?;
    call.write(9, Width::Word, number.into())?;
    call.status(status)
}
