//! Verified instructions, rewritten into steps of one size that need no decoding.
//!
//! A step's second operand is `cells[b] | constant`. One of the two is always 0, so the machine
//! never asks which kind it has. An address is `cells[a] + constant` in the same way.

use std::collections::HashSet;

use super::fusing::fuse;
use super::{Cell, Function, Instruction, Place, Source, Target};
use crate::abi::{BinaryOp, BulkOp, Chunks, Format, UnaryOp};
use crate::data::Width;

/// The cell that always holds 0.
pub(super) const ZERO: u16 = 0;
/// After it come three cells for constants and for a request's arguments, and then the function's own.
pub(super) const ARGUMENTS: [u16; 3] = [1, 2, 3];
pub(super) const SPARE: u16 = 4;
pub(super) const RESERVED_CELLS: u32 = 5;

/// Calls a macro with the commonest pairs of actions, which run with one dispatch between them.
macro_rules! with_pairs {
    ($macro:ident) => {
        $macro! {
            ContactContact: Contact Contact, ContactGate: Contact Gate, ContactCoil: Contact Coil,
            GateContact: Gate Contact, GateGate: Gate Gate, GateCoil: Gate Coil,
            CoilContact: Coil Contact, CoilGate: Coil Gate, CoilCoil: Coil Coil,
            ContactJump: Contact JumpIf, GateJump: Gate JumpIf, WordInt: LoadWord SignExtendWord,
            WordWord: LoadWord StoreWord, MoveMove: Move Move, MoveWord: Move StoreWord,
            MoveBit: Move StoreBit, MoveCell: Move StoreCell, StoreContact: StoreWord Contact,
            BinaryAdd: Binary Add, BinaryJump: Binary JumpUnless, EqualJump: NotEqual JumpUnless
        }
    };
}
pub(super) use with_pairs;

macro_rules! actions {
    ($($pair:ident: $first:ident $second:ident),*) => {
        /// What a step does. The first of a pair keeps its operands, and the second stays a step that can be jumped to.
        #[derive(Debug, Clone, Copy)]
        pub(super) enum Dispatch {
            One(Action),
            $($pair,)*
        }

        fn pair(first: Action, second: Action) -> Dispatch {
            match (first, second) {
                $((Action::$first, Action::$second) => Dispatch::$pair,)*
                _ => Dispatch::One(first),
            }
        }
    };
}
with_pairs!(actions);

