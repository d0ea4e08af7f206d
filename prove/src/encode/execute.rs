//! Runs a function's bytecode on all paths at once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use stlc_runtime::abi::{Format, TOUCHED_TIMERS, USED_BYTES};
use stlc_runtime::bytecode::{Instruction, Place, Source};
use stlc_runtime::data::Width;
use stlc_runtime::image::SiteIndex;

use super::Encoder;
use super::order::{Order, Rank, Station, check_after};
use super::state::{HOMES, State};
use super::value::Value;
use crate::circuit::{Bits, Lit, constant};
use crate::effort::{Spent, Ticks};

/// Of a loop whose end depends on the inputs or the state.
const MOST_OPEN_PASSES: u32 = 300;
/// Of any other loop. It is more than `LOOP` can count.
const MOST_PLAIN_PASSES: u32 = 70_000;
/// In one scan, with every pass of every loop.
const MOST_INSTRUCTIONS: usize = 20_000_000;
/// From this depth on, a call is followed only if it can happen. That ends a recursion.
const DOUBTFUL_DEPTH: u32 = 10;
const TICKS_PER_INSTRUCTION: Ticks = 500;

/// Where a path goes on, or `None` if it has returned.
type Exit = (Option<usize>, State);

/// How often a loop has gone round with fewer paths, and with which it did so last.
#[derive(Clone, Copy)]
struct Passes {
    open: u32,
    /// The others.
    plain: u32,
    condition: Lit,
}

impl State {
    pub(super) fn get(&self, source: Source) -> Value {
        match source {
            Source::Cell(cell) => self.cells[cell as usize].clone(),
            Source::Constant(number) => Value::Known(number),
        }
    }
}

