//! The vocabulary in which lowering is written. A [`Value`] has Rust's operators, and each use of
//! one appends a quadruple, unless its operands are constants.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use stlc_runtime::abi::{BinaryOp, UnaryOp};

use super::{
    Access, Block, BlockId, Function, FunctionKind, MemoryMap, Op, Operand, Region, Site, SiteId,
    Terminator, Variable,
};

pub struct Builder<'m> {
    memory: &'m MemoryMap,
    state: RefCell<State>,
}

struct State {
    function: Function,
    /// The blocks in the order in which they were started.
    order: Vec<BlockId>,
    /// What each variable holds, as far as the current block has read or written it.
    values: [Option<Operand>; Variable::LIMIT],
}

impl State {
    fn block(&mut self) -> &mut Block {
        let current = self.order[self.order.len() - 1];
        &mut self.function.blocks[current.index()]
    }
}

impl<'m> Builder<'m> {
    pub fn new(name: String, kind: FunctionKind, memory: &'m MemoryMap) -> Self {
        let blocks = vec![Block::default()];
        let function = Function {
            name,
            kind,
            blocks,
            sites: Vec::new(),
            chunks: Vec::new(),
            variable_count: Variable::MACHINE_COUNT,
        };
        Self {
            memory,
            state: RefCell::new(State {
                function,
                order: vec![BlockId(0)],
                values: [None; Variable::LIMIT],
            }),
        }
    }

    pub fn finish(self) -> Function {
        let State { mut function, order, .. } = self.state.into_inner();
        function.keep_blocks(order);
        function.remove_unreachable_blocks();
        function
    }

    /// A block that can be jumped to now, and started later.
    pub fn label(&self) -> BlockId {
        let blocks = &mut self.state.borrow_mut().function.blocks;
        blocks.push(Block::default());
        BlockId(blocks.len() as u32 - 1)
    }

    /// Ends the current block, and goes on in `next`.
    pub fn end_block(&self, terminator: Terminator, next: BlockId) {
        let state = &mut *self.state.borrow_mut();
        state.block().terminator = terminator;
        state.order.push(next);
        state.values.fill(None);
    }

    /// Falls through into a label.
    pub fn place(&self, label: BlockId) {
        self.end_block(Terminator::Jump(label), label);
    }

    /// Leaves. What follows is unreachable until a label is placed.
    pub fn leave(&self, terminator: Terminator) {
        self.end_block(terminator, self.label());
    }

    pub fn mark_cold(&self) {
        self.state.borrow_mut().block().is_cold = true;
    }

    pub fn block_length(&self) -> usize {
        self.state.borrow_mut().block().quads.len()
    }

    pub fn site(&self, site: Site) -> SiteId {
        let sites = &mut self.state.borrow_mut().function.sites;
        sites.push(site);
        SiteId(sites.len() as u32 - 1)
    }

    pub fn emit(&self, op: Op, operands: &[Operand]) -> Value<'_> {
        let state = &mut *self.state.borrow_mut();
        if let Op::Call { .. } = op {
            state.values[..Variable::MACHINE_COUNT].fill(None);
        }
        self.value(state.block().push(op, operands))
    }

    pub fn value(&self, operand: impl Into<Operand>) -> Value<'_> {
        Value { builder: self, operand: operand.into() }
    }

    pub fn get(&self, variable: Variable) -> Value<'_> {
        let known = self.state.borrow().values[variable.index()];
        let operand = known.unwrap_or_else(|| self.emit(Op::Read(variable), &[]).operand);
        self.state.borrow_mut().values[variable.index()] = Some(operand);
        self.value(operand)
    }

    pub fn set(&self, variable: Variable, value: impl Into<Operand>) {
        let (operand, state) = (value.into(), &mut *self.state.borrow_mut());
        state.function.variable_count = state.function.variable_count.max(variable.index() + 1);
        if state.values[variable.index()].replace(operand) != Some(operand) {
            state.block().push(Op::Write(variable), &[operand]);
        }
    }

    fn folded(&self, access: Access, base: Value) -> (Access, Operand) {
        let folded = base.constant().and_then(|base| self.memory.fold(access, base));
        folded.map_or((access, base.operand), |access| (access, Operand::ZERO))
    }

    pub fn load(&self, access: Access, base: Value, bit: Value) -> Value<'_> {
        let (access, base) = self.folded(access, base);
        let is_table = access.region == Region::Tables && base == Operand::ZERO;
        match is_table.then(|| self.memory.constant_at(access.offset)).flatten() {
            Some(constant) => self.value(constant),
            None => self.emit(Op::Load(access), &[base, bit.operand]),
        }
    }

    pub fn store(&self, access: Access, base: Value, bit: Value, value: Value) {
        let (access, base) = self.folded(access, base);
        self.emit(Op::Store(access), &[base, bit.operand, value.operand]);
    }

    pub fn exit_if(&self, condition: Value, target: BlockId) {
        match condition.constant() {
            Some(0) => {}
            Some(_) => self.leave(Terminator::Jump(target)),
            None => _ = self.emit(Op::ExitIf(target), &[condition.operand]),
        }
    }
}

