//! Holds the circuit of a scan against an engine, scan by scan, on random inputs. Each bit that the circuit knows
//! must be the engine's.

use std::cell::Cell;
use std::time::Duration;

use fastrand::Rng;
use stlc_harness::comparison::Twin;
use stlc_harness::testing::Proof;
use stlc_runtime::data::Value;
use stlc_runtime::{Cpu, HaltKind, Tag};

use crate::circuit::{Circuit, Lit, Node, Operation, Part};
use crate::design::Design;
use crate::effort::{Effort, Limits};
use crate::encode::{Scan, Subject, Version};
use crate::interface::Choices;
use crate::problem::Question;
use crate::search::Fields;

/// Of work, as ticks count it. A program that needs more would take the time of many others.
const MOST_MILLISECONDS: u32 = 120;

/// What an audit has met, so that a test can tell that it has checked something.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub whole_scans: u64,
    pub known_bits: u64,
    /// Those that depend on what has no model.
    pub unknown_bits: u64,
    pub halts: u64,
    pub survived_errors: u64,
    pub gaps: u64,
}

/// `None` may be either.
type Level = Option<bool>;

struct Model<'a> {
    design: &'a Design,
    levels: Vec<Level>,
}

impl Model<'_> {
    fn level(&self, lit: Lit) -> Level {
        self.levels[lit.node()].map(|level| level != lit.is_negated())
    }

    fn set(&mut self, variable: Node, level: bool) {
        if let Some(lit) = self.design.circuit.find(variable) {
            self.levels[lit.node()] = Some(level);
        }
    }

    fn outputs_of(&self, part: &Part) -> Vec<Level> {
        let levels = part.arguments.iter().map(|&bit| self.level(bit));
        if matches!(part.operation, Operation::Time | Operation::Stops) {
            return levels.collect();
        }
        let arguments = levels.map(|level| level.map(Lit::from)).collect::<Option<_>>();
        let outputs =
            arguments.and_then(|arguments| Circuit::default().define(&Part { arguments, ..*part }));
        outputs.map_or(vec![None; part.width], |bits| bits.into_iter().map(Lit::known).collect())
    }

    fn evaluate(&mut self) {
        let circuit = &self.design.circuit;
        for (index, &node) in circuit.nodes().iter().enumerate() {
            match node {
                Node::And(a, b) => {
                    let (a, b) = (self.level(a), self.level(b));
                    self.levels[index] =
                        if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) };
                }
                Node::Output(id) if circuit.nodes()[index - 1] != node => {
                    let outputs = self.outputs_of(circuit.part(id));
                    self.levels[index..][..outputs.len()].copy_from_slice(&outputs);
                }
                _ => {}
            }
        }
    }

    fn advance(&mut self) {
        let nexts: Vec<Level> =
            self.design.latches.iter().map(|latch| self.level(latch.next)).collect();
        self.design
            .latches
            .iter()
            .zip(nexts)
            .for_each(|(latch, next)| self.levels[latch.now.node()] = next);
    }
}

struct Auditor<'a> {
    question: &'a Question<'a>,
    fields: &'a Fields,
    scan: &'a Scan,
    rng: Rng,
    tally: Tally,
}

