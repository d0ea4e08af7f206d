//! The one runner of scans in virtual time. Every command, and Python, goes through it.

use std::error::Error;
use std::ops::ControlFlow;
use std::sync::Arc;

use stlc_runtime::data::Micros;
use stlc_runtime::{AccessError, Cpu, Halt, Interest, OtherLayout};

use crate::files::OutputError;

/// In a shorter run, finding out that it is idle would cost more than it saves.
const FEWEST_SCANS_TO_SKIP_IN: u64 = 8;

/// Tells whether the user has asked for the work to end.
pub type IsCancelled<'a> = &'a dyn Fn() -> bool;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Halted(#[from] Halt),
    #[error("the run was interrupted")]
    Cancelled,
    /// The program has deleted the data block that an input goes to.
    #[error(transparent)]
    Access(#[from] AccessError),
    /// A source of inputs that is read as it plays has gone wrong.
    #[error(transparent)]
    Inputs(Box<dyn Error + Send + Sync>),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    OtherLayout(#[from] OtherLayout),
}

/// How long a run lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Scans(u64),
    Time(Micros),
    Unlimited,
}

impl Length {
    /// For a run that starts with the CPU's next scan.
    pub fn end(self, cpu: &Cpu) -> End {
        End(match self {
            Self::Scans(scans) => Self::Scans(cpu.scans().saturating_add(scans)),
            Self::Time(time) => Self::Time(cpu.next_scan_at() + time),
            Self::Unlimited => self,
        })
    }
}

/// A length that counts from power-on.
#[derive(Debug, Clone, Copy)]
pub struct End(Length);

impl End {
    /// How far the CPU is, and how far it goes.
    #[inline]
    fn position(self, cpu: &Cpu) -> (u64, u64) {
        match self.0 {
            Length::Scans(scans) => (cpu.scans(), scans),
            Length::Time(time) => (cpu.next_scan_at().0, time.0),
            Length::Unlimited => (0, u64::MAX),
        }
    }

    #[inline]
    pub fn is_reached(self, cpu: &Cpu) -> bool {
        let (done, all) = self.position(cpu);
        done >= all
    }

    pub fn scans_left(self, cpu: &Cpu) -> u64 {
        match self.0 {
            Length::Scans(scans) => scans.saturating_sub(cpu.scans()),
            Length::Time(time) => cpu.scans_before(time),
            Length::Unlimited => u64::MAX,
        }
    }

    pub fn fraction(self, cpu: &Cpu) -> f64 {
        let (done, all) = self.position(cpu);
        done as f64 / all as f64
    }
}

/// A source of inputs.
pub trait Inputs {
    /// Makes the changes that come before the next scan. It breaks if it has no scan left.
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError>;

    /// How many of the next scans it is sure to have no change for.
    fn quiet_scans(&self, cpu: &Cpu) -> u64;

    /// Only a source that brings its own clock, as a recording does, replaces this.
    #[inline]
    fn scan(&mut self, cpu: &mut Cpu, is_cancelled: IsCancelled) -> Result<(), RunError> {
        Ok(cpu.scan_while(|| !is_cancelled())?)
    }
}

/// No inputs.
impl Inputs for () {
    #[inline]
    fn apply(&mut self, _: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        Ok(ControlFlow::Continue(()))
    }

    fn quiet_scans(&self, _: &Cpu) -> u64 {
        u64::MAX
    }
}

/// Looks on while scans run.
pub trait Onlooker {
    /// All that it reads after a scan. It may miss the scans in which none of that changes.
    fn interests(&mut self, cpu: &Cpu) -> Vec<Arc<Interest>>;

    /// How many of the next scans it can miss.
    fn missable_scans(&self, _: &Cpu) -> u64 {
        u64::MAX
    }

    /// After the scan's inputs.
    fn before_scan(&mut self, _: &mut Cpu) -> Result<(), RunError> {
        Ok(())
    }

    /// Also after a scan that has stopped the CPU. A break ends the run.
    fn after_scan(&mut self, _: &Cpu) -> Result<ControlFlow<()>, RunError> {
        Ok(ControlFlow::Continue(()))
    }
}

impl Onlooker for () {
    fn interests(&mut self, _: &Cpu) -> Vec<Arc<Interest>> {
        Vec::new()
    }
}

/// One scan, with its inputs and its interrupts.
#[inline]
pub fn scan(
    cpu: &mut Cpu,
    inputs: &mut (impl Inputs + ?Sized),
    onlooker: &mut impl Onlooker,
    is_cancelled: IsCancelled,
) -> Result<ControlFlow<()>, RunError> {
    if inputs.apply(cpu)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    onlooker.before_scan(cpu)?;
    let outcome = inputs.scan(cpu, is_cancelled);
    let flow = onlooker.after_scan(cpu)?;
    outcome?;
    // A scan that was cut short must not pass for a whole one.
    if is_cancelled() { Err(RunError::Cancelled) } else { Ok(flow) }
}

/// Scans until the end, or until the inputs or the onlooker break. Idle time is skipped, if the CPU allows that.
#[inline]
pub fn run(
    cpu: &mut Cpu,
    end: End,
    inputs: &mut (impl Inputs + ?Sized),
    onlooker: &mut impl Onlooker,
    is_cancelled: IsCancelled,
) -> Result<(), RunError> {
    let scans = end.scans_left(cpu);
    if scans >= FEWEST_SCANS_TO_SKIP_IN && cpu.may_skip() {
        let interests = onlooker.interests(cpu);
        cpu.start_skipping(interests, scans);
    }
    let mut scan_to_end = || {
        while !end.is_reached(cpu) && scan(cpu, inputs, onlooker, is_cancelled)?.is_continue() {
            if let idle @ 1.. = cpu.idle_scans() {
                let limits =
                    [end.scans_left(cpu), inputs.quiet_scans(cpu), onlooker.missable_scans(cpu)];
                cpu.skip_scans(limits.into_iter().fold(idle, u64::min));
            }
        }
        Ok(())
    };
    let outcome = scan_to_end();
    cpu.stop_skipping();
    outcome
}
