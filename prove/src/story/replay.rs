//! Plays a script on the real CPUs, and sees which goals it reaches there.

use std::ops::ControlFlow;
use std::sync::Arc;

use stlc_harness::comparison::Comparer;
use stlc_harness::lockstep::{self, Side, Witness};
use stlc_harness::runner::Length;
use stlc_harness::testing::{Condition, Rule, Vigil};
use stlc_runtime::{Cpu, HaltKind, Interest};

use super::script::{Player, Script};
use crate::effort::{Effort, Ticks};
use crate::problem::{Aim, Question};

const TICKS_PER_REPLAY: Ticks = 40_000;

#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub question: &'a Question<'a>,
    pub aims: &'a [Aim<'a>],
    pub effort: &'a Effort<'a>,
    pub ticks_per_scan: Ticks,
}

struct Audience<'a> {
    stage: Stage<'a>,
    /// The goals that are not those of twins, and have not been reached.
    waiting: Vec<(usize, Option<Vigil>)>,
    /// With the goal of each twin, in order.
    comparer: Option<(Comparer<'a>, Vec<(usize, usize)>)>,
    left: usize,
    /// Each with the scans that it took.
    reached: Vec<(usize, u64)>,
}

fn all_hold(conditions: &[Condition], cpu: &Cpu) -> bool {
    conditions.iter().all(|condition| condition.value(cpu) == Some(true))
}

fn breaks(rule: &Rule, vigil: &mut Option<Vigil>, cpu: &Cpu) -> bool {
    match rule {
        Rule::Always(condition) => condition.value(cpu) != Some(true),
        Rule::Never(condition) => condition.value(cpu) != Some(false),
        Rule::Follows { time, trigger, response } => {
            trigger.value(cpu).zip(response.value(cpu)).is_none_or(|(trigger, response)| {
                vigil
                    .get_or_insert(Vigil::new(*time))
                    .overdue_since(trigger, response, cpu)
                    .is_some()
            })
        }
        Rule::NoFault => false,
    }
}

impl Audience<'_> {
    /// After a scan, or after the start-up.
    fn look(&mut self, sides: &[Side<Player>]) -> ControlFlow<()> {
        let (cpu, has_stopped) = (&sides[0].cpu, lockstep::has_stopped(sides));
        let has_scanned = cpu.scans() > 0;
        let counts =
            !has_stopped && (!has_scanned || all_hold(&self.stage.question.assumptions.after, cpu));
        let is_reached = |(goal, vigil): &mut (usize, Option<Vigil>)| match self.stage.aims[*goal] {
            Aim::Breaks(Rule::NoFault) => {
                sides[0].halt.as_ref().is_some_and(|halt| halt.kind != HaltKind::Stop)
            }
            Aim::Breaks(rule) => counts && has_scanned && breaks(rule, vigil, cpu),
            Aim::StopsDifferently => lockstep::stop_differently(sides),
            Aim::SurvivesDifferently => counts && lockstep::survive_differently(sides),
            Aim::Meets(scans) => counts && cpu.scans() >= scans,
            Aim::Differs(_) | Aim::Gap(_) => false,
        };
        let mut reached: Vec<usize> =
            self.waiting.extract_if(.., is_reached).map(|(goal, _)| goal).collect();
        if let Some((comparer, goals)) = self.comparer.as_mut().filter(|_| counts) {
            let goal_of = |twin| goals[goals.partition_point(|&(own, _)| own < twin)].1;
            reached.extend(comparer.newly_differing([cpu, &sides[1].cpu]).into_iter().map(goal_of));
        }
        self.left -= reached.len();
        self.reached.extend(reached.into_iter().map(|goal| (goal, cpu.scans())));
        if counts && self.left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl Witness<Player<'_>> for Audience<'_> {
    fn interests(&self, side: usize, cpu: &Cpu) -> Vec<Arc<Interest>> {
        let asserted = self.waiting.iter().flat_map(|&(goal, _)| match self.stage.aims[goal] {
            Aim::Breaks(rule) => rule.conditions(),
            _ => Vec::new(),
        });
        let assumptions = &self.stage.question.assumptions;
        let conditions =
            asserted.chain(&assumptions.before).chain(&assumptions.after).filter(|_| side == 0);
        let own = Arc::new(Interest::in_tags(conditions.flat_map(Condition::tags).collect(), cpu));
        self.comparer
            .iter()
            .flat_map(|(comparer, _)| comparer.interests(side, cpu))
            .chain([own])
            .collect()
    }

    fn missable_scans(&self, cpu: &Cpu) -> u64 {
        let missable = self.waiting.iter().map(|(goal, vigil)| match self.stage.aims[*goal] {
            Aim::Meets(_) => 0,
            _ => vigil.as_ref().map_or(u64::MAX, |vigil| vigil.missable_scans(cpu)),
        });
        missable.min().unwrap_or(u64::MAX)
    }

    fn before_scan(&mut self, sides: &[Side<Player>]) -> ControlFlow<()> {
        let has_time = self.stage.effort.spend(self.stage.ticks_per_scan).is_ok();
        let goes_on = has_time && all_hold(&self.stage.question.assumptions.before, &sides[0].cpu);
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn after_scan(&mut self, sides: &[Side<Player>]) -> ControlFlow<()> {
        self.look(sides)
    }
}

impl<'a> Stage<'a> {
    /// Gives those of the goals that it reaches, each with the scans that it takes, and the CPUs at the end.
    pub fn play<'s>(
        self,
        script: &'s Script,
        goals: &[usize],
    ) -> (Vec<(usize, u64)>, Vec<Side<Player<'s>>>)
    where
        'a: 's,
    {
        _ = self.effort.spend(TICKS_PER_REPLAY + 100 * script.writes.len() as Ticks);
        let Question { versions, interface, .. } = self.question;
        let sides = versions.iter().enumerate().map(|(side, version)| Side {
            cpu: version.player.clone(),
            inputs: Player { writes: &script.writes, free: &interface.free, side },
            halt: version.startup_halt.clone(),
        });
        let mut sides: Vec<_> = sides.collect();
        let (mut waiting, mut twins) = (Vec::new(), Vec::new());
        for &goal in goals {
            match self.aims[goal] {
                Aim::Differs(twin) => twins.push((twin, goal)),
                _ => waiting.push((goal, None)),
            }
        }
        twins.sort_unstable();
        let compared: Vec<usize> = twins.iter().map(|&(twin, _)| twin).collect();
        let comparer = (!twins.is_empty()).then(|| {
            (Comparer::new(&interface.observed, compared, [&sides[0].cpu, &sides[1].cpu]), twins)
        });
        let mut audience =
            Audience { stage: self, waiting, comparer, left: goals.len(), reached: Vec::new() };
        if audience.look(&sides).is_continue() {
            let end = Length::Scans(script.scans).end(&sides[0].cpu);
            // A run that cannot go on has reached what it has.
            _ = lockstep::run(&mut sides, end, &mut audience, &|| false);
        }
        (audience.reached, sides)
    }
}
