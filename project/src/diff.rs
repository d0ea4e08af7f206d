//! `stlc diff`: two versions of a program, side by side on the same inputs.

use std::path::PathBuf;
use std::sync::Arc;

use stlc_harness::comparison::{differing_outputs, named_inputs};
use stlc_harness::coverage::{Coverage, Totals};
use stlc_harness::files::{FileKind, Output, Outputs};
use stlc_harness::runner::{self, End, Inputs, Length, RunError};
use stlc_harness::stimuli::{OutputColumns, Player, RandomInputs, Shortfall, Stimuli};
use stlc_harness::writers::Writers;
use stlc_runtime::data::Micros;
use stlc_runtime::image::Location;
use stlc_runtime::{Cpu, Halt, Interest, SurvivedErrors, Tag};

use crate::host::ScanProgress;
use crate::loaded::tell_of_inputs;
use crate::{Error, Host, Loaded, Request, Workspace};

const OUTPUTS_EXPLAINED: usize = 10;

#[derive(Debug, Clone)]
pub struct DiffOptions {
    pub length: Length,
    /// An inputs CSV. Without one, the inputs are random.
    pub inputs: Option<PathBuf>,
    pub seed: u64,
    /// Where random inputs go if they show a difference. By default, a free name like `difference.csv`.
    pub save: Option<PathBuf>,
}

/// Each pair is the old version and then the new one.
#[derive(Debug)]
pub struct Comparison {
    pub differs: bool,
    pub scans: u64,
    /// By the version that needed more.
    pub executed_scans: u64,
    pub last_scan_at: Micros,
    pub ended_at: Micros,
    /// The first few that differ.
    pub outputs: Vec<DifferingOutput>,
    pub more_outputs: usize,
    pub versions: [Version; 2],
    /// How many inputs were varied, if they were random.
    pub varied_inputs: Option<usize>,
    /// The CSV that shows the difference.
    pub reproduced_by: Option<PathBuf>,
    /// What cut the comparison short, or kept the inputs from being saved.
    pub ending: Result<(), Error>,
}

#[derive(Debug)]
pub struct DifferingOutput {
    pub name: String,
    pub sides: [(String, Writer); 2],
}

#[derive(Debug, Clone)]
pub enum Writer {
    /// The version has no sources.
    Unknown,
    NoneInThisScan,
    Statement(Location),
}

#[derive(Debug)]
pub struct Version {
    pub halt: Option<Halt>,
    pub survived: Option<SurvivedErrors>,
    /// It needs the sources.
    pub coverage: Option<Totals>,
}

/// A file's tags may lie elsewhere in each version, so each has its own.
#[derive(Debug, Clone)]
enum Feed<'a> {
    Recorded(Player<'a>),
    Random(RandomInputs),
}

impl Feed<'_> {
    fn inputs(&mut self) -> &mut dyn Inputs {
        match self {
            Self::Recorded(player) => player,
            Self::Random(random) => random,
        }
    }
}

/// A clone goes on by itself.
#[derive(Debug, Clone)]
struct Pair<'a> {
    cpus: [Cpu; 2],
    feeds: [Feed<'a>; 2],
    halts: [Option<Halt>; 2],
}

impl<'a> Pair<'a> {
    fn start(mut cpus: [Cpu; 2], stimuli: Option<&'a [Stimuli; 2]>, seed: u64) -> Self {
        let halts = cpus.each_mut().map(|cpu| cpu.start().err());
        let feeds = [0, 1].map(|side| match stimuli {
            Some(stimuli) => Feed::Recorded(stimuli[side].play(&cpus[side])),
            None => Feed::Random(RandomInputs::new(named_inputs(&cpus), seed)),
        });
        Self { cpus, feeds, halts }
    }

    /// As many as both can skip. Where errors are survived, their tallies are compared after each scan.
    fn skip_idle_scans(&mut self, end: End) {
        if self.cpus[0].idle_scans() == 0 {
            return;
        }
        let most = end.scans_left(&self.cpus[0]);
        let sides = self.cpus.iter().zip(&mut self.feeds);
        let idle = sides.map(|(cpu, feed)| {
            if cpu.rests_with_errors() {
                0
            } else {
                cpu.idle_scans().min(feed.inputs().quiet_scans(cpu))
            }
        });
        let count = idle.fold(most, u64::min);
        self.cpus.iter_mut().for_each(|cpu| cpu.skip_scans(count));
    }

