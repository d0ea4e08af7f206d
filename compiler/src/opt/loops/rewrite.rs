//! Follows one pass through a loop, and writes the fast copy on the way.

use stlc_runtime::abi::BinaryOp::{
    Add, Equal, LessOrEqualUnsigned, Multiply, NotEqual, Or, ShiftRight, Subtract, Xor,
};

use super::Body;
use super::guard::Guard;
use super::lines::{Assumption, Comparison, Line, MOST_PASSES};
use super::promotion::{self, Base, Place, Writes};
use crate::analysis::constants;
use crate::analysis::known_bits::KnownBits;
use crate::ir::{Block, BlockId, Op, Operand, Quad, Terminator, Variable, VariableSet};

/// In one check. Rungs that branch and join again would double the number at each level.
const MOST_COMPARISONS: usize = 6;

/// The variables that are taken to be lines where a pass starts.
pub(super) type Strides = Vec<(Variable, i32)>;
/// By variable.
type Lines = Vec<Option<Line>>;

/// A temp of the loop. Only an `Other` has been computed in the copy so far.
#[derive(Debug, Clone)]
enum Value {
    Line(Line),
    /// Whether any of them is true.
    Any(Vec<Comparison>),
    Other(Operand),
}

/// The copy's blocks are the guard, one for each of the loop's, the one that ends a pass, and then the ways out.
pub(super) struct Pass<'a> {
    body: &'a Body,
    guard: Guard<'a>,
    start: usize,
    written: VariableSet,
    writes: Writes,
    /// Where each block starts, and last where the pass ends.
    arriving: Vec<Option<Lines>>,
    blocks: Vec<Block>,
    exits: Vec<Block>,
    /// Each tells whether it comes after the exit that ends the last pass.
    assumptions: Vec<(Assumption, bool)>,
    last_pass: Option<Operand>,
    /// What tells the passes apart: an address that moves on anyway, if there is one.
    counter: Option<Line>,
    /// No pass skips what comes after this block.
    furthest: usize,
    /// Whether the guard has made all checks so far.
    is_checked: bool,

    // Of the current block.
    block: Block,
    lines: Lines,
    values: Vec<(Value, KnownBits)>,
}

impl<'a> Pass<'a> {
    pub fn new(body: &'a Body, guard: Guard<'a>, start: usize) -> Self {
        Self {
            body,
            guard,
            start,
            written: body.written(),
            writes: Writes::of(body),
            arriving: vec![None; body.blocks.len() + 1],
            blocks: Vec::new(),
            exits: Vec::new(),
            assumptions: Vec::new(),
            last_pass: None,
            counter: None,
            furthest: 0,
            is_checked: true,
            block: Block::default(),
            lines: vec![None; Variable::LIMIT],
            values: Vec::new(),
        }
    }

    pub fn with_values(mut self, values: impl Iterator<Item = (Variable, Line)>) -> Self {
        let read =
            self.body.ops().filter_map(|op| if let Op::Read(own) = op { Some(own) } else { None });
        for variable in
            read.collect::<VariableSet>().iter().filter(|&own| !self.written.contains(own))
        {
            let value = self.guard.block.push(Op::Read(variable), &[]);
            self.lines[variable.index()] = Some(Line::fixed(value));
        }
        values.for_each(|(variable, line)| self.lines[variable.index()] = Some(line));
        self.arriving[0] = Some(self.lines.clone());
        self
    }

    pub fn with_strides(mut self, strides: &Strides) -> Self {
        let lines = strides.iter().map(|&(variable, stride)| {
            (variable, Line { first: self.guard.block.push(Op::Read(variable), &[]), stride })
        });
        let lines: Vec<_> = lines.collect();
        self.with_values(lines.into_iter())
    }

    pub fn rewrite(mut self) -> Self {
        for (position, old) in self.body.blocks.iter().enumerate() {
            if let Some(lines) = self.arriving[position].clone() {
                self.lines = lines;
                self.rewrite_block(old, position);
            }
            self.blocks.push(std::mem::take(&mut self.block));
        }
        self
    }

