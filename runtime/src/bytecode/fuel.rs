//! Bounds on a run of bytecode that does not bound itself.

use crate::abi::Sizes;
use crate::machine::Machine;

/// Compiled code counts its own call depth. This leaves room for nested error OBs on top of that.
pub(super) const MAX_DEPTH: u32 = 8 * Sizes::MAX_CALL_DEPTH;

/// Compiled code keeps its own watchdog budget. This ends a loop in a file that has been stripped of it.
#[derive(Default)]
pub(super) struct Fuel {
    /// Backward jumps and calls.
    pub spent: u64,
    pub requests: u64,
}

impl Fuel {
    /// An error that the program survives takes a few calls that its budget does not count.
    pub fn is_exhausted(&self, machine: &Machine) -> bool {
        let (budget, run) = (u64::from(machine.image.sizes().watchdog) + 1_000, machine.state.run);
        self.spent
            > 4 * budget * (1 + u64::from(run.retriggers) + u64::from(run.overruns))
                + 8 * self.requests.min(256 * budget)
    }
}
