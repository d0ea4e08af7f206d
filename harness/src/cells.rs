//! Which tags share memory.

use stlc_runtime::data::{Area, Width};
use stlc_runtime::{Tag, TagPlace};

/// A byte, a timer or a counter. A process image and its terminals count as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cell {
    Byte(Area, Option<u16>, u32),
    Timer(u16),
    Counter(u16),
}

pub(crate) fn cells(tag: &Tag) -> impl Iterator<Item = Cell> + use<> {
    let place = tag.place;
    let count = if place.address().is_some() { tag.bytes } else { 1 };
    (0..count).map(move |index| match place {
        TagPlace::Memory(address) => {
            let image = address.twin().filter(|_| address.area == Area::Peripheral);
            Cell::Byte(image.unwrap_or(address).area, address.db, address.offset.byte() + index)
        }
        TagPlace::Timer(number) | TagPlace::TimerOutput(number) => Cell::Timer(number),
        TagPlace::Counter(number) | TagPlace::CounterOutput(number) => Cell::Counter(number),
    })
}

/// Its bits in each of its cells.
pub(crate) fn mask(tag: &Tag) -> u8 {
    match tag.place.address() {
        Some(address) if tag.ty.width() == Some(Width::Bit) => 1 << address.offset.bit(),
        _ => u8::MAX,
    }
}
