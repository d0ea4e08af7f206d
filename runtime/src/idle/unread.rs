//! Answers of the clock that nothing reads, such as the ET of most timers. A comparing trial overlooks them.

use crate::abi::Extent;
use crate::data::Micros;
use crate::image::{Accesses, Extents};

/// It is kept for all trials of a rest, since one OB may read what another writes.
#[derive(Debug, Default)]
pub(super) struct Unread {
    pub extents: Vec<Extent>,
    /// When the first of them changes.
    until: Option<Micros>,
    /// What the runtime has read or written, and what is watched.
    touched: Vec<Extent>,
}

impl Unread {
    pub fn clear(&mut self) {
        self.extents.clear();
        self.touched.clear();
        self.until = None;
    }

    /// Tells whether the program's code leaves it unread, and any copy that it makes of it.
    pub fn add(&mut self, extent: Extent, until: Micros, accesses: &Accesses) -> bool {
        let copies = |from| accesses.copies_of(from);
        let is_read = |copy| accesses.loaded.meet(copy) || copies(copy).next().is_some();
        if accesses.loaded.meet(extent) || copies(extent).any(is_read) {
            return false;
        }
        copies(extent).chain([extent]).for_each(|own| push(&mut self.extents, own));
        self.until = Some(self.until.map_or(until, |earlier| earlier.min(until)));
        true
    }

    pub fn touch(&mut self, extent: Extent) {
        push(&mut self.touched, extent);
    }

    /// If one is read after all, none is overlooked. Then this gives the time until which they stay as they are.
    pub fn give_up_if_touched(&mut self) -> Option<Micros> {
        let until = self.until?;
        let touched = Extents::joining(self.touched.clone(), 0);
        let is_touched = self.extents.iter().any(|&extent| touched.meet(extent));
        is_touched.then(|| self.extents.clear()).and(Some(until))
    }
}

/// A loop may bring the same extents a million times.
fn push(extents: &mut Vec<Extent>, extent: Extent) {
    if extents.len() == extents.capacity() && extents.len() >= 4_096 {
        *extents = Extents::joining(std::mem::take(extents), 0).iter().collect();
        extents.reserve(extents.len());
    }
    extents.push(extent);
}