#[derive(Debug, Clone, Copy)]
pub(super) enum Action {
    Move,
    Add,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessUnsigned,
    SignExtendWord,
    /// The rarer operations, which pay for a second dispatch.
    Unary,
    Binary,
    /// The value for "false" is in the cell `constant`.
    Select,
    LoadBit,
    LoadByte,
    LoadWord,
    LoadDWord,
    LoadCell,
    /// The value is in the cell `to`.
    StoreBit,
    StoreByte,
    StoreWord,
    StoreDWord,
    StoreCell,
    /// Puts the bit at `constant`, perhaps negated, in the cell `b`. Its `And` or `Or` with `a` goes to `to`.
    Contact,
    /// The same with the cell `constant` in place of that bit.
    Gate,
    /// `StoreBit` at a fixed place.
    Coil,
    /// `constant` is an index into the function's list of these.
    Bulk,
    JumpIf,
    JumpUnless,
    /// Skips as many of the `constant` jumps that follow as its index says.
    Switch,
    Request,
    /// The site is in the first argument cell.
    Call,
    Return,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub action: Action,
    pub dispatch: Dispatch,
    pub detail: Detail,
    pub to: u16,
    pub a: u16,
    pub b: u16,
    pub constant: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Detail {
    /// Added to `cells[b]`.
    pub bit: u8,
    pub is_negated: bool,
    pub is_or: bool,
    pub unary: UnaryOp,
    pub binary: BinaryOp,
}

pub(super) const NOTHING: Step = Step {
    action: Action::Move,
    dispatch: Dispatch::One(Action::Move),
    detail: Detail {
        bit: 0,
        is_negated: false,
        is_or: false,
        unary: UnaryOp::Floor,
        binary: BinaryOp::Add,
    },
    to: SPARE,
    a: ZERO,
    b: ZERO,
    constant: 0,
};

#[derive(Debug)]
pub(super) struct Steps {
    pub cells: usize,
    pub steps: Vec<Step>,
    pub bulks: Vec<(BulkOp, Chunks)>,
}

pub(super) fn own(cell: Cell) -> u16 {
    (cell + RESERVED_CELLS) as u16
}

fn split(source: Source) -> (u16, u32) {
    match source {
        Source::Cell(cell) => (own(cell), 0),
        Source::Constant(value) => (ZERO, value),
    }
}

impl Steps {
    /// The reference runs without fused steps and pairs.
    pub fn of(function: &Function, fuses: bool) -> Self {
        let mut steps = Self {
            cells: (function.cells + RESERVED_CELLS) as usize,
            steps: Vec::new(),
            bulks: Vec::new(),
        };
        let (mut starts, mut jumps) = (Vec::new(), Vec::new());
        let targets: HashSet<Target> =
            function.code.iter().flat_map(Instruction::targets).copied().collect();
        while let [instruction, rest @ ..] = &function.code[starts.len()..] {
            let first = starts.len();
            let unbroken = (1..=rest.len().min(2))
                .take_while(|n| !targets.contains(&((first + n) as Target)))
                .count();
            starts.push(steps.steps.len() as u32);
            match fuse(&function.code[first..=first + unbroken]).filter(|_| fuses) {
                Some((step, length)) => {
                    steps.steps.push(step);
                    starts.resize(first + length, 0);
                }
                None => steps.add(instruction, &mut jumps),
            }
        }
        for (step, target) in jumps {
            steps.steps[step].constant = starts.get(target as usize).copied().unwrap_or_default();
        }
        let mut following = Action::Return;
        for step in steps.steps.iter_mut().rev() {
            step.dispatch =
                if fuses { pair(step.action, following) } else { Dispatch::One(step.action) };
            following = step.action;
        }
        steps
    }

    fn copy(&mut self, to: u16, source: Source) {
        let (b, constant) = split(source);
        self.steps.push(Step { to, b, constant, ..NOTHING });
    }

    /// A cell that holds the source. A constant goes into `spare`.
    fn cell(&mut self, source: Source, spare: u16) -> u16 {
        match split(source) {
            (cell, 0) => cell,
            _ => {
                self.copy(spare, source);
                spare
            }
        }
    }

    fn access(&mut self, actions: [Action; 5], to: u16, place: Place) {
        let action = match place.format {
            Format::Plc(width) => actions[width as usize],
            Format::Cell => actions[4],
        };
        let (a, (b, bit)) = (self.cell(place.base, ARGUMENTS[0]), split(place.bit));
        let detail = Detail {
            bit: if place.format.width() == Width::Bit { bit as u8 % 8 } else { 0 },
            ..NOTHING.detail
        };
        self.steps.push(Step { action, detail, to, a, b, constant: place.offset, ..NOTHING });
    }

    fn jump(&mut self, action: Action, condition: Source) -> usize {
        let a = self.cell(condition, SPARE);
        self.steps.push(Step { action, a, ..NOTHING });
        self.steps.len() - 1
    }

