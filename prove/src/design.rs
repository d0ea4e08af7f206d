//! A machine with states that must not be reached, and the smaller machines that are derived from it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::circuit::{Bits, Circuit, Copier, LatchId, Lit, Node, Operation, PartId, Treatment};
use crate::effort::{Effort, Spent, Ticks};

const TICKS_PER_NODE: Ticks = 300;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Latch {
    pub id: LatchId,
    pub now: Lit,
    pub next: Lit,
    /// It changes in an idle scan too.
    pub follows_time: bool,
}

/// Something that will end an idle time.
#[derive(Debug, Clone)]
pub(crate) struct Clock {
    pub runs: Lit,
    /// In quanta, from the start of the latest scan.
    pub left: Bits,
    /// It matters wherever one of these latches does.
    pub anchors: Bits,
}

/// A gate of each of two versions, which are likely to be equal.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Twins {
    pub id: usize,
    pub old: Lit,
    pub new: Lit,
}

/// One step is one scan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Design {
    pub circuit: Circuit,
    pub latches: Vec<Latch>,
    pub clocks: Vec<Clock>,
    /// The inputs that say how many quanta of idle time pass before the scan, and the quanta of one cycle.
    pub leap: Bits,
    pub cycle: u64,
    /// A run is a row of steps in which this holds, and then one more.
    pub goes_on: Lit,
    pub goals: Vec<Lit>,
    pub twins: Vec<Twins>,
}

/// For some latches, an earlier one that is taken to be the same. `None` is always 0.
pub(crate) type Merges = FxHashMap<LatchId, Option<LatchId>>;

/// That a latch or a gate of the new version is equal to the old one's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Guess {
    Latch(LatchId),
    Twins(usize),
}

#[derive(Default)]
pub(crate) struct Namesakes {
    pub latches: Merges,
    /// The guesses on the bits of one number. If one is wrong, the others would be hard to prove, and of little use.
    pub words: Vec<Vec<Guess>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub parts: &'a dyn Fn(PartId, Operation) -> Treatment,
    /// The latches that may have any value in each scan.
    pub opened: Option<&'a FxHashSet<LatchId>>,
    /// The inputs and latches that stay 0.
    pub held: Option<&'a FxHashSet<Node>>,
    /// If not, it has no clocks either.
    pub can_leap: bool,
}

impl Recipe<'_> {
    /// Only such a design can be derived from again.
    pub const SEALED: Self =
        Self { parts: &|_, _| Treatment::Keep, opened: None, held: None, can_leap: true };
    /// For a simulation.
    pub const EXACT: Self = Self { parts: &|_, _| Treatment::Close, ..Self::SEALED };
}

pub(crate) struct Derived<'a> {
    pub design: Design,
    pub copier: Copier<'a>,
    /// The source's number for each clock.
    pub clock_numbers: Vec<usize>,
}

struct Deriver<'a, 'r> {
    source: &'a Design,
    recipe: Recipe<'r>,
    latches: FxHashMap<LatchId, Latch>,
    is_met: FxHashSet<LatchId>,
    waiting: Vec<LatchId>,
    result: Derived<'a>,
}

impl Deriver<'_, '_> {
    fn get(&mut self, lit: Lit) -> Lit {
        let Self { source, recipe, is_met, waiting, result, .. } = self;
        result.copier.get(&mut result.design.circuit, lit, &mut |node| match node {
            Node::Output(id) => (recipe.parts)(id, source.circuit.part(id).operation),
            _ if recipe.held.is_some_and(|held| held.contains(&node)) => {
                Treatment::Replace(Lit::FALSE)
            }
            Node::Latch(id) if recipe.opened.is_some_and(|opened| opened.contains(&id)) => {
                Treatment::Open
            }
            Node::Latch(id) if is_met.insert(id) => {
                waiting.push(id);
                Treatment::Keep
            }
            _ => Treatment::Keep,
        })
    }

    fn get_all(&mut self, lits: &[Lit]) -> Bits {
        lits.iter().map(|&lit| self.get(lit)).collect()
    }

    fn add_latches(&mut self) {
        while let Some(id) = self.waiting.pop() {
            let latch = self.latches[&id];
            let [now, next] = [latch.now, latch.next].map(|lit| self.get(lit));
            self.result.design.latches.push(Latch { now, next, ..latch });
        }
    }

