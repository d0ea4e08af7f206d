//! `--emit`: each stage of the pipeline as text.

use std::fmt::Display;

use crate::analysis::summaries::{self, Summaries};
use crate::codegen::native::Backend;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::ir::print::Printer;
use crate::ir::{Function, FunctionId};
use crate::plan::Plan;
use crate::source::Project;
use crate::{Options, front_end, lower, pipeline, sema, syntax};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Tokens,
    Ast,
    Symbols,
    Ir,
    Liveness,
    Opt,
    Regalloc,
    Clif,
    Asm,
}

impl Stage {
    pub const ALL: [(&str, Self); 9] = [
        ("tokens", Self::Tokens),
        ("ast", Self::Ast),
        ("symbols", Self::Symbols),
        ("ir", Self::Ir),
        ("liveness", Self::Liveness),
        ("opt", Self::Opt),
        ("regalloc", Self::Regalloc),
        ("clif", Self::Clif),
        ("asm", Self::Asm),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(own, _)| *own == name).map(|(_, stage)| stage)
    }
}

pub fn emit(project: &mut Project, options: &Options, stage: Stage) -> Checked<String> {
    let text = match stage {
        Stage::Tokens => project
            .units
            .iter()
            .filter(|&&file| !project.sources[file].is_protected())
            .map(|&file| syntax::print::tokens(&project.sources, file))
            .collect(),
        Stage::Ast => {
            let mut files = front_end::parse(project, options);
            front_end::settle_languages(&mut files, project, options);
            files.retain(|file| !project.sources[file.id].is_protected());
            files.iter().map(|file| syntax::print::tree(&project.sources, file)).collect()
        }
        Stage::Symbols => sema::print::symbols(&without_protected_code(project, options)?),
        _ => {
            let program = without_protected_code(project, options)?;
            let text = emit_code(project, &program, options, stage);
            text.map_err(|reason| {
                project.diagnostics.report(Diagnostic::general(Code::Unsupported, reason))
            })?
        }
    };
    let protected =
        project.units.iter().map(|&file| &project.sources[file]).filter(|file| file.is_protected());
    let notes: String = protected
        .map(|file| format!("// {} is protected, and counts as empty here.\n", file.name))
        .collect();
    project.diagnostics.stop_on_errors().and(Ok(notes + &text))
}

/// Inlining would carry that code into its callers, so it goes before anything is planned.
fn without_protected_code(project: &mut Project, options: &Options) -> Checked<sema::Program> {
    let mut program = front_end::check(project, options)?;
    for block in
        program.blocks.iter_mut().filter(|block| project.sources.file(block.span).is_protected())
    {
        block.statements.clear();
        block.networks.clear();
    }
    Ok(program)
}

fn emit_code(
    project: &Project,
    program: &sema::Program,
    options: &Options,
    stage: Stage,
) -> Result<String, String> {
    let plan = Plan::new(program, options);
    let lowered = || {
        plan.units
            .iter()
            .map(|&unit| lower::lower(unit, program, &plan, options))
            .collect::<Vec<_>>()
    };
    let optimized = || {
        let (mut functions, summaries) = pipeline::optimize(program, &plan, options);
        pipeline::add_memos(&mut functions, &summaries, &plan, options);
        (functions, summaries)
    };
    Ok(match stage {
        Stage::Ir => print(lowered().iter().collect(), &plan, |_, _, _| None),
        Stage::Liveness => liveness(&lowered(), &plan),
        Stage::Opt => print(optimized().0.iter().collect(), &plan, |_, _, _| None),
        Stage::Regalloc => {
            let (functions, summaries) = optimized();
            let allocated = pipeline::allocate(functions, &summaries, options);
            print(
                allocated.iter().map(|own| &own.function).collect(),
                &plan,
                |function, block, position| allocated[function].remark(block, position),
            )
        }
        _ => {
            let (functions, image) = pipeline::finish(project, program, &plan, options);
            let backend = Backend::new(&functions, &image, options)?;
            if stage == Stage::Clif { backend.clif() } else { backend.assembly()? }
        }
    })
}

/// `remark` takes the indexes of a function and a block, and perhaps the position of a quadruple.
fn print<V: Display + Copy>(
    functions: Vec<&Function<V>>,
    plan: &Plan,
    remark: impl Fn(usize, usize, Option<usize>) -> Option<String>,
) -> String {
    let names: Vec<String> = functions.iter().map(|function| function.name.clone()).collect();
    let texts = functions.into_iter().enumerate().map(|(index, function)| {
        Printer { function, names: &names, memory: &plan.memory }
            .print(|block, position| remark(index, block, position))
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// The IR as it was lowered, with what is live where each block starts and which quadruples are dead.
fn liveness(functions: &[Function], plan: &Plan) -> String {
    let summaries = summaries::analyse(functions);
    let results = functions.iter().zip(0..).map(|(function, id)| {
        let liveness = Summaries::Each(&summaries).liveness(FunctionId(id), function);
        let needed = function.blocks.iter().enumerate().map(|(index, block)| {
            let mut is_needed = vec![true; block.quads.len()];
            liveness.walk(function, index, |visit| is_needed[visit.position] = visit.is_needed);
            is_needed
        });
        (needed.collect::<Vec<_>>(), liveness.live_in.clone())
    });
    let results: Vec<_> = results.collect();
    print(functions.iter().collect(), plan, |function, block, position| match position {
        Some(position) => (!results[function].0[block][position]).then(|| "dead".to_owned()),
        None => Some(format!("live {}", results[function].1[block])),
    })
}
