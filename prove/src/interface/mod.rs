//! Where a program meets the world: what is set from outside, and what is looked at from there.

mod atlas;

use std::collections::BTreeSet;

use stlc_harness::comparison::Twin;
use stlc_runtime::data::{Address, Area, Offset, Width};
use stlc_runtime::{Cpu, Tag, TagPlace};

pub(crate) use atlas::Atlas;
use atlas::{BitSet, bits_from, bits_of};

use crate::encode::{Marks, Survey};

/// What the user has added and taken away. Each tag comes with the number of its version.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub free: Vec<(usize, Tag)>,
    pub fixed: Vec<(usize, Tag)>,
    pub watched: Vec<(usize, Tag)>,
    pub ignored: Vec<(usize, Tag)>,
}

#[derive(Debug, Clone, Default)]
pub struct Interface {
    /// The inputs, and then what an HMI or a partner would set.
    pub free: Vec<Twin>,
    /// The outputs at their terminals and what an HMI would read, and then the outputs that nothing is known to write.
    pub observed: Vec<Twin>,
    /// How many come before those.
    pub listed: usize,
}

/// One version, and what its code does.
pub(crate) struct Chart<'a> {
    pub atlas: Atlas<'a>,
    pub survey: &'a Survey,
    /// The narrowest come first.
    accesses: Vec<Address>,
}

impl<'a> Chart<'a> {
    pub fn new(cpu: &'a Cpu, survey: &'a Survey) -> Self {
        let atlas = Atlas::new(cpu);
        let surveyed = survey.accesses.iter().filter_map(|&(place, bit, width)| {
            Some(Address { width, ..atlas.address_of(place, bit)? })
        });
        let named = cpu.program().image().tags.named_io.iter().copied();
        let mut accesses: Vec<Address> =
            surveyed.chain(named).map(|address| atlas.in_image(address)).collect();
        accesses.sort_by_key(|address| address.width);
        Self { atlas, survey, accesses }
    }

    fn marked(&self, mask_of: impl Fn(Marks) -> u8) -> impl Iterator<Item = Address> {
        let masks = self.survey.marks.iter().map(move |(&place, &marks)| (place, mask_of(marks)));
        let bits = masks.flat_map(|(place, mask)| {
            (0..8).filter(move |bit| mask >> bit & 1 != 0).map(move |bit| (place, bit))
        });
        bits.filter_map(|(place, bit)| {
            Some(self.atlas.in_image(self.atlas.address_of(place, bit)?))
        })
    }

    fn named_bits(&self) -> impl Iterator<Item = Address> {
        let named = self.atlas.cpu.program().image().tags.named_io.iter();
        let there = named.filter(|&&address| self.atlas.place_of(address).is_some());
        there.flat_map(|&address| bits_of(address)).map(|bit| self.atlas.in_image(bit))
    }

    fn is_clock(&self, bit: Address) -> bool {
        bit.area == Area::Flag
            && self.atlas.cpu.config().clock_byte.map(u32::from) == Some(bit.offset.byte())
    }

    fn is_memory(&self, bit: Address) -> bool {
        matches!(bit.area, Area::Flag | Area::Data)
            && !self.is_clock(bit)
            && !self.atlas.is_read_only(bit)
    }

    fn given_bits(&self) -> BitSet {
        let triggers =
            self.atlas.cpu.schedule().into_iter().filter_map(|interrupt| interrupt.trigger);
        let triggers = triggers.map(|(offset, _)| {
            self.atlas.in_image(Address::new(Area::Peripheral, offset, Width::Bit))
        });
        let inputs = self
            .marked(|marks| marks.read)
            .chain(self.named_bits())
            .chain(triggers)
            .filter(|bit| bit.is_input());
        inputs
            .chain(self.marked(Marks::given_by_others).filter(|&bit| self.is_memory(bit)))
            .collect()
    }

    fn shown_bits(&self) -> BitSet {
        let outputs =
            self.marked(Marks::assigned).chain(self.named_bits()).filter(|bit| bit.is_output());
        outputs
            .chain(self.marked(Marks::shown_to_others).filter(|&bit| self.is_memory(bit)))
            .collect()
    }

    fn all_output_bits(&self) -> BitSet {
        let first =
            Address { is_output: true, ..Address::new(Area::Peripheral, Offset(0), Width::Bit) };
        bits_from(first, 8 * self.atlas.cpu.output_terminals().len() as u32)
            .map(|bit| self.atlas.in_image(bit))
            .collect()
    }

    /// Makes tags of bits: as they are declared, else as the user or the code names them, and else by the byte.
    fn group(&self, mut bits: BitSet, named: &[Address]) -> BTreeSet<Address> {
        let declared = bits.iter().filter_map(|&bit| self.atlas.variable_around(bit));
        let bytes = bits
            .iter()
            .filter(|bit| bit.offset.bit() == 0)
            .map(|&bit| Address { width: Width::Byte, ..bit });
        let candidates: Vec<Address> =
            declared.chain(named.iter().chain(&self.accesses).copied()).chain(bytes).collect();
        let mut groups = BTreeSet::new();
        for address in candidates {
            if bits_of(address).all(|bit| bits.contains(&bit)) {
                bits_of(address).for_each(|bit| _ = bits.remove(&bit));
                groups.insert(address);
            }
        }
        groups.extend(bits);
        groups
    }
}

