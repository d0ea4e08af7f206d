//! Induction on guessed equalities: if all hold before a step and none can fail in it, all hold for ever.

use rustc_hash::FxHashMap;

use super::merging::{self, Merged};
use super::samples::Samples;
use crate::circuit::{LatchId, Lit};
use crate::design::{Design, Guess, Merges};
use crate::effort::{Effort, Spent, Ticks};
use crate::solver::Solver;

/// An equality gets one in so many of the ticks, and is dropped if that is too few.
const CHECKS: Ticks = 30;

/// For each latch, what it may always equal. The last guess is tried first.
pub(super) type Guesses = FxHashMap<LatchId, Vec<Option<LatchId>>>;

/// Those that have had the same values so far, and else the partners in the other version.
pub(super) fn guesses(partners: &Merges, signatures: &[(LatchId, u64)]) -> Guesses {
    let mut guesses: Guesses = partners.iter().map(|(&id, &partner)| (id, vec![partner])).collect();
    let mut firsts = FxHashMap::from_iter([(0, None)]);
    for &(id, signature) in signatures {
        let first = *firsts.entry(signature).or_insert(Some(id));
        if first != Some(id) && partners.get(&id) != Some(&first) {
            guesses.entry(id).or_default().push(first);
        }
    }
    guesses
}

/// The design with all the guesses made that hold together, and those guesses. Each attempt gives the solver
/// about so many ticks.
pub(super) fn merge(
    design: &Design,
    mut guesses: Guesses,
    ticks: Ticks,
    effort: &Effort,
) -> Result<(Design, Merges), Spent> {
    let mut sweeping = ticks;
    loop {
        let merges: Merges =
            guesses.iter().filter_map(|(&id, own)| Some((id, *own.last()?))).collect();
        let merged = merging::merge(design, &merges, &[], sweeping, effort)?;
        let failed = failing(&merged, ticks, effort)?;
        if failed.is_empty() {
            return Ok((merged.design, merges));
        }
        for guess in failed {
            if let Guess::Latch(id) = guess {
                guesses.get_mut(&id).and_then(Vec::pop);
            }
        }
        // A real difference spreads for many attempts, and no sweeping stops it.
        sweeping = (sweeping * 2 / 3).max(ticks / 10);
    }
}

fn failing(
    Merged { design, obligations }: &Merged,
    ticks: Ticks,
    effort: &Effort,
) -> Result<Vec<Guess>, Spent> {
    let (circuit, started) = (&design.circuit, effort.spent());
    let (mut samples, mut solver) = (Samples::new(effort), Solver::new(effort));
    let (mut left, mut failed) = (obligations.clone(), Vec::new());
    samples.extend(circuit);
    loop {
        failed.extend(
            left.extract_if(.., |(_, lit)| !samples.agree(*lit, Lit::FALSE)).map(|(id, _)| id),
        );
        let Some((id, lit)) = left.pop() else { return Ok(failed) };
        // What is this hard is seldom an equality.
        if !failed.is_empty() && effort.spent() - started > ticks {
            return Ok(failed
                .into_iter()
                .chain([id])
                .chain(left.into_iter().map(|(id, _)| id))
                .collect());
        }
        let answer = effort.at_most(ticks / CHECKS, || solver.can_hold(circuit, &[lit]));
        if let Ok(true) = answer {
            samples.add_solution(circuit, &solver);
        }
        if answer.unwrap_or(true) {
            failed.push(id);
        }
        effort.spend(0)?;
    }
}
