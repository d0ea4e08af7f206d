//! Does not run a stretch of networks whose result cannot have changed.
//!
//! A *memo* is a copy of the chunks of memory that a stretch touches, from before one of its runs, and of those
//! that it writes, from after that run. If memory is again as it was before, the second copy is the result.
//! That stays true whatever else happens, so nothing ever has to tell a memo that it is out of date.
//!
//! This is the last pass, since no other knows what a [`Op::Bulk`] touches.

mod stretches;

use stlc_runtime::abi::BinaryOp::{Add, And, Equal, LessOrEqual, LessUnsigned, NotEqual, Subtract};
use stlc_runtime::abi::{BulkOp, CHUNK_BYTES, Chunks, Extent, Format, RECORDING};

use crate::analysis::summaries::Summaries;
use crate::ir::Operand::{self, Constant};
use crate::ir::{
    Access, Block, BlockId, Function, FunctionId, FunctionKind, Op, Region, Terminator, Variable,
    VariableSet,
};
use stretches::Stretch;

/// A memo's state if it has both copies. Any other is the number of runs for which it is left alone.
const READY: u32 = u32::MAX;
/// After so many misses in a row, a memo pauses for as many runs. It then has a few more tries before a longer pause.
const SHORTEST_PAUSE: u32 = 12;
const LONGEST_PAUSE: u32 = 256;
const TRIES: u32 = 4;

pub struct Memos<'a> {
    pub summaries: Summaries<'a>,
    /// What is left of it. A memo that does not fit is not made.
    pub room: Extent,
    /// The address of the count of all statements, if there is one. A stretch counts from 0, so that it can repeat.
    pub count: Option<u32>,
    pub are_everywhere: bool,
}

pub fn add(function: &mut Function, id: FunctionId, memos: &mut Memos) {
    let is_fit = match function.kind {
        FunctionKind::Ob { .. } => true,
        // An error OB could enter it a second time, and the first count would be lost.
        FunctionKind::Called => memos.count.is_none(),
        FunctionKind::ErrorHandler | FunctionKind::Helper => false,
    };
    if !is_fit {
        return;
    }
    join_returns(function);
    let stretches = stretches::choose(function, memos.are_everywhere);
    if stretches.is_empty() {
        return part_returns(function);
    }
    let live_in = memos.summaries.liveness(id, function).live_in;
    let own_blocks = function.blocks.len();
    let mut added = vec![(Vec::new(), Vec::new()); own_blocks];
    let mut heads: Vec<BlockId> = (0..own_blocks as u32).map(BlockId).collect();
    let mut ranges = Vec::new();
    for stretch in stretches {
        let blocks = stretch.blocks.clone();
        if let Some(memo) = Memo::new(stretch, function, &live_in, memos) {
            let (before, after) = memo.add_blocks(function);
            heads[blocks.start] = before[0];
            ranges.push((blocks.clone(), before[0].index()..after[0].index(), after[0]));
            added[blocks.start].0 = before;
            added[blocks.end - 1].1 = after;
        }
    }
    // The edges that stay within a stretch go past its head, and those that leave it go through its end.
    let mut homes = vec![None; function.blocks.len()];
    for (blocks, own_head, end) in ranges {
        blocks.clone().chain(own_head).for_each(|block| homes[block] = Some((blocks.clone(), end)));
    }
    for (block, home) in function.blocks.iter_mut().zip(homes) {
        block.redirect(|target| match &home {
            Some((blocks, end)) if target.index() == blocks.end => *end,
            Some((blocks, _)) if blocks.contains(&target.index()) => target,
            _ => heads.get(target.index()).copied().unwrap_or(target),
        });
    }
    let order = (0..)
        .zip(added)
        .flat_map(|(own, (before, after))| before.into_iter().chain([BlockId(own)]).chain(after));
    function.keep_blocks(order);
    function.remove_unreachable_blocks();
}

fn join_returns(function: &mut Function) {
    let last = BlockId(function.blocks.len() as u32);
    for block in function.blocks.iter_mut().filter(|block| block.terminator == Terminator::Return) {
        block.terminator = Terminator::Jump(last);
    }
    function.blocks.push(Block { terminator: Terminator::Return, ..Block::default() });
}

