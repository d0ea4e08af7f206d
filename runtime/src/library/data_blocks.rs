//! SFC 22 to 25 and 85: creating, deleting and testing data blocks.

use super::call::{Attempt, Call, Failure, Outcome, require};
use crate::data::Width;

pub(super) const UNLINKED: u32 = 1;
const NON_RETAIN: u32 = 4;

fn is_unlinked(call: &Call, number: u16) -> bool {
    let created = call.machine.state.load_memory.get(&number).map(|block| !block.is_linked);
    created
        .or_else(|| Some(call.machine.image.data_block(number)?.attributes.unlinked))
        .unwrap_or(false)
}

/// The new block's number and length, from the limits and the count that start at parameter `first`.
pub(super) fn free_number(call: &mut Call, first: u32, result: u32) -> Attempt<(u16, u16)> {
    let (lowest, highest, length) =
        (call.word(first)?, call.word(first + 1)?, call.word(first + 2)?);
    call.write(result, Width::Word, 0)?;
    require(lowest != 0 && lowest <= highest, 0x80A1)?;
    require(length != 0 && length % 2 == 0, 0x80A2)?;
    let is_free =
        |&number: &u16| call.machine.data_block(number).is_none() && !is_unlinked(call, number);
    Ok(((lowest..=highest).find(is_free).ok_or(Failure::Status(0x80B1))?, length))
}

/// No block that is created here can be read-only.
pub(super) fn attributes(call: &mut Call, parameter: u32) -> Attempt<u32> {
    let attributes = call.read(parameter, Width::Byte)?;
    require(attributes & !(UNLINKED | NON_RETAIN) == 0, 0x8094).and(Ok(attributes))
}

fn create_numbered_in(call: &mut Call, result: u32) -> Outcome {
    let (number, length) = free_number(call, 1, result)?;
    call.machine.create_data_block(number, length.into()).ok_or(Failure::Status(0x80B2))?;
    call.write(result, Width::Word, number.into())?;
    call.status(0)
}

pub(super) fn create(call: &mut Call) -> Outcome {
    create_numbered_in(call, 5)
}

pub(super) fn create_with_attributes(call: &mut Call) -> Outcome {
    require(attributes(call, 4)? & UNLINKED == 0, 0x8094)?;
    create_numbered_in(call, 6)
}

/// There are never gaps to close.
pub(super) fn compress(call: &mut Call) -> Outcome {
    call.write(2, Width::Bit, 0)?;
    call.write(3, Width::Bit, 1)?;
    call.status(0)
}

/// As on an S7-300, a block can be deleted while it is open. The next access to it then fails.
pub(super) fn delete(call: &mut Call) -> Outcome {
    let number = call.word(1)?;
    require(number != 0, 0x80A1)?;
    require(!is_unlinked(call, number), 0x80B2)?;
    require(call.machine.data_block(number).is_some(), 0x80B1)?;
    call.machine.delete_data_block(number);
    call.machine.state.load_memory.remove(&number);
    call.status(0)
}

pub(super) fn test(call: &mut Call) -> Outcome {
    let number = call.word(1)?;
    require(number != 0, 0x80A1)?;
    require(!is_unlinked(call, number), 0x80B2)?;
    let descriptor = call.machine.data_block(number).ok_or(Failure::Status(0x80B1))?;
    call.write(3, Width::Word, descriptor.readable.length)?;
    call.write(4, Width::Bit, (descriptor.writable != descriptor.readable).into())?;
    call.status(0)
}
