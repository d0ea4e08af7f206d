//! Places the variables. The RLO of one network has nothing to do with that of the next, so each web
//! of writes and the reads that they reach is an interval of its own.

use super::Location;
use crate::analysis::summaries::Summaries;
use crate::ir::{BlockId, Function, FunctionId, Op, Variable, VariableSet};

#[derive(Debug, Default)]
pub(super) struct BlockVariables {
    /// For each `Read` and `Write` of the block, in order.
    pub locations: Vec<Location>,
    /// The registers that hold a variable anywhere in the block.
    pub taken: Vec<u32>,
    pub live_registers: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Interval {
    variable: Variable,
    start: usize,
    end: usize,
}

/// A union-find over pieces of live ranges. A root's interval covers its whole web.
#[derive(Debug, Default)]
struct Webs {
    parents: Vec<usize>,
    intervals: Vec<Interval>,
}

impl Webs {
    fn add(&mut self, variable: Variable, position: usize) -> usize {
        self.parents.push(self.parents.len());
        self.intervals.push(Interval { variable, start: position, end: position });
        self.parents.len() - 1
    }

    fn root(&mut self, mut piece: usize) -> usize {
        while self.parents[piece] != piece {
            self.parents[piece] = self.parents[self.parents[piece]];
            piece = self.parents[piece];
        }
        piece
    }

    fn cover(&mut self, piece: usize, start: usize, end: usize) {
        let root = self.root(piece);
        let interval = &mut self.intervals[root];
        (interval.start, interval.end) = (interval.start.min(start), interval.end.max(end));
    }

    fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[b] = a;
        self.cover(a, self.intervals[b].start, self.intervals[b].end);
    }
}

pub(super) fn place_variables(
    function: &Function,
    id: FunctionId,
    register_count: u32,
) -> Vec<BlockVariables> {
    let live_in: Vec<VariableSet> = Summaries::SPELT_OUT.liveness(id, function).live_in;
    let mut starts = vec![0];
    function
        .blocks
        .iter()
        .for_each(|block| starts.push(starts[starts.len() - 1] + block.quads.len() + 2));
    let mut webs = Webs::default();
    let entries = live_in.iter().zip(&starts).map(|(live, &start)| {
        live.iter().map(|variable| (variable, webs.add(variable, start))).collect()
    });
    let entries: Vec<Vec<(Variable, usize)>> = entries.collect();

    let mut mentions = vec![Vec::new(); function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        let mut current = [None; Variable::LIMIT];
        entries[index]
            .iter()
            .for_each(|&(variable, piece)| current[variable.index()] = Some(piece));
        let leave = |webs: &mut Webs, current: &[Option<usize>], target: BlockId, position| {
            for &(variable, piece) in &entries[target.index()] {
                webs.cover(piece, position, position);
                if let Some(own) = current[variable.index()] {
                    webs.unite(own, piece);
                }
            }
        };
        for (quad, position) in block.quads.iter().zip(starts[index] + 1..) {
            if let Op::Read(variable) | Op::Write(variable) = quad.op {
                let continued = current[variable.index()].filter(|_| quad.op == Op::Read(variable));
                let piece = *current[variable.index()]
                    .insert(continued.unwrap_or_else(|| webs.add(variable, position)));
                webs.cover(piece, position, position);
                mentions[index].push(piece);
            }
            if let Some(target) = quad.op.exit() {
                leave(&mut webs, &current, target, position);
            }
        }
        block
            .terminator
            .targets()
            .iter()
            .for_each(|&target| leave(&mut webs, &current, target, starts[index + 1] - 1));
    }

    let registers = linear_scan(&webs, register_count);
    let mut blocks: Vec<BlockVariables> =
        function.blocks.iter().map(|_| BlockVariables::default()).collect();
    for (interval, register) in webs
        .intervals
        .iter()
        .zip(&registers)
        .filter_map(|(interval, register)| Some((interval, (*register)?)))
    {
        let [first, last] = [interval.start, interval.end]
            .map(|position| starts.partition_point(|&start| start <= position) - 1);
        blocks[first..=last]
            .iter_mut()
            .filter(|block| !block.taken.contains(&register))
            .for_each(|block| block.taken.push(register));
    }
    for ((block, mentions), entries) in blocks.iter_mut().zip(mentions).zip(entries) {
        block.live_registers =
            entries.into_iter().filter_map(|(_, piece)| registers[webs.root(piece)]).collect();
        let location = |piece| {
            registers[webs.root(piece)]
                .map_or(Location::Slot(webs.intervals[piece].variable.0.into()), Location::Register)
        };
        block.locations = mentions.into_iter().map(location).collect();
    }
    blocks
}

/// The register of each web, by its root. When none is free, the web that ends last lives in its variable's slot.
fn linear_scan(webs: &Webs, register_count: u32) -> Vec<Option<u32>> {
    let mut roots: Vec<usize> =
        (0..webs.parents.len()).filter(|&piece| webs.parents[piece] == piece).collect();
    roots.sort_by_key(|&root| webs.intervals[root].start);
    let mut registers = vec![None; webs.parents.len()];
    let mut holders: Vec<Option<usize>> = vec![None; register_count as usize];
    for root in roots {
        let Interval { start, end, .. } = webs.intervals[root];
        let end_of = |register: &usize| holders[*register].map(|holder| webs.intervals[holder].end);
        let free = (0..holders.len()).find(|register| end_of(register) < Some(start));
        let taken_over = || {
            (0..holders.len()).max_by_key(end_of).filter(|register| end_of(register) > Some(end))
        };
        let Some(register) = free.or_else(taken_over) else { continue };
        if let (Some(previous), None) = (holders[register].replace(root), free) {
            registers[previous] = None;
        }
        registers[root] = Some(register as u32);
    }
    registers
}
