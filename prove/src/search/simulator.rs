//! Runs a design in 64 lanes at once. What has no model gives 0.

use super::path::{Fields, Step};
use crate::circuit::{InputId, Lit, Node};
use crate::design::{Clock, Design};
use crate::effort::{Effort, Spent, Ticks};

/// One bit for each lane.
pub(super) type Lanes = u64;
pub(super) const LANES: usize = Lanes::BITS as usize;

/// The inputs and latches that are 1 in one lane, by their nodes.
pub(super) type Snapshot = Vec<u32>;

#[derive(Clone, Copy)]
struct Gate {
    node: u32,
    operands: [Lit; 2],
}

pub(super) struct Simulator<'a> {
    pub design: &'a Design,
    pub fields: &'a Fields,
    /// If not, it takes no scan for idle while a clock runs.
    pub may_leap: bool,
    values: Vec<Lanes>,
    gates: Vec<Gate>,
    clock_gates: Vec<Gate>,
    /// The bits of the fields, each with the value that it had in the latest scan.
    held: Vec<(usize, Lanes)>,
    /// What is 0 unless a step says otherwise: the enables and the leap.
    pulses: Vec<usize>,
    nexts: Vec<Lanes>,
    has_written: Lanes,
    /// Where the latest scan would repeat until a clock runs out.
    idle: Lanes,
}

pub(super) fn level(values: &[Lanes], lit: Lit) -> Lanes {
    values[lit.node()] ^ Lanes::from(lit.is_negated()).wrapping_neg()
}

fn evaluate(gates: &[Gate], values: &mut [Lanes]) {
    for &Gate { node, operands: [a, b] } in gates {
        values[node as usize] = level(values, a) & level(values, b);
    }
}

fn blend(chosen: Lanes, new: Lanes, old: Lanes) -> Lanes {
    new & chosen | old & !chosen
}

impl<'a> Simulator<'a> {
    pub fn new(design: &'a Design, fields: &'a Fields) -> Self {
        let (mut gates, mut held, mut pulses) = (Vec::new(), Vec::new(), Vec::new());
        for (index, node) in design.circuit.nodes().iter().enumerate() {
            match *node {
                Node::And(a, b) => gates.push(Gate { node: index as u32, operands: [a, b] }),
                Node::Input(id) if matches!(fields.owner(id), Some((_, Some(_)))) => {
                    held.push((index, 0))
                }
                Node::Input(_) => pulses.push(index),
                _ => {}
            }
        }
        let of_clocks =
            design.clocks.iter().flat_map(|clock| clock.left.iter().copied().chain([clock.runs]));
        let is_of_clock = design.circuit.cone(of_clocks);
        let clock_gates =
            gates.iter().copied().filter(|gate| is_of_clock[gate.node as usize]).collect();
        let (values, nexts) = (vec![0; design.circuit.size()], Vec::new());
        Self {
            design,
            fields,
            may_leap: true,
            values,
            gates,
            clock_gates,
            held,
            pulses,
            nexts,
            has_written: 0,
            idle: 0,
        }
    }

    pub fn lanes(&self, lit: Lit) -> Lanes {
        level(&self.values, lit)
    }

    pub fn holds(&self, lit: Lit, lane: usize) -> bool {
        self.lanes(lit) >> lane & 1 != 0
    }

    fn set(&mut self, node: usize, lane: usize, is_on: bool) {
        self.values[node] = blend(1 << lane, Lanes::from(is_on) << lane, self.values[node]);
    }

    pub fn input(&self, id: InputId) -> Option<Lit> {
        self.design.circuit.find(Node::Input(id))
    }

    /// What it was last given. A bit that the design does not read counts as at the start.
    pub fn value_of(&self, field: usize, lane: usize) -> u32 {
        let field = &self.fields.all[field];
        let is_on = |&id| self.input(id).is_some_and(|bit| self.holds(bit, lane));
        field.start ^ field.bits.iter().rev().fold(0, |value, id| value << 1 | u32::from(is_on(id)))
    }

