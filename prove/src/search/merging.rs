//! Takes latches and gates to be equal, and makes one of all that then comes out alike. Of two versions of a program
//! this leaves one, and what follows from the change.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::samples::Samples;
use crate::circuit::{Circuit, Copier, LatchId, Lit, Node, Treatment};
use crate::design::{Clock, Design, Guess, Latch, Merges, Twins};
use crate::effort::{Effort, Spent, Ticks};
use crate::solver::Solver;

const TICKS_PER_NODE: Ticks = 200;
/// One question gets one in so many of the ticks for all.
const QUESTIONS: Ticks = 40;

pub(super) struct Merged {
    /// It is sealed. Until an obligation holds, it does just what its source does.
    pub design: Design,
    /// When what has been merged differs.
    pub obligations: Vec<(Guess, Lit)>,
}

/// Finds the earlier gate that a gate is equal to, though it is built otherwise.
struct Sweeper<'a> {
    samples: Samples<'a>,
    /// By a sum of their signatures. Each is the one of its two literals that is usually 0.
    known: FxHashMap<u64, Vec<Lit>>,
    solver: Solver<'a>,
    effort: &'a Effort<'a>,
    ticks_left: Ticks,
    ticks_per_question: Ticks,
}

impl Sweeper<'_> {
    fn key(&self, lit: Lit) -> u64 {
        self.samples.signature(lit).iter().fold(0, |sum, lanes| sum.rotate_left(11) ^ lanes)
    }

    fn remember(&mut self, circuit: &Circuit, nodes: Range<usize>) {
        self.samples.extend(circuit);
        for lit in nodes.map(Lit::of_node).map(|lit| lit.negated_if(circuit.usual(lit))) {
            self.known.entry(self.key(lit)).or_default().push(lit);
        }
    }

    /// For a gate that has just been made.
    fn equal_of(&mut self, circuit: &Circuit, gate: Lit) -> Lit {
        self.samples.extend(circuit);
        let is_negated = circuit.usual(gate);
        let own = gate.negated_if(is_negated);
        let mut candidates = self.known.remove(&self.key(own)).unwrap_or_default();
        let mut found = None;
        let started = self.effort.spent();
        _ = self.effort.spend(2 * candidates.len() as Ticks);
        for &other in &candidates {
            if found.is_none()
                && self.effort.spent() - started < self.ticks_per_question
                && self.samples.agree(own, other)
            {
                found = self.are_equal(circuit, own, other).then_some(other);
            }
        }
        self.ticks_left = self.ticks_left.saturating_sub(self.effort.spent() - started);
        if found.is_none() {
            candidates.push(own);
        }
        self.known.insert(self.key(own), candidates);
        found.map_or(gate, |other| other.negated_if(is_negated))
    }

    fn are_equal(&mut self, circuit: &Circuit, a: Lit, b: Lit) -> bool {
        let can_differ = |solver: &mut Solver| {
            Ok::<_, Spent>(
                solver.can_hold(circuit, &[a, !b])? || solver.can_hold(circuit, &[!a, b])?,
            )
        };
        let answer = self.effort.at_most(self.ticks_per_question, || can_differ(&mut self.solver));
        if let Ok(true) = answer {
            self.samples.add_solution(circuit, &self.solver);
        }
        matches!(answer, Ok(false))
    }
}

