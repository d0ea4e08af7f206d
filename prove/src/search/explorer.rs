//! Random runs that go on from wherever a gate has first had a new value.

use fastrand::Rng;

use super::habit::Habit;
use super::path::{Fields, Path, Step};
use super::simulator::{LANES, Lanes, Simulator, Snapshot};
use crate::circuit::Lit;
use crate::design::Design;
use crate::effort::{Effort, Spent, Ticks};

const TICKS_PER_LANE: Ticks = 250;

pub(super) struct Waypoint {
    /// An earlier one, and the steps from there.
    from: Option<usize>,
    steps: Path,
    pub snapshot: Snapshot,
    visits: u32,
}

struct Lane {
    from: usize,
    steps: Path,
    habit: Habit,
    /// For a hint it is how many steps that has.
    turns_left: usize,
    follows_hint: bool,
}

pub(super) struct Explorer<'a> {
    pub simulator: Simulator<'a>,
    rng: Rng,
    /// Those that the design reads.
    fields: Vec<usize>,
    lanes: Vec<Lane>,
    pub waypoints: Vec<Waypoint>,
    /// Where two versions are in different states, and the waypoints at which they are.
    pub signs_of_difference: Vec<Lit>,
    promising: Vec<usize>,
    /// Runs that other engines have found, to go on from.
    pub hints: Vec<Path>,
    pub unseen: Vec<Lit>,
    /// Of all the values that each latch has had. It is 0 for one that has never been 1.
    pub signatures: Vec<u64>,
    /// The goals to tell of. Each is dropped when it is told.
    pub wanted: Vec<usize>,
}

impl<'a> Explorer<'a> {
    pub fn new(design: &'a Design, all_fields: &'a Fields, seed: u64) -> Self {
        let simulator = Simulator::new(design, all_fields);
        let fields = all_fields.read_by(design);
        let unusual = (1..design.circuit.size())
            .map(Lit::of_node)
            .map(|lit| lit.negated_if(design.circuit.usual(lit)));
        let lane = |_| Lane {
            from: 0,
            steps: Vec::new(),
            habit: Habit::repeating(vec![Step::default()]),
            turns_left: 0,
            follows_hint: false,
        };
        Self {
            simulator,
            rng: Rng::with_seed(seed),
            fields,
            lanes: (0..LANES).map(lane).collect(),
            waypoints: vec![Waypoint {
                from: None,
                steps: Vec::new(),
                snapshot: Vec::new(),
                visits: 0,
            }],
            signs_of_difference: Vec::new(),
            promising: Vec::new(),
            hints: Vec::new(),
            unseen: unusual.collect(),
            signatures: vec![0; design.latches.len()],
            wanted: Vec::new(),
        }
    }

    pub fn path_to(&self, waypoint: usize) -> Path {
        let chain = std::iter::successors(Some(waypoint), |&index| self.waypoints[index].from);
        let chain: Vec<usize> = chain.collect();
        chain
            .into_iter()
            .rev()
            .flat_map(|index| self.waypoints[index].steps.iter().cloned())
            .collect()
    }

    /// To the latest waypoints, and to the latest promising ones.
    pub fn best_paths(&self, count: usize) -> Vec<Path> {
        let latest = (1..self.waypoints.len()).rev().take(count / 2);
        latest
            .chain(self.promising.iter().copied().rev().take(count / 2))
            .map(|waypoint| self.path_to(waypoint))
            .collect()
    }

    /// One that has had few visits.
    pub fn choose_waypoint(&mut self) -> usize {
        let is_hopeful = self.rng.bool();
        let mut any = || match self.rng.choice(&self.promising) {
            Some(&promising) if is_hopeful => promising,
            _ => self.rng.usize(..self.waypoints.len()),
        };
        let chosen = [any(), any(), any()]
            .into_iter()
            .min_by_key(|&index| self.waypoints[index].visits)
            .unwrap_or(0);
        self.waypoints[chosen].visits += 1;
        chosen
    }