    pub fn at_end(&self, variable: Variable) -> Option<Line> {
        self.arriving[self.body.blocks.len()].as_ref()?[variable.index()]
    }

    /// Nothing can be promised of a line in a loop that has no last pass.
    pub fn confirmed(&self, strides: &Strides) -> Strides {
        let holds = |&(variable, stride): &(Variable, i32)| {
            self.last_pass.is_some()
                && self.at_end(variable).is_some_and(|line| line.stride == stride)
        };
        strides.iter().copied().filter(holds).collect()
    }

    pub fn finish(mut self, strides: &Strides) -> Option<(Vec<Block>, usize)> {
        for &(variable, _) in strides {
            let second = self.arriving[0].as_ref()?[variable.index()]?
                .at(Operand::Constant(1), &mut self.guard);
            let is_off = self.guard.binary(NotEqual, self.at_end(variable)?.first, second);
            self.guard.refuse_if(is_off);
        }
        if let Some(last) = self.last_pass {
            let last_whole = self.guard.binary(Subtract, last, 1);
            for &(assumption, is_late) in &self.assumptions {
                assumption.check_up_to(if is_late { last_whole } else { last }, &mut self.guard);
            }
        }
        let mut end = Block::leading_to(self.id_of(0));
        for &(line, holder) in self.guard.holders.iter().filter(|(line, _)| line.stride != 0) {
            let value = end.push(Op::Read(holder), &[]);
            let next = end.push(Op::Binary(Add), &[value, Operand::Constant(line.stride as u32)]);
            end.push(Op::Write(holder), &[next]);
        }
        let guard = Block { terminator: Terminator::Jump(self.id_of(0)), ..self.guard.block };
        let blocks = [guard].into_iter().chain(self.blocks).chain([end]).chain(self.exits);
        let variable_count = self.guard.variable_count;
        (variable_count <= Variable::LIMIT).then(|| (blocks.collect(), variable_count))
    }

    fn id_of(&self, position: usize) -> BlockId {
        BlockId((self.start + 1 + position) as u32)
    }

    fn rewrite_block(&mut self, old: &Block, position: usize) {
        self.values =
            vec![(Value::Other(Operand::ZERO), KnownBits::UNKNOWN); old.temp_count as usize];
        for (quad, place) in old.quads.iter().zip(promotion::places(old, self.written)) {
            let bits = [0, 1, 2].map(|index| self.bits(quad.operands[index]));
            let value = self.quad(quad, bits, place, self.furthest <= position);
            if let Some(temp) = quad.result {
                let bits = match quad.op {
                    Op::Read(variable) => constants::unknown(variable.index()),
                    op => KnownBits::of(op, bits, self.guard.memory),
                };
                self.values[temp.index()] = (value, bits);
            }
        }
        self.block.terminator = match &old.terminator {
            Terminator::Jump(target) => Terminator::Jump(self.follow(*target)),
            Terminator::Switch(index, targets) => {
                let targets = targets.iter().map(|&target| self.follow(target)).collect();
                Terminator::Switch(self.computed(*index), targets)
            }
            other => other.clone(),
        };
    }

    fn value(&self, operand: Operand) -> Value {
        operand
            .value()
            .map_or(Value::Line(Line::fixed(operand)), |temp| self.values[temp.index()].0.clone())
    }

    fn bits(&self, operand: Operand) -> KnownBits {
        match operand {
            Operand::Value(temp) => self.values[temp.index()].1,
            Operand::Constant(value) => KnownBits::exactly(value),
        }
    }

    fn line(&self, operand: Operand) -> Option<Line> {
        if let Value::Line(line) = self.value(operand) { Some(line) } else { None }
    }

    fn comparisons(&self, truth: Operand) -> Option<Vec<Comparison>> {
        match self.value(truth) {
            Value::Any(comparisons) => Some(comparisons),
            Value::Line(line) if line.stride == 0 && self.bits(truth).is_truth() => {
                Some(vec![Comparison::is_true(line)])
            }
            _ => None,
        }
    }

