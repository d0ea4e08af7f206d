//! All that the code can see on some of its paths. A branch splits a state, and where paths meet, states merge.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use stlc_runtime::abi::RECORDING;

use super::Encoder;
use super::ground::Hidden;
use super::memory::{Byte, Memory};
use super::value::Value;
use crate::circuit::{Bits, Circuit, Lit, Node};
use crate::effort::Spent;

/// The cells at the start of the arena, through which functions hand registers over.
pub(super) const HOMES: usize = RECORDING.start as usize / 4;

/// The branches that were taken, and their conjunction.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path {
    turns: Vec<Lit>,
    pub condition: Lit,
}

impl Path {
    fn shared_turns(&self, other: &Self) -> usize {
        self.turns.iter().zip(&other.turns).take_while(|(own, others)| own == others).count()
    }
}

#[derive(Debug, Clone)]
pub(super) struct State {
    pub path: Path,
    pub memory: Memory,
    pub hidden: Rc<BTreeMap<Hidden, Bits>>,
    pub homes: Rc<[Value; HOMES]>,
    pub cells: Vec<Value>,
}

impl State {
    pub fn new() -> Self {
        Self {
            path: Path { turns: Vec::new(), condition: Lit::TRUE },
            memory: Memory::default(),
            hidden: Rc::default(),
            homes: Rc::new([Value::ZERO; HOMES]),
            cells: Vec::new(),
        }
    }

    pub fn set_hidden(&mut self, name: Hidden, bits: Bits) {
        Rc::make_mut(&mut self.hidden).insert(name, bits);
    }

    /// Where the condition holds, and where it does not.
    pub fn split(self, circuit: &mut Circuit, condition: Lit) -> [Option<Self>; 2] {
        let turns = [condition, !condition];
        match turns.map(|turn| circuit.and(self.path.condition, turn)) {
            [_, Lit::FALSE] => [Some(self), None],
            [Lit::FALSE, _] => [None, Some(self)],
            conditions => {
                let mut states = [self.clone(), self];
                for (index, state) in states.iter_mut().enumerate() {
                    state.path.turns.push(turns[index]);
                    state.path.condition = conditions[index];
                }
                states.map(Some)
            }
        }
    }
}

