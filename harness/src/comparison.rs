//! What differs between two CPUs that have had the same inputs.

use std::collections::{BTreeSet, HashMap};

use stlc_runtime::data::{Address, Area, Offset, Width};
use stlc_runtime::{Cpu, Tag};

/// The outputs that differ at the terminals, each as wide as one of the programs names it.
pub fn differing_outputs(cpus: &[Cpu; 2]) -> Vec<Tag> {
    let [old, new] = cpus.each_ref().map(Cpu::output_terminals);
    let shared = old.len().min(new.len());
    let is_rest_off = || old[shared..].iter().chain(&new[shared..]).all(|&byte| byte == 0);
    if old[..shared] == new[..shared] && is_rest_off() {
        return Vec::new();
    }
    let level = |bytes: &[u8], offset: Offset| {
        bytes.get(offset.byte() as usize).map_or(0, |byte| byte >> offset.bit() & 1)
    };
    let bits = (0..8 * old.len().max(new.len()) as u32).map(Offset);
    let differing = bits.filter(|&offset| level(old, offset) != level(new, offset));
    let named = narrowest_outputs(cpus);
    let tag = |offset: Offset| {
        named.get(&offset).cloned().unwrap_or_else(|| unnamed_output(offset, &cpus[1]))
    };
    let mut tags: Vec<Tag> = differing.map(tag).collect();
    tags.dedup();
    tags
}

/// For each bit, the narrowest output that holds it. The new version's name wins.
fn narrowest_outputs(cpus: &[Cpu; 2]) -> HashMap<Offset, Tag> {
    let mut named: Vec<Tag> =
        cpus.iter().rev().flat_map(|cpu| cpu.program().image().tags.io_tags()).collect();
    named.sort_by_key(|tag| tag.ty.width());
    let mut narrowest = HashMap::new();
    for tag in named {
        let Some(address) = tag.place.address().filter(|address| address.is_output()) else {
            continue;
        };
        for bit in 0..address.width.bits() {
            narrowest.entry(address.offset + Offset(bit)).or_insert_with(|| tag.clone());
        }
    }
    narrowest
}

fn unnamed_output(offset: Offset, cpu: &Cpu) -> Tag {
    let address = match (offset.byte() as usize) < cpu.area(Area::Output).len() {
        true => Address::new(Area::Output, offset, Width::Bit),
        false => Address {
            is_output: true,
            ..Address::new(Area::Peripheral, Offset::of_byte(offset.byte()), Width::Byte)
        },
    };
    cpu.program().image().tags.tag_at(address)
}

/// Every input that either version names, as plain bits, and spelt so that both read it as its address.
pub fn named_inputs(cpus: &[Cpu; 2]) -> Vec<Tag> {
    let tables = cpus.each_ref().map(|cpu| &cpu.program().image().tags);
    let is_in_both = |address: Address| {
        cpus.iter().all(|cpu| cpu.read_bytes(address, address.width.bytes()).is_some())
    };
    let named: BTreeSet<Address> = tables.iter().flat_map(|tags| &tags.named_io).copied().collect();
    let inputs = named.into_iter().filter(|&address| address.is_input() && is_in_both(address));
    let tag = |address: Address| Tag {
        name: tables[1].spelling(tables[0].spelling(address)),
        ..Tag::bits_at(address)
    };
    inputs.map(tag).collect()
}