    fn scan(&mut self, host: &dyn Host) -> Result<(), RunError> {
        for ((cpu, feed), halt) in self.cpus.iter_mut().zip(&mut self.feeds).zip(&mut self.halts) {
            match runner::scan(cpu, feed.inputs(), &mut (), &|| host.is_cancelled()) {
                Err(RunError::Halted(reason)) => *halt = Some(reason),
                outcome => _ = outcome?,
            }
        }
        Ok(())
    }

    fn differs(&self) -> bool {
        let [old_halt, new_halt] =
            self.halts.each_ref().map(|halt| halt.as_ref().map(|halt| &halt.kind));
        let [old, new] = &self.cpus;
        old_halt != new_halt
            || old.error_tally() != new.error_tally()
            || !differing_outputs(&self.cpus).is_empty()
    }

    fn has_stopped(&self) -> bool {
        self.halts != [None, None]
    }

    /// Until the end, the first difference or the first stop. Tells whether they differ.
    fn run(&mut self, length: Length, host: &dyn Host) -> Result<bool, RunError> {
        let end = length.end(&self.cpus[0]);
        for cpu in &mut self.cpus {
            cpu.start_skipping(
                vec![Arc::new(Interest::in_output_terminals())],
                end.scans_left(cpu),
            );
        }
        let outcome = self.run_to(end, host);
        self.cpus.iter_mut().for_each(Cpu::stop_skipping);
        outcome
    }

    fn run_to(&mut self, end: End, host: &dyn Host) -> Result<bool, RunError> {
        let mut progress = ScanProgress::new(host);
        while !self.differs() {
            self.skip_idle_scans(end);
            if self.has_stopped() || end.is_reached(&self.cpus[0]) {
                return Ok(false);
            }
            self.scan(host)?;
            progress.report(&self.cpus[0], end);
        }
        Ok(true)
    }
}

pub fn diff(
    [old, new]: [&Request; 2],
    options: &DiffOptions,
    host: &dyn Host,
) -> Result<Comparison, Error> {
    if matches!(options.length, Length::Scans(0) | Length::Time(Micros::ZERO)) {
        return Err(Error::NothingToCompare);
    }
    let [old, new] = [Workspace::open(old)?, Workspace::open(new)?];
    let save = old
        .outputs(&new.project.paths)
        .claim_if_named(options.save.as_ref(), FileKind::SavedInputs)?;
    let load = |mut workspace: Workspace| {
        workspace.options.counts = true;
        workspace.load(host)
    };
    let versions = [load(old)?, load(new)?];
    let cpus = [versions[0].cpu()?, versions[1].cpu()?];
    let path = options.inputs.as_deref();
    // An output that was written into both would hide their difference.
    let stimuli = versions[0].stimuli_for_each(path, cpus.each_ref(), OutputColumns::LeftOut)?;
    tell_of_inputs(host, path, stimuli[0].remarks());
    let [old_cycle, new_cycle] = cpus.each_ref().map(|cpu| cpu.config().cycle_time);
    if old_cycle != new_cycle {
        host.tell(&format!(
            "warning: the cycle times are {old_cycle} and {new_cycle}, so the same scan runs at two times: \
             give both one with --cycle-time"
        ));
    }

    host.starts_scanning();
    let start = Pair::start(cpus, path.and(Some(&stimuli)), options.seed);
    let mut pair = start.clone();
    let outcome = pair.run(options.length, host);
    let mut comparison = Comparison::of(&pair, matches!(outcome, Ok(true)));
    comparison.ending = match outcome {
        Ok(true) => comparison.explain(&pair, start, &versions, options, save, host),
        Ok(false) => require_played(&pair, options, host),
        Err(error) => Err(error.into()),
    };
    Ok(comparison)
}

/// "No difference" on inputs that never played would say nothing.
fn require_played(pair: &Pair, options: &DiffOptions, host: &dyn Host) -> Result<(), Error> {
    let (Feed::Recorded(player), Some(path), false) =
        (&pair.feeds[0], &options.inputs, pair.has_stopped())
    else {
        return Ok(());
    };
    match player.shortfall() {
        Some(idle @ (Shortfall::Empty | Shortfall::NeverPlayed(_))) => {
            Err(Error::IdleInputs(path.clone(), idle))
        }
        lesser => {
            tell_of_inputs(host, Some(path), lesser);
            Ok(())
        }
    }
}

