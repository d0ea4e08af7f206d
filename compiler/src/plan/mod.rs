//! The decisions that need the whole program, made before any block is lowered: where everything
//! lies, what is inlined or unrolled, and which checks can never fail.

mod arena;
mod call_graph;
mod facts;
mod inlining;
mod unrolling;

use std::fmt;

use rustc_hash::FxHashMap;
use stlc_runtime::abi::Extent;
use stlc_runtime::data::{BlockId, BlockKind, Type};
use stlc_runtime::library::LIBRARY;

pub use arena::ListEntry;
pub use inlining::MAX_INLINE_DEPTH;
pub use unrolling::UnrolledLoop;

use crate::Options;
use crate::ir::{FunctionId, MemoryMap, is_error_ob};
use crate::sema::{Call, Callee, CodeBlock, Location, Operand, Program, Statement};
use crate::syntax::opcode::{Opcode, TimerKind};
use call_graph::{CallGraph, Node};

/// What one compiled function is made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unit {
    Block(usize),
    /// Finds the FC or FB of a computed call.
    Dispatcher(BlockKind),
    ErrorHandler,
    Helper(Helper),
}

/// The rare part of an instruction, which all its uses share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    StartTimer(TimerKind),
    ResetTimer,
}

impl Helper {
    fn of(statement: &Statement) -> Option<Self> {
        match (statement.opcode, &statement.operand) {
            (Opcode::StartTimer(kind), _) => Some(Self::StartTimer(kind)),
            (Opcode::Reset, Operand::Numbered(BlockKind::Timer, _)) => Some(Self::ResetTimer),
            _ => None,
        }
    }
}

impl fmt::Display for Helper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StartTimer(kind) => write!(f, "start {kind:?}"),
            Self::ResetTimer => f.write_str("reset timer"),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct BlockPlan {
    /// Whether its direct callers hold a copy of it.
    pub is_inlined: bool,
    /// Whether DI and AR2 always show a whole instance of this FB, so that `#x` needs no check.
    pub has_sound_instance: bool,
    /// For each parameter of an FC, whether every caller passes a valid address in I, Q, M or its own L.
    pub plain_parameters: Vec<bool>,
    /// In the order of their statements.
    pub unrolled: Vec<UnrolledLoop>,
    /// The number of statements in the blocks before it.
    pub first_statement: u32,
    /// For an OB, its L stack.
    pub stack: Extent,
    /// The address of each call's parameter list, by the index of its statement.
    pub lists: FxHashMap<usize, u32>,
}

#[derive(Debug)]
pub struct Plan {
    pub memory: MemoryMap,
    /// Where each of the program's data blocks starts.
    pub data_starts: Vec<u32>,
    /// One for each block of the program.
    pub blocks: Vec<BlockPlan>,
    /// One for each function.
    pub units: Vec<Unit>,
    functions: FxHashMap<Unit, FunctionId>,
    /// The numbers of the error OBs that the program has.
    pub error_obs: Vec<u16>,
    /// The system functions that it calls.
    system_functions: Vec<u16>,
    /// How many bytes of I and of Q the program's constant addresses may write.
    pub written_io: [u32; 2],
    /// Whether a parameter list may point to the number of a timer, a counter or a block, and not hold it.
    pub copies_numbers: bool,
    /// Whether the watchdog's budget can run out.
    pub needs_budget: bool,
    /// Whether the call stack or an L stack can overflow.
    pub needs_stack_checks: bool,
    /// The most bytes of an L stack that frames can take.
    pub deepest_frames: u32,
}

