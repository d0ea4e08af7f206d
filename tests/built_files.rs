//! Objects for other machines, and bytecode that is damaged or hostile.

mod common;

use common::Folder;
use stlc_compiler::source::Project;
use stlc_compiler::{Options, TARGETS, Target};
use stlc_runtime::bytecode::{self, Function, Instruction};
use stlc_runtime::image::Image;
use stlc_runtime::{Cpu, CpuConfig, Program, Restart, image};

#[test]
fn each_target_gives_the_same_bytes_wherever_the_sources_lie() {
    let (here, there) =
        (Folder::copy_of("examples/conveyor"), Folder::copy_of("examples/conveyor"));
    for target in TARGETS.map(|(triple, _)| triple).into_iter().chain(["bytecode"]) {
        here.stlc(&format!("build . --target {target} -o p.o")).exits(0);
        there
            .stlc(&format!("build {} --target {target} -o p.o", there.path("").display()))
            .exits(0);
        assert!(
            std::fs::read(here.path("p.o")).unwrap() == std::fs::read(there.path("p.o")).unwrap(),
            "{target}"
        );
        here.stlc("inspect p.o")
            .exits(0)
            .says("FB 1 \"Drive\" 26 statements")
            .says("Fault lamp Q4.2 BOOL");
    }
    here.stlc("inspect p.o").says("Function 0: OB 1").says("return");
    here.stlc("build . --target riscv64gc-unknown-linux-gnu -o p.o").exits(0);
    here.stlc("run p.o --cycles 1").exits(1).says("built for riscv64");
}

fn bytecode_of(source: &str) -> Vec<u8> {
    let sizes = stlc_runtime::abi::Sizes { watchdog: 100, local: 512, ..Default::default() };
    let options =
        Options { target: Target::Bytecode, test_instructions: true, sizes, ..Options::default() };
    stlc_compiler::compile(&mut Project::of_source("p.awl", source.as_bytes()), &options).unwrap()
}

#[test]
fn damage_and_another_version_are_refused() {
    let bytes = bytecode_of("SET; = Q 0.0");
    let refusal = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = bytes.clone();
        change(&mut bytes);
        Folder::new()
            .with("p.stlb", bytes)
            .stlc("run p.stlb --cycles 1")
            .exits(1)
            .says("rebuild from the sources")
    };
    refusal(&|bytes| bytes[4] = 99).says("format version 99");
    refusal(&|bytes| bytes[40] ^= 1).says("checksum");
    refusal(&|bytes| bytes.truncate(30)).says("damaged");
}

#[test]
fn a_loop_that_keeps_no_budget_stops_the_cpu() {
    let (image, _) = Program::inspect(&bytecode_of("NOP 0")).unwrap();
    let endless =
        Function { name: String::new(), cells: 0, code: vec![Instruction::Jump { target: 0 }] };
    Folder::new()
        .with("p.stlb", bytecode::write(&Image { bytecode: bytecode::encode(&[endless]), ..image }))
        .stlc("run p.stlb --cycles 1")
        .exits(3);
}

#[test]
fn mutants_with_a_good_checksum_are_refused_or_run() {
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(5), 0);
    for source in [
        include_str!("files/library/block_moves.awl"),
        include_str!("files/instructions/timers.awl"),
        include_str!("files/cpu/masked_errors.awl"),
    ] {
        let original = bytecode_of(source);
        for _ in 0..700 {
            let mut bytes = original.clone();
            (0..rng.u8(1..4)).for_each(|_| bytes[rng.usize(16..original.len())] = rng.u8(..));
            let checksum = image::checksum(&bytes[16..]);
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            if let Ok(Ok(mut cpu)) =
                Program::load(&bytes).map(|program| Cpu::new(&program, CpuConfig::default()))
            {
                _ = cpu.restart(Restart::Cold).and_then(|()| (0..3).try_for_each(|_| cpu.scan()));
                loaded += 1;
            }
        }
    }
    assert!((100..2_000).contains(&loaded), "{loaded} mutants were loaded");
}
