//! Proofs that depend on which timer runs out first. Counting the times down step by step would take too long, so
//! the times are left free, and only a few comparisons of them are remembered from scan to scan.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::explorer::Explorer;
use super::path::Fields;
use super::reachability;
use super::simulator::LANES;
use crate::circuit::{Circuit, Copier, Lit, PartId, Treatment, constant, resized};
use crate::design::{Clock, Derived, Design, Latch, Recipe};
use crate::effort::{Effort, Spent};

const MOST_CLOCKS: usize = 8;
const SAMPLED_STEPS: usize = 300;

/// For two clocks that both run, the least by which the first has had more time left. `None` has none left.
type Leads = BTreeMap<[Option<usize>; 2], i64>;

/// `false` says nothing.
pub(super) fn proves(
    source: &Design,
    closed: &BTreeSet<PartId>,
    exact: &Derived,
    fields: &Fields,
    effort: &Effort,
) -> Result<bool, Spent> {
    let parts = |part, _| if closed.contains(&part) { Treatment::Close } else { Treatment::Open };
    let recipe = Recipe { parts: &parts, can_leap: false, ..Recipe::SEALED };
    let open = source.derive(&source.goals, recipe, effort)?;
    let matters = |number: &usize| {
        source.clocks[*number]
            .anchors
            .iter()
            .any(|&anchor| anchor.known().is_none() && open.copier.image(anchor).is_some())
    };
    let clocks: Vec<(usize, &Clock)> = exact
        .clock_numbers
        .iter()
        .copied()
        .zip(&exact.design.clocks)
        .filter(|(number, _)| matters(number))
        .collect();
    if clocks.len() > MOST_CLOCKS {
        return Ok(false);
    }
    let leads = sample(&exact.design, &clocks, fields, effort)?;
    let mut watched = source.clone();
    let comparisons = comparisons(&mut watched.circuit, source, &leads);
    let agree = remember(&mut watched, &comparisons);
    let goals: Vec<Lit> =
        source.goals.iter().map(|&goal| watched.circuit.and(goal, agree)).collect();

    let anchors = source.clocks.iter().flat_map(|clock| &clock.anchors).map(|anchor| anchor.node());
    let anchors: FxHashSet<usize> = anchors.collect();
    let times = source
        .latches
        .iter()
        .filter(|latch| latch.follows_time || anchors.contains(&latch.now.node()));
    let opened = times.map(|latch| latch.id).collect();
    let design = watched.derive(&goals, Recipe { opened: Some(&opened), ..recipe }, effort)?.design;
    Ok(reachability::decide(&design, &mut 0, effort)?.is_none())
}

fn sample(
    design: &Design,
    clocks: &[(usize, &Clock)],
    fields: &Fields,
    effort: &Effort,
) -> Result<Leads, Spent> {
    let (mut explorer, mut leads) = (Explorer::new(design, fields, 0), Leads::new());
    for _ in 0..SAMPLED_STEPS {
        explorer.step(effort)?;
        for lane in 0..LANES {
            let time = |&(number, clock): &(usize, &Clock)| {
                Some((Some(number), explorer.simulator.time_left(clock, lane)? as i64))
            };
            let running: Vec<_> = clocks.iter().filter_map(time).chain([(None, 0)]).collect();
            for (first, left) in &running {
                for (second, other) in running.iter().filter(|(second, _)| second != first) {
                    let lead = leads.entry([*first, *second]).or_insert(i64::MAX);
                    *lead = (left - other).min(*lead);
                }
            }
        }
    }
    Ok(leads)
}

fn comparisons(circuit: &mut Circuit, source: &Design, leads: &Leads) -> BTreeSet<Lit> {
    const WIDTH: usize = 48;
    let mut falls_short = |clocks: [Option<usize>; 2], lead: i64| {
        let [(runs, left), (other_runs, other)] = clocks.map(|number| match number {
            Some(number) => {
                (source.clocks[number].runs, resized(&source.clocks[number].left, WIDTH))
            }
            None => (Lit::TRUE, constant(0, WIDTH)),
        });
        let left = circuit.add(&left, &constant(lead.min(0).unsigned_abs(), WIDTH));
        let other = circuit.add(&other, &constant(lead.max(0).unsigned_abs(), WIDTH));
        let is_short = circuit.below(&left, &other);
        circuit.all([runs, other_runs, is_short])
    };
    let mut all = BTreeSet::new();
    for (&[first, second], &lead) in leads {
        all.insert(falls_short([first, second], lead));
        // A time that is left free need not be a whole number of scans.
        all.insert(falls_short([first, None], 1));
        // For the scans between one timer's end and the next one's start.
        for scans in (0..3).filter(|_| first.is_some() && second.is_some() && lead > 0) {
            all.insert(falls_short([first, None], lead - scans * source.cycle as i64));
        }
    }
    all
}

/// Gives each comparison a latch, and tells when they all agree, as they always do.
fn remember(design: &mut Design, comparisons: &BTreeSet<Lit>) -> Lit {
    let before = design.circuit.clone();
    let mut after_step = Copier::of(&before);
    design.latches.iter().for_each(|latch| after_step.set(latch.now, latch.next));
    let mut agreements = Vec::new();
    for &comparison in comparisons.iter().filter(|comparison| comparison.known().is_none()) {
        let comparison = comparison.negated_if(before.usual(comparison));
        let next = after_step.get(&mut design.circuit, comparison, &mut |_| Treatment::Keep);
        let (id, now) = design.circuit.new_latch();
        design.latches.push(Latch { id, now, next, follows_time: false });
        agreements.push(!design.circuit.xor(now, comparison));
    }
    let agree = design.circuit.all(agreements);
    design.goes_on = design.circuit.and(design.goes_on, agree);
    agree
}
