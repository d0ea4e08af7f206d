//! What the tracking trials of one rest have seen of each byte of the arena.

use super::tracked::{Location, Tracked};
use crate::Footprint;
use crate::abi::{Extent, Format};
use crate::data::{Micros, Width};

const PAGE_BYTES: usize = 128;

/// A byte in the run that is on trial.
#[derive(Debug, Clone, Copy)]
struct InRun {
    before: u8,
    written: u8,
    drifting: u8,
    until: Micros,
    /// The runtime keeps it up to date itself: the clock memory, or a timer's count.
    is_clock: bool,
}

/// A byte in all the runs of the rest.
#[derive(Debug, Clone, Copy)]
struct Note {
    run: Option<InRun>,
    /// The bits that a run has taken from an earlier one, or that someone watches.
    exposed: u8,
    changed: u8,
    drifting: u8,
    until: Micros,
    is_stored: bool,
    /// See [`Ledger::stamp`].
    is_stamp: bool,
}

const BLANK: Note = Note {
    run: None,
    exposed: 0,
    changed: 0,
    drifting: 0,
    until: Micros::MAX,
    is_stored: false,
    is_stamp: false,
};

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pages: Vec<Option<Box<[Note; PAGE_BYTES]>>>,
    /// The addresses of the notes that have a `run`.
    seen: Vec<u32>,
    /// The clock memory's address, and when each of its bits changes.
    clock_memory: Option<(u32, [Micros; 8])>,
    /// Until then this run would do the same.
    pub(super) until: Micros,
    /// Whether the rest leaves anything to be brought up to date.
    pub(super) has_drift: bool,
}

impl Location {
    /// Each byte's address, its mask, and how far the byte's bits move left to lie where they do in the value.
    #[inline]
    fn bytes(self) -> impl Iterator<Item = (u32, u8, u32)> {
        let length = self.format.width().bytes();
        (0..length).map(move |index| match self.format {
            Format::BIT => (self.address, 1 << self.bit, self.bit.wrapping_neg()),
            Format::Cell => (self.address + index, u8::MAX, 8 * index),
            Format::Plc(_) => (self.address + index, u8::MAX, 8 * (length - 1 - index)),
        })
    }
}

impl Ledger {
    pub(super) fn start_rest(&mut self, arena: &[u8]) {
        self.pages.clear();
        self.pages.resize_with(arena.len().div_ceil(PAGE_BYTES), || None);
        self.seen.clear();
        self.has_drift = false;
    }

    pub(super) fn start_run(&mut self) {
        self.until = Micros::MAX;
        self.clock_memory = None;
    }

    #[inline]
    fn note(&mut self, address: u32) -> &mut Note {
        let page = self.pages[address as usize / PAGE_BYTES]
            .get_or_insert_with(|| Box::new([BLANK; PAGE_BYTES]));
        &mut page[address as usize % PAGE_BYTES]
    }

    /// This comes before the byte is written.
    #[inline]
    fn in_run(&mut self, address: u32, arena: &[u8]) -> &mut InRun {
        if self.note(address).run.is_none() {
            self.seen.push(address);
        }
        let before = arena[address as usize];
        self.note(address).run.get_or_insert(InRun {
            before,
            written: 0,
            drifting: 0,
            until: Micros::MAX,
            is_clock: false,
        })
    }

    pub(super) fn watch(&mut self, Footprint { extent, mask }: Footprint) {
        (extent.start..extent.end()).for_each(|address| self.note(address).exposed |= mask);
    }

    pub(super) fn is_exposed(&mut self, address: u32) -> bool {
        self.note(address).exposed != 0
    }

    pub(super) fn add_clock(&mut self, extent: Extent, until: Micros, arena: &[u8]) {
        for address in extent.start..extent.end() {
            let run = self.in_run(address, arena);
            *run = InRun { written: u8::MAX, drifting: u8::MAX, until, is_clock: true, ..*run };
        }
    }

    pub(super) fn add_clock_memory(&mut self, address: u32, changes: [Micros; 8], arena: &[u8]) {
        let first = changes.into_iter().fold(Micros::MAX, Micros::min);
        self.add_clock(Extent { start: address, length: 1 }, first, arena);
        self.clock_memory = Some((address, changes));
    }

    #[inline]
    pub(super) fn use_bits(&mut self, value: Tracked, used: u32) {
        let exposed = value.inherited & used;
        if exposed != 0 {
            for (address, mask, distance) in value.origin.bytes() {
                self.note(address).exposed |= exposed.rotate_right(distance) as u8 & mask;
            }
        }
    }