/// A constant, or a temp of the current block.
#[derive(Clone, Copy)]
pub struct Value<'b> {
    builder: &'b Builder<'b>,
    pub operand: Operand,
}

impl From<Value<'_>> for Operand {
    fn from(value: Value) -> Self {
        value.operand
    }
}

impl From<u32> for Operand {
    fn from(constant: u32) -> Self {
        Self::Constant(constant)
    }
}

impl From<bool> for Operand {
    fn from(truth: bool) -> Self {
        Self::Constant(truth.into())
    }
}

macro_rules! binary_methods {
    ($($method:ident: $op:ident,)*) => {$(
        pub fn $method(self, other: impl Into<Operand>) -> Self {
            self.binary(BinaryOp::$op, other)
        }
    )*};
}

impl Value<'_> {
    pub fn constant(self) -> Option<u32> {
        self.operand.constant()
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        match self.constant() {
            Some(constant) => self.builder.value(op.apply(constant)),
            None => self.builder.emit(Op::Unary(op), &[self.operand]),
        }
    }

    pub fn binary(self, op: BinaryOp, other: impl Into<Operand>) -> Self {
        match (self.operand, other.into()) {
            (Operand::Constant(left), Operand::Constant(right)) => {
                self.builder.value(op.apply(left, right))
            }
            (Operand::Constant(0), _) | (_, Operand::Constant(0)) if op == BinaryOp::And => {
                self.builder.value(0)
            }
            (Operand::Constant(0), kept) | (kept, Operand::Constant(0))
                if matches!(op, BinaryOp::Or | BinaryOp::Add) =>
            {
                self.builder.value(kept)
            }
            (left, right) => self.builder.emit(Op::Binary(op), &[left, right]),
        }
    }

    binary_methods! {
        equals: Equal,
        differs_from: NotEqual,
        less_than: Less,
        below: LessUnsigned,
        shift_right_signed: ShiftRightSigned,
    }

    pub fn greater_than(self, other: impl Into<Operand>) -> Self {
        self.builder.value(other).less_than(self)
    }

    /// Unsigned.
    pub fn above(self, other: impl Into<Operand>) -> Self {
        self.builder.value(other).below(self)
    }

    /// With `self` as the condition.
    pub fn select(self, if_true: impl Into<Operand>, if_false: impl Into<Operand>) -> Self {
        match self.constant() {
            Some(0) => self.builder.value(if_false),
            Some(_) => self.builder.value(if_true),
            None => self.builder.emit(Op::Select, &[self.operand, if_true.into(), if_false.into()]),
        }
    }

    pub fn bit(self, number: u32) -> Self {
        (self >> number) & 1
    }

    /// The low word as an INT.
    pub fn signed_word(self) -> Self {
        self.unary(UnaryOp::SignExtendWord)
    }

    pub fn negated(self) -> Self {
        self.builder.value(0) - self
    }

    /// This value, with the bits of `mask` taken from `other`.
    pub fn with_bits(self, mask: u32, other: Self) -> Self {
        if mask == u32::MAX { other } else { (self & !mask) | (other & mask) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: $op:ident,)*) => {$(
        impl<T: Into<Operand>> $trait<T> for Value<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add: Add,
    Sub sub: Subtract,
    Mul mul: Multiply,
    BitAnd bitand: And,
    BitOr bitor: Or,
    BitXor bitxor: Xor,
    Shl shl: ShiftLeft,
    Shr shr: ShiftRight,
}

/// Of a condition.
impl Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ 1
    }
}
