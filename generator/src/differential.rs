//! Runs one random program on the reference engine and on the others, and compares them after every scan.

use fastrand::Rng;
use stlc_compiler::source::Project;
use stlc_compiler::{Options, Target};
use stlc_runtime::abi::Sizes;
use stlc_runtime::data::{Address, Area, Micros, Offset, Width};
use stlc_runtime::{Cpu, CpuConfig, Halt, Mode, Program, Restart, SurvivedErrors, TagPlace};

use crate::{AREA_BYTES, Dialect};

const SCANS: usize = 20;

/// All that can be seen of a CPU after a scan.
#[derive(Debug, PartialEq)]
struct Observation {
    halt: Option<Halt>,
    areas: Vec<(String, Vec<u8>)>,
    timers_and_counters: Vec<Option<u32>>,
    survived: Option<SurvivedErrors>,
}

/// What a comparison met, so that a test can tell that the programs are not all trivial.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub whole_scans: usize,
    pub halts: usize,
    pub survived_errors: u64,
}

fn candidates(reference: &Options, rng: &mut Rng) -> Vec<(&'static str, Options)> {
    let optimised = Options {
        optimize: true,
        target: Target::Host,
        has_memos_everywhere: rng.bool(),
        ..reference.clone()
    };
    let inline_budget = rng.choice([0, 0, 40, 200, 400]).unwrap_or(0);
    let baseline = match (std::env::consts::ARCH, std::env::consts::OS) {
        ("x86_64", "linux") => Target::Named("x86_64-unknown-linux-gnu".to_owned()),
        _ => Target::Host,
    };
    vec![
        ("native -O1", optimised.clone()),
        (
            "native -O1 with three registers",
            Options { registers: Some(3), inline_budget, ..optimised.clone() },
        ),
        (
            "native -O1 in pieces, for the baseline CPU",
            Options {
                target: baseline,
                registers: Some(8),
                piece_size: 20,
                inline_budget,
                ..optimised.clone()
            },
        ),
        (
            "bytecode -O1",
            Options {
                target: Target::Bytecode,
                registers: Some(rng.u32(3..12)),
                inline_budget,
                ..optimised.clone()
            },
        ),
        (
            "native -O1 with instrumentation",
            Options {
                counts: rng.bool(),
                marks: rng.bool(),
                traces: rng.u32(..4) == 0,
                inline_budget,
                ..optimised.clone()
            },
        ),
        ("native -O0", Options { optimize: false, ..optimised }),
    ]
}

/// Compares the candidates whose indexes `is_chosen` picks. The error holds the program.
pub fn compare(
    seed: u64,
    dialect: Dialect,
    verify: bool,
    is_chosen: impl Fn(usize) -> bool,
) -> Result<Tally, String> {
    let (source, mut rng) = (crate::program(seed, dialect), Rng::with_seed(!seed));
    let sizes = Sizes {
        inputs: 64,
        outputs: 64,
        flags: 256,
        peripherals: 66,
        local: rng.choice([100, 1024, 1024, 1024]).unwrap_or(1024),
        timers: 8,
        counters: 8,
        call_depth: rng.choice([2, 8, 8, 8]).unwrap_or(8),
        watchdog: rng.choice([10, 300, 300, 300]).unwrap_or(300),
    };
    let reference = Options {
        target: Target::Bytecode,
        optimize: false,
        has_four_accus: rng.bool(),
        sizes,
        verify,
        ..Options::default()
    };
    let fail = |problem: String| format!("seed {seed}: {problem}\n{source}");
    let mut project = Project::of_source("random.awl", source.as_bytes());
    let checked = stlc_compiler::check(&mut project, &reference)
        .map_err(|_| fail(project.diagnostics.render(&project.sources, |_| false, false)))?;
    let observe = |options: &Options| {
        stlc_compiler::generate(&project, &checked, options)
            .and_then(|built| run(&built, seed))
            .map_err(fail)
    };
    let expected = observe(&reference)?;
    for (_, (name, options)) in candidates(&reference, &mut rng)
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_chosen(*index))
    {
        let actual = observe(&options)?;
        if let Some((scan, (expected, actual))) = expected
            .iter()
            .zip(&actual)
            .enumerate()
            .find(|(_, (expected, actual))| expected != actual)
        {
            return Err(fail(format!(
                "{name} differs after scan {scan}\n{}",
                expected.difference(actual)
            )));
        }
    }
    let halts = expected.iter().filter(|observation| observation.halt.is_some()).count();
    let survived_errors =
        expected.last().and_then(|last| last.survived.as_ref()).map_or(0, |errors| errors.count);
    Ok(Tally { whole_scans: SCANS - halts, halts, survived_errors })
}

fn run(built: &[u8], seed: u64) -> Result<Vec<Observation>, String> {
    let program = Program::load(built).map_err(|error| error.to_string())?;
    let config = CpuConfig { max_cycle_time: Micros::from_millis(40), ..CpuConfig::default() };
    let (mut cpu, mut rng) =
        (Cpu::new(&program, config).map_err(|error| error.to_string())?, Rng::with_seed(seed));
    let observations = (0..SCANS).map(|_| {
        let inputs: Vec<u8> = (0..AREA_BYTES)
            .map(|_| rng.choice([0, 0xFF, 0x80, 1]).filter(|_| rng.bool()).unwrap_or(rng.u8(..)))
            .collect();
        // Memos need scans in which little changes.
        let changed = rng.choice([inputs.len(), inputs.len(), 1, 0, 0]).unwrap_or(0);
        cpu.write_bytes(Address::new(Area::Peripheral, Offset(0), Width::Byte), &inputs[..changed]);
        let started = if cpu.mode() == Mode::Stop { cpu.restart(Restart::Warm) } else { Ok(()) };
        Observation::of(started.and_then(|()| cpu.scan()).err(), &cpu)
    });
    Ok(observations.collect())
}

impl Observation {
    fn of(halt: Option<Halt>, cpu: &Cpu) -> Self {
        let terminals =
            Address { is_output: true, ..Address::new(Area::Peripheral, Offset(0), Width::Byte) };
        let mut areas: Vec<_> = [Area::Input, Area::Output, Area::Flag]
            .map(|area| (area.letters().to_owned(), cpu.area(area).to_vec()))
            .into();
        areas.push(("PQ".to_owned(), cpu.read_bytes(terminals, 66).unwrap_or_default().to_vec()));
        areas.extend(cpu.data_block_numbers().into_iter().map(|number| {
            (format!("DB {number}"), cpu.data_block(number).unwrap_or_default().to_vec())
        }));
        let places = (0..8).flat_map(|number| {
            [TagPlace::Timer(number), TagPlace::TimerOutput(number), TagPlace::Counter(number)]
        });
        Self {
            halt,
            areas,
            timers_and_counters: places.map(|place| cpu.read_bits(place)).collect(),
            survived: cpu.survived_errors(),
        }
    }

    fn difference(&self, actual: &Self) -> String {
        let areas =
            self.areas.iter().zip(&actual.areas).filter(|(expected, actual)| expected != actual);
        let areas: String = areas
            .map(|(expected, actual)| format!("expected {expected:02x?}\n   found {actual:02x?}\n"))
            .collect();
        let rest =
            |own: &Self| format!("{:?} {:?} {:?}", own.halt, own.survived, own.timers_and_counters);
        if rest(self) == rest(actual) {
            areas
        } else {
            format!("{areas}expected {}\n   found {}", rest(self), rest(actual))
        }
    }
}
