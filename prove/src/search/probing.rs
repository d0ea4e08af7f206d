//! Asks the solver for a few steps from one waypoint after another: to a goal, or else to a lure.

use rustc_hash::FxHashSet;

use super::Search;
use super::explorer::Explorer;
use super::following::Guide;
use super::hunting::Scene;
use super::path::Fields;
use super::simulator::{Lanes, Simulator};
use super::unrolling::Unrolling;
use crate::circuit::{Lit, Node};
use crate::design::{Derived, Design};
use crate::effort::Spent;

/// How far it looks from a waypoint.
const MOST_STEPS: usize = 6;

pub(super) struct Prober<'a> {
    scene: &'a Scene,
    open: &'a Design,
    guide: Guide<'a>,
    simulator: Simulator<'a>,
    /// Those that have been neither seen nor tried.
    lures: Vec<usize>,
}

impl<'a> Prober<'a> {
    /// Both designs are derived from the scene's.
    pub fn new(
        scene: &'a Scene,
        open: &'a Derived,
        exact: &'a Derived,
        fields: &'a Fields,
    ) -> Self {
        Self {
            scene,
            open: &open.design,
            guide: Guide::new(&scene.design, open, exact),
            simulator: Simulator::new(&exact.design, fields),
            lures: (scene.sought.len()..scene.design.goals.len()).collect(),
        }
    }

    pub fn probe(&mut self, search: &mut Search, explorer: &mut Explorer) -> Result<(), Spent> {
        let unseen: FxHashSet<Lit> = explorer.unseen.iter().copied().collect();
        self.lures.retain(|&lure| unseen.contains(&self.simulator.design.goals[lure]));
        while search.seeks_any(&self.scene.sought) {
            self.probe_from(explorer.choose_waypoint(), search, explorer)?;
        }
        Ok(())
    }

    fn probe_from(
        &mut self,
        waypoint: usize,
        search: &mut Search,
        explorer: &mut Explorer,
    ) -> Result<(), Spent> {
        let (effort, sought) = (search.effort, &self.scene.sought);
        let snapshot = explorer.waypoints[waypoint].snapshot.clone();
        let nodes = self.simulator.design.circuit.nodes();
        let set: FxHashSet<Node> = snapshot.iter().map(|&node| nodes[node as usize]).collect();
        let mut unrolling = Unrolling::new(self.open, |id| set.contains(&Node::Latch(id)), effort);
        let mut goals: Vec<usize> = (0..sought.len())
            .filter(|&index| search.standings[sought[index]].is_sought())
            .collect();
        while unrolling.steps() < MOST_STEPS {
            unrolling.add_step()?;
            loop {
                let ask = || {
                    unrolling
                        .plan_for(&goals)
                        .ok()?
                        .or_else(|| unrolling.plan_for(&self.lures).ok()?)
                };
                let Some(plan) = effort.with_part(3, ask) else { break };
                let wanted = [&goals[..], &[plan.goal]].concat();
                self.simulator.load(Lanes::MAX, &snapshot);
                let followed = effort.with_part(4, || {
                    self.guide.follow(&plan, &wanted, &mut self.simulator, effort)
                });
                let is_left =
                    |index: &usize| *index != plan.goal && !followed.reached.contains(index);
                goals.retain(is_left);
                self.lures.retain(is_left);
                let path = [explorer.path_to(waypoint), followed.path].concat();
                let reached: Vec<usize> = followed
                    .reached
                    .iter()
                    .filter_map(|&index| sought.get(index).copied())
                    .collect();
                if reached.iter().any(|&goal| search.standings[goal].is_sought()) {
                    search.tell(&reached, &path);
                }
                search.hints.push(path.clone());
                explorer.hints.push(path);
            }
        }
        Ok(())
    }
}