    fn restart(&mut self, lane: usize) {
        // A lane that has just followed one goes on from its end.
        let hint =
            self.hints.pop_if(|_| !self.lanes[lane].follows_hint).filter(|hint| !hint.is_empty());
        let follows_hint = hint.is_some();
        let from = match self.lanes[lane] {
            _ if follows_hint => 0,
            Lane { follows_hint: true, from, .. } => from,
            _ if self.rng.u32(..10) == 0 => 0,
            _ => self.choose_waypoint(),
        };
        self.simulator.load(1 << lane, &self.waypoints[from].snapshot);
        let (turns_left, habit) = match hint {
            Some(hint) => (hint.len(), Habit::repeating(hint)),
            None => {
                // Each length gets about the same share of all steps.
                let turns = 12 << self.rng.u32(..).trailing_zeros().min(14);
                (
                    turns,
                    Habit::random(
                        &self.waypoints[from].steps,
                        &self.fields,
                        &self.simulator,
                        &mut self.rng,
                    ),
                )
            }
        };
        self.lanes[lane] = Lane { from, steps: Vec::new(), habit, turns_left, follows_hint };
    }

    fn add_waypoint(&mut self, lane: usize) {
        let own = &mut self.lanes[lane];
        let from = Some(std::mem::replace(&mut own.from, self.waypoints.len()));
        if self.signs_of_difference.iter().any(|&sign| self.simulator.holds(sign, lane)) {
            self.promising.push(own.from);
        }
        // The next bit of a counter takes twice as long as the last.
        if !own.follows_hint {
            own.turns_left = own.turns_left.max(3 * own.steps.len());
        }
        let (steps, snapshot) = (std::mem::take(&mut own.steps), self.simulator.snapshot(lane));
        self.waypoints.push(Waypoint { from, steps, snapshot, visits: 0 });
    }

    /// One step in each lane. It gives the goals that they reach, each with its run.
    pub fn step(&mut self, effort: &Effort) -> Result<Vec<(usize, Path)>, Spent> {
        for lane in 0..LANES {
            if self.lanes[lane].turns_left == 0 {
                self.restart(lane);
                effort
                    .spend(2 * self.signatures.len() as Ticks + 10 * self.fields.len() as Ticks)?;
            }
            let own = &mut self.lanes[lane];
            let step = own.habit.next_step(lane, &self.simulator, &mut self.rng);
            self.simulator.begin(lane, &step);
            own.steps.push(step);
        }
        let ending = self.simulator.evaluate(effort);
        let reached = self.reached_goals();
        let alive = self.simulator.lanes(self.simulator.design.goes_on);
        let novel = self.novel_lanes(alive);
        self.simulator.commit(alive);
        self.sign(alive);
        (0..LANES)
            .for_each(|lane| self.end_turn(lane, alive >> lane & 1 != 0, novel >> lane & 1 != 0));
        _ = effort.spend(LANES as Ticks * TICKS_PER_LANE + self.unseen.len() as Ticks);
        if reached.is_empty() { ending.and(Ok(reached)) } else { Ok(reached) }
    }

    fn end_turn(&mut self, lane: usize, is_alive: bool, is_novel: bool) {
        let own = &mut self.lanes[lane];
        if !is_alive {
            own.steps.pop();
        }
        let ends_hint = own.follows_hint && own.habit.progress() == Some(own.turns_left);
        if ends_hint {
            own.turns_left = 0;
        } else if !own.follows_hint {
            own.turns_left -= 1;
        }
        if is_novel || ends_hint {
            self.add_waypoint(lane);
        }
    }

    fn reached_goals(&mut self) -> Vec<(usize, Path)> {
        let lanes_of = |goal: usize| self.simulator.lanes(self.simulator.design.goals[goal]);
        let goals: Vec<usize> = self.wanted.extract_if(.., |goal| lanes_of(*goal) != 0).collect();
        let run = |goal: usize| {
            let lane = &self.lanes[lanes_of(goal).trailing_zeros() as usize];
            (goal, [self.path_to(lane.from), lane.steps.clone()].concat())
        };
        goals.into_iter().map(run).collect()
    }

    fn novel_lanes(&mut self, alive: Lanes) -> Lanes {
        let mut novel = 0;
        self.unseen.retain(|&lit| {
            let lanes = self.simulator.lanes(lit) & alive;
            if lanes & novel == 0 {
                novel |= lanes & lanes.wrapping_neg();
            }
            lanes == 0
        });
        novel
    }

    fn sign(&mut self, alive: Lanes) {
        for (signature, latch) in self.signatures.iter_mut().zip(&self.simulator.design.latches) {
            let mixed = *signature ^ self.simulator.lanes(latch.now) & alive;
            *signature = mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        }
    }
}