/// Some bits of each version.
struct Selection<'a> {
    charts: &'a [Chart<'a>],
    bits: Vec<BitSet>,
    named: Vec<Address>,
}

impl<'a> Selection<'a> {
    fn of(charts: &'a [Chart<'a>], bits: impl Fn(&Chart) -> BitSet) -> Self {
        Self { charts, bits: charts.iter().map(bits).collect(), named: Vec::new() }
    }

    fn counterpart(&self, from: usize, address: Address, to: usize) -> Option<Address> {
        if from == to {
            Some(address)
        } else {
            self.charts[from].atlas.counterpart(address, &self.charts[to].atlas)
        }
    }

    fn add<'t>(&mut self, tags: impl IntoIterator<Item = (usize, &'t Tag)>) {
        for (side, tag) in tags {
            let atlas = &self.charts[side].atlas;
            self.bits[side].extend(atlas.bits_of_tag(tag));
            self.named.extend(
                tag.place
                    .address()
                    .filter(|_| tag.ty.width().is_some())
                    .map(|address| atlas.in_image(address)),
            );
        }
    }

    fn remove<'t>(&mut self, tags: impl IntoIterator<Item = (usize, &'t Tag)>) {
        for (side, tag) in tags {
            for bit in self.charts[side].atlas.bits_of_tag(tag) {
                for to in 0..self.bits.len() {
                    self.counterpart(side, bit, to).map(|bit| self.bits[to].remove(&bit));
                }
            }
        }
    }

    /// What any version has, with no bit in two of them. The newest version names it.
    fn twins(&self) -> Vec<Twin> {
        let mut taken = vec![BitSet::new(); self.charts.len()];
        let mut twins = Vec::new();
        for (side, chart) in self.charts.iter().enumerate().rev() {
            for address in chart.group(&self.bits[side] - &taken[side], &self.named) {
                let tag = |to: usize| {
                    let own = self
                        .counterpart(side, address, to)
                        .filter(|&own| bits_of(own).all(|bit| !taken[to].contains(&bit)))?;
                    taken[to].extend(bits_of(own));
                    Some(self.charts[to].atlas.named(own).1)
                };
                twins.push(Twin {
                    name: chart.atlas.named(address).0,
                    tags: (0..self.charts.len()).map(tag).collect(),
                });
            }
        }
        twins.sort_by_key(|twin| {
            (!twin.newest().is_input() && !twin.newest().is_output(), twin.newest().place)
        });
        twins
    }
}

fn each(tags: &[(usize, Tag)]) -> impl Iterator<Item = (usize, &Tag)> + Clone {
    tags.iter().map(|(side, tag)| (*side, tag))
}

/// A process image may change after it has been written out.
fn at_terminals(mut twin: Twin) -> Twin {
    for tag in twin.tags.iter_mut().flatten() {
        let terminal = tag
            .place
            .address()
            .filter(|address| address.area == Area::Output)
            .and_then(Address::twin);
        tag.place = terminal.map_or(tag.place, TagPlace::Memory);
    }
    twin
}

impl Interface {
    /// `asked` are the tags that the properties name. One version alone has nothing to compare.
    pub(crate) fn of(charts: &[Chart], choices: &Choices, asked: &[Tag]) -> Self {
        let mut given = Selection::of(charts, |chart| chart.given_bits());
        given.add(asked.iter().filter(|tag| tag.is_input()).map(|tag| (0, tag)));
        given.named.clear();
        given.add(each(&choices.free));
        given.remove(each(&choices.fixed));
        let free = given.twins();
        if charts.len() == 1 {
            return Self { free, ..Self::default() };
        }
        let mut shown = Selection::of(charts, |chart| chart.shown_bits());
        shown.add(each(&choices.watched));
        shown.remove(each(&choices.ignored));
        let mut observed = shown.twins();
        for (_, tag) in
            each(&choices.watched).filter(|(side, tag)| *side == 0 && tag.place.address().is_none())
        {
            observed
                .push(Twin { name: tag.name.clone(), tags: vec![Some(tag.clone()); charts.len()] });
        }
        let mut others = Selection::of(charts, |chart| chart.all_output_bits());
        others.remove(each(&choices.ignored));
        others.bits.iter_mut().for_each(|bits| {
            bits.retain(|bit| !shown.bits.iter().any(|shown| shown.contains(bit)))
        });
        let listed = observed.len();
        Self {
            free,
            observed: observed.into_iter().chain(others.twins()).map(at_terminals).collect(),
            listed,
        }
    }

    /// For programs whose code is not at hand. It has the inputs that they name, and the outputs.
    pub fn of_terminals(cpus: [&Cpu; 2], choices: &Choices) -> Self {
        let nothing = Survey::default();
        Self::of(&cpus.map(|cpu| Chart::new(cpu, &nothing)), choices, &[])
    }
}
