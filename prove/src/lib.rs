//! Proves or refutes properties of a program, and that two versions of one behave alike.
//!
//! `encode` makes a circuit of one scan, `interface` finds what is set from outside, `problem` adds a goal for
//! each way to go wrong, `search` finds out which can be reached, and `story` replays each finding on the real CPU.

mod aiger;
pub mod audit;
mod circuit;
mod design;
mod effort;
mod encode;
mod interface;
mod problem;
mod report;
mod search;
mod solver;
mod story;

use stlc_harness::testing::Proof;
use stlc_runtime::{ConfigError, Halt, HaltKind, LoadError, Tag};

pub use effort::Limits;
pub use encode::Subject;
pub use interface::{Choices, Interface};
pub use report::{Answer, Doubt, Report, Verdict};
pub use story::{Change, Story};

use effort::{Effort, Spent};
use encode::Version;
use problem::{Problem, Question};
use story::Court;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no inputs meet the assumptions{}, so they would prove anything", match .0 {
        1 => " in a first scan that the CPU runs to its end".to_owned(),
        scans => format!(" in each of the first {scans} scans"),
    })]
    Unmet(u64),
    #[error(
        "the CPU stops in its first scan whatever the inputs are, so there is nothing to prove"
    )]
    NeverRuns,
    #[error("the answer may depend on whether a word has a sign: write {0}")]
    Ambiguous(String),
    #[error(
        "{0} is set from outside, and has another type in each version, so no value suits both: add --fixed for it"
    )]
    Retyped(String),
    /// In the start-up.
    #[error(transparent)]
    Halted(#[from] Halt),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Config(#[from] ConfigError),
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub limits: Limits<'a>,
    pub exports: bool,
}

/// A word that has no type is taken with a sign and without, and the answers must agree.
pub fn prove(subject: &Subject, proof: &Proof, options: Options) -> Result<Report, Error> {
    let of_first = |tags: &[Tag]| tags.iter().map(|tag| (0, tag.clone())).collect();
    let choices = Choices {
        free: of_first(&proof.free),
        fixed: of_first(&proof.fixed),
        ..Choices::default()
    };
    in_each_reading(&[subject], proof, &choices, options)
}

/// The old version and the new one, which have the same cycle time. The proof has only assumptions, on the old one.
pub fn compare(
    subjects: [&Subject; 2],
    proof: &Proof,
    choices: &Choices,
    options: Options,
) -> Result<Report, Error> {
    in_each_reading(&subjects, proof, choices, options)
}

/// `None` if the limits do not allow a survey.
pub fn interface(
    subjects: [&Subject; 2],
    choices: &Choices,
    limits: Limits,
) -> Result<Option<Interface>, Error> {
    let mut versions = start(&subjects)?;
    let is_surveyed = survey(&mut versions, &Effort::new(limits)).is_ok();
    Ok(is_surveyed.then(|| Question::new(&versions, &Proof::default(), choices).interface))
}

fn start(subjects: &[&Subject]) -> Result<Vec<Version>, Error> {
    subjects.iter().map(|subject| Version::start(subject)).collect()
}

fn survey(versions: &mut [Version], effort: &Effort) -> Result<(), Spent> {
    versions.iter_mut().try_for_each(|version| version.make_survey(effort))
}

fn in_each_reading(
    subjects: &[&Subject],
    proof: &Proof,
    choices: &Choices,
    options: Options,
) -> Result<Report, Error> {
    let mut versions = start(subjects)?;
    let asks_for_faults =
        proof.properties.iter().any(|property| property.rule.conditions().is_empty());
    if let Some(halt) = &versions[0].startup_halt {
        let is_a_finding = match &versions[..] {
            [_, new] => new
                .startup_halt
                .as_ref()
                .is_none_or(|own| (own.kind == HaltKind::Stop) != (halt.kind == HaltKind::Stop)),
            _ => asks_for_faults && halt.kind != HaltKind::Stop,
        };
        if !is_a_finding {
            return Err(halt.clone().into());
        }
    }
    let effort = Effort::new(options.limits);
    _ = survey(&mut versions, &effort);
    let (readings, typed_name) = proof.readings();
    let ambiguous = || Error::Ambiguous(typed_name.clone());
    let (first, others) = readings.split_first().ok_or_else(ambiguous)?;
    let mut report = decide(&Question::new(&versions, first, choices), options.exports, &effort)?;
    for reading in others {
        let other = decide(&Question::new(&versions, reading, choices), false, &effort)
            .map_err(|_| ambiguous())?;
        for (first, second) in report.answers.iter_mut().zip(other.answers) {
            match (&first.verdict, &second.verdict) {
                (Verdict::Proved, Verdict::Refuted(_)) | (Verdict::Refuted(_), Verdict::Proved) => {
                    return Err(ambiguous());
                }
                (Verdict::Proved, Verdict::Undecided { .. }) => *first = second,
                _ => {}
            }
        }
    }
    Ok(report)
}

fn decide(question: &Question, exports: bool, effort: &Effort) -> Result<Report, Error> {
    let cpus: Vec<_> = question.versions.iter().map(|version| &version.cpu).collect();
    if let Some(twin) = question.interface.retyped(&cpus) {
        return Err(Error::Retyped(twin.name.clone()));
    }
    let mut report = Report::without_answers(question);
    let Ok(problem) = question.pose(effort) else {
        let verdict = Verdict::Undecided { doubt: effort.ending().into(), depth: 0 };
        report.answers = question
            .names()
            .into_iter()
            .map(|name| Answer { name, is_memory: false, verdict: verdict.clone() })
            .collect();
        return Ok(report);
    };
    if exports {
        report.export = aiger::export(&problem, &question.interface, effort).ok();
    }
    let Problem { design, aims, fields, namesakes } = problem;
    let mut court = Court::new(question, &aims, &fields, design.circuit.size(), effort);
    let standings = search::search(design, &fields, namesakes, &mut court, effort);
    report.answers = report::answers(question, &aims, &standings, court.stories, effort.ending())?;
    Ok(report)
}