impl Plan {
    pub fn new(program: &Program, options: &Options) -> Self {
        let graph = CallGraph::new(program);
        let called =
            graph.blocks().flat_map(|block| program.blocks[block].calls()).filter_map(|call| {
                match call.callee {
                    Callee::Library(index) => Some(LIBRARY[usize::from(index)].id),
                    _ => None,
                }
            });
        let mut system_functions: Vec<u16> =
            called.filter(|id| id.kind == BlockKind::Sfc).map(|id| id.number).collect();
        system_functions.sort_unstable();
        system_functions.dedup();
        let mut plan = Self {
            memory: MemoryMap::default(),
            data_starts: Vec::new(),
            blocks: vec![BlockPlan::default(); program.blocks.len()],
            units: Vec::new(),
            functions: FxHashMap::default(),
            error_obs: graph
                .obs(program)
                .map(|(_, number)| number)
                .filter(|&number| is_error_ob(number))
                .collect(),
            system_functions,
            written_io: [options.sizes.inputs, options.sizes.outputs],
            copies_numbers: program
                .blocks
                .iter()
                .flat_map(CodeBlock::calls)
                .any(|call| copies_number(call, program)),
            needs_budget: true,
            needs_stack_checks: true,
            deepest_frames: u32::MAX,
        };
        // -O0 proves nothing and so assumes nothing, which lets it check what -O1 has proved.
        if options.optimize {
            facts::prove(&mut plan, program, &graph, options.sizes);
            unrolling::choose(&mut plan, program, &graph, options.inline_budget / 2);
            inlining::choose(&mut plan.blocks, program, &graph, options.inline_budget);
        }
        plan.list_functions(program, &graph);
        arena::lay_out(&mut plan, program, &graph, options);
        plan
    }

    /// Callers come before their callees, where there is such an order.
    fn list_functions(&mut self, program: &Program, graph: &CallGraph) {
        let is_only_inlined = |block: usize| {
            self.blocks[block].is_inlined && !graph.is_entered_otherwise(block, program)
        };
        let is_function =
            |node: &Node| !matches!(*node, Node::Block(block) if is_only_inlined(block));
        let units = graph.callers_first().filter(is_function).map(|node| match node {
            Node::Block(block) => Unit::Block(block),
            Node::Dispatcher(kind) => Unit::Dispatcher(kind),
        });
        self.units =
            units.chain((!self.error_obs.is_empty()).then_some(Unit::ErrorHandler)).collect();
        let statements = graph.blocks().flat_map(|block| &program.blocks[block].statements);
        let first_helper = self.units.len();
        for helper in statements.filter_map(Helper::of).map(Unit::Helper) {
            if !self.units[first_helper..].contains(&helper) {
                self.units.push(helper);
            }
        }
        self.functions =
            self.units.iter().zip(0..).map(|(&unit, index)| (unit, FunctionId(index))).collect();
    }

    pub fn function(&self, unit: Unit) -> Option<FunctionId> {
        self.functions.get(&unit).copied()
    }

    /// Whether the program can go on after any fault at all.
    pub fn can_resume(&self) -> bool {
        !self.error_obs.is_empty() || self.calls_system_function(sfc::MASK_ERRORS)
    }

    pub fn calls_system_function(&self, number: u16) -> bool {
        self.system_functions.contains(&number)
    }
}

/// The system functions that change what the compiler may assume.
pub mod sfc {
    pub const CREATE_DB: [u16; 3] = [22, 82, 85];
    pub const DELETE_DB: u16 = 23;
    pub const MASK_ERRORS: u16 = 36;
    pub const RETRIGGER: u16 = 43;
    pub const REPLACE_VALUE: u16 = 44;
    pub const WAIT: u16 = 47;
}

fn copies_number(call: &Call, program: &Program) -> bool {
    let Callee::Block(callee) = call.callee else { return false };
    let mut pairs = program.blocks[callee].interface.fields.iter().zip(&call.parameters);
    pairs.any(|(formal, place)| {
        matches!(formal.ty, Type::Number(_)) && !matches!(place.location, Location::Number(_))
    })
}

fn is_running_ob(id: BlockId) -> bool {
    id.kind == BlockKind::Ob && stlc_runtime::ob::can_run(id.number)
}
