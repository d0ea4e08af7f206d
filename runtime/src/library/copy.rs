//! SFC 14, 15, 20, 21 and 79 to 81: moving ranges of bytes.

use super::call::{Attempt, Call, Failure, Outcome, Use, require};
use crate::abi::Extent;
use crate::data::{Area, Offset, Pointer, Type, Width};

fn characters(call: &Call, string: Extent) -> Extent {
    let length = call
        .machine
        .bytes(string)
        .get(1)
        .map_or(0, |&length| u32::from(length).min(string.length - 2));
    Extent { start: string.start + 2, length }
}

/// Overlapping areas, which Siemens leaves undefined, move as if through a buffer.
fn transfer(call: &mut Call, from: Extent, to: Extent) -> u32 {
    let length = from.length.min(to.length);
    call.machine.copy_within(Extent { length, ..from }, to.start);
    length
}

fn move_range(call: &mut Call, source_use: Use) -> Outcome {
    let ((source_type, mut source), (target_type, target)) =
        (call.range(1, source_use)?, call.range(3, Use::Write)?);
    if matches!(source_type, Type::String(_)) && source.length >= 2 {
        source = characters(call, source);
    }
    match target
        .part(2, target.length.saturating_sub(2))
        .filter(|_| matches!(target_type, Type::String(_)))
    {
        Some(room) => {
            let capacity = u32::from(call.machine.bytes(target)[0]);
            let length =
                transfer(call, source, Extent { length: room.length.min(capacity), ..room });
            call.machine.bytes_mut(target)[1] = length as u8;
        }
        None => _ = transfer(call, source, target),
    }
    call.status(0)
}

pub(super) fn block_move(call: &mut Call) -> Outcome {
    move_range(call, Use::ReadLoadMemory)
}

pub(super) fn uninterruptible_move(call: &mut Call) -> Outcome {
    let is_unlinked =
        call.range(1, Use::Read).is_err() && call.range(1, Use::ReadLoadMemory).is_ok();
    require(!is_unlinked, 0x8091)?;
    move_range(call, Use::Read)
}

pub(super) fn fill(call: &mut Call) -> Outcome {
    let ((_, pattern), (_, target)) = (call.range(1, Use::Read)?, call.range(3, Use::Write)?);
    let mut filled = transfer(call, pattern, target);
    while let Some(rest) =
        target.part(filled, target.length - filled).filter(|rest| filled > 0 && rest.length > 0)
    {
        filled += transfer(call, Extent { length: filled, ..target }, rest);
    }
    call.status(0)
}

/// There are no modules here, so any range of terminals counts as one.
fn module(call: &mut Call, terminals: Extent, length: u32) -> Attempt<Extent> {
    terminals.part(call.word(1)?.into(), length).ok_or(Failure::Status(0x8090))
}

pub(super) fn read_terminals(call: &mut Call) -> Outcome {
    let (_, record) = call.range(3, Use::Write)?;
    let terminals = module(call, call.machine.image.layout.input_terminals, record.length)?;
    transfer(call, terminals, record);
    call.status(0)
}

pub(super) fn write_terminals(call: &mut Call) -> Outcome {
    let (_, record) = call.range(2, Use::Read)?;
    let all = call.machine.image.layout.output_terminals;
    let terminals = module(call, all, record.length)?;
    transfer(call, record, terminals);
    call.wrote(
        Pointer::new(Area::Peripheral, Offset::of_byte(terminals.start - all.start)),
        terminals,
    );
    call.status(0)
}

/// Sets or resets N outputs at the terminals, and so in the image.
pub(super) fn set_outputs<const LEVEL: u32>(call: &mut Call) -> Outcome {
    let (count, start) = (call.int(1)?.max(0) as u32, call.pointer(3)?);
    require(start.has_area() && start.area() == Area::Peripheral, 0x8325)?;
    let first = start.offset();
    let length = (first.bit() + count).div_ceil(8);
    let terminals = call.machine.image.layout.output_terminals.part(first.byte(), length);
    let terminals = terminals.ok_or(Failure::Status(0x8323))?;
    call.machine.touch(terminals, true);
    for bit in (first.bit()..).take(count as usize).map(Offset) {
        Width::Bit.write(
            &mut call.machine.bytes_mut(terminals)[bit.byte() as usize..],
            bit.bit(),
            LEVEL,
        );
    }
    call.wrote(Pointer::new(Area::Peripheral, Offset::of_byte(first.byte())), terminals);
    call.status(0)
}