/// The solver gets `ticks` for the gates that depend on what is merged.
pub(super) fn merge(
    source: &Design,
    merges: &Merges,
    twins: &[Twins],
    ticks: Ticks,
    effort: &Effort,
) -> Result<Merged, Spent> {
    effort.spend(0)?;
    let by_id: FxHashMap<LatchId, &Latch> =
        source.latches.iter().map(|latch| (latch.id, latch)).collect();
    let substitute = |id: LatchId| match merges.get(&id)? {
        None => Some([Lit::FALSE; 2]),
        Some(other) => by_id.get(other).map(|other| [other.now, other.next]),
    };
    let mut treat = |node| match node {
        Node::Latch(id) => {
            substitute(id).map_or(Treatment::Keep, |[now, _]| Treatment::Replace(now))
        }
        _ => Treatment::Keep,
    };
    let (mut circuit, mut copier) = (Circuit::default(), Copier::of(&source.circuit));
    let twins: FxHashMap<usize, &Twins> =
        twins.iter().map(|twins| (twins.new.node(), twins)).collect();
    let is_affected = affected(&source.circuit, |index, node| match node {
        Node::Latch(id) => substitute(id).is_some(),
        _ => twins.contains_key(&index),
    });
    let (affected, others): (Vec<Lit>, Vec<Lit>) =
        (0..is_affected.len()).map(Lit::of_node).partition(|lit| is_affected[lit.node()]);
    others.into_iter().for_each(|lit| _ = copier.get(&mut circuit, lit, &mut treat));

    let (samples, solver) = (Samples::new(effort), Solver::new(effort));
    let mut sweeper = Sweeper {
        samples,
        known: FxHashMap::default(),
        solver,
        effort,
        ticks_left: ticks,
        ticks_per_question: ticks / QUESTIONS,
    };
    if ticks > 0 && !affected.is_empty() {
        sweeper.remember(&circuit, 0..circuit.size());
    }
    let mut obligations = Vec::new();
    for lit in affected {
        let size = circuit.size();
        let mut image = copier.get(&mut circuit, lit, &mut treat);
        let is_gate = matches!(source.circuit.nodes()[lit.node()], Node::And(..));
        if is_gate && image.node() >= size && sweeper.ticks_left > 0 {
            image = sweeper.equal_of(&circuit, image);
        }
        if let Some(own) = twins.get(&lit.node()).filter(|_| is_gate)
            && let Some(old) = copier.image(own.old.negated_if(own.new.is_negated()))
        {
            obligations.push((Guess::Twins(own.id), circuit.xor(image, old)));
            image = old;
        }
        copier.set(lit, image);
    }
    _ = effort.spend(source.circuit.size() as Ticks * TICKS_PER_NODE);

    let image = |lit: Lit| copier.image(lit).unwrap_or(lit);
    let images = |lits: &[Lit]| lits.iter().copied().map(image).collect::<Vec<_>>();
    let mut latches = Vec::new();
    for latch in &source.latches {
        let Some([_, others_next]) = substitute(latch.id) else {
            latches.push(Latch { now: image(latch.now), next: image(latch.next), ..*latch });
            continue;
        };
        let differs = circuit.xor(image(latch.next), image(others_next));
        obligations.push((Guess::Latch(latch.id), circuit.and(image(source.goes_on), differs)));
    }
    obligations.retain(|&(_, lit)| lit != Lit::FALSE);
    let clock = |clock: &Clock| Clock {
        runs: image(clock.runs),
        left: images(&clock.left),
        anchors: images(&clock.anchors),
    };
    let design = Design {
        circuit,
        latches,
        clocks: source.clocks.iter().map(clock).collect(),
        leap: images(&source.leap),
        cycle: source.cycle,
        goes_on: image(source.goes_on),
        goals: images(&source.goals),
        twins: source.twins_in(&copier),
    };
    Ok(Merged { design, obligations })
}

/// For each node, whether it depends on one that is merged within a scan.
fn affected(circuit: &Circuit, is_merged: impl Fn(usize, Node) -> bool) -> Vec<bool> {
    let mut all: Vec<bool> = Vec::with_capacity(circuit.size());
    for (index, node) in circuit.nodes().iter().enumerate() {
        all.push(match *node {
            _ if is_merged(index, *node) => true,
            Node::False | Node::Input(_) | Node::Latch(_) => false,
            Node::And(a, b) => all[a.node()] || all[b.node()],
            Node::Output(_) if circuit.nodes()[index - 1] == *node => all[index - 1],
            Node::Output(id) => circuit.part(id).arguments.iter().any(|bit| all[bit.node()]),
        });
    }
    all
}
