//! Pairs the latches and the gates of two versions that stand for the same thing.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stlc_runtime::abi::{counter, timer};
use stlc_runtime::data::Width;

use crate::circuit::LatchId;
use crate::design::{Guess, Namesakes, Twins};
use crate::encode::{Hidden, Meaning, Scan};
use crate::interface::Chart;

/// One version alone has none.
pub(super) fn of(charts: &[Chart], scans: &[Scan], twins: &mut Vec<Twins>) -> Namesakes {
    let ([old_chart, new_chart], [old, new]) = (charts, scans) else { return Namesakes::default() };
    let in_old = |meaning| match meaning {
        Meaning::Memory(place, bit) => old_place(old_chart, new_chart, place, bit)
            .map(|(place, bit)| Meaning::Memory(place, bit)),
        Meaning::Hidden(Hidden::Age(place), bit) => old_place(old_chart, new_chart, place, 0)
            .map(|(place, _)| Meaning::Hidden(Hidden::Age(place), bit)),
        hidden => Some(hidden),
    };
    let mut namesakes = Namesakes::default();
    let mut words: BTreeMap<Option<Meaning>, Vec<Guess>> = BTreeMap::new();

    let mut olds: FxHashMap<(Meaning, bool), LatchId> =
        old.latches.iter().map(|&(key, latch)| (key, latch.id)).collect();
    let mut strangers = Vec::new();
    let mut pair = |meaning, id, other| {
        namesakes.latches.insert(id, Some(other));
        words.entry(word_around(meaning, new_chart)).or_default().push(Guess::Latch(id));
    };
    for &((meaning, start), latch) in &new.latches {
        match in_old(meaning).and_then(|meaning| olds.remove(&(meaning, start))) {
            Some(other) => pair(meaning, latch.id, other),
            None => strangers.push((meaning, latch.id)),
        }
    }
    // What has only been given other addresses is first used in the same order.
    let mut others: Vec<LatchId> = olds.into_values().collect();
    others.sort_unstable();
    if others.len() == strangers.len() {
        strangers
            .into_iter()
            .zip(others)
            .for_each(|((meaning, id), other)| pair(meaning, id, other));
    }
    // What both write to the same bit at the same turn, if they write it equally often.
    for (&(place, bit), news) in new.stores.iter().collect::<BTreeMap<_, _>>() {
        let olds =
            old_place(old_chart, new_chart, place, bit).and_then(|place| old.stores.get(&place));
        let olds = olds.into_iter().filter(|olds| olds.len() == news.len()).flatten();
        for (&new, &old) in news.iter().zip(olds).filter(|(new, old)| new.node() != old.node()) {
            words
                .entry(word_around(Meaning::Memory(place, bit), new_chart))
                .or_default()
                .push(Guess::Twins(twins.len()));
            twins.push(Twins { id: twins.len(), old, new });
        }
    }
    words.remove(&None);
    Namesakes { words: words.into_values().collect(), ..namesakes }
}

/// The first bit of the number that a bit is in, unless the program takes it by itself.
fn word_around(meaning: Meaning, chart: &Chart) -> Option<Meaning> {
    let place = match meaning {
        Meaning::Hidden(name, _) => return Some(Meaning::Hidden(name, 0)),
        Meaning::Memory(place, _) => place,
    };
    let layout = &chart.atlas.cpu.program().image().layout;
    for (cells, bytes, flags) in [
        (layout.timers, timer::BYTES, timer::STATUS),
        (layout.counters, counter::BYTES, counter::EDGES),
    ] {
        if cells.contains(place) {
            let offset = (place - cells.start) % bytes;
            return (offset < flags).then_some(Meaning::Memory(place - offset, 0));
        }
    }
    let near = chart
        .survey
        .accesses
        .range((place.saturating_sub(3), 0, Width::Bit)..=(place, 7, Width::DWord));
    let &(first, _, width) = near
        .filter(|&&(first, _, width)| first + width.bytes() > place)
        .min_by_key(|(.., width)| width)?;
    (width != Width::Bit).then_some(Meaning::Memory(first, 0))
}

fn old_place(old: &Chart, new: &Chart, place: u32, bit: u32) -> Option<(u32, u32)> {
    if let Some(address) = new.atlas.address_of(place, bit) {
        return old.atlas.place_of(new.atlas.counterpart(address, &old.atlas)?);
    }
    let [old, new] = [old, new].map(|chart| chart.atlas.cpu.program().image().layout.extents());
    let (old, new) = old.into_iter().zip(new).find(|(_, new)| new.contains(place))?;
    Some((old.part(place - new.start, 1)?.start, bit))
}
