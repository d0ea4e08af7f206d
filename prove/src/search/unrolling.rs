//! Bounded model checking: asks the solver for a run of one step, then of two, and so on.

use rustc_hash::FxHashMap;

use super::Plan;
use crate::circuit::{Circuit, Copier, LatchId, Lit, Node, Treatment};
use crate::design::Design;
use crate::effort::{Effort, Spent, Ticks};
use crate::solver::Solver;

const TICKS_PER_NODE: Ticks = 120;

pub(super) struct Unrolling<'a> {
    design: &'a Design,
    effort: &'a Effort<'a>,
    circuit: Circuit,
    solver: Solver<'a>,
    /// The latches before the next step.
    state: Vec<Lit>,
    /// Of each step, and the goals of the last.
    goes_on: Vec<Lit>,
    goals: Vec<Lit>,
    /// The step and the design's variable, by the node that stands for them.
    origins: FxHashMap<usize, (usize, Lit)>,
}

impl<'a> Unrolling<'a> {
    pub fn new(design: &'a Design, is_set: impl Fn(LatchId) -> bool, effort: &'a Effort) -> Self {
        Self {
            design,
            effort,
            circuit: Circuit::default(),
            solver: Solver::new(effort),
            state: design.latches.iter().map(|latch| is_set(latch.id).into()).collect(),
            goes_on: Vec::new(),
            goals: Vec::new(),
            origins: FxHashMap::default(),
        }
    }

    pub fn steps(&self) -> usize {
        self.goes_on.len()
    }

    pub fn add_step(&mut self) -> Result<(), Spent> {
        let (design, step) = (self.design, self.steps());
        self.effort.spend(design.circuit.size() as Ticks * TICKS_PER_NODE)?;
        if !self.effort.has_room_for(self.circuit.size() + design.circuit.size()) {
            return Err(Spent);
        }
        if let Some(&goes_on) = self.goes_on.last() {
            self.solver.require(&self.circuit, goes_on);
        }
        let mut copier = Copier::of(&design.circuit);
        design
            .latches
            .iter()
            .zip(&self.state)
            .for_each(|(latch, &value)| copier.set(latch.now, value));
        for (index, node) in design.circuit.nodes().iter().enumerate() {
            if let Node::Input(_) | Node::Output(_) = node {
                let (variable, (_, own)) = (Lit::of_node(index), self.circuit.new_input());
                copier.set(variable, own);
                self.origins.insert(own.node(), (step, variable));
            }
        }
        let mut get = |lit| copier.get(&mut self.circuit, lit, &mut |_| Treatment::Keep);
        self.state = design.latches.iter().map(|latch| get(latch.next)).collect();
        self.goals = design.goals.iter().map(|&goal| get(goal)).collect();
        self.goes_on.push(get(design.goes_on));
        Ok(())
    }

    /// A run that reaches one of these goals in its last step.
    pub fn plan_for(&mut self, goals: &[usize]) -> Result<Option<Plan>, Spent> {
        let any = self.circuit.any(goals.iter().map(|&goal| self.goals[goal]));
        if any == Lit::FALSE || !self.solver.can_hold(&self.circuit, &[any])? {
            return Ok(None);
        }
        let goal = goals
            .iter()
            .copied()
            .find(|&goal| self.solver.holds(self.goals[goal]))
            .unwrap_or(goals[0]);
        let roots = [&self.goes_on[..self.steps() - 1], &[self.goals[goal]]].concat();
        let mut steps = vec![Vec::new(); self.steps()];
        for reason in self.circuit.justify(&roots, |lit| self.solver.holds(lit)) {
            let (step, variable) = self.origins[&reason.node()];
            steps[step].push(variable.negated_if(reason.is_negated()));
        }
        Ok(Some(Plan { goal, steps }))
    }
}

/// From the start, until it finds a run or the share is spent. `depth` counts the steps in which there is none.
pub(super) fn find_plan(design: &Design, depth: &mut u64, effort: &Effort) -> Result<Plan, Spent> {
    let mut unrolling = Unrolling::new(design, |_| false, effort);
    let goals: Vec<usize> = (0..design.goals.len()).collect();
    loop {
        unrolling.add_step()?;
        if unrolling.steps() as u64 > *depth
            && let Some(plan) = unrolling.plan_for(&goals)?
        {
            return Ok(plan);
        }
        *depth = (*depth).max(unrolling.steps() as u64);
    }
}
