//! What differs between two CPUs that have had the same inputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use stlc_runtime::data::Width;
use stlc_runtime::data::time::decode_s5time;
use stlc_runtime::{Cpu, Interest, Tag, TagPlace, Typing};

/// One tag, as each version of a program has it. It may lie elsewhere in each, and one may lack it.
#[derive(Debug, Clone)]
pub struct Twin {
    pub name: String,
    pub tags: Vec<Option<Tag>>,
}

impl Twin {
    /// In the newest version that has it.
    pub fn newest(&self) -> &Tag {
        self.tags.iter().flatten().next_back().expect("some version has it")
    }

    /// Whether a version that lacks it has something else by its name.
    pub fn is_retyped(&self, cpus: &[&Cpu]) -> bool {
        let is_member = self.newest().typing == Typing::Named;
        let knows_name = |cpu: &Cpu| cpu.program().image().tags.resolve(&self.name).is_ok();
        is_member && self.tags.iter().zip(cpus).any(|(tag, cpu)| tag.is_none() && knows_name(cpu))
    }

    /// What is missing counts as 0, and a timer by its time.
    pub fn bits(&self, side: usize, cpu: &Cpu) -> u32 {
        let Some(tag) = &self.tags[side] else { return 0 };
        let bits = cpu.read_bits(tag.place).unwrap_or(0);
        if let TagPlace::Timer(_) = tag.place { decode_s5time(bits).unwrap_or(bits) } else { bits }
    }

    pub fn shown(&self, side: usize, cpu: &Cpu) -> String {
        let value = self.tags[side].as_ref().and_then(|tag| Some(tag.show(&cpu.read(tag).ok()?)));
        value.unwrap_or_else(|| "not there".to_owned())
    }

    fn differs(&self, cpus: [&Cpu; 2]) -> bool {
        self.bits(0, cpus[0]) != self.bits(1, cpus[1])
    }

    /// Where it starts in each arena, and the bits that it has of each byte, if those are the same in both.
    fn footprint(&self, cpus: [&Cpu; 2]) -> Option<([u32; 2], Vec<u8>)> {
        let of = |side: usize| {
            let address = self.tags[side].as_ref()?.place.address()?;
            let mask =
                if address.width == Width::Bit { 1 << address.offset.bit() } else { u8::MAX };
            let extent = cpus[side].locate(address, address.width.bytes())?;
            Some((extent.start, vec![mask; extent.length as usize]))
        };
        let ((old, masks), (new, new_masks)) = (of(0)?, of(1)?);
        (masks == new_masks).then_some(([old, new], masks))
    }
}

/// Bytes that follow each other in both arenas.
#[derive(Debug)]
struct Stretch {
    starts: [u32; 2],
    masks: Vec<u8>,
}

impl Stretch {
    fn differs(&self, cpus: [&Cpu; 2]) -> bool {
        let [old, new] = [0, 1].map(|side| &cpus[side].arena()[self.starts[side] as usize..]);
        let changes =
            old.iter().zip(new).zip(&self.masks).map(|((old, new), mask)| (old ^ new) & mask);
        changes.fold(0, |all, changed| all | changed) != 0
    }
}

/// Tells of each twin once, when it first differs.
#[derive(Debug)]
pub struct Comparer<'a> {
    twins: &'a [Twin],
    /// Indices of the twins that have not differed.
    left: Vec<usize>,
    /// A quick look at most of them, and the others.
    stretches: Vec<Stretch>,
    irregular: Vec<usize>,
}

impl<'a> Comparer<'a> {
    pub fn new(twins: &'a [Twin], left: Vec<usize>, cpus: [&Cpu; 2]) -> Self {
        let mut bytes: BTreeMap<[u32; 2], u8> = BTreeMap::new();
        let mut irregular = Vec::new();
        for &index in &left {
            let Some((starts, masks)) = twins[index].footprint(cpus) else {
                irregular.push(index);
                continue;
            };
            for (offset, mask) in (0..).zip(masks) {
                *bytes.entry(starts.map(|start| start + offset)).or_default() |= mask;
            }
        }
        let mut stretches: Vec<Stretch> = Vec::new();
        for (starts, mask) in bytes {
            match stretches.last_mut() {
                Some(last)
                    if last.starts.map(|start| start + last.masks.len() as u32) == starts =>
                {
                    last.masks.push(mask)
                }
                _ => stretches.push(Stretch { starts, masks: vec![mask] }),
            }
        }
        Self { twins, left, stretches, irregular }
    }

    pub fn interests(&self, side: usize, cpu: &Cpu) -> Vec<Arc<Interest>> {
        let tags = self.left.iter().filter_map(|&index| self.twins[index].tags[side].as_ref());
        let is_terminal = |tag: &&Tag| tag.place.address().is_some_and(|address| address.is_output);
        let memory = tags.filter(|tag| !is_terminal(tag)).cloned().collect();
        [Interest::in_output_terminals(), Interest::in_tags(memory, cpu)].map(Arc::new).into()
    }

    pub fn newly_differing(&mut self, cpus: [&Cpu; 2]) -> Vec<usize> {
        let differs = |&index: &usize| self.twins[index].differs(cpus);
        if !self.stretches.iter().any(|stretch| stretch.differs(cpus))
            && !self.irregular.iter().any(differs)
        {
            return Vec::new();
        }
        let (differing, left) = self.left.iter().copied().partition(differs);
        *self = Self::new(self.twins, left, cpus);
        differing
    }
}
