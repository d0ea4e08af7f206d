//! `stlc run`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use stlc_harness::files::FileKind;
use stlc_harness::runner::{self, End, Length, Onlooker, RunError};
use stlc_harness::state;
use stlc_harness::stimuli::{OutputColumns, Stimuli};
use stlc_harness::trace::{Format, Trace};
use stlc_hil::recording::Replay;
use stlc_runtime::{Cpu, Interest, Tag};

use crate::explain::{Explainer, Explanation, Question};
use crate::host::ScanProgress;
use crate::loaded::tell_of_inputs;
use crate::{Error, Host, Request, Workspace};

#[derive(Debug, Clone)]
pub enum Source {
    Nothing,
    Csv(PathBuf),
    /// It brings the settings of its own run.
    Recording(PathBuf),
}

#[derive(Debug, Clone)]
pub struct RunOptions {
    pub length: Length,
    pub inputs: Source,
    /// By default, every input and output that the program names.
    pub watch: Vec<String>,
    pub trace: Option<(PathBuf, Format)>,
    pub dump_state: Option<PathBuf>,
    pub explain: Option<Question>,
}

#[derive(Debug)]
pub struct Run {
    /// As the run has left it.
    pub cpu: Cpu,
    pub watched: Vec<Tag>,
    pub explanation: Option<Explanation>,
    /// What ended the run early, or kept a file from being written.
    pub ending: Result<(), Error>,
}

impl Source {
    fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Nothing => None,
            Self::Csv(path) | Self::Recording(path) => Some(path),
        }
    }
}

struct Onlookers<'a> {
    host: &'a dyn Host,
    progress: ScanProgress<'a>,
    end: End,
    trace: Option<Trace>,
    explainer: Option<Explainer>,
}

impl Onlooker for Onlookers<'_> {
    fn interests(&mut self, cpu: &Cpu) -> Vec<Arc<Interest>> {
        self.trace.iter().map(|trace| trace.watcher.interest(cpu)).collect()
    }

    fn missable_scans(&self, cpu: &Cpu) -> u64 {
        self.explainer
            .as_ref()
            .and_then(|explainer| explainer.scans_before(cpu))
            .unwrap_or(u64::MAX)
    }

    #[inline]
    fn before_scan(&mut self, cpu: &mut Cpu) -> Result<(), RunError> {
        if let Some(explainer) = &mut self.explainer {
            explainer.before_scan(cpu)?;
        }
        Ok(())
    }

    #[inline]
    fn after_scan(&mut self, cpu: &Cpu) -> Result<ControlFlow<()>, RunError> {
        if let Some(trace) = &mut self.trace {
            trace.sample(cpu)?;
        }
        self.progress.report(cpu, self.end);
        Ok(ControlFlow::Continue(()))
    }
}

/// An error says that no scan has run.
pub fn run(request: &Request, options: &RunOptions, host: &dyn Host) -> Result<Run, Error> {
    let path = options.inputs.path().map(PathBuf::as_path);
    let replay = match &options.inputs {
        Source::Recording(path) => Some(Replay::open(path)?),
        _ => None,
    };
    let workspace =
        Workspace::open_as_recorded(request, replay.as_ref().and_then(Replay::compile_settings))?;
    let mut outputs = workspace.outputs(options.inputs.path());
    let trace = options
        .trace
        .as_ref()
        .map(|(path, format)| outputs.claim(path, format.kind()).map(|output| (output, *format)));
    let trace = trace.transpose()?;
    let state_file = outputs.claim_if_named(options.dump_state.as_ref(), FileKind::State)?;

    let loaded = workspace.load(host)?;
    loaded.require_main()?;
    let mut cpu = match &replay {
        Some(replay) => loaded.adjust(replay.cpu(&loaded.program)?),
        None => loaded.cpu()?,
    };
    let stimuli = loaded.stimuli(path.filter(|_| replay.is_none()), &cpu, OutputColumns::Played)?;
    tell_of_inputs(host, path, stimuli.remarks());
    let watched = watched_tags(&options.watch, &cpu)?;
    let explainer =
        options.explain.as_ref().map(|question| Explainer::new(&loaded, question)).transpose()?;

    host.starts_scanning();
    let trace =
        trace.map(|(output, format)| Trace::new(format, watched.clone(), output)).transpose()?;
    let mut onlookers = Onlookers {
        host,
        progress: ScanProgress::new(host),
        end: options.length.end(&cpu),
        trace,
        explainer,
    };
    let outcome = match replay {
        Some(replay) => play_recording(&mut cpu, replay, options, &mut onlookers),
        None => play_stimuli(&mut cpu, &stimuli, options, &mut onlookers),
    };

    let state_written = state_file.map_or(Ok(()), |file| file.replace(state::render(&cpu)));
    let trace = onlookers.trace.filter(|_| !matches!(outcome, Err(RunError::Output(_))));
    let trace_written = trace.map_or(Ok(()), |trace| trace.finish(&cpu));
    let ending =
        state_written.and(trace_written).map_err(RunError::from).and(outcome).map_err(Error::from);
    Ok(Run { cpu, watched, explanation: onlookers.explainer.map(Explainer::finish), ending })
}

fn watched_tags(names: &[String], cpu: &Cpu) -> Result<Vec<Tag>, Error> {
    let tags = &cpu.program().image().tags;
    if names.is_empty() {
        return Ok(tags.io_tags().into_iter().filter(|tag| cpu.read(tag).is_ok()).collect());
    }
    let watch = |name: &String| {
        let tag = tags.resolve(name).map_err(Error::UnknownWatch)?;
        cpu.read(&tag).map_err(Error::UnreadableWatch)?;
        Ok(tag)
    };
    names.iter().map(watch).collect()
}

fn play_stimuli(
    cpu: &mut Cpu,
    stimuli: &Stimuli,
    options: &RunOptions,
    onlookers: &mut Onlookers,
) -> Result<(), RunError> {
    let host = onlookers.host;
    cpu.start()?;
    let mut player = stimuli.play(cpu);
    runner::run(cpu, onlookers.end, &mut player, onlookers, &|| host.is_cancelled())?;
    tell_of_inputs(host, options.inputs.path().map(PathBuf::as_path), player.shortfall());
    Ok(())
}

fn play_recording(
    cpu: &mut Cpu,
    mut replay: Replay,
    options: &RunOptions,
    onlookers: &mut Onlookers,
) -> Result<(), RunError> {
    let host = onlookers.host;
    let warn =
        |remark| tell_of_inputs(host, options.inputs.path().map(PathBuf::as_path), Some(remark));
    if replay.is_of_another(cpu.program()) {
        warn("it was recorded with another program, so this run may go otherwise");
    }
    let outcome = runner::run(cpu, onlookers.end, &mut replay, onlookers, &|| host.is_cancelled());
    replay.earlier_halts.iter().for_each(|halt| host.tell(&halt.to_string()));
    if replay.is_cut_off {
        warn("it breaks off in its last line");
    }
    outcome.and(replay.halt.map_or(Ok(()), |halt| Err(halt.into())))
}
