//! What holds in every run of the program, and so needs no check.

use rustc_hash::FxHashMap;
use stlc_runtime::abi::Sizes;
use stlc_runtime::data::{Area, BlockKind};

use super::call_graph::{CallGraph, Node};
use super::{Plan, sfc};
use crate::ir::is_error_ob;
use crate::sema::{
    Call, Callee, CodeBlock, Instance, Location, Number, Operand, Place, Program, Statement,
};
use crate::syntax::opcode::{Opcode, Register, Special};

pub(super) fn prove(plan: &mut Plan, program: &Program, graph: &CallGraph, sizes: Sizes) {
    plan.written_io = written_io(program, graph);
    plan.memory.error_obs_spare_data_blocks = (graph.obs(program))
        .all(|(block, number)| !is_error_ob(number) || spares_data_blocks(&program.blocks[block]));
    if !graph.is_open {
        bound_calls(plan, program, graph, sizes);
        find_sound_instances(plan, program, graph);
        find_plain_parameters(plan, program, graph, sizes);
    }
}

fn written_io(program: &Program, graph: &CallGraph) -> [u32; 2] {
    let mut ends = [0; 2];
    for statement in graph.blocks().flat_map(|block| &program.blocks[block].statements) {
        // An FC can write to any of its parameters, whichever way it declares them.
        let parameters =
            statement.call().into_iter().flat_map(|call| call.parameters.iter().cloned());
        let written = statement
            .uses()
            .into_iter()
            .filter(|used| used.is_written)
            .filter_map(|used| used.place().cloned());
        for Place { location, width } in parameters.chain(written) {
            if let Location::Absolute {
                area: area @ (Area::Peripheral | Area::Input | Area::Output),
                offset,
                ..
            } = location
            {
                let end = &mut ends[usize::from(area != Area::Input)];
                *end = (offset.byte() + width.bytes()).max(*end);
            }
        }
    }
    ends
}

fn spares_data_blocks(block: &CodeBlock) -> bool {
    let is_elsewhere = |place: &Place| match place.location {
        Location::Absolute { area, .. } => !area.is_data_block(),
        _ => false,
    };
    let mut uses = block.statements.iter().flat_map(Statement::uses);
    block.calls().next().is_none()
        && uses.all(|used| !used.is_written || used.place().is_none_or(is_elsewhere))
}

/// The most that a node and its callees can take.
#[derive(Debug, Clone, Copy, Default)]
struct Demand {
    budget: u32,
    depth: u32,
    local_bytes: u32,
}

fn bound_calls(plan: &mut Plan, program: &Program, graph: &CallGraph, sizes: Sizes) {
    let mut demands: FxHashMap<Node, Demand> = FxHashMap::default();
    for &node in &graph.bottom_up {
        let mut demand = match node {
            Node::Block(block) if has_loop(&program.blocks[block]) => {
                Demand { budget: u32::MAX, ..Demand::default() }
            }
            Node::Block(block) => {
                Demand { budget: program.blocks[block].calls().count() as u32, ..Demand::default() }
            }
            Node::Dispatcher(_) => Demand::default(),
        };
        for callee in graph.callees(node).iter().map(|callee| demands[callee]) {
            demand.budget = demand.budget.saturating_add(callee.budget);
            demand.depth = demand.depth.max(callee.depth + 1);
            demand.local_bytes = demand.local_bytes.max(callee.local_bytes);
        }
        if let Node::Block(block) = node {
            demand.local_bytes =
                demand.local_bytes.saturating_add(program.blocks[block].frame_bytes);
        }
        demands.insert(node, demand);
    }
    let any_ob = |exceeds: &dyn Fn(u16, &Demand) -> bool| {
        graph.obs(program).any(|(block, number)| {
            demands.get(&Node::Block(block)).is_none_or(|demand| exceeds(number, demand))
        })
    };
    let frames =
        |(block, _)| demands.get(&Node::Block(block)).map_or(u32::MAX, |demand| demand.local_bytes);
    plan.deepest_frames = graph.obs(program).map(frames).max().unwrap_or(0);
    // An error OB can run any number of times in one scan.
    plan.needs_budget = any_ob(&|number, demand| {
        demand.budget > if is_error_ob(number) { 0 } else { sizes.watchdog }
    });
    plan.needs_stack_checks =
        any_ob(&|_, demand| demand.depth > sizes.call_depth || demand.local_bytes > sizes.local);
}