fn part_returns(function: &mut Function) {
    function.blocks.pop();
    let joined = Terminator::Jump(BlockId(function.blocks.len() as u32));
    for block in function.blocks.iter_mut().filter(|block| block.terminator == joined) {
        block.terminator = Terminator::Return;
    }
}

struct Memo {
    first: BlockId,
    next: BlockId,
    state: u32,
    misses: u32,
    /// With the cell that holds what it was before.
    count: Option<(u32, u32)>,
    /// The variables that the stretch takes and gives pass through cells, and so are in its chunks.
    taken: Vec<(Variable, u32)>,
    given: Vec<(Variable, u32)>,
    before: Chunks,
    after: Chunks,
}

impl Memo {
    fn new(
        mut stretch: Stretch,
        function: &Function,
        live_in: &[VariableSet],
        memos: &mut Memos,
    ) -> Option<Self> {
        let blocks = stretch.blocks.clone();
        let ops = || function.blocks[blocks.clone()].iter().flat_map(|b| &b.quads).map(|q| q.op);
        let read: VariableSet =
            ops().filter_map(|op| if let Op::Read(own) = op { Some(own) } else { None }).collect();
        let written: VariableSet = ops().filter_map(Op::written_variable).collect();
        let taken = (read | written) & live_in[blocks.start];
        let given = written & live_in[blocks.end];

        let mut left = memos.room;
        let state = take(&mut left, 12)?;
        let passed: Vec<Variable> = (taken | given).iter().collect();
        let cells = (take(&mut left, 4 * passed.len() as u32)?..).step_by(4);
        let passed: Vec<(Variable, u32)> = passed.into_iter().zip(cells).collect();
        passed.iter().for_each(|&(own, address)| stretch.add(cell(address), given.contains(own)));
        let [before, after] = [stretch.touched, stretch.written].map(|addresses| {
            let copy = take(&mut left, CHUNK_BYTES * addresses.len() as u32)?;
            Some(Chunks { addresses: addresses.into_iter().collect(), copy })
        });
        let (before, after) = before.zip(after)?;
        memos.room = left;
        let those_in = |set: VariableSet| {
            passed.iter().copied().filter(|&(own, _)| set.contains(own)).collect()
        };
        Some(Self {
            first: BlockId(blocks.start as u32),
            next: BlockId(blocks.end as u32),
            state,
            misses: state + 4,
            count: memos.count.map(|count| (count, state + 8)),
            taken: those_in(taken),
            given: those_in(given),
            before,
            after,
        })
    }

    /// Gives the blocks that go before the stretch, and those that go after it.
    fn add_blocks(self, function: &mut Function) -> (Vec<BlockId>, Vec<BlockId>) {
        let [head, unready, miss, end, tail] =
            std::array::from_fn(|index| BlockId((function.blocks.len() + index) as u32));
        let [before, after] = [0, 1].map(|index| (function.chunks.len() + index) as u32);
        function.blocks.extend([
            self.head([before, after], [unready, miss, tail]),
            self.unready(miss),
            self.miss(before),
            self.end(after, tail),
            self.tail(),
        ]);
        function.chunks.extend([self.before, self.after]);
        (vec![head, unready, miss], vec![end, tail])
    }

    fn head(&self, [before, after]: [u32; 2], [unready, miss, tail]: [BlockId; 3]) -> Block {
        let mut block = Block::leading_to(tail);
        put_in_cells(&mut block, &self.taken);
        if let Some((count, earlier)) = self.count {
            let value = load(&mut block, count);
            store(&mut block, earlier, value);
            store(&mut block, count, Operand::ZERO);
        }
        let state = load(&mut block, self.state);
        let is_unready = block.push(Op::Binary(NotEqual), &[state, Constant(READY)]);
        block.push(Op::ExitIf(unready), &[is_unready]);
        let differs = block.push(Op::Bulk(BulkOp::Differs, before), &[]);
        block.push(Op::ExitIf(miss), &[differs]);
        block.push(Op::Bulk(BulkOp::PutBack, after), &[]);
        store(&mut block, self.misses, Operand::ZERO);
        block
    }