    pub fn begin(&mut self, lane: usize, step: &Step) {
        for &(field, value) in &step.writes {
            let field = &self.fields.all[field];
            let bits = field
                .bits
                .iter()
                .enumerate()
                .map(|(bit, &id)| (id, (value ^ field.start) >> bit & 1 != 0));
            for (id, is_on) in bits.chain(field.enable.map(|id| (id, true))) {
                if let Some(input) = self.input(id) {
                    self.set(input.node(), lane, is_on);
                }
            }
            self.has_written |= Lanes::from(field.enable.is_some()) << lane;
        }
        let quanta = step.skipped * self.design.cycle;
        for (bit, input) in self.design.leap.iter().enumerate().filter(|_| quanta != 0) {
            self.set(input.node(), lane, quanta >> bit & 1 != 0);
        }
    }

    pub fn evaluate(&mut self, effort: &Effort) -> Result<(), Spent> {
        evaluate(&self.gates, &mut self.values);
        effort.spend(200 + 2 * self.values.len() as Ticks)
    }

    /// The other lanes are as they were before the step.
    pub fn commit(&mut self, chosen: Lanes) {
        self.nexts.clear();
        self.nexts.extend(self.design.latches.iter().map(|latch| level(&self.values, latch.next)));
        let mut is_busy = std::mem::take(&mut self.has_written);
        for (latch, &next) in self.design.latches.iter().zip(&self.nexts) {
            let now = &mut self.values[latch.now.node()];
            is_busy |= if latch.follows_time { 0 } else { *now ^ next };
            *now = blend(chosen, next, *now);
        }
        for (node, held) in &mut self.held {
            *held = blend(chosen, self.values[*node], *held);
            self.values[*node] = *held;
        }
        self.pulses.iter().for_each(|&node| self.values[node] = 0);
        self.idle = blend(chosen, !is_busy, self.idle);
        evaluate(&self.clock_gates, &mut self.values);
    }

    /// All lanes go on as this one does.
    pub fn commit_all_as(&mut self, lane: usize) {
        let spread = |lanes: Lanes| (lanes >> lane & 1).wrapping_neg();
        self.values
            .iter_mut()
            .chain([&mut self.has_written])
            .for_each(|lanes| *lanes = spread(*lanes));
        self.commit(Lanes::MAX);
    }

    /// Between two steps: its quanta, if it runs.
    pub fn time_left(&self, clock: &Clock, lane: usize) -> Option<u64> {
        let number = || {
            clock
                .left
                .iter()
                .rev()
                .fold(0, |number, &bit| number << 1 | u64::from(self.holds(bit, lane)))
        };
        self.holds(clock.runs, lane).then(number)
    }

    /// How many scans are sure to be idle. `None` if no clock will end them.
    pub fn idle_scans(&self, lane: usize) -> Option<u64> {
        if self.idle >> lane & 1 == 0 {
            return Some(0);
        }
        let left =
            self.design.clocks.iter().filter_map(|clock| self.time_left(clock, lane)).min()?;
        let most = if self.may_leap { self.longest_leap() } else { 0 };
        Some(left.div_ceil(self.design.cycle).saturating_sub(1).min(most))
    }

    pub fn longest_leap(&self) -> u64 {
        ((1 << self.design.leap.len()) - 1) / self.design.cycle
    }

    fn variables(&self) -> impl Iterator<Item = usize> {
        self.design
            .latches
            .iter()
            .map(|latch| latch.now.node())
            .chain(self.held.iter().map(|&(node, _)| node))
    }

    pub fn snapshot(&self, lane: usize) -> Snapshot {
        self.variables()
            .filter(|&node| self.values[node] >> lane & 1 != 0)
            .map(|node| node as u32)
            .collect()
    }

    pub fn load(&mut self, chosen: Lanes, snapshot: &Snapshot) {
        self.design.latches.iter().for_each(|latch| self.values[latch.now.node()] &= !chosen);
        self.held.iter().for_each(|&(node, _)| self.values[node] &= !chosen);
        snapshot.iter().for_each(|&node| self.values[node as usize] |= chosen);
        self.held.iter_mut().for_each(|(node, held)| *held = self.values[*node]);
        self.idle &= !chosen;
    }
}
