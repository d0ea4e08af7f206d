//! Decides whether any goal can be reached. All parts are left open at first, and each run that cannot be
//! followed says which to close.

use std::collections::BTreeSet;

use super::following::{Followed, Guide};
use super::path::{Fields, Path};
use super::simulator::Simulator;
use super::{Plan, reachability, timing, unrolling};
use crate::circuit::{Operation, PartId, Treatment};
use crate::design::{Design, Recipe};
use crate::effort::{Effort, Spent};

const MOST_AVOIDED: usize = 20;

/// A run that reaches some goals, as far as the model can tell.
pub(super) struct Decision {
    pub goals: Vec<usize>,
    pub path: Path,
    /// It does so with 0 for all that has no model. Else that has to give the right values.
    pub is_exact: bool,
    pub unknowns: Vec<&'static str>,
}

/// `None` if no goal can be reached. The source is sealed. `depth` counts the steps in which no goal is reached.
pub(super) fn decide(
    source: &Design,
    fields: &Fields,
    may_leap: bool,
    depth: &mut u64,
    effort: &Effort,
) -> Result<Option<Decision>, Spent> {
    let goals = &source.goals[..];
    let mut closed = BTreeSet::new();
    let mut exact = None;
    // No looser design has a shorter run than this.
    let mut shortest = 0;
    loop {
        let parts =
            |part, _| if closed.contains(&part) { Treatment::Close } else { Treatment::Open };
        let open = source.derive(
            goals,
            Recipe { parts: &parts, can_leap: false, ..Recipe::SEALED },
            effort,
        )?;
        let plan = find_plan(&open.design, &mut shortest, effort);
        *depth = shortest.max(*depth);
        let Some(plan) = plan? else { return Ok(None) };
        let exact = match &exact {
            Some(exact) => exact,
            None => exact.insert(source.derive(goals, Recipe::EXACT, effort)?),
        };
        let guide = Guide::new(source, &open, exact);
        let follow = |plan: &Plan| {
            let wanted: Vec<usize> = (0..goals.len()).collect();
            let mut simulator = Simulator::new(&exact.design, fields);
            simulator.may_leap = may_leap;
            effort.with_part(8, || guide.follow(plan, &wanted, &mut simulator, effort))
        };
        let followed = follow(&plan);
        let followed = effort
            .with_part(2, || avoid(&open.design, &followed, shortest, follow, effort))
            .unwrap_or(followed);
        if !followed.reached.is_empty() {
            return Ok(Some(Decision {
                is_exact: true,
                goals: followed.reached,
                path: followed.path,
                unknowns: exact.design.unknowns(),
            }));
        }
        let blamed = blame(source, &followed, &closed);
        if blamed.is_empty() {
            let unknowns = followed.wrong.iter().filter_map(|&part| {
                match source.circuit.part(part).operation {
                    Operation::Unknown(name) => Some(name),
                    _ => None,
                }
            });
            let unknowns = unknowns.collect::<BTreeSet<_>>().into_iter().collect();
            return Ok(Some(Decision {
                goals: vec![plan.goal],
                is_exact: false,
                path: followed.path,
                unknowns,
            }));
        }
        let is_time_to_blame =
            blamed.iter().any(|&part| source.circuit.part(part).operation == Operation::Time);
        closed.extend(arithmetic_before(source, &blamed));
        closed.extend(blamed);
        if is_time_to_blame
            && effort
                .with_part(3, || timing::proves(source, &closed, exact, fields, effort))
                .unwrap_or(false)
        {
            return Ok(None);
        }
    }
}

fn find_plan(design: &Design, depth: &mut u64, effort: &Effort) -> Result<Option<Plan>, Spent> {
    let decided = effort.with_part(2, || reachability::decide(design, depth, effort));
    decided.or_else(|Spent| unrolling::find_plan(design, depth, effort).map(Some))
}

/// Looks for a run that does without what has not come. That proves nothing, but is far cheaper than exact timers.
fn avoid(
    design: &Design,
    first: &Followed,
    mut shortest: u64,
    follow: impl Fn(&Plan) -> Followed,
    effort: &Effort,
) -> Option<Followed> {
    let mut never_came = Some(first.never_came.clone()).filter(|lits| !lits.is_empty())?;
    let mut design = design.clone();
    for _ in 0..MOST_AVOIDED {
        let comes = design.circuit.all(never_came);
        for lit in design.goals.iter_mut().chain([&mut design.goes_on]) {
            *lit = design.circuit.and(*lit, !comes);
        }
        let plan = find_plan(&design, &mut shortest, effort).ok()??;
        let followed = follow(&plan);
        if !followed.reached.is_empty() {
            return Some(followed);
        }
        never_came = Some(followed.never_came).filter(|lits| !lits.is_empty())?;
    }
    None
}

/// The parts to close next. Time is the most costly, and comes last.
fn blame(source: &Design, followed: &Followed, closed: &BTreeSet<PartId>) -> Vec<PartId> {
    let operation = |part: &PartId| source.circuit.part(*part).operation;
    let still_open = |parts: &[PartId], is_meant: fn(Operation) -> bool| -> Vec<PartId> {
        parts
            .iter()
            .copied()
            .filter(|part| !closed.contains(part) && is_meant(operation(part)))
            .collect()
    };
    let is_time = |operation| operation == Operation::Time;
    let all: Vec<PartId> = source.circuit.parts().map(|(part, _)| part).collect();
    let is_unknown_to_blame =
        followed.wrong.iter().any(|part| matches!(operation(part), Operation::Unknown(_)));
    let choices = [
        still_open(&followed.wrong, is_arithmetic),
        still_open(if followed.has_stopped { &all } else { &[] }, |operation| {
            operation == Operation::Stops
        }),
        still_open(&followed.wrong, is_time),
        // The waiting itself has changed something.
        still_open(if is_unknown_to_blame { &[] } else { &followed.relied_on }, is_time),
        still_open(if is_unknown_to_blame { &[] } else { &all }, |operation| {
            !matches!(operation, Operation::Unknown(_))
        }),
    ];
    choices.into_iter().find(|parts| !parts.is_empty()).unwrap_or_default()
}

/// All that these parts are computed from. Closing it one by one would take a round for each.
fn arithmetic_before(source: &Design, parts: &[PartId]) -> Vec<PartId> {
    let circuit = &source.circuit;
    let mut found = Vec::new();
    let mut latest: Vec<PartId> =
        parts.iter().copied().filter(|&part| is_arithmetic(circuit.part(part).operation)).collect();
    while !latest.is_empty() {
        let is_needed = circuit
            .cone(latest.iter().flat_map(|&part| circuit.part(part).arguments.iter().copied()));
        let is_new = |id: PartId| {
            !found.contains(&id)
                && circuit.outputs_of(id).iter().any(|output| is_needed[output.node()])
        };
        latest = circuit
            .parts()
            .filter(|&(id, part)| is_arithmetic(part.operation) && is_new(id))
            .map(|(id, _)| id)
            .collect();
        found.extend(&latest);
    }
    found
}

fn is_arithmetic(operation: Operation) -> bool {
    matches!(operation, Operation::Unary(_) | Operation::Binary(_))
}
