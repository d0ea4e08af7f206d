//! Decides goals while it takes two versions to be alike wherever they have been so far. Then it deals with one
//! version and the change. That they can differ there is a goal too, and each run that shows so moves the front on.

use super::merging::{self, Merged};
use super::refining::{self, Decision};
use super::{Search, State};
use crate::circuit::Lit;
use crate::design::{Design, Recipe};
use crate::effort::{MILLISECOND, Spent, Ticks};

const TICKS_FOR_SWEEPING: Ticks = 10 * MILLISECOND;

/// How much of the program's behaviour a design has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// It can only refute.
    Part,
}

impl Search<'_> {
    pub(super) fn prove_all(&mut self, design: &Design, extent: Extent) -> Result<(), Spent> {
        self.prove(design, extent, self.goals_where(|standing| standing.state == State::Open))
    }

    /// Each goal by itself, since one that is hard would hold up the others.
    pub(super) fn prove_each(&mut self, design: &Design, share: Ticks) -> Result<(), Spent> {
        let mut open = self.goals_where(|standing| standing.state == State::Open);
        let count = open.len() as Ticks;
        if count < 2 {
            return Ok(());
        }
        let earlier = open.partition_point(|&goal| goal < self.next_goal);
        open.rotate_left(earlier);
        for goal in open {
            self.effort.spend(0)?;
            self.next_goal = goal + 1;
            _ = self
                .effort
                .at_most(share / count.min(3), || self.prove(design, Extent::Whole, vec![goal]));
        }
        Ok(())
    }

    fn prove(
        &mut self,
        design: &Design,
        extent: Extent,
        mut goals: Vec<usize>,
    ) -> Result<(), Spent> {
        loop {
            goals.retain(|&goal| self.standings[goal].state == State::Open);
            if goals.is_empty() || self.is_settled() {
                return Ok(());
            }
            let Merged { design: mut merged, obligations } = self.merged_cone(design, &goals)?;
            merged.goals.extend(obligations.iter().map(|&(_, lit)| lit));
            let mut depth = 0;
            let decision =
                refining::decide(&merged, self.fields, self.may_leap, &mut depth, self.effort);
            if extent == Extent::Whole {
                self.record(&goals, depth, matches!(decision, Ok(None)));
            }
            let Some(mut decision) = decision? else { return Ok(()) };
            let failed: Vec<usize> =
                decision.goals.extract_if(.., |index| *index >= goals.len()).collect();
            decision.goals.iter_mut().for_each(|index| *index = goals[*index]);
            self.try_out(decision)?;
            if !failed.is_empty() {
                failed
                    .iter()
                    .for_each(|index| self.likeness.forget(obligations[index - goals.len()].0));
                self.follow_up(design)?;
            }
        }
    }

    fn record(&mut self, goals: &[usize], depth: u64, are_unreachable: bool) {
        for &goal in goals {
            let standing = &mut self.standings[goal];
            standing.depth = standing.depth.max(depth);
            if are_unreachable {
                standing.state = State::Unreachable;
            }
        }
    }

    /// A goal that the model reaches and the real CPU does not can never be proved.
    fn try_out(
        &mut self,
        Decision { mut goals, path, is_exact, unknowns }: Decision,
    ) -> Result<(), Spent> {
        self.tell(if is_exact { &goals } else { &[] }, &path);
        let has_leapt = is_exact && path.iter().any(|step| step.skipped > 0);
        self.hints.push(path);
        // A replay that was cut short says nothing.
        if self.effort.ending().is_some() {
            return Err(Spent);
        }
        goals.retain(|&goal| self.standings[goal].state == State::Open);
        if has_leapt && !goals.is_empty() {
            // A scan can look idle and yet restart a timer, or compare its time.
            self.may_leap = false;
        } else {
            goals
                .iter()
                .for_each(|&goal| self.standings[goal].state = State::Doubtful(unknowns.clone()));
        }
        Ok(())
    }

    fn merged_cone(&self, design: &Design, goals: &[usize]) -> Result<Merged, Spent> {
        let lits: Vec<Lit> = goals.iter().map(|&goal| design.goals[goal]).collect();
        let cone = design.derive(&lits, Recipe::SEALED, self.effort)?.design;
        let twins = self.likeness.twins_of(&cone);
        merging::merge(&cone, &self.likeness.partners, &twins, TICKS_FOR_SWEEPING, self.effort)
    }
}