    /// The location must lie in the arena.
    pub fn load(&mut self, origin: Location, arena: &[u8]) -> Tracked {
        let mut value = Tracked { origin, ..Tracked::steady(0) };
        for (address, mask, distance) in origin.bytes() {
            let run = *self.in_run(address, arena);
            let placed = |bits: u8| u32::from(bits & mask).rotate_left(distance);
            value.bits |= placed(arena[address as usize]);
            value.inherited |= placed(!run.written);
            value.drifting |= placed(run.drifting);
            if run.drifting & mask != 0 {
                value.until = value.until.min(run.until);
            }
        }
        if let Some((address, changes)) = self.clock_memory
            && (origin.address, origin.format) == (address, Format::BIT)
        {
            value.until = value.until.max(changes[origin.bit as usize]);
        }
        value
    }

    pub fn store(&mut self, location: Location, value: Tracked, arena: &mut [u8]) {
        self.use_bits(value, location.format.width().mask());
        for (address, mask, distance) in location.bytes() {
            let own = |bits: u32| bits.rotate_right(distance) as u8 & mask;
            self.overwrite(address, mask, (own(value.drifting), value.until), arena);
            self.note(address).is_stored = true;
            let byte = &mut arena[address as usize];
            *byte = *byte & !mask | own(value.bits);
        }
    }

    fn overwrite(&mut self, address: u32, mask: u8, (drifting, until): (u8, Micros), arena: &[u8]) {
        let run = self.in_run(address, arena);
        let (is_clock, kept) = (run.is_clock, run.drifting & !mask);
        run.until = match (kept, drifting) {
            (0, 0) => Micros::MAX,
            (0, _) => until,
            (_, 0) => run.until,
            _ => run.until.min(until),
        };
        run.drifting = kept | drifting;
        run.written |= mask;
        self.refuse_if_clock(is_clock);
    }

    /// For a write. Skipping would leave the clock's value there, and not the one that was written.
    fn refuse_if_clock(&mut self, is_clock: bool) {
        if is_clock {
            self.until = Micros::ZERO;
        }
    }

    /// The runtime reads these, and may write them.
    pub(super) fn touch(&mut self, extent: Extent, is_write: bool, arena: &[u8]) {
        for address in extent.start..extent.end() {
            let run = *self.in_run(address, arena);
            self.until = self.until.min(run.until);
            self.note(address).exposed |= !run.written;
            self.refuse_if_clock(is_write && run.is_clock);
        }
    }

    /// The runtime is about to write an answer of the clock here.
    pub(super) fn drift(&mut self, extent: Extent, until: Micros, arena: &[u8]) {
        for address in extent.start..extent.end() {
            self.overwrite(address, u8::MAX, (u8::MAX, until), arena);
            self.note(address).is_stored = true;
        }
    }

    /// The same for a system block's note of its last call. It reads that too, but any earlier time does as well.
    pub(super) fn stamp(&mut self, extent: Extent, until: Micros, arena: &[u8]) {
        for address in extent.start..extent.end() {
            self.overwrite(address, u8::MAX, (u8::MAX, until), arena);
            self.note(address).is_stamp = true;
        }
    }

    pub(super) fn copy(&mut self, from: Extent, to: u32, arena: &mut [u8]) {
        let byte = |address| Location { address, format: Format::Plc(Width::Byte), bit: 0 };
        let values: Vec<Tracked> =
            (from.start..from.end()).map(|address| self.load(byte(address), arena)).collect();
        (to..).zip(values).for_each(|(address, value)| self.store(byte(address), value, arena));
    }

    /// How many bytes the run has met.
    pub(super) fn size_of_run(&self) -> u64 {
        self.seen.len() as u64
    }

    /// Tells whether the run was idle. `is_state` is false for bytes that carry nothing from run to run.
    pub(super) fn end_run(&mut self, arena: &[u8], is_state: impl Fn(u32) -> bool) -> bool {
        let mut is_idle = true;
        while let Some(address) = self.seen.pop() {
            let note = self.note(address);
            let Some(run) = note.run.take().filter(|run| !run.is_clock && is_state(address)) else {
                continue;
            };
            let changed = run.before ^ arena[address as usize];
            note.changed |= changed;
            note.drifting |= run.drifting;
            note.until = note.until.min(run.until);
            let note = *note;
            is_idle &= changed & !run.drifting == 0
                && note.changed & note.exposed == 0
                && !(note.is_stamp && note.is_stored);
            self.has_drift |= run.drifting != 0;
            if note.drifting & note.exposed != 0 {
                self.until = self.until.min(note.until);
            }
        }
        is_idle
    }
}