    /// As a value of the copy's current block.
    fn computed(&mut self, operand: Operand) -> Operand {
        match self.value(operand) {
            Value::Other(value) => value,
            Value::Line(line) => self.guard.hand_over(line, &mut self.block),
            Value::Any(comparisons) => comparisons.into_iter().fold(Operand::ZERO, |any, each| {
                let sides =
                    [each.left, each.right].map(|line| self.guard.hand_over(line, &mut self.block));
                let truth = self.block.push(Op::Binary(each.op), &sides);
                self.block.push(Op::Binary(Or), &[any, truth])
            }),
        }
    }

    fn quad(
        &mut self,
        quad: &Quad,
        bits: [KnownBits; 3],
        place: Option<Place>,
        is_in_every_pass: bool,
    ) -> Value {
        let (mut op, mut operands) = (quad.op, quad.operands);
        match op {
            Op::Read(variable) if let Some(line) = self.lines[variable.index()] => {
                return Value::Line(line);
            }
            Op::Write(variable) => self.lines[variable.index()] = self.line(operands[0]),
            Op::Unary(_) | Op::Binary(_) | Op::Select
                if let Some(value) = self.operation(quad, bits) =>
            {
                return value;
            }
            Op::Load(_)
                if let Some(line) =
                    place.and_then(|place| self.early_load(quad, place, is_in_every_pass)) =>
            {
                return Value::Line(line);
            }
            Op::Check { .. } | Op::Service { .. } if self.rule_out(operands[0]).is_some() => {
                return Value::Line(Line::fixed(Operand::ZERO));
            }
            Op::Check { site, resume } => {
                self.is_checked = false;
                op = Op::Check { site, resume: resume.map(|target| self.follow(target)) };
            }
            Op::ExitIf(target) => {
                let may_end = is_in_every_pass && self.body.position_of(target).is_none();
                if may_end && let Some(last) = self.end_of_loop(operands[0]) {
                    return Value::Other(self.leave_in(last, target));
                }
                op = Op::ExitIf(self.follow(target));
            }
            Op::Load(_) | Op::Store(_) if self.counter.is_none() => {
                self.counter = self.line(operands[0]).filter(|line| line.can_count());
            }
            _ => {}
        }
        operands = operands.map(|operand| self.computed(operand));
        Value::Other(self.block.push(op, &operands))
    }

