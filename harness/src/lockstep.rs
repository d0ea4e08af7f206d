//! One or more CPUs that run scan by scan, side by side.

use std::mem::discriminant;
use std::ops::ControlFlow;
use std::sync::Arc;

use stlc_runtime::{Cpu, Halt, Interest};

use crate::runner::{End, Inputs, IsCancelled, RunError};

#[derive(Debug, Clone)]
pub struct Side<I> {
    pub cpu: Cpu,
    pub inputs: I,
    pub halt: Option<Halt>,
}

/// Looks at all sides after each scan that is executed.
pub trait Witness<I> {
    /// All that it reads of one side.
    fn interests(&self, side: usize, cpu: &Cpu) -> Vec<Arc<Interest>>;

    /// How many of the next scans it can miss, if nothing of interest changes in them.
    fn missable_scans(&self, _: &Cpu) -> u64 {
        u64::MAX
    }

    /// After the scan's inputs.
    fn before_scan(&mut self, _: &[Side<I>]) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn after_scan(&mut self, sides: &[Side<I>]) -> ControlFlow<()>;
}

pub fn has_stopped<I>(sides: &[Side<I>]) -> bool {
    sides.iter().any(|side| side.halt.is_some())
}

/// Whether one is in STOP and another is not, or one by a fault and another by SFC 46.
pub fn stop_differently<I>(sides: &[Side<I>]) -> bool {
    let kind = |side: &Side<I>| side.halt.as_ref().map(|halt| discriminant(&halt.kind));
    sides.iter().any(|side| kind(side) != kind(&sides[0]))
}

pub fn survive_differently<I>(sides: &[Side<I>]) -> bool {
    sides.iter().any(|side| side.cpu.error_tally() != sides[0].cpu.error_tally())
}

/// Until the end, a stop, the end of the inputs, or a break by the witness.
pub fn run<I: Inputs>(
    sides: &mut [Side<I>],
    end: End,
    witness: &mut impl Witness<I>,
    is_cancelled: IsCancelled,
) -> Result<(), RunError> {
    for (number, Side { cpu, .. }) in sides.iter_mut().enumerate() {
        cpu.start_skipping(witness.interests(number, cpu), end.scans_left(cpu));
    }
    let mut scan_to_end = || {
        while !has_stopped(sides) && !end.is_reached(&sides[0].cpu) {
            if scan(sides, witness, is_cancelled)?.is_break() {
                break;
            }
            skip_idle_scans(sides, end, witness);
        }
        Ok(())
    };
    let outcome = scan_to_end();
    sides.iter_mut().for_each(|side| side.cpu.stop_skipping());
    outcome
}

fn scan<I: Inputs>(
    sides: &mut [Side<I>],
    witness: &mut impl Witness<I>,
    is_cancelled: IsCancelled,
) -> Result<ControlFlow<()>, RunError> {
    for Side { cpu, inputs, .. } in sides.iter_mut() {
        if inputs.apply(cpu)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    if witness.before_scan(sides).is_break() {
        return Ok(ControlFlow::Break(()));
    }
    for Side { cpu, inputs, halt } in sides.iter_mut() {
        match inputs.scan(cpu, is_cancelled) {
            Err(RunError::Halted(reason)) => *halt = Some(reason),
            outcome => outcome?,
        }
    }
    // A scan that was cut short must not pass for a whole one.
    if is_cancelled() { Err(RunError::Cancelled) } else { Ok(witness.after_scan(sides)) }
}

/// As many as all can skip. Where two survive errors, their tallies are compared after each scan.
fn skip_idle_scans<I: Inputs>(sides: &mut [Side<I>], end: End, witness: &impl Witness<I>) {
    let first = &sides[0].cpu;
    if first.idle_scans() == 0 || has_stopped(sides) {
        return;
    }
    let idle = sides.iter().map(|Side { cpu, inputs, .. }| match cpu.rests_with_errors() {
        true if sides.len() > 1 => 0,
        _ => cpu.idle_scans().min(inputs.quiet_scans(cpu)),
    });
    let count = idle.fold(end.scans_left(first).min(witness.missable_scans(first)), u64::min);
    sides.iter_mut().for_each(|side| side.cpu.skip_scans(count));
}
