//! Remembers the tags' values from one scan to the next.

use std::collections::HashMap;
use std::sync::Arc;

use stlc_runtime::data::{Address, Offset, Value, Width};
use stlc_runtime::{Cpu, Interest, Tag, TagPlace};

const NEIGHBOURHOOD_BYTES: u32 = 64;

/// Tags that lie close together. One look at their bytes passes them all.
#[derive(Debug, Clone)]
struct Neighbourhood {
    /// Its first byte and its length. Timers and counters have none.
    span: Option<(Address, u32)>,
    /// Its bytes as the values know them. Empty if they may not.
    seen: Vec<u8>,
    tags: Vec<usize>,
}

impl Neighbourhood {
    fn add(&mut self, index: usize, tag: &Tag) {
        self.tags.push(index);
        if let Some(((first, length), address)) = self.span.as_mut().zip(tag.place.address()) {
            *length = (address.offset.byte() + tag.bytes - first.offset.byte()).max(*length);
        }
    }

    fn may_have_changed(&mut self, cpu: &Cpu) -> bool {
        let bytes = self.span.and_then(|(first, length)| cpu.read_bytes(first, length));
        if bytes == Some(&self.seen) {
            return false;
        }
        self.seen.clear();
        self.seen.extend(bytes.unwrap_or_default());
        true
    }
}

#[derive(Debug, Clone)]
pub struct Watcher {
    pub tags: Vec<Tag>,
    /// `None` while a tag's data block does not exist.
    pub values: Vec<Option<Value>>,
    /// The indexes of the tags that the last sample found changed. The first finds all.
    pub changed: Vec<usize>,
    neighbourhoods: Vec<Neighbourhood>,
    /// For each tag, the index of its neighbourhood.
    homes: Vec<usize>,
    has_sampled: bool,
}

impl Watcher {
    pub fn new(tags: Vec<Tag>) -> Self {
        let mut neighbourhoods = Vec::new();
        let mut by_start = HashMap::new();
        let mut homes = Vec::new();
        for (index, tag) in tags.iter().enumerate() {
            let start = tag.place.address().map(|address| {
                let byte = address.offset.byte() / NEIGHBOURHOOD_BYTES * NEIGHBOURHOOD_BYTES;
                Address { offset: Offset::of_byte(byte), width: Width::Byte, ..address }
            });
            let home = *by_start.entry(start).or_insert(neighbourhoods.len());
            if home == neighbourhoods.len() {
                let span = start.map(|start| (start, 1));
                neighbourhoods.push(Neighbourhood { span, seen: Vec::new(), tags: Vec::new() });
            }
            neighbourhoods[home].add(index, tag);
            homes.push(home);
        }
        Self {
            values: vec![None; tags.len()],
            changed: Vec::new(),
            neighbourhoods,
            homes,
            has_sampled: false,
            tags,
        }
    }

    pub fn interest(&self, cpu: &Cpu) -> Arc<Interest> {
        Arc::new(Interest::in_tags(self.tags.clone(), cpu))
    }

    /// Tells whether this is the first sample or differs from the last.
    pub fn sample(&mut self, cpu: &Cpu) -> bool {
        self.changed.clear();
        let mut neighbourhoods = std::mem::take(&mut self.neighbourhoods);
        for neighbourhood in &mut neighbourhoods {
            if neighbourhood.may_have_changed(cpu) {
                neighbourhood.tags.iter().for_each(|&index| self.look_at(index, cpu));
            }
        }
        self.neighbourhoods = neighbourhoods;
        self.changed.sort_unstable();
        let is_first = !std::mem::replace(&mut self.has_sampled, true);
        is_first || !self.changed.is_empty()
    }

    /// For when no other tags than these can have changed since a sample.
    pub fn sample_some(&mut self, indices: impl IntoIterator<Item = usize>, cpu: &Cpu) {
        self.changed.clear();
        for index in indices {
            self.neighbourhoods[self.homes[index]].seen.clear();
            self.look_at(index, cpu);
        }
    }

    fn look_at(&mut self, index: usize, cpu: &Cpu) {
        let tag = &self.tags[index];
        let is_same = match (&self.values[index], tag.place) {
            (Some(Value::Bits(bits)), place) => cpu.read_bits(place) == Some(*bits),
            (Some(Value::Bytes(bytes)), TagPlace::Memory(address)) => {
                cpu.read_bytes(address, tag.bytes) == Some(bytes)
            }
            _ => cpu.read(tag).is_err(),
        };
        if !self.has_sampled || !is_same {
            self.values[index] = cpu.read(tag).ok();
            self.changed.push(index);
        }
    }
}
