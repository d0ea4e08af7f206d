//! Looks for runs with the explorer, and in turns with the solver from its waypoints.

use rustc_hash::FxHashSet;

use super::Search;
use super::explorer::Explorer;
use super::probing::Prober;
use super::simulator::LANES;
use crate::circuit::{LatchId, Lit, Node, Operation, Treatment};
use crate::design::{Design, Guess, Recipe};
use crate::effort::{Spent, Ticks};

/// The explorer and the solver take turns.
const TURNS: Ticks = 4;
/// The latest runs that an explorer goes on from.
const HINTS: usize = 64;
/// How far it goes on after two versions have parted.
const FOLLOWING_STEPS: usize = 100;
/// A goal that the real CPU does not reach is told of this often in one turn.
const ATTEMPTS: u8 = 3;

/// The goals that are sought, and after them the lures: states that may be on the way to one.
pub(super) struct Scene {
    pub design: Design,
    pub sought: Vec<usize>,
    /// The first lures say that two versions differ in these.
    differences: Vec<Guess>,
}

impl<'a> Search<'a> {
    /// With its settings left alone a plant may be a far smaller design, and a story is a likelier one.
    pub(super) fn calm_design(&self) -> Result<Option<Design>, Spent> {
        let settings = self.fields.all.iter().filter(|field| field.is_setting);
        let inputs = settings.flat_map(|field| field.bits.iter().copied().chain(field.enable));
        let held: FxHashSet<Node> = inputs
            .map(Node::Input)
            .filter(|&input| self.base.circuit.find(input).is_some())
            .collect();
        if held.is_empty() {
            return Ok(None);
        }
        let held = self.base.held_with(held, self.effort);
        let recipe = Recipe { held: Some(&held), ..Recipe::SEALED };
        let calm = self.base.derive(&self.base.goals, recipe, self.effort)?.design;
        Ok((10 * calm.circuit.size() < 9 * self.base.circuit.size()).then_some(calm))
    }

    /// Where two versions have just parted within, more is likely to follow at once.
    pub(super) fn follow_up(&mut self, design: &Design) -> Result<(), Spent> {
        let scene = self.scene(design);
        let exact = scene.design.derive(&scene.design.goals, Recipe::EXACT, self.effort)?.design;
        let mut explorer = self.explorer(&scene, &exact, self.effort.spent());
        explorer.hints = vec![self.hints.last().cloned().unwrap_or_default(); LANES];
        let steps = explorer.hints[0].len() + FOLLOWING_STEPS;
        _ = self.effort.at_most(3 * (steps * exact.circuit.size()) as Ticks, || {
            self.explore(&mut explorer, &scene.sought)
        });
        self.part(&scene, &explorer);
        Ok(())
    }

    fn explorer<'e>(&self, scene: &Scene, exact: &'e Design, seed: u64) -> Explorer<'e>
    where
        'a: 'e,
    {
        let mut explorer = Explorer::new(exact, self.fields, seed);
        explorer.signs_of_difference =
            exact.goals[scene.sought.len()..][..scene.differences.len()].to_vec();
        explorer
    }

    /// Gives the signature of each latch.
    pub(super) fn hunt(
        &mut self,
        design: &Design,
        share: Ticks,
        seed: u64,
    ) -> Result<Vec<(LatchId, u64)>, Spent> {
        let effort = self.effort;
        let scene = self.scene(design);
        if !self.seeks_any(&scene.sought) {
            return Ok(Vec::new());
        }
        let exact = scene.design.derive(&scene.design.goals, Recipe::EXACT, effort)?;
        let mut explorer = self.explorer(&scene, &exact.design, seed);
        explorer.hints = self.hints.iter().rev().take(HINTS).cloned().collect();
        _ = effort.within(share / TURNS, || self.explore(&mut explorer, &scene.sought));
        if self.seeks_any(&scene.sought) {
            let parts = |_, operation| {
                if operation == Operation::Time { Treatment::Open } else { Treatment::Close }
            };
            let recipe = Recipe { parts: &parts, can_leap: false, ..Recipe::SEALED };
            let open = scene.design.derive(&scene.design.goals, recipe, effort)?;
            let mut prober = Prober::new(&scene, &open, &exact, self.fields);
            for _ in 1..TURNS {
                _ = effort.within(share / TURNS, || prober.probe(self, &mut explorer));
                _ = effort.within(share / TURNS, || self.explore(&mut explorer, &scene.sought));
            }
        }
        self.part(&scene, &explorer);
        self.hints.extend(explorer.best_paths(HINTS / 4));
        self.hints.drain(..self.hints.len().saturating_sub(HINTS));
        let signatures: Vec<_> =
            exact.design.latches.iter().map(|latch| latch.id).zip(explorer.signatures).collect();
        Ok(signatures)
    }

    /// Forgets the guesses that the explorer has seen to be wrong.
    fn part(&mut self, scene: &Scene, explorer: &Explorer) {
        let unseen: FxHashSet<Lit> = explorer.unseen.iter().copied().collect();
        let signs = scene.differences.iter().zip(&explorer.signs_of_difference);
        for (&guess, _) in signs.filter(|&(_, sign)| *sign != Lit::FALSE && !unseen.contains(sign))
        {
            self.likeness.forget(guess);
        }
    }

    pub(super) fn seeks_any(&self, goals: &[usize]) -> bool {
        goals.iter().any(|&goal| self.standings[goal].is_sought()) && !self.is_settled()
    }

    fn scene(&self, base: &Design) -> Scene {
        let mut design = base.clone();
        let mut sought = self.goals_where(|standing| standing.is_sought());
        sought.retain(|&goal| base.goals[goal] != Lit::FALSE);
        design.goals = sought.iter().map(|&goal| base.goals[goal]).collect();
        let latch_of = |id| base.circuit.find(Node::Latch(id));
        let latches = base.latches.iter().filter_map(|latch| {
            let other = self.likeness.counterpart(latch.id)?;
            Some((Guess::Latch(latch.id), latch.now, other.map_or(Some(Lit::FALSE), latch_of)?))
        });
        let twins = base.twins.iter().map(|twins| (Guess::Twins(twins.id), twins.new, twins.old));
        let mut differences = Vec::new();
        for (guess, new, old) in twins.chain(latches) {
            design.goals.push(design.circuit.xor(new, old));
            differences.push(guess);
        }
        design
            .goals
            .extend(base.latches.iter().filter(|latch| !latch.follows_time).map(|latch| latch.now));
        Scene { design, sought, differences }
    }

    fn explore(&mut self, explorer: &mut Explorer, sought: &[usize]) -> Result<(), Spent> {
        let mut attempts = vec![0; sought.len()];
        explorer.wanted =
            (0..sought.len()).filter(|&index| self.standings[sought[index]].is_sought()).collect();
        let mut goes_on = self.seeks_any(sought);
        while goes_on {
            for (index, path) in explorer.step(self.effort)? {
                if self.standings[sought[index]].is_sought() {
                    self.tell(&[sought[index]], &path);
                    goes_on = self.seeks_any(sought);
                }
                attempts[index] += 1;
                if attempts[index] < ATTEMPTS && self.standings[sought[index]].is_sought() {
                    explorer.wanted.push(index);
                }
            }
        }
        Ok(())
    }
}
