//! And-inverter graphs, in which equal things are built once.

mod arithmetic;
mod copy;
mod parts;
mod reals;

use std::ops::Not;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use arithmetic::{constant, number_in, resized, sign_extended, width_for};
pub(crate) use copy::{Copier, Treatment};
pub(crate) use parts::{Operation, Part, PartId};

/// A longer conjunction counts as one operand of the next.
const MOST_CONJUNCTS: usize = 24;

/// A node, or its negation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Lit(u32);

/// The lowest comes first.
pub(crate) type Bits = Vec<Lit>;

impl Lit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn of_node(node: usize) -> Self {
        Self(2 * node as u32)
    }

    pub fn node(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        Self(self.0 ^ u32::from(is_negated))
    }

    pub fn known(self) -> Option<bool> {
        (self.node() == 0).then_some(self.is_negated())
    }
}

impl From<bool> for Lit {
    fn from(level: bool) -> Self {
        Self(level.into())
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// Inputs and latches keep their numbers in every copy of a circuit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InputId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LatchId(pub u32);

/// Its operands are always earlier nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    False,
    /// It takes any value in each scan.
    Input(InputId),
    /// A bit of state. Each is 0 at the start, so one that starts as 1 is kept negated.
    Latch(LatchId),
    And(Lit, Lit),
    /// To a solver and a simulator it is one more input.
    Output(PartId),
}

#[derive(Debug, Clone)]
pub(crate) struct Circuit {
    nodes: Vec<Node>,
    /// Each node's value while all inputs and latches are 0.
    usual: Vec<bool>,
    /// What each node is the conjunction of. Contacts in series give one node, in whatever order they stand.
    conjuncts: Vec<Option<Rc<[Lit]>>>,
    by_conjuncts: FxHashMap<Rc<[Lit]>, Lit>,
    variables: FxHashMap<Node, Lit>,
    next_number: u32,
    parts: parts::Parts,
    scratch: Vec<Lit>,
}

impl Default for Circuit {
    fn default() -> Self {
        Self {
            nodes: vec![Node::False],
            usual: vec![false],
            conjuncts: vec![None],
            by_conjuncts: FxHashMap::default(),
            variables: FxHashMap::default(),
            next_number: 0,
            parts: parts::Parts::default(),
            scratch: Vec::new(),
        }
    }
}

impl Circuit {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn usual(&self, lit: Lit) -> bool {
        self.usual[lit.node()] != lit.is_negated()
    }

    fn push(&mut self, node: Node, usual: bool, conjuncts: Option<Rc<[Lit]>>) -> Lit {
        self.nodes.push(node);
        self.usual.push(usual);
        self.conjuncts.push(conjuncts);
        Lit::of_node(self.nodes.len() - 1)
    }

    /// The one node for an input or a latch.
    pub fn variable(&mut self, node: Node) -> Lit {
        self.find(node).unwrap_or_else(|| {
            let lit = self.push(node, false, None);
            self.variables.insert(node, lit);
            if let Node::Input(InputId(number)) | Node::Latch(LatchId(number)) = node {
                self.next_number = self.next_number.max(number + 1);
            }
            lit
        })
    }

    pub fn find(&self, variable: Node) -> Option<Lit> {
        self.variables.get(&variable).copied()
    }

    pub fn new_input(&mut self) -> (InputId, Lit) {
        let id = InputId(self.next_number);
        (id, self.variable(Node::Input(id)))
    }

    pub fn new_latch(&mut self) -> (LatchId, Lit) {
        let id = LatchId(self.next_number);
        (id, self.variable(Node::Latch(id)))
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        match (a.known(), b.known()) {
            (Some(false), _) | (_, Some(false)) => return Lit::FALSE,
            (Some(true), _) => return b,
            (_, Some(true)) => return a,
            _ if a == b => return a,
            _ if a == !b => return Lit::FALSE,
            _ => {}
        }
        let mut all = std::mem::take(&mut self.scratch);
        all.clear();
        for operand in [a, b] {
            let inner = self.conjuncts[operand.node()].as_deref().filter(|_| !operand.is_negated());
            all.extend(inner.filter(|inner| inner.len() < MOST_CONJUNCTS).unwrap_or(&[operand]));
        }
        all.sort_unstable();
        all.dedup();
        let lit = match self.by_conjuncts.get(&all[..]) {
            _ if all.windows(2).any(|pair| pair[0] == !pair[1]) => Lit::FALSE,
            Some(&known) => known,
            None => {
                let conjuncts: Rc<[Lit]> = all[..].into();
                let usual = self.usual(a) && self.usual(b);
                let lit = self.push(Node::And(a, b), usual, Some(conjuncts.clone()));
                self.by_conjuncts.insert(conjuncts, lit);
                lit
            }
        };
        self.scratch = all;
        lit
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let is_negated = a.is_negated() != b.is_negated();
        let [a, b] = [a, b].map(|lit| Lit::of_node(lit.node()));
        let (both, neither) = (self.and(a, b), self.and(!a, !b));
        self.and(!both, !neither).negated_if(is_negated)
    }

    pub fn select(&mut self, condition: Lit, if_true: Lit, if_false: Lit) -> Lit {
        match () {
            () if if_true == if_false => if_true,
            () if if_true == Lit::TRUE || if_true == condition => self.or(condition, if_false),
            () if if_false == Lit::TRUE || if_false == !condition => self.or(!condition, if_true),
            () => {
                let (first, second) =
                    (self.and(condition, if_true), self.and(!condition, if_false));
                self.or(first, second)
            }
        }
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter().fold(Lit::TRUE, |all, lit| self.and(all, lit))
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(Lit::not))
    }

    /// For each node, whether the roots depend on it within one scan. It looks behind no part.
    pub fn cone(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<bool> {
        let mut is_needed = vec![false; self.size()];
        roots.into_iter().for_each(|root| is_needed[root.node()] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let (true, Node::And(a, b)) = (is_needed[index], node) {
                is_needed[a.node()] = true;
                is_needed[b.node()] = true;
            }
        }
        is_needed
    }

    /// Enough of the variables, at their values, to make the roots true whatever the others are.
    pub fn justify(&self, roots: &[Lit], holds: impl Fn(Lit) -> bool) -> Vec<Lit> {
        let mut is_seen = vec![false; self.size()];
        let (mut left, mut variables) = (roots.to_vec(), Vec::new());
        // A gate with two false operands waits, since one of them may be needed anyway.
        let mut choices = Vec::new();
        loop {
            let Some(lit) = left.pop() else {
                let Some((a, b)): Option<(Lit, Lit)> = choices.pop() else { return variables };
                if !is_seen[a.node()] && !is_seen[b.node()] {
                    left.push(if self.cost_of(a) <= self.cost_of(b) { a } else { b });
                }
                continue;
            };
            if std::mem::replace(&mut is_seen[lit.node()], true) {
                continue;
            }
            match self.nodes[lit.node()] {
                Node::False => {}
                Node::And(a, b) if !lit.is_negated() => left.extend([a, b]),
                Node::And(a, b) if holds(a) => left.push(!b),
                Node::And(a, b) if holds(b) => left.push(!a),
                Node::And(a, b) => choices.push((!a, !b)),
                _ => variables.push(lit),
            }
        }
    }

    /// How unwelcome a literal is as a reason.
    fn cost_of(&self, lit: Lit) -> (u8, usize) {
        let rank = match self.nodes[lit.node()] {
            Node::False | Node::Input(_) => 0,
            Node::Latch(_) => 1,
            Node::And(..) => 2,
            Node::Output(_) => 3,
        };
        (rank, lit.node())
    }
}
