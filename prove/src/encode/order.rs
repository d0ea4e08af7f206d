//! An order of a function's blocks in which each comes after all that lead to it, and a loop ends before
//! anything that follows it. In this order, paths meet as early as they can.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use stlc_runtime::abi::Check;
use stlc_runtime::bytecode::{Instruction, Source};
use stlc_runtime::image::{Image, Request, SiteIndex};

/// A position in [`Order::stations`].
pub(super) type Rank = usize;

#[derive(Debug, Clone)]
pub(super) enum Station {
    Block(Range<usize>),
    /// Here the paths gather that go round a loop again.
    Again(Rank),
}

#[derive(Debug, Default)]
pub(super) struct Order {
    pub stations: Vec<Station>,
    /// By a block's first instruction.
    ranks: BTreeMap<usize, Rank>,
    /// By a loop's head.
    turning_points: BTreeMap<Rank, Rank>,
}

/// The request that follows a jump, if that jump is a check's.
pub(super) fn check_after(
    code: &[Instruction],
    at: usize,
    image: &Image,
) -> Option<(Check, SiteIndex, [Source; 3])> {
    let [Instruction::JumpUnless { .. }, Instruction::Request { site, arguments, .. }, ..] =
        code[at..]
    else {
        return None;
    };
    let Request::Check(check) = image[SiteIndex(site)].request else { return None };
    Some((check, SiteIndex(site), arguments))
}

fn successors(code: &[Instruction], at: usize, image: &Image) -> Option<Vec<usize>> {
    let targets = code[at].targets().iter().map(|&target| target as usize);
    let next = at + 1 + usize::from(check_after(code, at, image).is_some());
    match code[at] {
        Instruction::Return | Instruction::Jump { .. } => Some(targets.collect()),
        Instruction::JumpIf { .. }
        | Instruction::JumpUnless { .. }
        | Instruction::Switch { .. } => Some(targets.chain([next]).collect()),
        _ => None,
    }
}

impl Order {
    pub fn of(code: &[Instruction], image: &Image) -> Self {
        let targets = (0..code.len()).filter_map(|at| successors(code, at, image)).flatten();
        let starts: BTreeSet<usize> =
            targets.chain([0]).filter(|&start| start < code.len()).collect();
        let mut graph = DiGraphMap::new();
        let mut ends = BTreeMap::new();
        for &start in &starts {
            let leaves = |at| {
                successors(code, at, image).or(starts.contains(&(at + 1)).then(|| vec![at + 1]))
            };
            let (last, next) =
                (start..code.len()).find_map(|at| Some((at, leaves(at)?))).unwrap_or_default();
            ends.insert(start, last + 1);
            graph.add_node(start);
            next.into_iter()
                .filter(|next| starts.contains(next))
                .for_each(|next| _ = graph.add_edge(start, next, ()));
        }
        let mut order = Self::default();
        order.add(&graph, &ends);
        order
    }

    fn add(&mut self, graph: &DiGraphMap<usize, ()>, ends: &BTreeMap<usize, usize>) {
        for component in kosaraju_scc(graph).into_iter().rev() {
            let rank = self.stations.len();
            if let [start] = component[..]
                && !graph.contains_edge(start, start)
            {
                self.ranks.insert(start, rank);
                self.stations.push(Station::Block(start..ends[&start]));
                continue;
            }
            let members: BTreeSet<usize> = component.into_iter().collect();
            let is_entered = |&block: &usize| {
                graph
                    .neighbors_directed(block, petgraph::Incoming)
                    .any(|from| !members.contains(&from))
            };
            let head = members.iter().copied().find(is_entered).or(members.first().copied());
            let mut body = DiGraphMap::new();
            for &block in &members {
                body.add_node(block);
                let inner = graph
                    .neighbors(block)
                    .filter(|&next| members.contains(&next) && Some(next) != head);
                inner.for_each(|next| _ = body.add_edge(block, next, ()));
            }
            self.add(&body, ends);
            self.turning_points.insert(rank, self.stations.len());
            self.stations.push(Station::Again(rank));
        }
    }

    pub fn destination_of_call(&self) -> Rank {
        self.ranks.get(&0).copied().unwrap_or(self.end())
    }

    /// Where the paths go that have returned.
    pub fn end(&self) -> Rank {
        self.stations.len()
    }

    /// Where a jump from a block goes.
    pub fn destination(&self, from: Rank, target: usize) -> Rank {
        match self.ranks.get(&target) {
            Some(rank) if *rank <= from => self.turning_points[rank],
            Some(&rank) => rank,
            None => self.end(),
        }
    }
}
