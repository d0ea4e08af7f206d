//! How often a trial is worth its price. All is counted in scans, so the same run makes the same trials.

/// How many trials may follow each other at once, after a rest that has paid.
const FREE_TRIALS: i64 = 6;
/// For each scan of debt, this many pass before the next trial. So where a program is never idle, the
/// trials' share of the time falls with the square root of its length.
const PATIENCE: u64 = 4;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Budget {
    /// What trials have cost, less what skipping has saved.
    debt: i64,
    /// Of the latest trial.
    pub price: u64,
    /// The first scan that may be a trial.
    pub next_trial: u64,
}

impl Budget {
    pub fn spend(&mut self, price: u64, scan: u64) {
        self.price = price;
        self.debt += price as i64;
        self.schedule(scan + 1);
    }

    pub fn earn(&mut self, saved: u64, scan: u64) {
        self.debt = self.debt.saturating_sub_unsigned(saved).max(0);
        self.schedule(scan);
    }

    fn schedule(&mut self, earliest: u64) {
        let overdrawn = (self.debt - FREE_TRIALS * self.price as i64).max(0);
        self.next_trial = earliest.saturating_add(PATIENCE * overdrawn as u64);
    }
}
