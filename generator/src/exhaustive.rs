//! Holds the prover's verdicts on one small program against a visit to all its states on the reference engine.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::time::Duration;

use fastrand::Rng;
use stlc_compiler::Options;
use stlc_harness::testing::{Proof, Wording};
use stlc_prove::{Choices, Error, Limits, Report, Subject, Verdict};
use stlc_runtime::abi::Sizes;
use stlc_runtime::data::{Address, Area, Micros, Offset, Value, Width};
use stlc_runtime::settings::InterruptConfig;
use stlc_runtime::{Cpu, CpuConfig, HaltKind, Tag};

use crate::proving::subject;
use crate::small::{CLOCK_BYTE, COMMAND, INPUTS, OUTPUTS, SmallProgram, bit};

const MOST_STATES: usize = 3_000;
const CYCLE_MS: u64 = 10;
/// The clock bit's period, and OB 35's.
const PERIODS: [u64; 2] = [10, 5];
const SIZES: Sizes = Sizes {
    inputs: 2,
    outputs: 2,
    flags: 12,
    peripherals: 2,
    local: 64,
    timers: 3,
    counters: 2,
    call_depth: 2,
    watchdog: 300,
};

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub proved: u64,
    pub refuted: u64,
}

/// Each bit with the level that it must have.
struct Conjunction(Vec<(Tag, bool)>);

impl Conjunction {
    fn of(names: impl IntoIterator<Item = String>, cpu: &Cpu, rng: &mut Rng) -> Self {
        Self(names.into_iter().map(|name| (tag(cpu, &name), rng.u32(..3) != 0)).collect())
    }

    fn random(most: usize, cpu: &Cpu, rng: &mut Rng) -> Self {
        let names: Vec<String> = (0..rng.usize(1..=most)).map(|_| bit(rng)).collect();
        Self::of(names, cpu, rng)
    }

    fn holds(&self, cpu: &Cpu) -> bool {
        self.0.iter().all(|(tag, level)| cpu.read_bits(tag.place) == Some((*level).into()))
    }

    fn text(&self) -> String {
        let terms = self
            .0
            .iter()
            .map(|(tag, level)| format!("{}{}", if *level { "" } else { "NOT " }, tag.name));
        terms.collect::<Vec<_>>().join(" AND ")
    }
}

fn tag(cpu: &Cpu, name: &str) -> Tag {
    cpu.program().image().tags.resolve(name).expect("it is an address")
}

/// All that the next scans depend on. Its clocks repeat after `period` scans.
fn key(cpu: &Cpu, period: u64) -> Vec<u8> {
    let layout = &cpu.program().image().layout;
    let mut flags = cpu.area(Area::Flag).to_vec();
    flags[usize::from(CLOCK_BYTE)] = 0;
    let left = |timer| {
        cpu.timer_deadline(timer)
            .map_or(0, |deadline| deadline.0.saturating_sub(cpu.scan_started_at().0) / 1_000)
            as u8
    };
    let times = [left(1), left(2), (cpu.scans() % period) as u8, cpu.scans().min(1) as u8];
    [
        &flags,
        cpu.area(Area::Output),
        &cpu.arena()[layout.timers.range()],
        &cpu.arena()[layout.counters.range()],
        &times,
    ]
    .concat()
}

