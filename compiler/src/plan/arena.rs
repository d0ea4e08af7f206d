//! Lays out the arena.

use rustc_hash::FxHashMap;
use stlc_runtime::abi::{
    CHUNK_BYTES, Descriptor, Extent, Layout, START_INFO_BYTES, TOUCHED_TIMERS, counter, timer,
};
use stlc_runtime::data::{Area, Pointer};
use stlc_runtime::{Count, ob};

use super::call_graph::CallGraph;
use super::{Plan, sfc};
use crate::Options;
use crate::sema::{Callee, Program};

/// The room for the data blocks that a program creates.
const POOL_BYTES: u32 = 1 << 20;
/// The room for memos: for each statement, and in all.
const MEMO_BYTES: u32 = 4;
const MOST_MEMO_BYTES: u32 = 1 << 20;

/// After a list's pointers come three cells for each parameter, if the callee has plain ones.
#[derive(Debug, Clone, Copy)]
pub enum ListEntry {
    /// The arena address, or for area V the offset in the caller's frame.
    Address,
    /// All ones for area V, and else zero.
    FrameMask,
    BitNumber,
}

impl ListEntry {
    /// In bytes from the start of the list.
    pub fn offset(self, parameter: u32, parameter_count: u32) -> u32 {
        4 * (parameter_count + 3 * parameter + self as u32)
    }
}

struct Allocator(u32);

impl Allocator {
    fn take(&mut self, length: u32) -> Extent {
        let extent = Extent { start: self.0.next_multiple_of(8), length };
        self.0 = extent.end();
        extent
    }

    /// The date in the start information changes with every run. It shares no chunk with a TEMP, for the memos' sake.
    fn take_stack(&mut self, length: u32) -> Extent {
        let start = (self.0 + START_INFO_BYTES).next_multiple_of(CHUNK_BYTES) - START_INFO_BYTES;
        self.0 = start + length;
        Extent { start, length }
    }
}

pub(super) fn lay_out(plan: &mut Plan, program: &Program, graph: &CallGraph, options: &Options) {
    let sizes = options.sizes;
    let mut arena = Allocator(TOUCHED_TIMERS.end());
    let mut layout = Layout {
        timers: arena.take(sizes.timers * timer::BYTES),
        counters: arena.take(sizes.counters * counter::BYTES),
        inputs: arena.take(sizes.inputs),
        outputs: arena.take(sizes.outputs),
        flags: arena.take(sizes.flags),
        input_terminals: arena.take(sizes.input_terminals()),
        output_terminals: arena.take(sizes.output_terminals()),
        ..Layout::default()
    };

    layout.stacks = arena.take(0);
    // A CPU runs only one of the tests' drivers, so they share a stack.
    let mut drivers_stack = None;
    for (block, number) in graph.obs(program) {
        plan.blocks[block].stack = match number {
            ob::FIRST_DRIVER.. => {
                *drivers_stack.get_or_insert_with(|| arena.take_stack(sizes.local))
            }
            _ => arena.take_stack(sizes.local),
        };
    }
    layout.stacks.length = arena.0 - layout.stacks.start;

    layout.parameter_lists = arena.take(0);
    write_parameter_lists(plan, program, graph, &layout);
    layout.parameter_lists = arena.take(plan.memory.parameter_lists.len() as u32 * 4);

    let can_create = sfc::CREATE_DB.iter().any(|&number| plan.calls_system_function(number));
    let highest = if can_create {
        u16::MAX
    } else {
        program.data_blocks.last().map_or(0, |block| block.number)
    };
    layout.descriptors =
        arena.take((Descriptor::FIRST_DB + u32::from(highest) + 1) * Descriptor::BYTES);

    layout.data_blocks = arena.take(0);
    for block in &program.data_blocks {
        let extent = arena.take(block.initial.len() as u32);
        plan.data_starts.push(extent.start);
        plan.memory.data_blocks.extend(
            (!block.attributes.unlinked)
                .then(|| (block.number, block.attributes.descriptor(extent))),
        );
    }
    layout.data_blocks.length = arena.0 - layout.data_blocks.start;
    layout.pool = arena.take(if can_create { POOL_BYTES } else { 0 });

    let mut statements = 0;
    for (planned, block) in plan.blocks.iter_mut().zip(&program.blocks) {
        planned.first_statement = statements;
        statements += block.statements.len() as u32;
    }
    let counts = if options.counts { statements } else { options.counts_in_all.into() };
    arena.0 = arena.0.next_multiple_of(CHUNK_BYTES);
    layout.counts = arena.take(counts * Count::BYTES);
    // Inlining can make many statements of one.
    let most_statements =
        statements.saturating_mul(16).min(statements + options.inline_budget as u32);
    arena.0 = arena.0.next_multiple_of(CHUNK_BYTES);
    layout.memos = arena.take((MEMO_BYTES * most_statements).min(MOST_MEMO_BYTES));

    plan.memory.can_create_data_blocks = can_create;
    plan.memory.can_delete_data_blocks = plan.calls_system_function(sfc::DELETE_DB);
    plan.memory.layout = layout;
}

/// Every pointer that a call passes is a constant, so each call has a constant list of them.
fn write_parameter_lists(plan: &mut Plan, program: &Program, graph: &CallGraph, layout: &Layout) {
    let mut known: FxHashMap<Vec<u32>, u32> = FxHashMap::default();
    for caller in graph.blocks() {
        let block = &program.blocks[caller];
        for (index, call) in block
            .statements
            .iter()
            .enumerate()
            .filter_map(|(index, statement)| Some((index, statement.call()?)))
        {
            let pointers: Vec<Pointer> = call
                .parameters
                .iter()
                .map(|place| block.pointer_for_callee(&place.location))
                .collect();
            let mut cells: Vec<u32> = pointers.iter().map(|pointer| pointer.0).collect();
            let reads_plain_parameters = |callee: usize| {
                let callee = &plan.blocks[callee];
                !callee.is_inlined && callee.plain_parameters.contains(&true)
            };
            if matches!(call.callee, Callee::Block(callee) if reads_plain_parameters(callee)) {
                cells.extend(pointers.iter().flat_map(|pointer| {
                    let frame_mask = if pointer.area() == Area::CallerLocal { u32::MAX } else { 0 };
                    [
                        layout.area(pointer.area()).readable.start + pointer.offset().byte(),
                        frame_mask,
                        pointer.offset().bit(),
                    ]
                }));
            }
            let lists = &mut plan.memory.parameter_lists;
            let address = *known.entry(cells).or_insert_with_key(|cells| {
                lists.extend(cells);
                layout.parameter_lists.start + 4 * (lists.len() - cells.len()) as u32
            });
            plan.blocks[caller].lists.insert(index, address);
        }
    }
}