    fn operation(&mut self, quad: &Quad, bits: [KnownBits; 3]) -> Option<Value> {
        let [a, b, c, _] = quad.operands;
        if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|operand| self.line(operand)) {
            if let Some((stride, assumption)) = Line::stride_of(quad.op, [a, b, c], bits) {
                assumption.into_iter().for_each(|assumption| self.assume(assumption));
                let first = self.guard.compute(quad.op, [a.first, b.first, c.first]);
                return Some(Value::Line(Line { first, stride }));
            }
            return match quad.op {
                Op::Binary(op) if op.is_comparison() && a.is_gentle() && b.is_gentle() => {
                    Some(Value::Any(vec![Comparison { op, left: a, right: b }]))
                }
                _ => None,
            };
        }
        if quad.op != Op::Binary(Or) {
            return None;
        }
        let all = [self.comparisons(a)?, self.comparisons(b)?].concat();
        (all.len() <= MOST_COMPARISONS).then_some(Value::Any(all))
    }

    /// A computed address is safe only where the first pass would have got to it.
    fn early_load(&mut self, quad: &Quad, place: Place, is_in_every_pass: bool) -> Option<Line> {
        let [base, bit] =
            [0, 1].map(|index| self.line(quad.operands[index]).filter(|line| line.stride == 0));
        let is_safe = place.base != Base::Computed || (is_in_every_pass && self.is_checked);
        let operands = [base?.first, bit?.first, Operand::ZERO];
        (is_safe && self.writes.spare(place))
            .then(|| Line::fixed(self.guard.compute(quad.op, operands)))
    }

    fn assume(&mut self, assumption: Assumption) {
        if let Assumption::False(_) = assumption {
            assumption.check_up_to(Operand::ZERO, &mut self.guard);
        }
        self.assumptions.push((assumption, self.last_pass.is_some()));
    }

    /// Leaves it to the guard to see that the condition is never true.
    fn rule_out(&mut self, condition: Operand) -> Option<()> {
        let comparisons = self.comparisons(condition).filter(|_| condition.constant().is_none())?;
        let denials: Vec<_> =
            comparisons.into_iter().map(Comparison::denial).collect::<Option<_>>()?;
        denials.concat().into_iter().for_each(|assumption| self.assume(assumption));
        Some(())
    }

    /// The pass in which an exit is taken, if the guard can tell.
    fn end_of_loop(&mut self, condition: Operand) -> Option<Operand> {
        let &[comparison] = &self.comparisons(condition).filter(|_| self.last_pass.is_none())?[..]
        else {
            return None;
        };
        let last = comparison.first_true_pass(&mut self.guard)?;
        let last_whole = self.guard.binary(Subtract, last, 1);
        let is_unfit =
            self.guard.binary(LessOrEqualUnsigned, Operand::Constant(MOST_PASSES), last_whole);
        self.guard.refuse_if(is_unfit);
        let ends = comparison.at(last, &mut self.guard);
        let goes_on = self.guard.binary(Xor, ends, 1);
        self.guard.refuse_if(goes_on);
        self.last_pass = Some(last);
        // Two lines that draw closer are equal only once.
        comparison.denial().into_iter().flatten().for_each(|assumption| self.assume(assumption));
        Some(last)
    }

    /// It compares the counter's next value, since that has to be computed anyway.
    fn leave_in(&mut self, last: Operand, target: BlockId) -> Operand {
        let counter = *self.counter.get_or_insert(Line::PASS);
        let count = self.guard.binary(Add, last, 1);
        let end = Line::fixed(counter.at(count, &mut self.guard));
        let [now, end] = [counter, end].map(|line| self.guard.hand_over(line, &mut self.block));
        let next =
            self.block.push(Op::Binary(Add), &[now, Operand::Constant(counter.stride as u32)]);
        let is_last = self.block.push(Op::Binary(Equal), &[next, end]);
        let exit = self.way_out(target, Some(last));
        self.block.push(Op::ExitIf(exit), &[is_last])
    }

    fn current_pass(&mut self, block: &mut Block) -> Operand {
        let counter = *self.counter.get_or_insert(Line::PASS);
        let ends =
            [counter, Line::fixed(counter.first)].map(|line| self.guard.hand_over(line, block));
        let distance = block.push(Op::Binary(Subtract), &ends);
        block.push(Op::Binary(ShiftRight), &[distance, Operand::Constant(counter.stride.ilog2())])
    }

    /// Where an edge of the loop leads in the copy.
    fn follow(&mut self, target: BlockId) -> BlockId {
        let position = match self.body.position_of(target) {
            None => return self.way_out(target, None),
            Some(0) => self.body.blocks.len(),
            Some(position) => position,
        };
        self.furthest = self.furthest.max(position);
        let known = self.arriving[position].get_or_insert_with(|| self.lines.clone());
        for (known, own) in known.iter_mut().zip(&self.lines) {
            known.take_if(|known| Some(*known) != *own);
        }
        self.id_of(position)
    }

    /// It works the lines out from the number of the pass. So the passes themselves need not keep them up.
    fn way_out(&mut self, target: BlockId, known_pass: Option<Operand>) -> BlockId {
        let mut block = Block::leading_to(target);
        let pass = match known_pass {
            Some(pass) => self.guard.hand_over(Line::fixed(pass), &mut block),
            None => self.current_pass(&mut block),
        };
        for variable in self.written.iter() {
            let Some(line) = self.lines[variable.index()].filter(|line| line.stride != 0) else {
                continue;
            };
            let distance =
                block.push(Op::Binary(Multiply), &[pass, Operand::Constant(line.stride as u32)]);
            let first = self.guard.hand_over(Line::fixed(line.first), &mut block);
            let value = block.push(Op::Binary(Add), &[first, distance]);
            block.push(Op::Write(variable), &[value]);
        }
        self.exits.push(block);
        self.id_of(self.body.blocks.len() + self.exits.len())
    }
}
