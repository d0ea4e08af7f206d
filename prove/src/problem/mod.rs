//! Turns a question about one or two programs into a design, with a goal for each way in which it can go wrong.

mod feeding;
mod namesakes;
mod rules;

use std::collections::{BTreeMap, BTreeSet};

use stlc_harness::testing::{Condition, Proof, Rule};
use stlc_runtime::Tag;
use stlc_runtime::data::Micros;

use crate::circuit::{Circuit, Lit, Operation, Part, resized};
use crate::design::{Design, Latch, Namesakes};
use crate::effort::{Effort, Spent};
use crate::encode::{Brief, Scan, Version, greatest_common_divisor};
use crate::interface::{Chart, Choices, Interface};
use crate::search::Fields;

const LEAP_BITS: usize = 32;
/// Assumptions on what the program computes must hold for this many scans, or they are taken for a mistake.
const SCANS_TO_MEET: u64 = 16;

/// What it means to reach a goal.
#[derive(Debug, Clone)]
pub(crate) enum Aim<'a> {
    Breaks(&'a Rule),
    /// One of [`Interface::observed`].
    Differs(usize),
    StopsDifferently,
    SurvivesDifferently,
    /// The CPU runs this many scans in which the assumptions hold.
    Meets(u64),
    /// Here the model ends.
    Gap(String),
}

impl Aim<'_> {
    /// The others only say what a proof is worth.
    pub fn is_asked(&self) -> bool {
        !matches!(self, Self::Meets(_) | Self::Gap(_))
    }
}

/// On the first version.
#[derive(Default)]
pub(crate) struct Assumptions {
    /// Those on what is set from outside hold before each scan, and the others after it.
    pub before: Vec<Condition>,
    pub after: Vec<Condition>,
}

pub(crate) struct Question<'a> {
    pub versions: &'a [Version],
    pub interface: Interface,
    pub assumptions: Assumptions,
    proof: &'a Proof,
    choices: &'a Choices,
    charts: Vec<Chart<'a>>,
}

pub(crate) struct Problem<'a> {
    pub design: Design,
    /// One for each goal.
    pub aims: Vec<Aim<'a>>,
    /// One for each of [`Interface::free`].
    pub fields: Fields,
    pub namesakes: Namesakes,
}

/// What all goals need of a scan.
struct Course {
    premises: Lit,
    /// By a fault, a stop or a gap.
    ends: Lit,
    has_gap: Lit,
    assumed: Lit,
}

fn unless_it_stops(circuit: &mut Circuit, stops: Lit) -> Lit {
    !circuit.seal(Part { operation: Operation::Stops, arguments: vec![stops], width: 1 })[0]
}

impl<'a> Question<'a> {
    pub fn new(versions: &'a [Version], proof: &'a Proof, choices: &'a Choices) -> Self {
        let charts: Vec<Chart> =
            versions.iter().map(|version| Chart::new(&version.cpu, &version.survey)).collect();
        let asserted = proof.properties.iter().flat_map(|property| property.rule.conditions());
        let asked: Vec<_> = asserted.chain(&proof.assumptions).flat_map(Condition::tags).collect();
        let interface = Interface::of(&charts, choices, &asked);
        let is_free = feeding::is_free(&charts[0], &interface);
        let is_premise = move |condition: &Condition| condition.tags().iter().all(&is_free);
        let (before, after) =
            proof.assumptions.iter().flat_map(Condition::conjuncts).partition(is_premise);
        Self {
            versions,
            interface,
            assumptions: Assumptions { before, after },
            proof,
            choices,
            charts,
        }
    }

