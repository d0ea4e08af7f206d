//! The compiler from top to bottom.

use rayon::prelude::*;
use stlc_runtime::data::CodePage;
use stlc_runtime::image::Image;
use stlc_runtime::library::LIBRARY;

use crate::analysis::frame_liveness::FrameLiveness;
use crate::analysis::summaries::{self, Summaries, Summary};
use crate::codegen::native::Backend;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::ir::{Function, FunctionId, FunctionKind};
use crate::plan::Plan;
use crate::regalloc::{self, Allocated};
use crate::sema::{self, Program};
use crate::source::{FileId, Project};
use crate::syntax::{self, ast};
use crate::{Options, Target, codegen, drivers, lint, lower, opt};

/// The size of the register file. Native code gets more than a CPU has, since the bits of one byte
/// share a physical register. Bytecode gets as many as pay.
const NATIVE_REGISTERS: u32 = 40;
const BYTECODE_REGISTERS: u32 = 64;

/// Sources to a file that `stlc_runtime::Program::load` takes. What goes wrong is in the project's diagnostics.
pub fn compile(project: &mut Project, options: &Options) -> Checked<Vec<u8>> {
    let program = check(project, options)?;
    build(project, &program, options)
}

/// Each file by itself.
pub fn parse(project: &mut Project, options: &Options) -> Vec<ast::File> {
    let parsed: Vec<_> = project
        .units
        .par_iter()
        .map(|&file| syntax::parse(file, &project.sources[file].text, options.test_instructions))
        .collect();
    let files = parsed.into_iter().map(|(file, diagnostics)| {
        project.diagnostics.append(diagnostics);
        file
    });
    files.collect()
}

pub fn check(project: &mut Project, options: &Options) -> Checked<Program> {
    if project.units.is_empty() {
        project.diagnostics.stop_on_errors()?;
    }
    let mut files = parse(project, options);
    syntax::settle_languages(&mut files, options.mnemonics, &mut project.diagnostics);
    let library =
        parse_own(project, "<library>", LIBRARY.iter().map(|block| block.declaration()).collect());
    let check_with = |project: &Project, files: &[ast::File], stubs: Option<&ast::File>| {
        sema::check(sema::Input {
            files,
            library: &library,
            stubs,
            rows: &project.rows,
            code_page: CodePage::of_files(project.encoding),
            options,
        })
    };
    let mut output = check_with(project, &files, None);
    // The first run has shown the interfaces that the drivers call.
    if !options.drivers.is_empty() {
        let source = drivers::source(&options.drivers, &output.program, &mut project.diagnostics);
        if !source.is_empty() {
            files.push(parse_own(project, "<tests>", source));
            output = check_with(project, &files, None);
        }
    }
    // And what is missing, and how it is used.
    let stub_source = if options.stub_missing {
        sema::stub_source(&output.missing, &mut project.diagnostics)
    } else {
        String::new()
    };
    if !stub_source.is_empty() {
        let stubs = parse_own(project, "<stubs>", stub_source);
        output = check_with(project, &files, Some(&stubs));
    }
    project.diagnostics.append(output.diagnostics);
    if project.diagnostics.error_count() == 0 {
        lint::run(&output.program, &project.sources, &mut project.diagnostics);
    }
    lint::drop_allowed(&files, &project.sources, options, &mut project.diagnostics);
    project.diagnostics.stop_on_errors().and(Ok(output.program))
}

/// STL that the compiler has written itself.
fn parse_own(project: &mut Project, name: &str, text: String) -> ast::File {
    let file: FileId = project.sources.add(name, text);
    let (tree, diagnostics) = syntax::parse(file, &project.sources[file].text, false);
    project.diagnostics.append(diagnostics);
    tree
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
        return Ok(stlc_runtime::bytecode::write(
            &image,
            &functions.par_iter().map(codegen::bytecode::translate).collect::<Vec<_>>(),
        ));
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
    let (functions, summaries) = optimize(program, plan, options);
    let reads_start_info = |function: &Function| {
        !options.optimize
            || matches!(function.kind, FunctionKind::Ob { .. })
                && FrameLiveness::analyse(function).reads_start_info()
    };
    let reads_start_info: Vec<bool> = functions.par_iter().map(reads_start_info).collect();
    let mut functions = allocate(functions, &summaries, options);
    let image =
        codegen::image::build(&mut functions, &reads_start_info, program, plan, project, options);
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
        prefers_selects: options.target != Target::Bytecode,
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