fn has_loop(block: &CodeBlock) -> bool {
    block.statements.iter().enumerate().any(
        |(index, statement)| matches!(statement.operand, Operand::Label(target) if target <= index),
    )
}

fn find_sound_instances(plan: &mut Plan, program: &Program, graph: &CallGraph) {
    let mut unsound = Vec::new();
    for block in graph.blocks() {
        plan.blocks[block].has_sound_instance = true;
        let own = &program.blocks[block];
        unsound.extend(
            (!own.id.kind.has_instance()
                || moves_instance(own)
                || graph.is_entered_otherwise(block, program))
            .then_some(block),
        );
        for call in own.calls() {
            if let Callee::Block(callee) = call.callee
                && !gives_whole_instance(plan, program, call, callee)
            {
                unsound.push(callee);
            }
        }
    }
    while let Some(block) = unsound.pop() {
        if std::mem::take(&mut plan.blocks[block].has_sound_instance) {
            let members = program.blocks[block]
                .calls()
                .filter(|call| matches!(call.instance, Some(Instance::Member(_))));
            unsound.extend(members.flat_map(|call| program.targets(call)));
        }
    }
}

fn gives_whole_instance(plan: &Plan, program: &Program, call: &Call, callee: usize) -> bool {
    match call.instance {
        Some(Instance::Member(_)) => true,
        Some(Instance::DataBlock(Number::Constant(number))) => {
            program.data_block(number).is_some_and(|block| {
                let is_writable = !(block.attributes.read_only || block.attributes.unlinked);
                is_writable
                    && block.initial.len() as u32 >= program.blocks[callee].interface.bytes
                    && !plan.calls_system_function(sfc::DELETE_DB)
            })
        }
        _ => false,
    }
}

/// Whether DI, or the AR2 that `#x` is relative to, can change inside the block.
fn moves_instance(block: &CodeBlock) -> bool {
    block.statements.iter().any(|statement| match (statement.opcode, &statement.operand) {
        (Opcode::SwapDataBlocks, _) | (_, Operand::InstanceDb(_)) => true,
        (
            Opcode::LoadAddress(Register::Ar2)
            | Opcode::AddToAddress(Register::Ar2)
            | Opcode::SwapAddresses,
            _,
        )
        | (Opcode::TransferAddress(_), Operand::Special(Special::Address(_)))
        | (Opcode::UnconditionalCall | Opcode::ConditionalCall, _) => block.has_instance_base,
        _ => false,
    })
}

fn find_plain_parameters(plan: &mut Plan, program: &Program, graph: &CallGraph, sizes: Sizes) {
    for block in graph
        .blocks()
        .filter(|&block| matches!(program.blocks[block].id.kind, BlockKind::Fc | BlockKind::Sfc))
    {
        plan.blocks[block].plain_parameters =
            vec![true; program.blocks[block].interface.fields.len()];
    }
    for call in graph.blocks().flat_map(|block| program.blocks[block].calls()) {
        let Callee::Block(callee) = call.callee else { continue };
        let formals = &program.blocks[callee].interface.fields;
        for ((is_plain, place), formal) in
            plan.blocks[callee].plain_parameters.iter_mut().zip(&call.parameters).zip(formals)
        {
            let fits = |size, end| formal.ty.width().is_some() && end <= size;
            *is_plain &= match place.location {
                Location::Absolute { area: Area::Input, offset, .. } => {
                    fits(sizes.inputs, offset.byte() + place.width.bytes())
                }
                Location::Absolute { area: Area::Output, offset, .. } => {
                    fits(sizes.outputs, offset.byte() + place.width.bytes())
                }
                Location::Absolute { area: Area::Flag, offset, .. } => {
                    fits(sizes.flags, offset.byte() + place.width.bytes())
                }
                Location::Absolute { area: Area::Local, .. } | Location::Scratch(_) => true,
                _ => false,
            };
        }
    }
}
