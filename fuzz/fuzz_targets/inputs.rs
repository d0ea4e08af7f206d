//! Any text as an inputs CSV.
#![no_main]

use std::sync::LazyLock;

use stlc_compiler::source::Project;
use stlc_compiler::{Options, Target};
use stlc_harness::runner::Inputs;
use stlc_harness::stimuli::{OutputColumns, Stimuli};
use stlc_runtime::{Cpu, CpuConfig, Program};

const SOURCE: &[u8] = b"DATA_BLOCK DB 1 STRUCT r: REAL; t: TIME; s: STRING[8]; d: DT; c: CHAR;
    a: ARRAY[1..3, -1..1] OF INT; p: S5TIME; o: TOD; y: DATE; END_STRUCT BEGIN END_DATA_BLOCK
    ORGANIZATION_BLOCK OB 1 BEGIN A I 0.0; = Q 0.0 END_ORGANIZATION_BLOCK";

static CPU: LazyLock<Cpu> = LazyLock::new(|| {
    let options = Options { target: Target::Bytecode, ..Options::default() };
    let built = stlc_compiler::compile(&mut Project::of_source("p.awl", SOURCE), &options);
    let program = Program::load(&built.expect("the source is right")).expect("it loads");
    Cpu::new(&program, CpuConfig::default()).expect("the defaults are valid")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(stimuli) = Stimuli::parse(text, &CPU, OutputColumns::Played) {
        let mut cpu = CPU.clone();
        _ = stimuli.play(&cpu).apply(&mut cpu).expect("what was read can be played");
    }
});