impl Encoder<'_> {
    /// A path on which the CPU stops, or that has no model, is left with values that mean nothing.
    pub(super) fn call(&mut self, function: u32, state: &mut State) -> Result<(), Spent> {
        if self.depth >= DOUBTFUL_DEPTH && !self.is_possible(state.path.condition) {
            return Ok(());
        }
        let (order, function) = (self.orders.entry(function), &self.functions[function as usize]);
        let order = order.or_insert_with(|| Rc::new(Order::of(&function.code, self.image))).clone();
        let cells = std::mem::replace(&mut state.cells, vec![Value::ZERO; function.cells as usize]);
        let interruptions = self.run.interruptions.len();
        self.depth += 1;
        let returned = self.follow(&function.code, &order, state.clone());
        self.depth -= 1;
        self.run.interruptions.truncate(interruptions);
        if let Some(returned) = returned? {
            *state = returned;
        }
        state.cells = cells;
        Ok(())
    }

    fn follow(
        &mut self,
        code: &[Instruction],
        order: &Order,
        first: State,
    ) -> Result<Option<State>, Spent> {
        let whole_path = first.path.clone();
        let mut waiting: BTreeMap<Rank, Vec<State>> =
            BTreeMap::from([(order.destination_of_call(), vec![first])]);
        let mut loops: BTreeMap<Rank, Passes> = BTreeMap::new();
        while let Some((rank, states)) = waiting.pop_first() {
            let Some(mut state) = self.merge_all(states) else { continue };
            if waiting.is_empty() && state.path != whole_path {
                state.path = whole_path.clone();
            }
            match order.stations.get(rank) {
                None => return Ok(Some(state)),
                Some(&Station::Again(head)) => {
                    let passes = loops.entry(head).or_insert(Passes {
                        open: 0,
                        plain: 0,
                        condition: Lit::TRUE,
                    });
                    if self.goes_round(passes, &state) {
                        waiting.entry(head).or_default().push(state);
                    }
                }
                Some(Station::Block(range)) => {
                    // The loops that lie ahead start afresh.
                    loops.split_off(&(rank + 1));
                    for (target, state) in self.run_block(code, range.clone(), state)? {
                        let next =
                            target.map_or(order.end(), |target| order.destination(rank, target));
                        waiting.entry(next).or_default().push(state);
                    }
                }
            }
        }
        Ok(None)
    }

    fn goes_round(&mut self, passes: &mut Passes, state: &State) -> bool {
        let condition = state.path.condition;
        if std::mem::replace(&mut passes.condition, condition) == condition {
            passes.plain += 1;
            if passes.plain > MOST_PLAIN_PASSES {
                self.give_up(condition, "a loop can go on until the watchdog ends it");
            }
            return passes.plain <= MOST_PLAIN_PASSES;
        }
        passes.open += 1;
        // A pass that cannot happen does no harm, and costs less than asking.
        let asks =
            passes.open <= 16 || passes.open.is_multiple_of(16) || passes.open > MOST_OPEN_PASSES;
        if asks && !self.is_possible(condition) {
            return false;
        }
        if passes.open > MOST_OPEN_PASSES {
            self.give_up(
                condition,
                &format!("a loop can make more than {MOST_OPEN_PASSES} passes"),
            );
        }
        passes.open <= MOST_OPEN_PASSES
    }

    fn run_block(
        &mut self,
        code: &[Instruction],
        range: Range<usize>,
        mut state: State,
    ) -> Result<Vec<Exit>, Spent> {
        self.effort.spend(range.len() as Ticks * TICKS_PER_INSTRUCTION)?;
        self.effort.require_room_for(self.circuit.size())?;
        self.instructions += range.len();
        if self.instructions > MOST_INSTRUCTIONS {
            self.give_up(state.path.condition, "a scan can run too long to be followed");
            return Ok(Vec::new());
        }
        for instruction in &code[range.clone()] {
            self.perform(instruction, &mut state)?;
        }
        Ok(self.leave_block(code, range.end - 1, state))
    }

    fn leave_block(&mut self, code: &[Instruction], last: usize, state: State) -> Vec<Exit> {
        let exits = |targets: [usize; 2], states: [Option<State>; 2]| {
            targets
                .into_iter()
                .zip(states)
                .filter_map(|(target, state)| Some((Some(target), state?)))
                .collect()
        };
        match code[last] {
            Instruction::Return => vec![(None, state)],
            Instruction::Jump { target } => vec![(Some(target as usize), state)],
            Instruction::JumpIf { condition, target } => {
                let jumps = state.get(condition).is_true(self.circuit);
                exits([target as usize, last + 1], state.split(self.circuit, jumps))
            }
            Instruction::JumpUnless { condition, target } => {
                let stays = state.get(condition).is_true(self.circuit);
                match check_after(code, last, self.image) {
                    None => exits([last + 1, target as usize], state.split(self.circuit, stays)),
                    Some((check, site, arguments)) => {
                        self.site = Some(site);
                        let details = arguments.map(|source| state.get(source));
                        exits(
                            [last + 2, target as usize],
                            self.check(check, stays, &details, state),
                        )
                    }
                }
            }
            Instruction::Switch { index, ref targets } => {
                let index = state.get(index).bits();
                let (mut rest, mut exits) = (Some(state), Vec::new());
                for (number, &target) in (0..).zip(targets) {
                    let is_chosen = self.circuit.equals(&index, number);
                    let [chosen, others] =
                        rest.map_or([None, None], |rest| rest.split(self.circuit, is_chosen));
                    exits.extend(chosen.map(|state| (Some(target as usize), state)));
                    rest = others;
                }
                exits.extend(rest.map(|state| (Some(last + 1), state)));
                exits
            }
            _ => vec![(Some(last + 1), state)],
        }
    }

    fn perform(&mut self, instruction: &Instruction, state: &mut State) -> Result<(), Spent> {
        let (to, value) = match *instruction {
            Instruction::Move { to, from } => (to, state.get(from)),
            Instruction::Unary { op, to, operand } => {
                (to, state.get(operand).unary(self.circuit, op))
            }
            Instruction::Binary { op, to, left, right } => {
                (to, state.get(left).binary(self.circuit, op, &state.get(right)))
            }
            Instruction::Select { to, condition, if_true, if_false } => {
                let condition = state.get(condition).is_true(self.circuit);
                (
                    to,
                    Value::select(
                        self.circuit,
                        condition,
                        &state.get(if_true),
                        &state.get(if_false),
                    ),
                )
            }
            Instruction::Load { to, place } => (to, self.load(place, state)),
            Instruction::Store { place, value } => {
                self.store(place, &state.get(value), state);
                return Ok(());
            }
            Instruction::Request { site, to, condition, arguments } => {
                let is_asked = state.get(condition).is_true(self.circuit);
                let arguments = arguments.map(|source| state.get(source));
                let mut answer = Value::ZERO;
                self.when(is_asked, state, |own, state| {
                    answer = own.serve(SiteIndex(site), &arguments, state)?;
                    Ok(())
                })?;
                let Some(to) = to else { return Ok(()) };
                (to, Value::select(self.circuit, is_asked, &answer, &Value::ZERO))
            }
            Instruction::Call { function, .. } => return self.call(function, state),
            Instruction::Bulk { .. } => unreachable!("a build for a proof has no memos"),
            _ => return Ok(()),
        };
        state.cells[to as usize] = value;
        Ok(())
    }

    /// Each address that a place can have, and when it has it.
    fn addresses(&mut self, place: Place, state: &State) -> Vec<(Lit, u32)> {
        let bases = self.values_of(&state.get(place.base), state.path.condition);
        bases.into_iter().map(|(when, base)| (when, base.saturating_add(place.offset))).collect()
    }

    fn load(&mut self, place: Place, state: &State) -> Value {
        let addresses = self.addresses(place, state);
        let width = place.format.width();
        let mut found = constant(0, 8 * width.bytes() as usize);
        for &(when, address) in &addresses {
            let bits = match address {
                _ if address / 4 < HOMES as u32
                    && addresses.len() == 1
                    && !USED_BYTES.contains(address) =>
                {
                    return state.homes[address as usize / 4].clone();
                }
                // Every byte of I and Q counts as in use, and no timer as touched.
                _ if USED_BYTES.contains(address) => constant(1 << 20, 32),
                _ if address < TOUCHED_TIMERS.end() => constant(0, 32),
                _ => in_order_of(place.format, self.read(&state.memory, address, width.bytes())),
            };
            let chosen = self.circuit.only_if(when, &bits);
            found = self.circuit.bitwise(&found, &chosen, crate::circuit::Circuit::or);
        }
        if width != Width::Bit {
            return Value::of(&found);
        }
        let number = state.get(place.bit).bits();
        let down = |bits: &[Lit], at: usize, by: usize| bits[(at + by) % 8];
        Value::of(&self.circuit.shift(&found, &number[..3], down)[..1])
    }

    fn store(&mut self, place: Place, value: &Value, state: &mut State) {
        let (bits, width) = (value.bits(), place.format.width());
        let number = state.get(place.bit).bits();
        for (when, address) in self.addresses(place, state) {
            if address < TOUCHED_TIMERS.end() {
                if let Some(home) = Rc::make_mut(&mut state.homes).get_mut(address as usize / 4) {
                    *home = Value::select(self.circuit, when, value, home);
                }
            } else if width == Width::Bit {
                for bit in 0..8 {
                    let is_meant = self.circuit.equals(&number[..3], bit.into());
                    let when = self.circuit.and(when, is_meant);
                    if when != Lit::FALSE {
                        self.write_bit(&mut state.memory, when, (address, bit), bits[0]);
                    }
                }
            } else {
                let bits = in_order_of(place.format, bits[..width.bits() as usize].to_vec());
                self.write(&mut state.memory, when, address, &bits);
            }
        }
    }
}

fn in_order_of(format: Format, bits: Bits) -> Bits {
    if format == Format::Cell { bits.chunks(8).rev().flatten().copied().collect() } else { bits }
}