    /// `jumps` takes each step that jumps, with the instruction that it jumps to.
    fn add(&mut self, instruction: &Instruction, jumps: &mut Vec<(usize, u32)>) {
        use Action::*;
        let always = Source::Constant(0);
        match *instruction {
            Instruction::Move { to, from } => self.copy(own(to), from),
            Instruction::Unary { op, to, operand } => {
                let (action, a) = (
                    if op == UnaryOp::SignExtendWord { SignExtendWord } else { Unary },
                    self.cell(operand, SPARE),
                );
                self.steps.push(Step {
                    action,
                    detail: Detail { unary: op, ..NOTHING.detail },
                    to: own(to),
                    a,
                    ..NOTHING
                });
            }
            Instruction::Binary { op, to, left, right } => {
                let (a, (b, constant)) = (self.cell(left, SPARE), split(right));
                self.steps.push(Step {
                    action: binary(op),
                    detail: Detail { binary: op, ..NOTHING.detail },
                    to: own(to),
                    a,
                    b,
                    constant,
                    ..NOTHING
                });
            }
            Instruction::Select { to, condition, if_true, if_false } => {
                let [a, b, other] = [(condition, 0), (if_true, 1), (if_false, 2)]
                    .map(|(source, spare)| self.cell(source, ARGUMENTS[spare]));
                self.steps.push(Step {
                    action: Select,
                    to: own(to),
                    a,
                    b,
                    constant: other.into(),
                    ..NOTHING
                });
            }
            Instruction::Load { to, place } => {
                self.access([LoadBit, LoadByte, LoadWord, LoadDWord, LoadCell], own(to), place)
            }
            Instruction::Store { place, value } => {
                let value = self.cell(value, SPARE);
                self.access([StoreBit, StoreByte, StoreWord, StoreDWord, StoreCell], value, place);
            }
            Instruction::Bulk { op, to, ref chunks } => {
                let constant = self.bulks.len() as u32;
                self.bulks.push((op, chunks.clone()));
                self.steps.push(Step { action: Bulk, to: own(to), constant, ..NOTHING });
            }
            Instruction::Jump { target } => jumps.push((self.jump(JumpUnless, always), target)),
            Instruction::JumpIf { condition, target } => {
                jumps.push((self.jump(JumpIf, condition), target))
            }
            Instruction::JumpUnless { condition, target } => {
                jumps.push((self.jump(JumpUnless, condition), target))
            }
            Instruction::Switch { index, ref targets } => {
                let switch = self.jump(Switch, index);
                self.steps[switch].constant = targets.len() as u32;
                jumps.extend(targets.iter().map(|&target| (self.jump(JumpUnless, always), target)));
            }
            Instruction::Request { site, to, condition, arguments } => {
                // Most requests are checks that hold, so the arguments are fetched only after the condition.
                let skip = self.jump(JumpUnless, condition);
                ARGUMENTS
                    .into_iter()
                    .zip(arguments)
                    .for_each(|(cell, source)| self.copy(cell, source));
                self.steps.push(Step {
                    action: Request,
                    to: to.map_or(SPARE, own),
                    constant: site,
                    ..NOTHING
                });
                let done = to.map(|_| self.jump(JumpUnless, always));
                self.steps[skip].constant = self.steps.len() as u32;
                if let Some((to, done)) = to.zip(done) {
                    self.copy(own(to), Source::Constant(0));
                    self.steps[done].constant = self.steps.len() as u32;
                }
            }
            Instruction::Call { function, site } => {
                self.copy(ARGUMENTS[0], Source::Constant(site));
                self.steps.push(Step { action: Call, constant: function, ..NOTHING });
            }
            Instruction::Return => self.steps.push(Step { action: Return, ..NOTHING }),
        }
    }
}

fn binary(op: BinaryOp) -> Action {
    match op {
        BinaryOp::Add => Action::Add,
        BinaryOp::And => Action::And,
        BinaryOp::Or => Action::Or,
        BinaryOp::Xor => Action::Xor,
        BinaryOp::ShiftLeft => Action::ShiftLeft,
        BinaryOp::ShiftRight => Action::ShiftRight,
        BinaryOp::Equal => Action::Equal,
        BinaryOp::NotEqual => Action::NotEqual,
        BinaryOp::Less => Action::Less,
        BinaryOp::LessUnsigned => Action::LessUnsigned,
        _ => Action::Binary,
    }
}
