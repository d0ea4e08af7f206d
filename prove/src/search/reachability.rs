//! IC3, or property-directed reachability: learns which states cannot be reached in one step, in two, and so on,
//! until what it has learnt holds for any number.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Plan;
use crate::circuit::{Lit, Node};
use crate::design::Design;
use crate::effort::{Effort, Spent, Ticks};
use crate::solver::{Solver, Term};

/// A solver slows down with each gate that it has ever heard of. It is replaced when it has this many variables
/// more than twice those of its first question.
const SPARE_VARIABLES: usize = 1_500;
/// Making a cube smaller ends after this many failures in a row.
const MOST_FAILURES: u32 = 6;

/// The states in which some latches have given values. It is sorted.
type Cube = Vec<Lit>;

fn holds_at_start(cube: &[Lit]) -> bool {
    cube.iter().all(|lit| lit.is_negated())
}

fn is_within(inner: &[Lit], outer: &[Lit]) -> bool {
    outer.len() <= inner.len() && outer.iter().all(|lit| inner.binary_search(lit).is_ok())
}

/// From all its states, these inputs lead to those of its successor, or to the goal.
struct Threat {
    cube: Cube,
    inputs: Vec<Lit>,
    successor: Option<usize>,
}

struct Frames<'a> {
    design: &'a Design,
    effort: &'a Effort<'a>,
    /// By a latch's node: its next value, and in how many lemmas it has been.
    nexts: Vec<Lit>,
    activity: Vec<u32>,
    /// Each cube is out of reach for as many steps as its frame's number.
    blocked: Vec<Vec<Cube>>,
    solver: Solver<'a>,
    /// Each switches one frame on, and with it all later ones. Frame 0 is the start.
    switches: Vec<Term>,
    /// After its first question.
    first_size: Option<usize>,
}

