//! "Within this time of a trigger, a response."

use stlc_runtime::Cpu;
use stlc_runtime::data::Micros;

/// The time runs from the scan in which the trigger becomes true, even if it goes off again.
#[derive(Debug, Clone)]
pub struct Vigil {
    pub time: Micros,
    was_triggered: bool,
    waits_since: Option<Micros>,
}

impl Vigil {
    pub fn new(time: Micros) -> Self {
        Self { time, was_triggered: false, waits_since: None }
    }

    /// For the end of each scan. If that was the response's last chance, it gives the trigger's time.
    pub fn overdue_since(&mut self, trigger: bool, response: bool, cpu: &Cpu) -> Option<Micros> {
        if trigger && !self.was_triggered {
            self.waits_since.get_or_insert(cpu.scan_started_at());
        }
        self.was_triggered = trigger;
        self.waits_since = self.waits_since.filter(|_| !response);
        self.waits_since.filter(|&since| cpu.next_scan_at() > since + self.time)
    }

    /// How many scans come before the last chance.
    pub fn missable_scans(&self, cpu: &Cpu) -> u64 {
        let in_time = |since| cpu.scans_before(since + self.time + Micros(1));
        self.waits_since.map_or(u64::MAX, |since| in_time(since).saturating_sub(1))
    }
}
