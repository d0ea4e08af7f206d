//! Values of a circuit's nodes, for random values of its variables and around those that a solver has found.

use fastrand::Rng;

use super::simulator::{Lanes, level};
use crate::circuit::{Circuit, Lit, Node};
use crate::effort::{Effort, Ticks};
use crate::solver::Solver;

const RANDOM_COLUMNS: usize = 6;
/// Then the oldest solution makes room.
const MOST_COLUMNS: usize = 40;

pub(super) struct Samples<'a> {
    /// Each has the lanes of every node.
    columns: Vec<Vec<Lanes>>,
    rng: Rng,
    effort: &'a Effort<'a>,
}

fn fill(column: &mut Vec<Lanes>, circuit: &Circuit, mut variable: impl FnMut(Lit) -> Lanes) {
    for (index, node) in circuit.nodes().iter().enumerate().skip(column.len()) {
        column.push(match *node {
            Node::False => 0,
            Node::And(a, b) => level(column, a) & level(column, b),
            _ => variable(Lit::of_node(index)),
        });
    }
}

/// Each lane is 1 once in `2 << rarity` times.
fn sparse(rng: &mut Rng, rarity: usize) -> Lanes {
    (0..=rarity).fold(Lanes::MAX, |lanes, _| lanes & rng.u64(..))
}

impl<'a> Samples<'a> {
    pub fn new(effort: &'a Effort) -> Self {
        Self { columns: vec![Vec::new(); RANDOM_COLUMNS], rng: Rng::with_seed(0), effort }
    }

    /// For the nodes that are new. Words are seldom 0 or equal unless ones are rare.
    pub fn extend(&mut self, circuit: &Circuit) {
        _ = self
            .effort
            .spend((3 * self.columns.len() * (circuit.size() - self.columns[0].len())) as Ticks);
        for (index, column) in self.columns.iter_mut().enumerate() {
            fill(column, circuit, |_| sparse(&mut self.rng, index.min(RANDOM_COLUMNS) * 2 / 3));
        }
    }

    /// The first lane has the solution itself.
    pub fn add_solution(&mut self, circuit: &Circuit, solver: &Solver) {
        _ = self.effort.spend(5 * circuit.size() as Ticks);
        let mut column = Vec::with_capacity(circuit.size());
        fill(&mut column, circuit, |lit| {
            Lanes::from(solver.holds(lit)).wrapping_neg() ^ sparse(&mut self.rng, 5) << 1
        });
        if self.columns.len() == MOST_COLUMNS {
            self.columns.remove(RANDOM_COLUMNS);
        }
        self.columns.push(column);
    }

    /// It is the same for literals that are equal.
    pub fn signature(&self, lit: Lit) -> [Lanes; RANDOM_COLUMNS] {
        std::array::from_fn(|column| level(&self.columns[column], lit))
    }

    pub fn agree(&self, a: Lit, b: Lit) -> bool {
        self.columns.iter().rev().all(|column| level(column, a) == level(column, b))
    }
}