impl Frames<'_> {
    fn next(&self, lit: Lit) -> Lit {
        self.nexts[lit.node()].negated_if(lit.is_negated())
    }

    fn add_switch(&mut self) {
        let switch = self.solver.new_term();
        if let Some(&earlier) = self.switches.last() {
            self.solver.add_clause([!earlier, switch]);
        }
        self.switches.push(switch);
    }

    fn exclude(&mut self, switch: Term, cube: &[Lit]) {
        let terms: Vec<Term> =
            cube.iter().map(|&lit| !self.solver.term(&self.design.circuit, lit)).collect();
        self.solver.add_clause(terms.into_iter().chain([!switch]));
    }

    fn renew_solver(&mut self) {
        self.solver = Solver::new(self.effort);
        (self.switches, self.first_size) = (Vec::new(), None);
        _ = self.effort.spend(
            self.nexts.len() as Ticks + 500 * self.blocked.iter().flatten().count() as Ticks,
        );
        for (frame, cubes) in self.blocked.clone().iter().enumerate() {
            self.add_switch();
            cubes.iter().for_each(|cube| self.exclude(self.switches[frame], cube));
        }
    }

    /// Whether a state of the frame can make these true. Each latch that matters is 0 at the start.
    fn can_hold(
        &mut self,
        frame: usize,
        outside: Option<&[Lit]>,
        wanted: &[Lit],
    ) -> Result<bool, Spent> {
        if self.first_size.is_some_and(|first| self.solver.size() > 2 * first + SPARE_VARIABLES) {
            self.renew_solver();
        }
        let circuit = &self.design.circuit;
        let mut assumed = vec![self.switches[frame]];
        assumed.extend(wanted.iter().map(|&lit| self.solver.term(circuit, lit)));
        self.first_size.get_or_insert(self.solver.size());
        if frame == 0 {
            let known =
                self.design.latches.iter().filter_map(|latch| self.solver.known_term(!latch.now));
            assumed.splice(0..0, known);
        }
        let Some(cube) = outside.filter(|_| frame > 0) else { return self.solver.solve(&assumed) };
        let switch = self.solver.new_term();
        self.exclude(switch, cube);
        assumed.insert(0, switch);
        let answer = self.solver.solve(&assumed);
        self.solver.retire(switch);
        answer
    }

    fn entry(&self, cube: &[Lit]) -> Vec<Lit> {
        [self.design.goes_on].into_iter().chain(cube.iter().map(|&lit| self.next(lit))).collect()
    }

    /// If no step from outside it in the frame before leads into the cube: the part of it that shows that.
    fn core_of(&mut self, cube: &[Lit], frame: usize) -> Result<Option<Cube>, Spent> {
        if self.can_hold(frame - 1, Some(cube), &self.entry(cube))? {
            return Ok(None);
        }
        let mut culprits: Vec<Term> = self.solver.culprits().collect();
        culprits.sort_unstable();
        let is_blamed = |&lit: &Lit| {
            self.solver
                .known_term(self.next(lit))
                .is_some_and(|term| culprits.binary_search(&term).is_ok())
        };
        let mut core: Cube = cube.iter().copied().filter(is_blamed).collect();
        if holds_at_start(&core) {
            core.extend(cube.iter().find(|lit| !lit.is_negated()));
            core.sort_unstable();
        }
        Ok(Some(core))
    }

    /// From the solution that has just been found.
    fn threat(&self, wanted: &[Lit], successor: Option<usize>) -> Threat {
        let circuit = &self.design.circuit;
        _ = self.effort.spend(3 * self.solver.size() as Ticks);
        let reasons = circuit.justify(wanted, |lit| self.solver.holds(lit));
        let is_latch = |lit: &Lit| matches!(circuit.nodes()[lit.node()], Node::Latch(_));
        let (mut cube, inputs): (Cube, _) = reasons.into_iter().partition(is_latch);
        cube.sort_unstable();
        Threat { cube, inputs, successor }
    }

    fn generalise(&mut self, mut cube: Cube, frame: usize) -> Result<Cube, Spent> {
        let mut order = cube.clone();
        order.sort_by_key(|lit| self.activity[lit.node()]);
        let mut failures = 0;
        for dropped in order {
            let smaller: Cube = cube.iter().copied().filter(|&lit| lit != dropped).collect();
            if smaller.len() == cube.len() || holds_at_start(&smaller) {
                continue;
            }
            match self.core_of(&smaller, frame)? {
                Some(core) => (cube, failures) = (core, 0),
                None if failures == MOST_FAILURES => break,
                None => failures += 1,
            }
        }
        Ok(cube)
    }

    fn learn(&mut self, cube: Cube, frame: usize) {
        for cubes in &mut self.blocked[..=frame] {
            _ = self.effort.spend(10 * cubes.len() as Ticks);
            cubes.retain(|known| !is_within(known, &cube));
        }
        self.exclude(self.switches[frame], &cube);
        self.blocked[frame].push(cube);
    }

    /// The last frame in which a lemma excludes it, from this one on.
    fn excluded_until(&self, cube: &[Lit], frame: usize) -> Option<usize> {
        _ = self
            .effort
            .spend(self.blocked[frame..].iter().map(|cubes| 10 * cubes.len() as Ticks + 10).sum());
        (frame..self.blocked.len())
            .rfind(|&later| self.blocked[later].iter().any(|known| is_within(cube, known)))
    }

    /// Shows that the last frame cannot reach it, or else gives the inputs of each step that does.
    fn block(&mut self, threat: Threat) -> Result<Option<Vec<Vec<Lit>>>, Spent> {
        let last = self.blocked.len() - 1;
        let mut threats = vec![threat];
        let mut queue = BinaryHeap::from([(Reverse(last), 0)]);
        while let Some((Reverse(mut frame), index)) = queue.pop() {
            let cube = threats[index].cube.clone();
            if holds_at_start(&cube) {
                let chain = std::iter::successors(Some(&threats[index]), |threat| {
                    Some(&threats[threat.successor?])
                });
                return Ok(Some(chain.map(|threat| threat.inputs.clone()).collect()));
            }
            if let Some(later) = self.excluded_until(&cube, frame) {
                frame = later;
            } else if let Some(core) = self.core_of(&cube, frame)? {
                let mut lemma = self.generalise(core, frame)?;
                while frame < last
                    && let Some(core) = self.core_of(&lemma, frame + 1)?
                {
                    (lemma, frame) = (core, frame + 1);
                }
                lemma.iter().for_each(|lit| self.activity[lit.node()] += 1);
                self.learn(lemma, frame);
            } else {
                queue.extend([(Reverse(frame), index), (Reverse(frame - 1), threats.len())]);
                threats.push(self.threat(&self.entry(&cube), Some(index)));
                continue;
            }
            if frame < last {
                queue.push((Reverse(frame + 1), index));
            }
        }
        Ok(None)
    }

    /// Moves each lemma on that still holds a step later. Tells whether a frame has none left of its own.
    fn propagate(&mut self) -> Result<bool, Spent> {
        for frame in 1..self.blocked.len() - 1 {
            for cube in self.blocked[frame].clone() {
                if self.blocked[frame].contains(&cube)
                    && !self.can_hold(frame, None, &self.entry(&cube))?
                {
                    self.learn(cube, frame + 1);
                }
            }
            if self.blocked[frame].is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// `None` if no run reaches any goal. `depth` counts the steps in which none does.
pub(super) fn decide(
    design: &Design,
    depth: &mut u64,
    effort: &Effort,
) -> Result<Option<Plan>, Spent> {
    let mut nexts = vec![Lit::FALSE; design.circuit.size()];
    design.latches.iter().for_each(|latch| nexts[latch.now.node()] = latch.next);
    let mut frames = Frames {
        design,
        effort,
        activity: vec![0; nexts.len()],
        nexts,
        blocked: vec![Vec::new()],
        solver: Solver::new(effort),
        switches: Vec::new(),
        first_size: None,
    };
    frames.renew_solver();
    let mut goals: Vec<(Lit, usize)> =
        design.goals.iter().copied().zip(0..).filter(|&(lit, _)| lit != Lit::FALSE).collect();
    goals.sort_unstable();
    goals.dedup_by_key(|(lit, _)| *lit);
    loop {
        let last = frames.blocked.len() - 1;
        for &(lit, goal) in &goals {
            while frames.can_hold(last, None, &[lit])? {
                if let Some(steps) = frames.block(frames.threat(&[lit], None))? {
                    return Ok(Some(Plan { goal, steps }));
                }
            }
        }
        *depth = (*depth).max(last as u64 + 1);
        frames.blocked.push(Vec::new());
        frames.add_switch();
        if frames.propagate()? {
            return Ok(None);
        }
    }
}