impl Comparison {
    fn of(pair: &Pair, differs: bool) -> Self {
        let version = |side: usize| {
            let cpu = &pair.cpus[side];
            let coverage = Coverage::new(cpu.program());
            coverage.add(cpu);
            let lines = coverage.lines();
            Version {
                halt: pair.halts[side].clone(),
                survived: cpu.survived_errors(),
                coverage: (!lines.is_empty()).then(|| Totals::of_all(&lines)),
            }
        };
        Self {
            differs,
            scans: pair.cpus[0].scans(),
            executed_scans: pair.cpus[0].executed_scans().max(pair.cpus[1].executed_scans()),
            last_scan_at: pair.cpus[0].scan_started_at(),
            ended_at: pair.cpus[0].next_scan_at(),
            outputs: Vec::new(),
            more_outputs: 0,
            versions: [0, 1].map(version),
            varied_inputs: if let Feed::Random(random) = &pair.feeds[0] {
                Some(random.tags.len())
            } else {
                None
            },
            reproduced_by: None,
            ending: Ok(()),
        }
    }

    fn explain(
        &mut self,
        ended: &Pair,
        start: Pair,
        versions: &[Loaded; 2],
        options: &DiffOptions,
        save: Option<Output>,
        host: &dyn Host,
    ) -> Result<(), Error> {
        let saved = match &start.feeds[0] {
            Feed::Random(random) => save_inputs(random.clone(), self.scans, save).map(Some),
            Feed::Recorded(_) => Ok(options.inputs.clone()),
        };
        self.reproduced_by = saved.as_ref().ok().cloned().flatten();
        let mut outputs =
            if ended.has_stopped() { Vec::new() } else { differing_outputs(&ended.cpus) };
        self.more_outputs = outputs.len().saturating_sub(OUTPUTS_EXPLAINED);
        outputs.truncate(OUTPUTS_EXPLAINED);
        if outputs.is_empty() {
            return saved.map(drop);
        }
        let writers = blame(&outputs, start, self.scans, versions, host);
        let describe = |(index, tag): (usize, &Tag)| {
            let side = |side: usize| {
                let value = ended.cpus[side]
                    .read(tag)
                    .map_or_else(|error| error.to_string(), |value| tag.show(&value));
                (
                    value,
                    writers
                        .as_ref()
                        .map_or(Writer::Unknown, |writers| writers[side][index].clone()),
                )
            };
            DifferingOutput { name: tag.name.clone(), sides: [0, 1].map(side) }
        };
        self.outputs = outputs.iter().enumerate().map(describe).collect();
        writers?;
        saved.map(drop)
    }
}

fn save_inputs(random: RandomInputs, scans: u64, output: Option<Output>) -> Result<PathBuf, Error> {
    let numbered = (2..).map(|number| format!("difference-{number}.csv"));
    let mut names = ["difference.csv".to_owned()].into_iter().chain(numbered).map(PathBuf::from);
    let output = match output {
        Some(output) => output,
        None => {
            let free = names.find(|path| !path.exists()).unwrap_or_default();
            Outputs::default().claim(&free, FileKind::SavedInputs)?
        }
    };
    let mut draft = output.begin()?;
    random.write_csv(scans, &mut draft).map_err(|error| output.failed(error))?;
    draft.commit()?;
    Ok(output.path().to_owned())
}

/// Runs again with the last scan traced, to find the line in each version that wrote each output.
fn blame(
    outputs: &[Tag],
    mut pair: Pair,
    scans: u64,
    versions: &[Loaded; 2],
    host: &dyn Host,
) -> Result<[Vec<Writer>; 2], RunError> {
    let unknown = || vec![Writer::Unknown; outputs.len()];
    // What differs at start-up has had no scan.
    let Some(earlier_scans) = scans.checked_sub(1) else { return Ok([unknown(), unknown()]) };
    pair.run(Length::Scans(earlier_scans), host)?;
    let tracers =
        versions.each_ref().map(|version| Some((version.traced()?, Writers::new(outputs))));
    for (cpu, tracer) in pair.cpus.iter_mut().zip(&tracers) {
        if let Some((traced, writers)) = tracer {
            writers.attach(cpu, traced)?;
        }
    }
    pair.scan(host)?;
    let writer = |last: Option<(u64, Location)>| {
        last.map_or(Writer::NoneInThisScan, |(_, at)| Writer::Statement(at))
    };
    Ok(tracers.map(|tracer| match tracer {
        Some((traced, writers)) => writers.last(&traced).into_iter().map(writer).collect(),
        None => unknown(),
    }))
}