/// `look` sees the CPUs and their stops after each possible scan, and gives what it has to remember. `None` if there
/// are too many states.
fn visit<M: Clone + Default + Eq + Hash>(
    subjects: &[&Subject],
    period: u64,
    forbidden: Option<&Conjunction>,
    mut look: impl FnMut(&[Cpu], &[Option<bool>], &M) -> M,
) -> Option<()> {
    let mut cpus: Vec<Cpu> = subjects.iter().map(|subject| subject.cpu.clone()).collect();
    cpus.iter_mut().try_for_each(Cpu::start).ok()?;
    let command = tag(&cpus[0], COMMAND);
    let saved = |cpus: &[Cpu]| cpus.iter().map(Cpu::save).collect::<Vec<_>>();
    let (mut seen, mut left) = (HashSet::new(), vec![(saved(&cpus), M::default())]);
    while let Some((before, memory)) = left.pop() {
        for (inputs, order) in (0..1 << INPUTS)
            .flat_map(|inputs| [None, Some(0), Some(1)].map(|order| (inputs, order)))
        {
            cpus.iter_mut().zip(&before).try_for_each(|(cpu, state)| cpu.restore(state)).ok()?;
            if cpus.iter().all(|cpu| order.is_some() && cpu.read_bits(command.place) == order) {
                continue;
            }
            for cpu in &mut cpus {
                cpu.write_bytes(Address::new(Area::Input, Offset(0), Width::Byte), &[inputs])?;
                order.map_or(Ok(()), |level| cpu.write(&command, &Value::Bits(level))).ok()?;
            }
            if forbidden.is_some_and(|forbidden| forbidden.holds(&cpus[0])) {
                continue;
            }
            let faults: Vec<Option<bool>> =
                cpus.iter_mut().map(|cpu| Some(cpu.scan().err()?.kind != HaltKind::Stop)).collect();
            let memory = look(&cpus, &faults, &memory);
            let keys: Vec<Vec<u8>> = cpus.iter().map(|cpu| key(cpu, period)).collect();
            if faults.iter().all(Option::is_none) && seen.insert((keys, memory.clone())) {
                left.push((saved(&cpus), memory));
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(())
}

struct Trial {
    rng: Rng,
    period: u64,
    /// What the inputs never are.
    forbidden: Option<Conjunction>,
    tally: Tally,
}

impl Trial {
    fn wording(&self) -> Wording {
        Wording {
            assume: self
                .forbidden
                .iter()
                .map(|forbidden| format!("NOT ({})", forbidden.text()))
                .collect(),
            free: vec![COMMAND.to_owned()],
            fixed: ["MB0", "MW2"].map(str::to_owned).into(),
            ..Wording::default()
        }
    }

    fn options() -> stlc_prove::Options<'static> {
        stlc_prove::Options { limits: Limits::within(Duration::from_secs(120)), exports: false }
    }

    fn agree(
        &mut self,
        report: &Report,
        is_broken: impl Fn(usize, &str) -> bool,
    ) -> Result<(), String> {
        for (index, answer) in report.answers.iter().enumerate() {
            match (&answer.verdict, is_broken(index, &answer.name)) {
                (Verdict::Proved, false) => self.tally.proved += 1,
                (Verdict::Refuted(_), true) => self.tally.refuted += 1,
                (verdict, is_broken) => {
                    return Err(format!(
                        "{}: broken is {is_broken}, and it is {verdict:?}",
                        answer.name
                    ));
                }
            }
        }
        Ok(())
    }

    fn properties(&mut self, subject: &Subject) -> Result<(), String> {
        let [never, trigger, response] =
            [3, 2, 1].map(|most| Conjunction::random(most, &subject.cpu, &mut self.rng));
        let scans = self.rng.u64(1..8);
        let (mut broken, mut ever_runs) = ([false; 3], false);
        // Whether the trigger held, and for how many scans the response has been awaited.
        let look = |cpus: &[Cpu],
                    faults: &[Option<bool>],
                    &(was_triggered, waited): &(bool, Option<u64>)| {
            broken[2] |= faults[0] == Some(true);
            if faults[0].is_some() {
                return (false, None);
            }
            ever_runs = true;
            let is_triggered = trigger.holds(&cpus[0]);
            let waited = waited
                .map(|count| count + 1)
                .or((is_triggered && !was_triggered).then_some(0))
                .filter(|_| !response.holds(&cpus[0]));
            broken[0] |= never.holds(&cpus[0]);
            broken[1] |= waited == Some(scans);
            (is_triggered, waited.filter(|&count| count < scans))
        };
        if visit(&[subject], self.period, self.forbidden.as_ref(), look).is_none() {
            return Ok(());
        }
        let within = vec![(Micros::from_millis(scans * CYCLE_MS), trigger.text(), response.text())];
        let wordings = [
            (Wording { never: vec![never.text()], within, ..self.wording() }, 0),
            (self.wording(), 2),
        ];
        for (wording, first) in wordings {
            let proof =
                Proof::of_options(&wording, &subject.cpu).map_err(|error| error.to_string())?;
            match stlc_prove::prove(subject, &proof, Self::options()) {
                Err(Error::NeverRuns | Error::Unmet(_)) if !ever_runs => {}
                report => self.agree(&report.map_err(|error| error.to_string())?, |index, _| {
                    broken[first + index]
                })?,
            }
        }
        Ok(())
    }

    fn differences(&mut self, subjects: [&Subject; 2]) -> Result<(), String> {
        let cpu = &subjects[0].cpu;
        let outputs = OUTPUTS.map(|name| tag(cpu, name));
        let (mut differing, mut ever_runs) = (BTreeSet::new(), false);
        let terminal = |cpu: &Cpu, tag: &Tag| {
            tag.place.address().map(|at| {
                at.width.read(&cpu.output_terminals()[at.offset.byte() as usize..], at.offset.bit())
            })
        };
        let look = |cpus: &[Cpu], faults: &[Option<bool>], (): &()| {
            ever_runs |= faults == [None, None];
            if faults[0] != faults[1] {
                differing.insert("STOP");
            }
            let differ = |tag: &&Tag| {
                faults == [None, None] && terminal(&cpus[0], tag) != terminal(&cpus[1], tag)
            };
            differing.extend(outputs.iter().filter(differ).map(|tag| &*tag.name));
        };
        if visit(&subjects, self.period, self.forbidden.as_ref(), look).is_none() {
            return Ok(());
        }
        let proof = Proof::of_options(&self.wording(), cpu).map_err(|error| error.to_string())?;
        let of_both = |tags: &[Tag]| {
            tags.iter().flat_map(|tag| [(0, tag.clone()), (1, tag.clone())]).collect()
        };
        let choices = Choices {
            free: of_both(&proof.free),
            fixed: of_both(&proof.fixed),
            watched: of_both(&outputs),
            ignored: of_both(&[tag(cpu, "MD0")]),
        };
        let proof = Proof { properties: Vec::new(), ..proof };
        match stlc_prove::compare(subjects, &proof, &choices, Self::options()) {
            Err(Error::NeverRuns | Error::Unmet(_)) if !ever_runs && differing.is_empty() => Ok(()),
            report => self.agree(&report.map_err(|error| error.to_string())?, |_, name| {
                differing.contains(name)
            }),
        }
    }
}

/// The error holds the programs. One with too many states counts for nothing.
pub fn compare(seed: u64) -> Result<Tally, String> {
    let mut rng = Rng::with_seed(seed);
    let program = SmallProgram::new(&mut rng);
    let sources = [program.source(), program.changed(&mut rng).source()];
    let fail = |problem: String| format!("seed {seed}: {problem}\n{}\n{}", sources[0], sources[1]);
    let mut config = CpuConfig {
        cycle_time: Micros::from_millis(CYCLE_MS),
        clock_byte: Some(CLOCK_BYTE),
        ..CpuConfig::default()
    };
    config.interrupts.insert(
        35,
        InterruptConfig {
            period: Some(Micros::from_millis(PERIODS[1] * CYCLE_MS)),
            ..InterruptConfig::default()
        },
    );
    let [old, new] = sources.each_ref().map(|source| {
        subject(source, Options { sizes: SIZES, ..Options::default() }, config.clone())
            .map_err(fail)
    });
    let (old, new) = (old?, new?);
    let periods = ["M9.0", "OB 35"]
        .into_iter()
        .zip(PERIODS)
        .filter(|(text, _)| sources.concat().contains(text));
    let period = periods.map(|(_, period)| period).max().unwrap_or(1);
    let forbidden = (rng.u32(..4) == 0)
        .then(|| Conjunction::of(["I0.0", "I0.1"].map(str::to_owned), &old.cpu, &mut rng));
    let mut trial = Trial { rng, period, forbidden, tally: Tally::default() };
    if seed.is_multiple_of(2) { trial.properties(&old) } else { trial.differences([&old, &new]) }
        .map_err(fail)?;
    Ok(trial.tally)
}
