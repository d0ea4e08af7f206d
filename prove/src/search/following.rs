//! Follows a plan, which a solver has made with parts left open, on the exact design. It waits for the timers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Plan;
use super::path::{Path, Step};
use super::simulator::{Lanes, Simulator};
use crate::circuit::{InputId, Lit, Node, Operation, PartId};
use crate::design::{Derived, Design};
use crate::effort::Effort;

/// The lanes that take a step at once, that take it after the idle time, and that only wait.
const AT_ONCE: usize = 0;
const LATER: usize = 1;
const WAITING: usize = 2;

/// What a plan counts on a part to give, as a literal of the exact design.
#[derive(Clone, Copy)]
struct Expectation {
    part: PartId,
    is_of_time: bool,
    lit: Lit,
}

#[derive(Default)]
pub(super) struct Followed {
    pub path: Path,
    /// The goals that its last step reaches.
    pub reached: Vec<usize>,
    /// The parts that did not give what the plan counted on, and all that it did count on.
    pub wrong: Vec<PartId>,
    pub relied_on: Vec<PartId>,
    pub has_stopped: bool,
    /// What it has waited for in vain, or else first, as the plan has it.
    pub never_came: Vec<Lit>,
}

/// Leads from a design with open parts to the exact one.
pub(super) struct Guide<'a> {
    open: &'a Design,
    /// By the nodes of `open`.
    expectations: FxHashMap<usize, Expectation>,
}

impl<'a> Guide<'a> {
    /// Both are derived from the source.
    pub fn new(source: &Design, open: &'a Derived, exact: &Derived) -> Self {
        let mut expectations = FxHashMap::default();
        for (part, sealed) in source.circuit.parts() {
            for output in source.circuit.outputs_of(part) {
                if let Some((image, lit)) =
                    open.copier.image(output).zip(exact.copier.image(output))
                {
                    // A part that is closed may hand on the output of an earlier one.
                    let is_of_time = sealed.operation == Operation::Time;
                    let lit = lit.negated_if(image.is_negated());
                    expectations.entry(image.node()).or_insert(Expectation {
                        part,
                        is_of_time,
                        lit,
                    });
                }
            }
        }
        Self { open: &open.design, expectations }
    }

    /// From the state that all the simulator's lanes are in. Any of the `wanted` goals on the way ends it.
    pub fn follow(
        &self,
        plan: &Plan,
        wanted: &[usize],
        simulator: &mut Simulator,
        effort: &Effort,
    ) -> Followed {
        let mut followed = Followed::default();
        let design = simulator.design;
        for reasons in &plan.steps {
            let (inputs, expected) = self.split(reasons);
            followed.relied_on.extend(expected.iter().map(|expectation| expectation.part));
            let is_of_time = |reason: &&Lit| {
                self.expectations.get(&reason.node()).is_some_and(|own| own.is_of_time)
            };
            let timed: Vec<Lit> = reasons.iter().filter(is_of_time).copied().collect();
            let (writes, steps) = (writes_for(&inputs, simulator), followed.path.len());
            let lane =
                wait_and_step(&writes, &expected, wanted, simulator, &mut followed.path, effort);
            let is_wrong = |own: &&Expectation| {
                !simulator.holds(own.lit, lane.unwrap_or(AT_ONCE))
                    && (lane.is_some() || own.is_of_time)
            };
            followed
                .wrong
                .extend(expected.iter().filter(is_wrong).map(|expectation| expectation.part));
            let Some(lane) = lane else {
                followed.never_came = timed;
                break;
            };
            if followed.path.len() > steps + 1 && followed.never_came.is_empty() {
                followed.never_came = timed;
            }
            followed.has_stopped = !simulator.holds(design.goes_on, lane);
            followed.reached = wanted
                .iter()
                .copied()
                .filter(|&goal| simulator.holds(design.goals[goal], lane))
                .collect();
            if followed.has_stopped || !followed.reached.is_empty() {
                break;
            }
            simulator.commit_all_as(lane);
        }
        simulator.commit(0);
        followed
    }

    fn split(&self, reasons: &[Lit]) -> (Vec<(InputId, bool)>, Vec<Expectation>) {
        let (mut inputs, mut expected) = (Vec::new(), Vec::new());
        for reason in reasons {
            if let Node::Input(id) = self.open.circuit.nodes()[reason.node()] {
                inputs.push((id, !reason.is_negated()));
            } else if let Some(&own) = self.expectations.get(&reason.node()) {
                expected.push(Expectation { lit: own.lit.negated_if(reason.is_negated()), ..own });
            }
        }
        (inputs, expected)
    }
}

/// The bits that the plan says nothing of stay as they are.
fn writes_for(inputs: &[(InputId, bool)], simulator: &Simulator) -> Vec<(usize, u32)> {
    let fields = simulator.fields;
    let mut values: BTreeMap<usize, (u32, bool)> = BTreeMap::new();
    for &(id, is_on) in inputs {
        let Some((field, bit)) = fields.owner(id) else { continue };
        let (value, is_enabled) =
            values.entry(field).or_insert_with(|| (simulator.value_of(field, 0), false));
        match bit {
            Some(bit) => {
                *value = *value & !(1 << bit)
                    | (u32::from(is_on) << bit ^ fields.all[field].start & 1 << bit)
            }
            None => *is_enabled = is_on,
        }
    }
    let is_needed =
        |&(field, (value, is_enabled)): &(usize, (u32, bool))| match fields.all[field].enable {
            Some(_) => is_enabled,
            None => value != simulator.value_of(field, 0),
        };
    values.into_iter().filter(is_needed).map(|(field, (value, _))| (field, value)).collect()
}

/// Gives the lane in which the step is taken on time, which is left to be committed.
fn wait_and_step(
    writes: &[(usize, u32)],
    expected: &[Expectation],
    wanted: &[usize],
    simulator: &mut Simulator,
    path: &mut Path,
    effort: &Effort,
) -> Option<usize> {
    loop {
        let idle = simulator.idle_scans(0);
        let step = |lane| Step {
            skipped: if lane == AT_ONCE { 0 } else { idle.unwrap_or(0) },
            writes: if lane == WAITING { Vec::new() } else { writes.to_vec() },
        };
        [AT_ONCE, LATER, WAITING].into_iter().for_each(|lane| simulator.begin(lane, &step(lane)));
        let has_patience = simulator.evaluate(effort).is_ok();
        let of_time = expected.iter().filter(|expectation| expectation.is_of_time);
        let on_time =
            of_time.fold(Lanes::MAX, |lanes, expectation| lanes & simulator.lanes(expectation.lit));
        let on_time = wanted
            .iter()
            .fold(on_time, |lanes, &goal| lanes | simulator.lanes(simulator.design.goals[goal]));
        if let Some(lane) = [AT_ONCE, LATER].into_iter().find(|lane| on_time >> lane & 1 != 0) {
            path.push(step(lane));
            return Some(lane);
        }
        if !has_patience || idle.is_none() || !simulator.holds(simulator.design.goes_on, WAITING) {
            return None;
        }
        path.push(step(WAITING));
        simulator.commit_all_as(WAITING);
    }
}
