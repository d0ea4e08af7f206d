//! Notices a change that is taken back before any scan, whoever makes it and by whichever name.

use std::collections::{BTreeMap, HashMap};

use stlc_runtime::data::{Value, Width};
use stlc_runtime::{Cpu, Tag, TagPlace, Typing};

use super::Position;
use crate::cells::{Cell, cells, mask};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// By its index in the case.
    Statement(usize),
    Row(Position),
}

impl Author {
    fn is_simultaneous(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Statement(_), Self::Statement(_)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pulse {
    pub tag: String,
    pub started_by: Author,
    pub ended_by: Author,
}

#[derive(Debug, Clone, Copy)]
struct Edge {
    author: Author,
    /// Other bits of its byte changed with it.
    is_one_of_many: bool,
}

#[derive(Debug, Clone)]
struct Course {
    author: Author,
    start: Value,
    changes: usize,
}

/// The changes since the last scan.
#[derive(Debug, Clone, Default)]
pub struct Pulses {
    scans: u64,
    edges: HashMap<(Cell, u8), Edge>,
    numbers: HashMap<TagPlace, Course>,
    /// Those of the scan before.
    earlier_numbers: HashMap<TagPlace, Course>,
    lost: BTreeMap<TagPlace, Pulse>,
}

fn is_signals(tag: &Tag) -> bool {
    let is_byte_of_inputs =
        tag.ty.width() == Some(Width::Byte) && tag.is_input() && tag.typing == Typing::Undeclared;
    tag.ty.width() == Some(Width::Bit) || is_byte_of_inputs
}

fn bits(tag: &Tag, mask: u8) -> impl Iterator<Item = (Cell, u8)> + use<> {
    let numbers = move || (0..8).filter(move |bit| mask >> bit & 1 != 0);
    cells(tag).take(1).flat_map(move |cell| numbers().map(move |bit| (cell, bit)))
}

impl Pulses {
    pub fn is_empty(&self, cpu: &Cpu) -> bool {
        self.scans != cpu.scans() || self.edges.is_empty() && self.numbers.is_empty()
    }

    pub fn has_changed(&self, tag: &Tag, cpu: &Cpu) -> bool {
        let has_edge = || bits(tag, mask(tag)).any(|bit| self.edges.contains_key(&bit));
        !self.is_empty(cpu) && (self.numbers.contains_key(&tag.place) || has_edge())
    }

    /// Something other than a scan has seen it.
    pub fn forget(&mut self, tag: &Tag) {
        self.numbers.remove(&tag.place);
        for bit in bits(tag, mask(tag)) {
            self.edges.remove(&bit);
        }
    }

    pub fn take_lost(&mut self) -> Option<Pulse> {
        std::mem::take(&mut self.lost).into_values().next()
    }

    pub fn note(&mut self, author: Author, tag: &Tag, [old, new]: [&Value; 2], cpu: &Cpu) {
        if self.scans != cpu.scans() {
            let numbers = std::mem::take(&mut self.numbers);
            let is_next = self.scans + 1 == cpu.scans();
            let earlier_numbers = if is_next { numbers } else { HashMap::new() };
            *self = Self { scans: cpu.scans(), earlier_numbers, ..Self::default() };
        }
        match (old, new) {
            _ if old == new => {}
            (Value::Bits(old), Value::Bits(new)) if is_signals(tag) => self.note_edges(
                author,
                tag,
                mask(tag) & ((old ^ new) << mask(tag).trailing_zeros()) as u8,
            ),
            _ => self.note_number(author, tag, [old, new]),
        }
    }

    fn note_edges(&mut self, author: Author, tag: &Tag, changed: u8) {
        let edge = Edge { author, is_one_of_many: changed.count_ones() > 1 };
        for bit in bits(tag, changed) {
            let Some(earlier) = self.edges.insert(bit, edge) else { continue };
            // A whole byte, and then one bit of it, says "all but this one".
            let is_exception = earlier.is_one_of_many
                && tag.ty.width() == Some(Width::Bit)
                && earlier.author.is_simultaneous(author);
            if is_exception {
                self.edges.remove(&bit);
                continue;
            }
            let pulse =
                Pulse { tag: tag.name.clone(), started_by: earlier.author, ended_by: author };
            self.lost.entry(tag.place).or_insert(pulse);
        }
    }

    /// A number may be sampled faster than it is scanned, and a noisy one comes back by chance.
    /// So its pulse is a lone spike, or an excursion from rest.
    fn note_number(&mut self, author: Author, tag: &Tag, [old, new]: [&Value; 2]) {
        let begun = || Course { author, start: old.clone(), changes: 0 };
        let course = self.numbers.entry(tag.place).or_insert_with(begun);
        course.changes += 1;
        let was_at_rest = !self.earlier_numbers.contains_key(&tag.place);
        if course.start == *new && (course.changes == 2 || was_at_rest) {
            let pulse =
                Pulse { tag: tag.name.clone(), started_by: course.author, ended_by: author };
            self.lost.insert(tag.place, pulse);
        } else {
            self.lost.remove(&tag.place);
        }
    }
}