    /// The tags in the properties that neither the program nor anything else writes.
    pub fn constants(&self) -> Vec<String> {
        let Chart { atlas, survey, .. } = &self.charts[0];
        let is_free = feeding::is_free(&self.charts[0], &self.interface);
        let is_changed = |tag: &Tag| {
            let mut places = atlas
                .bits_of_tag(tag)
                .into_iter()
                .flat_map(|bit| [Some(bit), bit.twin()])
                .flatten()
                .filter_map(|bit| atlas.place_of(bit));
            tag.place.address().is_none_or(|address| self.charts[0].is_clock(address))
                || places.any(|(place, bit)| survey.marks_at(place).assigned() >> bit & 1 != 0)
        };
        let conditions =
            self.proof.properties.iter().flat_map(|property| property.rule.conditions());
        let tags =
            conditions.flat_map(Condition::tags).filter(|tag| !is_free(tag) && !is_changed(tag));
        tags.map(|tag| tag.name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// What is asked, for when it cannot even be posed.
    pub fn names(&self) -> Vec<String> {
        let rules = self.proof.properties.iter().map(|property| property.rule.to_string());
        rules.chain((self.versions.len() > 1).then(|| "everything".to_owned())).collect()
    }

    /// One scan of each version, in a design that has no goals yet.
    pub fn encode(&self, effort: &Effort) -> Result<(Design, Fields, Vec<Scan>), Spent> {
        // A survey that was cut short must not pass for a whole one.
        effort.spend(0)?;
        let quantum = Micros(
            self.versions
                .iter()
                .map(|version| version.quantum().0)
                .fold(0, greatest_common_divisor),
        );
        let mut design = Design {
            cycle: self.versions[0].cpu.config().cycle_time.0 / quantum.0,
            ..Design::default()
        };
        design.leap = (0..LEAP_BITS).map(|_| design.circuit.new_input().1).collect();
        let (fields, feeds) = self.feeds(&mut design.circuit);
        let mut scans = Vec::new();
        for (side, feeds) in feeds.into_iter().enumerate() {
            let brief = Brief { quantum, leap: &design.leap, feeds, ..self.brief(side) };
            let scan = self.versions[side].encode(&brief, &mut design.circuit, effort)?;
            design.latches.extend(scan.latches.iter().map(|&(_, latch)| latch));
            design.clocks.extend(scan.clocks.iter().cloned());
            scans.push(scan);
        }
        Ok((design, fields, scans))
    }

    pub fn pose(&self, effort: &Effort) -> Result<Problem<'a>, Spent> {
        let (mut design, fields, scans) = self.encode(effort)?;
        let course = self.course(&mut design, &scans);
        let mut goals = match &scans[..] {
            [old, new] => self.differences(&mut design, [old, new], &course),
            _ => self.breaches(&mut design, &scans[0], &course),
        };
        goals.push(self.meeting(&mut design, &course));
        let mut gaps: BTreeMap<&str, Lit> = BTreeMap::new();
        for (reason, &lit) in scans.iter().flat_map(|scan| &scan.outcome.gaps) {
            let either = gaps.entry(reason).or_default();
            *either = design.circuit.or(*either, lit);
        }
        goals.extend(gaps.into_iter().map(|(reason, lit)| {
            (Aim::Gap(reason.to_owned()), design.circuit.and(course.premises, lit))
        }));
        let (aims, lits) = goals.into_iter().unzip();
        design.goals = lits;
        let namesakes = namesakes::of(&self.charts, &scans, &mut design.twins);
        Ok(Problem { design, aims, fields, namesakes })
    }

    fn brief(&self, side: usize) -> Brief<'_> {
        let asserted = self.proof.properties.iter().flat_map(|property| property.rule.conditions());
        let is_first = |_: &&Condition| side == 0;
        let has_own_world =
            self.versions[side].cpu.system_state() != self.versions[0].cpu.system_state();
        Brief {
            fixed_inputs: self.fixed_inputs(),
            premises: self
                .assumptions
                .before
                .iter()
                .filter(is_first)
                .map(|premise| &premise.expression)
                .collect(),
            conditions: self
                .assumptions
                .after
                .iter()
                .chain(asserted)
                .filter(is_first)
                .map(|own| &own.expression)
                .collect(),
            tags: self
                .interface
                .observed
                .iter()
                .filter_map(|twin| twin.tags[side].as_ref())
                .collect(),
            number: side as u64,
            world: has_own_world.into(),
            ..Brief::default()
        }
    }

    fn course(&self, design: &mut Design, scans: &[Scan]) -> Course {
        let circuit = &mut design.circuit;
        let ends = circuit.any(
            scans.iter().flat_map(|scan| [scan.outcome.faults, scan.outcome.has_ended_otherwise]),
        );
        let has_gap =
            circuit.any(scans.iter().flat_map(|scan| scan.outcome.gaps.values().copied()));
        let assumed: Vec<Lit> = scans[0].conditions[..self.assumptions.after.len()]
            .iter()
            .map(|truth| truth.is(true, circuit))
            .collect();
        let course =
            Course { premises: scans[0].premises, ends, has_gap, assumed: circuit.all(assumed) };
        let is_whole = unless_it_stops(circuit, ends);
        design.goes_on = circuit.all([course.premises, is_whole, course.assumed]);
        course
    }

    fn differences(
        &self,
        design: &mut Design,
        scans: [&Scan; 2],
        course: &Course,
    ) -> Vec<(Aim<'a>, Lit)> {
        let Design { circuit, goes_on, .. } = design;
        let [old, new] = scans.map(|scan| {
            [scan.outcome.faults, circuit.and(scan.outcome.stops, !scan.outcome.faults)]
        });
        let (stop_alike, is_modelled) =
            (circuit.equal(&old, &new), unless_it_stops(circuit, course.has_gap));
        let survive_alike = circuit.equal(&scans[0].errors, &scans[1].errors);
        let mut goals = vec![
            (Aim::StopsDifferently, circuit.all([course.premises, is_modelled, !stop_alike])),
            (Aim::SurvivesDifferently, circuit.and(*goes_on, !survive_alike)),
        ];
        let mut values = scans.map(|scan| scan.tags.iter());
        for (index, twin) in self.interface.observed.iter().enumerate() {
            let [old, new] = [0, 1].map(|side| {
                twin.tags[side]
                    .as_ref()
                    .and_then(|_| values[side].next())
                    .map_or(&[][..], |bits| bits)
            });
            let width = old.len().max(new.len());
            let are_alike = circuit.equal(&resized(old, width), &resized(new, width));
            goals.push((Aim::Differs(index), circuit.and(*goes_on, !are_alike)));
        }
        goals
    }

    /// Without it, assumptions that contradict each other would prove anything. So would a CPU that never runs.
    fn meeting(&self, design: &mut Design, course: &Course) -> (Aim<'a>, Lit) {
        let scans = if self.assumptions.after.is_empty() { 1 } else { SCANS_TO_MEET };
        let mut has_had_enough = Lit::TRUE;
        for _ in 1..scans {
            let (id, now) = design.circuit.new_latch();
            design.latches.push(Latch { id, now, next: has_had_enough, follows_time: false });
            has_had_enough = now;
        }
        let circuit = &mut design.circuit;
        let lasts = circuit.all([has_had_enough, !course.ends, course.assumed]);
        let may_last = circuit.or(lasts, course.has_gap);
        (Aim::Meets(scans), circuit.and(course.premises, may_last))
    }
}