    fn add_clocks(&mut self) {
        let mut known = FxHashSet::default();
        for (number, clock) in self.source.clocks.iter().enumerate() {
            let is_copied = |&anchor: &Lit| {
                anchor.known().is_none() && self.result.copier.image(anchor).is_some()
            };
            if !clock.anchors.iter().any(is_copied) {
                continue;
            }
            let (runs, left, anchors) =
                (self.get(clock.runs), self.get_all(&clock.left), self.get_all(&clock.anchors));
            self.add_latches();
            if runs != Lit::FALSE && known.insert((runs, left.clone())) {
                self.result.design.clocks.push(Clock { runs, left, anchors });
                self.result.clock_numbers.push(number);
            }
        }
    }
}

impl Design {
    /// All that these goals depend on, in any number of scans.
    pub fn derive(
        &self,
        goals: &[Lit],
        recipe: Recipe,
        effort: &Effort,
    ) -> Result<Derived<'_>, Spent> {
        effort.spend(0)?;
        let design = Self { cycle: self.cycle, ..Self::default() };
        let copier = Copier::of(&self.circuit);
        let mut deriver = Deriver {
            source: self,
            recipe,
            latches: self.latches.iter().map(|latch| (latch.id, *latch)).collect(),
            is_met: FxHashSet::default(),
            waiting: Vec::new(),
            result: Derived { design, copier, clock_numbers: Vec::new() },
        };
        if recipe.can_leap {
            deriver.result.design.leap = deriver.get_all(&self.leap);
        } else {
            self.leap.iter().for_each(|&bit| deriver.result.copier.set(bit, Lit::FALSE));
        }
        deriver.result.design.goes_on = deriver.get(self.goes_on);
        deriver.result.design.goals = deriver.get_all(goals);
        deriver.add_latches();
        if recipe.can_leap {
            deriver.add_clocks();
        }
        deriver.result.design.twins = self.twins_in(&deriver.result.copier);
        deriver.result.design.latches.sort_unstable_by_key(|latch| latch.id);
        let size = deriver.result.design.circuit.size();
        _ = effort.spend(size as Ticks * TICKS_PER_NODE + self.circuit.size() as Ticks * 2);
        _ = effort.require_room_for(size);
        Ok(deriver.result)
    }

    /// Those that have both been copied, and are still two.
    pub fn twins_in(&self, copier: &Copier) -> Vec<Twins> {
        let copied = |twins: &Twins| {
            Some(Twins { old: copier.image(twins.old)?, new: copier.image(twins.new)?, ..*twins })
        };
        self.twins.iter().filter_map(copied).filter(|twins| twins.old != twins.new).collect()
    }

    /// These inputs, and the latches that stay 0 if they do.
    pub fn held_with(&self, mut held: FxHashSet<Node>, effort: &Effort) -> FxHashSet<Node> {
        let is_zero =
            |node: &Node| held.contains(node) || matches!(node, Node::False | Node::Latch(_));
        let mut values: Vec<Option<bool>> =
            self.circuit.nodes().iter().map(|node| is_zero(node).then_some(false)).collect();
        let value = |values: &[Option<bool>], lit: Lit| {
            values[lit.node()].map(|level| level != lit.is_negated())
        };
        let mut steady: Vec<&Latch> = self.latches.iter().collect();
        loop {
            _ = effort.spend(4 * values.len() as Ticks);
            for (index, node) in self.circuit.nodes().iter().enumerate() {
                if let Node::And(a, b) = *node {
                    let (a, b) = (value(&values, a), value(&values, b));
                    values[index] =
                        if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) };
                }
            }
            let changing: Vec<&Latch> =
                steady.extract_if(.., |latch| value(&values, latch.next) != Some(false)).collect();
            if changing.is_empty() {
                held.extend(steady.into_iter().map(|latch| Node::Latch(latch.id)));
                return held;
            }
            changing.into_iter().for_each(|latch| values[latch.now.node()] = None);
        }
    }

    /// The names of what it has no model of.
    pub fn unknowns(&self) -> Vec<&'static str> {
        let names = self.circuit.parts().filter_map(|(_, part)| match part.operation {
            Operation::Unknown(name) => Some(name),
            _ => None,
        });
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