impl Auditor<'_> {
    /// As in a story, a tag that keeps its value is written only to change it.
    fn feed(&mut self, held: &mut [u32], model: &mut Model, cpu: &mut Cpu) -> Result<(), String> {
        let odds = [1, 4, 30, 1_000][self.rng.usize(..4)];
        for ((field, twin), held) in
            self.fields.all.iter().zip(&self.question.interface.free).zip(held)
        {
            let is_written =
                self.rng.u32(..odds * if twin.newest().is_input() { 1 } else { 4 }) == 0;
            field.enable.into_iter().for_each(|id| model.set(Node::Input(id), is_written));
            let value = field.random_value(*held, &mut self.rng);
            if !is_written || std::mem::replace(held, value) == value && field.enable.is_none() {
                continue;
            }
            for (bit, &id) in field.bits.iter().enumerate() {
                model.set(Node::Input(id), (value ^ field.start) >> bit & 1 != 0);
            }
            cpu.write(twin.newest(), &Value::Bits(value)).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Tells whether the run can go on.
    fn compare_scan(&mut self, model: &Model, cpu: &mut Cpu) -> Result<bool, String> {
        let (outcome, errors_before) = (&self.scan.outcome, cpu.error_tally().0);
        if outcome.gaps.values().any(|&gap| model.level(gap) != Some(false)) {
            self.tally.gaps += 1;
            return Ok(false);
        }
        let halt = cpu.scan().err();
        let faults = halt.as_ref().is_some_and(|halt| halt.kind != HaltKind::Stop);
        self.compare(model, &[outcome.faults], faults.into())
            .map_err(|found| format!("the fault {halt:?}: {found}"))?;
        if !faults {
            self.compare(model, &[outcome.stops], halt.is_some().into())
                .map_err(|found| format!("the stop: {found}"))?;
        }
        if halt.is_some() {
            self.tally.halts += 1;
            return Ok(false);
        }
        let (count, code) = cpu.error_tally();
        let (errors, code) =
            (count - errors_before, code.filter(|_| count > errors_before).unwrap_or(0));
        self.compare(model, &self.scan.errors, u64::from(code) << 32 | errors)
            .map_err(|found| format!("the errors: {found}"))?;
        for (twin, bits) in self.question.interface.observed.iter().zip(&self.scan.tags) {
            self.compare(model, bits, twin.bits(0, cpu).into())
                .map_err(|found| format!("{}: {found}", twin.name))?;
        }
        self.tally.whole_scans += 1;
        self.tally.survived_errors += errors;
        Ok(true)
    }

    fn compare(&mut self, model: &Model, bits: &[Lit], expected: u64) -> Result<(), String> {
        let levels: Vec<Level> = bits.iter().map(|&bit| model.level(bit)).collect();
        let known = levels.iter().flatten().count() as u64;
        self.tally.known_bits += known;
        self.tally.unknown_bits += levels.len() as u64 - known;
        if levels
            .iter()
            .enumerate()
            .all(|(bit, level)| level.is_none_or(|level| level == (expected >> bit & 1 != 0)))
        {
            return Ok(());
        }
        let found: String = levels
            .iter()
            .rev()
            .map(|level| level.map_or('?', |level| if level { '1' } else { '0' }))
            .collect();
        Err(format!(
            "the engine has {expected:0width$b}, and the circuit {found}",
            width = bits.len()
        ))
    }
}

/// Makes `runs` runs of at most `scans` scans on copies of the subject's CPU, and looks at these tags. The tally is empty if the
/// start-up stops the CPU, or the circuit takes too long to make.
pub fn audit(
    subject: &Subject,
    tags: Vec<Tag>,
    [runs, scans]: [u64; 2],
    seed: u64,
) -> Result<Tally, String> {
    let looks = Cell::new(0);
    let is_cancelled = || looks.replace(looks.get() + 1) > MOST_MILLISECONDS;
    let effort = Effort::new(Limits {
        is_cancelled: &is_cancelled,
        ..Limits::within(Duration::from_secs(3_600))
    });
    let mut version = Version::start(subject).map_err(|error| error.to_string())?;
    if version.startup_halt.is_some() {
        return Ok(Tally::default());
    }
    _ = version.make_survey(&effort);
    let (versions, proof, choices) = ([version], Proof::default(), Choices::default());
    let mut question = Question::new(&versions, &proof, &choices);
    question.interface.observed = tags
        .into_iter()
        .map(|tag| Twin { name: tag.name.clone(), tags: vec![Some(tag)] })
        .collect();
    let Ok((design, fields, encoded)) = question.encode(&effort) else {
        return Ok(Tally::default());
    };
    let mut auditor = Auditor {
        question: &question,
        fields: &fields,
        scan: &encoded[0],
        rng: Rng::with_seed(seed),
        tally: Tally::default(),
    };
    for run in 0..runs {
        let mut model = Model { design: &design, levels: vec![Some(false); design.circuit.size()] };
        let mut cpu = versions[0].player.clone();
        let mut held: Vec<u32> = fields.all.iter().map(|field| field.start).collect();
        for scan in 0..scans {
            auditor.feed(&mut held, &mut model, &mut cpu)?;
            model.evaluate();
            if !auditor
                .compare_scan(&model, &mut cpu)
                .map_err(|problem| format!("run {run}, scan {scan}: {problem}"))?
            {
                break;
            }
            model.advance();
        }
    }
    Ok(auditor.tally)
}