impl Encoder<'_> {
    pub(super) fn byte(&mut self, memory: &Memory, address: u32) -> Byte {
        memory.get(address).unwrap_or_else(|| self.ground.byte(self.circuit, address))
    }

    /// Big-endian.
    pub(super) fn read(&mut self, memory: &Memory, address: u32, length: u32) -> Bits {
        (0..length)
            .rev()
            .flat_map(|index| self.byte(memory, address.saturating_add(index)))
            .collect()
    }

    pub(super) fn write(&mut self, memory: &mut Memory, when: Lit, address: u32, bits: &[Lit]) {
        let addresses = address..self.image.layout.size();
        for (address, &new) in addresses.zip(bits.as_chunks::<8>().0.iter().rev()) {
            let old = if when == Lit::TRUE { new } else { self.byte(memory, address) };
            let byte = std::array::from_fn(|bit| self.circuit.select(when, new[bit], old[bit]));
            memory.set(address, byte);
            for (bit, lit) in (0..)
                .zip(byte)
                .filter(|(_, lit)| matches!(self.circuit.nodes()[lit.node()], Node::And(..)))
            {
                let earlier = self.stores.entry((address, bit)).or_default();
                if earlier.last() != Some(&lit) {
                    earlier.push(lit);
                }
            }
        }
    }

    pub(super) fn write_bit(
        &mut self,
        memory: &mut Memory,
        when: Lit,
        (address, bit): (u32, u32),
        level: Lit,
    ) {
        let mut byte = self.byte(memory, address);
        byte[bit as usize] = self.circuit.select(when, level, byte[bit as usize]);
        self.write(memory, Lit::TRUE, address, &byte);
    }

    pub(super) fn hidden(&self, state: &State, name: Hidden) -> Bits {
        state.hidden.get(&name).cloned().unwrap_or_else(|| self.ground.hidden(name))
    }

    pub(super) fn set_hidden_if(
        &mut self,
        state: &mut State,
        when: Lit,
        name: Hidden,
        bits: &[Lit],
    ) {
        let old = self.hidden(state, name);
        state.set_hidden(name, self.circuit.choose(when, bits, &old));
    }

    /// Does something only where a condition holds.
    pub(super) fn when(
        &mut self,
        condition: Lit,
        state: &mut State,
        work: impl FnOnce(&mut Self, &mut State) -> Result<(), Spent>,
    ) -> Result<(), Spent> {
        let path = state.path.clone();
        let [Some(mut taken), skipped] = state.clone().split(self.circuit, condition) else {
            return Ok(());
        };
        work(self, &mut taken)?;
        *state = State {
            path,
            ..skipped.into_iter().fold(taken, |taken, skipped| self.merge(taken, skipped))
        };
        Ok(())
    }

    /// Those that parted last are merged first, which gives back the path that they had.
    pub(super) fn merge_all(&mut self, mut states: Vec<State>) -> Option<State> {
        states.sort_by(|a, b| a.path.cmp(&b.path));
        let mut waiting: Vec<State> = Vec::new();
        for state in states {
            while let [.., below, top] = &waiting[..]
                && below.path.shared_turns(&top.path) >= top.path.shared_turns(&state.path)
            {
                let (top, below) = (waiting.pop()?, waiting.pop()?);
                waiting.push(self.merge(below, top));
            }
            waiting.push(state);
        }
        waiting.into_iter().rev().reduce(|later, earlier| self.merge(earlier, later))
    }

    fn merge(&mut self, first: State, second: State) -> State {
        let shared = first.path.shared_turns(&second.path);
        let rests = [&first, &second].map(|state| &state.path.turns[shared..]);
        let conditions = rests.map(|rest| self.circuit.all(rest.iter().copied()));
        let is_first = match rests {
            [&[own, ..], &[other, ..]] if own == !other => own,
            _ => conditions[0],
        };
        let mut turns = first.path.turns[..shared].to_vec();
        turns.extend(Some(self.circuit.any(conditions)).filter(|&either| either != Lit::TRUE));
        let condition = self.circuit.all(turns.iter().copied());

        let memory = first.memory.merge(&second.memory, &mut |address, bytes| {
            let [own, other] =
                bytes.map(|byte| byte.unwrap_or_else(|| self.ground.byte(self.circuit, address)));
            std::array::from_fn(|bit| self.circuit.select(is_first, own[bit], other[bit]))
        });
        let hidden = self.merge_hidden(is_first, [&first, &second]);
        let mut select = |(own, other)| Value::select(self.circuit, is_first, own, other);
        let homes = match Rc::ptr_eq(&first.homes, &second.homes) {
            true => first.homes.clone(),
            false => Rc::new(std::array::from_fn(|index| {
                select((&first.homes[index], &second.homes[index]))
            })),
        };
        let cells = first.cells.iter().zip(&second.cells).map(select).collect();
        State { path: Path { turns, condition }, memory, hidden, homes, cells }
    }

    fn merge_hidden(&mut self, is_first: Lit, states: [&State; 2]) -> Rc<BTreeMap<Hidden, Bits>> {
        if Rc::ptr_eq(&states[0].hidden, &states[1].hidden) {
            return states[0].hidden.clone();
        }
        let names: BTreeSet<Hidden> =
            states.iter().flat_map(|state| state.hidden.keys().copied()).collect();
        let merged = names.into_iter().map(|name| {
            let [own, other] = states.map(|state| self.hidden(state, name));
            (name, self.circuit.choose(is_first, &own, &other))
        });
        Rc::new(merged.collect())
    }
}