    fn unready(&self, miss: BlockId) -> Block {
        let mut block = Block::leading_to(self.first);
        let pause = load(&mut block, self.state);
        let is_over = block.push(Op::Binary(Equal), &[pause, Operand::ZERO]);
        block.push(Op::ExitIf(miss), &[is_over]);
        let rest = block.push(Op::Binary(Subtract), &[pause, Constant(1)]);
        store(&mut block, self.state, rest);
        block
    }

    fn miss(&self, before: u32) -> Block {
        let mut block = Block::leading_to(self.first);
        let earlier = load(&mut block, self.misses);
        let misses = block.push(Op::Binary(Add), &[earlier, Constant(1)]);
        let tries = block.push(Op::Binary(And), &[misses, Constant(TRIES - 1)]);
        let has_tried = block.push(Op::Binary(Equal), &[tries, Operand::ZERO]);
        let is_long = block.push(Op::Binary(LessOrEqual), &[Constant(SHORTEST_PAUSE), misses]);
        let pauses = block.push(Op::Binary(And), &[has_tried, is_long]);
        let is_longest = block.push(Op::Binary(Equal), &[misses, Constant(LONGEST_PAUSE)]);
        let counted =
            block.push(Op::Select, &[is_longest, Constant(LONGEST_PAUSE - TRIES), misses]);
        store(&mut block, self.misses, counted);
        let state = block.push(Op::Select, &[pauses, misses, Operand::ZERO]);
        store(&mut block, self.state, state);
        block.push(Op::ExitIf(self.first), &[pauses]);
        block.push(Op::Bulk(BulkOp::Keep, before), &[]);
        store(&mut block, RECORDING.start, Constant(self.state));
        block
    }

    fn end(&self, after: u32, tail: BlockId) -> Block {
        let mut block = Block::leading_to(tail);
        put_in_cells(&mut block, &self.given);
        let recorded = load(&mut block, RECORDING.start);
        let is_void = block.push(Op::Binary(NotEqual), &[recorded, Constant(self.state)]);
        block.push(Op::ExitIf(tail), &[is_void]);
        block.push(Op::Bulk(BulkOp::Keep, after), &[]);
        store(&mut block, self.state, Constant(READY));
        store(&mut block, RECORDING.start, Operand::ZERO);
        block
    }

    fn tail(&self) -> Block {
        let mut block = Block::leading_to(self.next);
        if let Some((count, earlier)) = self.count {
            let parts = [count, earlier].map(|address| load(&mut block, address));
            let sum = block.push(Op::Binary(Add), &parts);
            let has_wrapped = block.push(Op::Binary(LessUnsigned), &[sum, parts[0]]);
            let sum = block.push(Op::Select, &[has_wrapped, Constant(u32::MAX), sum]);
            store(&mut block, count, sum);
        }
        for &(variable, address) in &self.given {
            let value = load(&mut block, address);
            block.push(Op::Write(variable), &[value]);
        }
        block
    }
}

/// Whole chunks.
fn take(room: &mut Extent, bytes: u32) -> Option<u32> {
    let (start, bytes) = (room.start, bytes.next_multiple_of(CHUNK_BYTES));
    *room = room.part(bytes, room.length.checked_sub(bytes)?)?;
    Some(start)
}

fn cell(offset: u32) -> Access {
    Access { region: Region::Memos, format: Format::Cell, offset }
}

fn load(block: &mut Block, address: u32) -> Operand {
    block.push(Op::Load(cell(address)), &[])
}

fn store(block: &mut Block, address: u32, value: Operand) {
    block.push(Op::Store(cell(address)), &[Operand::ZERO, Operand::ZERO, value]);
}

fn put_in_cells(block: &mut Block, variables: &[(Variable, u32)]) {
    for &(variable, address) in variables {
        let value = block.push(Op::Read(variable), &[]);
        store(block, address, value);
    }
}
