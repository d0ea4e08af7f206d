//! The goal of each property: a scan that breaks it.

use stlc_harness::testing::Rule;

use super::{Aim, Course, Question};
use crate::circuit::{Bits, Lit, constant, resized, width_for};
use crate::design::{Clock, Design, Latch};
use crate::encode::{Scan, Truth};

impl<'a> Question<'a> {
    pub(super) fn breaches(
        &self,
        design: &mut Design,
        scan: &Scan,
        course: &Course,
    ) -> Vec<(Aim<'a>, Lit)> {
        let mut truths = &scan.conditions[self.assumptions.after.len()..];
        let cycle_time = self.versions[0].cpu.config().cycle_time;
        let goals = self.proof.properties.iter().map(|property| {
            let own;
            (own, truths) = truths.split_at(property.rule.conditions().len());
            let (when, breaks) = match &property.rule {
                Rule::NoFault => (course.premises, scan.outcome.faults),
                Rule::Always(_) => (design.goes_on, !own[0].is(true, &mut design.circuit)),
                Rule::Never(_) => (design.goes_on, !own[0].is(false, &mut design.circuit)),
                Rule::Follows { time, .. } => {
                    (design.goes_on, is_overdue(design, time.0 / cycle_time.0, [own[0], own[1]]))
                }
            };
            (Aim::Breaks(&property.rule), design.circuit.and(when, breaks))
        });
        goals.collect()
    }
}

/// What the harness's `Vigil` does. The response may come this many scans after the trigger.
fn is_overdue(design: &mut Design, scans: u64, [trigger, response]: [Truth; 2]) -> Lit {
    let Design { circuit, latches, clocks, leap, cycle, .. } = design;
    let allowed = scans * *cycle;
    let width = width_for(allowed.max(*cycle)) + 1;
    let own: Vec<_> = (0..width + 2).map(|_| circuit.new_latch()).collect();
    let (was_triggered, waited) = (own[0].1, own[1].1);
    let before: Bits = own[2..].iter().map(|&(_, lit)| lit).collect();

    let passed = circuit.add(&resized(leap, width), &constant(*cycle, width));
    let left = circuit.count_down(&before, &passed);
    let has_time = circuit.is_nonzero(&left);
    let is_out = circuit.when_time_says(!has_time);
    let starts = circuit.all([trigger.holds, !was_triggered, !waited]);
    let has_trigger = circuit.or(waited, starts);
    let waits = circuit.and(has_trigger, !response.holds);
    let left = circuit.choose(starts, &constant(allowed, width), &left);
    let nexts = [trigger.holds, waits].into_iter().chain(circuit.only_if(waits, &left));
    let latch = |(index, (&(id, now), next))| Latch { id, now, next, follows_time: index >= 2 };
    latches.extend(own.iter().zip(nexts).enumerate().map(latch));
    clocks.push(Clock { runs: waited, left: before.clone(), anchors: before });

    let is_last_chance = circuit.select(waited, is_out, (scans == 0).into());
    let is_late = circuit.and(waits, is_last_chance);
    circuit.any([is_late, trigger.divides_by_zero, response.divides_by_zero])
}
