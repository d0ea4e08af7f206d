//! The compiler from top to bottom. `front_end.rs` has the part before the checked program.

use rayon::prelude::*;
use stlc_runtime::abi::START_INFO_BYTES;
use stlc_runtime::bytecode;
use stlc_runtime::image::Image;

use crate::analysis::accesses;
use crate::analysis::frame_liveness::FrameLiveness;
use crate::analysis::summaries::{self, Summaries, Summary};
use crate::codegen::native::Backend;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::front_end::check;
use crate::ir::{Function, FunctionId, FunctionKind};
use crate::plan::Plan;
use crate::regalloc::{self, Allocated};
use crate::sema::Program;
use crate::source::Project;
use crate::{Options, Target, codegen, lower, opt};

/// The size of the register file. Native code gets more than a CPU has, since the bits of one byte
/// share a physical register. Bytecode gets as many as pay.
const NATIVE_REGISTERS: u32 = 40;
const BYTECODE_REGISTERS: u32 = 64;

/// Sources to a file that `stlc_runtime::Program::load` takes. What goes wrong is in the project's diagnostics.
pub fn compile(project: &mut Project, options: &Options) -> Checked<Vec<u8>> {
    let program = check(project, options)?;
    build(project, &program, options)
}

pub fn build(project: &mut Project, program: &Program, options: &Options) -> Checked<Vec<u8>> {
    generate(project, program, options).map_err(|reason| {
        project.diagnostics.report(Diagnostic::general(Code::Unsupported, reason))
    })
}

/// The back end alone, which can build a checked program again in another way.
pub fn generate(
    project: &Project,
    program: &Program,
    options: &Options,
) -> Result<Vec<u8>, String> {
    let plan = Plan::new(program, options);
    let (functions, image) = finish(project, program, &plan, options);
    if options.target == Target::Bytecode {
        return Ok(bytecode::write(&image));
    }
    Backend::new(&functions, &image, options)
        .and_then(|backend| backend.object(image, &options.name))
}

/// The functions with their registers allocated, and all that goes with them.
pub(crate) fn finish(
    project: &Project,
    program: &Program,
    plan: &Plan,
    options: &Options,
) -> (Vec<Allocated>, Image) {
    let (mut functions, summaries) = optimize(program, plan, options);
    let start_info_read = |function: &Function| match function.kind {
        FunctionKind::Ob { .. } if options.optimize => {
            FrameLiveness::analyse(function).start_info_read()
        }
        _ => (1 << START_INFO_BYTES) - 1,
    };
    let start_info_read: Vec<u32> = functions.par_iter().map(start_info_read).collect();
    let accesses = accesses::survey(&functions, plan);
    add_memos(&mut functions, &summaries, plan, options);
    let mut functions = allocate(functions, &summaries, options);
    let image =
        codegen::image::build(&mut functions, &start_info_read, program, plan, project, options);
    let translated: Vec<_> = functions.par_iter().map(codegen::bytecode::translate).collect();
    let image = Image { accesses, bytecode: bytecode::encode(&translated), ..image };
    (functions, image)
}

/// Each function is optimised as soon as it is lowered, so the naive IR of the whole program never exists at once.
pub(crate) fn optimize(
    program: &Program,
    plan: &Plan,
    options: &Options,
) -> (Vec<Function>, Vec<Summary>) {
    let context = |index, summaries| opt::Context {
        id: FunctionId(index as u32),
        memory: &plan.memory,
        summaries,
        is_native: options.target != Target::Bytecode,
        copies_loops: !options.is_for_proof,
        verify: options.verify,
    };
    let lowered = plan.units.par_iter().with_max_len(1).enumerate().map(|(index, &unit)| {
        let mut function = lower::lower(unit, program, plan, options);
        if options.optimize {
            opt::optimize_alone(&mut function, context(index, Summaries::CAUTIOUS));
        }
        function
    });
    let mut functions: Vec<Function> = lowered.collect();
    if !options.optimize {
        return (functions, Vec::new());
    }
    let summaries = summaries::analyse(&functions);
    functions.par_iter_mut().with_max_len(1).enumerate().for_each(|(index, function)| {
        opt::optimize_in_program(
            function,
            opt::Context {
                summaries: Summaries::Each(&summaries),
                ..context(index, Summaries::CAUTIOUS)
            },
        );
    });
    (functions, summaries)
}

/// A build that looks at each statement must run each, and a prover has no use for them.
pub(crate) fn add_memos(
    functions: &mut [Function],
    summaries: &[Summary],
    plan: &Plan,
    options: &Options,
) {
    if !options.optimize
        || options.counts
        || options.traces
        || options.marks
        || options.is_for_proof
    {
        return;
    }
    let mut memos = opt::memos::Memos {
        summaries: Summaries::Each(summaries),
        room: plan.memory.layout.memos,
        count: options.counts_in_all.then_some(plan.memory.layout.counts.start),
        are_everywhere: options.has_memos_everywhere,
    };
    for (index, function) in (0..).zip(functions) {
        opt::memos::add(function, FunctionId(index), &mut memos);
    }
}

pub(crate) fn allocate(
    functions: Vec<Function>,
    summaries: &[Summary],
    options: &Options,
) -> Vec<Allocated> {
    let usual =
        if options.target == Target::Bytecode { BYTECODE_REGISTERS } else { NATIVE_REGISTERS };
    let registers = options.registers.unwrap_or(usual).max(Options::MIN_REGISTERS);
    let allocated = functions.into_par_iter().with_max_len(1).enumerate().map(
        |(index, function)| match options.optimize {
            true => regalloc::allocate(
                function,
                FunctionId(index as u32),
                Summaries::Each(summaries),
                registers,
            ),
            false => regalloc::give_slots(function, FunctionId(index as u32)),
        },
    );
    allocated.collect()
}
