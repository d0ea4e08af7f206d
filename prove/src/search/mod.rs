//! Finds out which goals of a design can be reached. The engines take turns, in rounds whose shares double.

mod equalities;
mod explorer;
mod following;
mod habit;
mod hunting;
mod likeness;
mod merging;
mod path;
mod playing;
mod probing;
mod proving;
mod reachability;
mod refining;
mod samples;
mod simulator;
mod timing;
mod unrolling;

pub(crate) use path::{Field, Fields, Step};

use crate::circuit::{LatchId, Lit};
use crate::design::{Design, Namesakes, Recipe};
use crate::effort::{Effort, MILLISECOND, Spent, Ticks};
use likeness::Likeness;
use path::Path;
use proving::Extent;

/// A smaller share would go in making the designs that an engine works on.
const FIRST_SHARE: Ticks = 5 * MILLISECOND;
const FIRST_SHARE_PER_NODE: Ticks = 1_500;
/// For the solver, in each attempt to make one of two versions.
const FIRST_MERGE: Ticks = 100 * MILLISECOND;
/// Where no proof is possible, the search for a run ends after this share.
const LAST_HOPELESS_SHARE: Ticks = 1_000 * MILLISECOND;

/// A run of a design with open parts.
struct Plan {
    goal: usize,
    /// For each step, the values that it needs of inputs and of open parts.
    steps: Vec<Vec<Lit>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Open,
    Unreachable,
    Reached,
    /// The model can reach it by way of these, and the real CPU has not.
    Doubtful(Vec<&'static str>),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Standing {
    pub state: State,
    /// No run of this many scans reaches it.
    pub depth: u64,
}

impl Standing {
    pub fn is_sought(&self) -> bool {
        matches!(self.state, State::Open | State::Doubtful(_))
    }
}

/// What is still worth doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prospect {
    Open,
    /// Nothing more can be proved, though a run may be found.
    Hopeless,
    Settled,
}

/// Knows what the goals mean.
pub(crate) trait Judge {
    /// Plays a run on the real CPU, which by the model reaches these goals. Gives all that are newly reached.
    fn hear(&mut self, claimed: &[usize], path: &[Step], standings: &[Standing]) -> Vec<usize>;

    fn prospect(&self, standings: &[Standing]) -> Prospect;
}

pub(crate) struct Search<'a> {
    /// It is sealed, and has only what the goals that are still sought depend on.
    base: Design,
    fields: &'a Fields,
    likeness: Likeness,
    standings: Vec<Standing>,
    hints: Vec<Path>,
    /// Where the proofs of single goals go on.
    next_goal: usize,
    /// Whether a plan is followed with leaps.
    may_leap: bool,
    judge: &'a mut dyn Judge,
    effort: &'a Effort<'a>,
}

/// Until the judge is content, or the effort ends.
pub(crate) fn search<'a>(
    design: Design,
    fields: &'a Fields,
    namesakes: Namesakes,
    judge: &'a mut dyn Judge,
    effort: &'a Effort<'a>,
) -> Vec<Standing> {
    let mut search = Search {
        standings: vec![Standing::default(); design.goals.len()],
        base: design,
        fields,
        likeness: Likeness::new(namesakes),
        hints: Vec::new(),
        next_goal: 0,
        may_leap: true,
        judge,
        effort,
    };
    _ = search.run();
    search.standings
}

impl Search<'_> {
    fn run(&mut self) -> Result<(), Spent> {
        self.tell(&[], &[Step::default()]);
        self.adopt(self.base.derive(&self.base.goals, Recipe::SEALED, self.effort)?.design);
        self.merge(&[], FIRST_MERGE)?;
        let first_share = FIRST_SHARE + FIRST_SHARE_PER_NODE * self.base.circuit.size() as Ticks;
        for round in 0.. {
            let share = first_share << round.min(20);
            match self.prospect() {
                Prospect::Settled => break,
                Prospect::Hopeless if round > 2 && share > LAST_HOPELESS_SHARE => break,
                _ => self.round(round, share)?,
            }
        }
        Ok(())
    }

    fn round(&mut self, round: u64, share: Ticks) -> Result<(), Spent> {
        let effort = self.effort;
        self.narrow()?;
        if let Some(calm) = self.calm_design()? {
            self.hunt(&calm, share / 2, round)?;
            _ = effort.within(2 * share, || self.prove_all(&calm, Extent::Part));
            self.narrow()?;
        }
        let mut signatures = self.hunt(&self.base.clone(), share / 2, round)?;
        self.narrow()?;
        let base = self.base.clone();
        _ = effort.within(2 * share, || self.prove_all(&base, Extent::Whole));
        _ = effort.within(share, || self.prove_each(&base, share));
        if self.prospect() == Prospect::Open {
            // The partners alone get further in the same time.
            if round % 2 == 1 && self.likeness.has_two_versions() {
                signatures.clear();
            }
            _ = effort.within(share, || self.merge(&signatures, share / 2));
        }
        if !self.is_settled() {
            effort.within(share / 2, || self.wait());
        }
        if self.prospect() == Prospect::Hopeless || !self.base.unknowns().is_empty() {
            _ = effort.within(share / 4, || self.play(round));
        }
        Ok(())
    }

    fn prospect(&self) -> Prospect {
        self.judge.prospect(&self.standings)
    }

    fn is_settled(&self) -> bool {
        self.prospect() == Prospect::Settled
    }

    fn goals_where(&self, is_meant: impl Fn(&Standing) -> bool) -> Vec<usize> {
        (0..self.standings.len()).filter(|&goal| is_meant(&self.standings[goal])).collect()
    }

    fn tell(&mut self, claimed: &[usize], path: &[Step]) {
        let reached = self.judge.hear(claimed, path, &self.standings);
        if !reached.is_empty() {
            self.hints.push(path.to_vec());
        }
        reached.into_iter().for_each(|goal| self.standings[goal].state = State::Reached);
    }

    fn adopt(&mut self, base: Design) {
        for (standing, &goal) in self.standings.iter_mut().zip(&base.goals) {
            if goal == Lit::FALSE && standing.is_sought() {
                standing.state = State::Unreachable;
            }
        }
        self.base = base;
    }

    /// Drops what only the goals that are decided need.
    fn narrow(&mut self) -> Result<(), Spent> {
        let all = self.base.goals.iter().zip(&self.standings);
        let goals: Vec<Lit> = all
            .map(|(&goal, standing)| if standing.is_sought() { goal } else { Lit::FALSE })
            .collect();
        if goals != self.base.goals && !self.is_settled() {
            self.adopt(self.base.derive(&goals, Recipe::SEALED, self.effort)?.design);
        }
        self.effort.spend(0)
    }

    fn merge(&mut self, signatures: &[(LatchId, u64)], ticks: Ticks) -> Result<(), Spent> {
        let guesses = equalities::guesses(&self.likeness.partners, signatures);
        let (merged, merges) = equalities::merge(&self.base, guesses, ticks, self.effort)?;
        self.likeness.follow(&merges);
        self.adopt(merged.derive(&merged.goals, Recipe::SEALED, self.effort)?.design);
        Ok(())
    }
}
