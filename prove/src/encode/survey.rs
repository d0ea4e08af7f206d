//! What a program reads and writes, as its statements mean it. That tells which memory is someone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stlc_runtime::Use;
use stlc_runtime::data::Width;

/// An address in the arena, and a bit's number.
type Place = (u32, u32);

/// Each is a mask of the bits of one byte.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Marks {
    pub read: u8,
    /// Where the value is not plainly one that the program has just put there.
    pub read_as_found: u8,
    pub written: u8,
    pub reset: u8,
    /// A system block keeps its state there.
    pub internal: u8,
}

impl Marks {
    pub fn assigned(self) -> u8 {
        self.written | self.reset | self.internal
    }

    fn add(&mut self, meant: Use, mask: u8, varies: bool) {
        match meant {
            Use::Read | Use::GiveBack => {
                self.read |= mask;
                self.read_as_found |= if varies { mask } else { 0 };
            }
            Use::Write | Use::Borrow => self.written |= mask,
            Use::Reset => self.reset |= mask,
            Use::Lend | Use::TakeBack => {}
        }
    }
}

/// How an access comes to a place. The survey takes an index to have any value, so it sees a pointer go too far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aiming {
    /// By a pointer with some other value than at the start.
    Far,
    /// By a pointer with its start value, or the next.
    Near,
    Direct,
}

/// Its addresses are the arena's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Survey {
    /// Of all accesses, of those that are not far, and of the direct ones.
    pub marks: BTreeMap<u32, Marks>,
    pub near_marks: BTreeMap<u32, Marks>,
    pub direct_marks: BTreeMap<u32, Marks>,
    /// Each with the number of its bit.
    pub accesses: BTreeSet<(u32, u32, Width)>,
    /// The bits that a scan can leave otherwise than it finds them.
    pub changed: BTreeMap<u32, u8>,
    /// The delays that each OB is started with, in milliseconds. `None` is one that is computed.
    pub delays: BTreeMap<u16, BTreeSet<Option<u64>>>,
    /// The actuals of the IN_OUT parameter that is being copied, and those of each bit of a copy that is in use.
    lent: Vec<(Place, Aiming)>,
    loans: BTreeMap<Place, Vec<(Place, Aiming)>>,
}

fn bits_from((address, first): Place, width: Width) -> impl Iterator<Item = Place> {
    (first..first + width.bits()).map(move |bit| (address.saturating_add(bit / 8), bit % 8))
}

impl Survey {
    pub fn marks_at(&self, address: u32) -> Marks {
        self.marks.get(&address).copied().unwrap_or_default()
    }

    fn mark(&mut self, meant: Use, address: u32, mask: u8, varies: bool, aiming: Aiming) {
        let tables = [
            (Aiming::Far, &mut self.marks),
            (Aiming::Near, &mut self.near_marks),
            (Aiming::Direct, &mut self.direct_marks),
        ];
        for (_, marks) in tables.into_iter().filter(|&(least, _)| aiming >= least) {
            marks.entry(address).or_default().add(meant, mask, varies);
        }
    }

    /// What a block does with its copy of an IN_OUT parameter, it does with the actual.
    pub fn note(&mut self, meant: Use, address: u32, mask: u8, varies: bool, aiming: Aiming) {
        self.mark(meant, address, mask, varies, aiming);
        let loans = self
            .loans
            .range((address, 0)..(address, 8))
            .filter(|&(&(_, bit), _)| mask >> bit & 1 != 0);
        let actuals: Vec<(Place, Aiming)> =
            loans.flat_map(|(_, actuals)| actuals).copied().collect();
        for ((address, bit), own) in actuals {
            self.mark(meant, address, 1 << bit, varies, aiming.min(own));
        }
    }

    /// One access, with each place that it can have.
    pub fn note_access(
        &mut self,
        meant: Use,
        places: &[(Place, Aiming)],
        width: Width,
        varies: bool,
    ) {
        for &((address, bit), aiming) in places {
            if matches!(meant, Use::Borrow | Use::GiveBack) {
                bits_from((address, bit), width).for_each(|place| _ = self.loans.remove(&place));
            }
            let mask = if width == Width::Bit { 1 << bit } else { u8::MAX };
            (0..width.bytes()).for_each(|index| {
                self.note(meant, address.saturating_add(index), mask, varies, aiming)
            });
            self.accesses.insert((address, bit, width));
            if meant == Use::Borrow {
                self.borrow((address, bit), width);
            }
        }
        if meant == Use::Lend {
            self.lent = places.to_vec();
        }
    }

    /// An actual may be a copy itself.
    fn borrow(&mut self, copy: Place, width: Width) {
        for &(first, aiming) in &self.lent {
            for (own, actual) in bits_from(copy, width).zip(bits_from(first, width)) {
                let further = self.loans.get(&actual).cloned().unwrap_or_default();
                self.loans
                    .entry(own)
                    .or_default()
                    .extend(further.into_iter().chain([(actual, aiming)]));
            }
        }
    }

    pub fn note_internal(&mut self, addresses: Range<u32>) {
        addresses.for_each(|address| self.marks.entry(address).or_default().internal = u8::MAX);
    }
}
