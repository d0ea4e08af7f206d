//! Holds the prover's circuit of one random program against the reference engine.

use fastrand::Rng;
use stlc_compiler::source::Project;
use stlc_compiler::{Options, Target};
use stlc_prove::Subject;
use stlc_prove::audit::{self, Tally};
use stlc_runtime::data::{Address, Area, Offset, Width};
use stlc_runtime::{Cpu, CpuConfig, Program, Tag};

use crate::{Dialect, SIZES, skipping};

const RUNS: u64 = 3;
const SCANS: u64 = 16;

/// Its CPU is the reference engine.
pub(crate) fn subject(
    source: &str,
    options: Options,
    config: CpuConfig,
) -> Result<Subject, String> {
    let reference = Options { target: Target::Bytecode, optimize: false, verify: false, ..options };
    let mut project = Project::of_source("random.awl", source.as_bytes());
    let checked = stlc_compiler::check(&mut project, &reference)
        .map_err(|_| project.diagnostics.render(&project.sources, |_| false, false))?;
    let build = |options: &Options| {
        Program::load(&stlc_compiler::generate(&project, &checked, options)?)
            .map_err(|error| error.to_string())
    };
    let [plain, surveying] = reference.for_proof().each_ref().map(build);
    let cpu = Cpu::new(&build(&reference)?, config).map_err(|error| error.to_string())?;
    Ok(Subject { cpu, builds: [plain?, surveying?] })
}

/// All memory. To look at a timer's count changes its circuit, so only some are looked at.
fn tags(cpu: &Cpu, rng: &mut Rng) -> Vec<Tag> {
    let first = |area| Address::new(area, Offset(0), Width::Byte);
    let areas = [
        first(Area::Input),
        first(Area::Output),
        first(Area::Flag),
        Address { is_output: true, ..first(Area::Peripheral) },
    ];
    let blocks = cpu
        .data_block_numbers()
        .into_iter()
        .map(|number| Address::in_db(number, Offset(0), Width::Byte));
    let bytes = areas.into_iter().chain(blocks).flat_map(|first| {
        let all = (0..).map(move |byte| Address { offset: Offset::of_byte(byte), ..first });
        all.take_while(|&address| cpu.read_bytes(address, 1).is_some())
    });
    let others = (0..SIZES.timers).flat_map(|number| {
        [format!("T{number}.Q"), format!("C{number}"), format!("T{}", number * rng.u32(..2))]
    });
    let others: Vec<Tag> =
        others.filter_map(|name| cpu.program().image().tags.resolve(&name).ok()).collect();
    bytes
        .map(|address| Tag { name: address.to_string(), ..Tag::bits_at(address) })
        .chain(others)
        .collect()
}

/// The error holds the program.
pub fn audit(seed: u64) -> Result<Tally, String> {
    let dialect = match seed % 8 {
        0 => Dialect::Whole,
        1..=4 => Dialect::Brief,
        _ => Dialect::Waiting,
    };
    audit_source(&crate::program(seed, dialect), dialect == Dialect::Waiting, seed)
}

/// With `varies_times`, the seed also picks the cycle time and the interrupts.
pub fn audit_source(source: &str, varies_times: bool, seed: u64) -> Result<Tally, String> {
    let mut rng = Rng::with_seed(!seed);
    let fail = |problem: String| format!("seed {seed}: {problem}\n{source}");
    let config = if varies_times { skipping::config(&mut rng) } else { CpuConfig::default() };
    let options = Options { has_four_accus: rng.bool(), sizes: SIZES, ..Options::default() };
    let subject = subject(source, options, config).map_err(fail)?;
    audit::audit(&subject, tags(&subject.cpu, &mut rng), [RUNS, SCANS], seed).map_err(fail)
}
