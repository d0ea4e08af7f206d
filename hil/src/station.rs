//! The CPU, and the one door through which it is changed.

use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use stlc_harness::runner::{End, Length};
use stlc_runtime::data::Micros;
use stlc_runtime::{Cpu, Halt, Retained};

use crate::{Change, ChangeError, Statistics};

/// How long the scan thread works at one thing before it turns to the others.
pub(crate) const SLICE: Duration = Duration::from_millis(50);

/// What the scan thread leaves to another, since a file or a terminal can make it wait.
#[derive(Debug)]
pub enum Notice {
    Changed(Change),
    Retained(Retained),
    Message(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the CPU is served read-only")]
    ReadOnly,
    #[error(transparent)]
    Invalid(#[from] ChangeError),
}

#[derive(Debug)]
pub struct Station {
    cpu: Cpu,
    notices: SyncSender<Notice>,
    pub end: End,
    pub is_read_only: bool,
    pub is_recorded: bool,
    pub is_retained: bool,
    /// Then scans run only when a client asks for them.
    pub is_paused: bool,
    /// Why the CPU is in STOP, if the program is the reason.
    pub halt: Option<Halt>,
    pub statistics: Statistics,
}

/// How far [`Station::step`] has come.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stepped {
    pub scans: u32,
    pub is_done: bool,
}

impl Station {
    pub fn new(cpu: Cpu, notices: SyncSender<Notice>) -> Self {
        Self {
            end: Length::Unlimited.end(&cpu),
            cpu,
            notices,
            is_read_only: false,
            is_recorded: false,
            is_retained: false,
            is_paused: false,
            halt: None,
            statistics: Statistics::default(),
        }
    }

    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.end.is_reached(&self.cpu)
    }

    /// A client's changes. Either all of them land, or none.
    pub fn request(&mut self, changes: Vec<Change>) -> Result<(), Refusal> {
        if self.is_read_only && !changes.is_empty() {
            return Err(Refusal::ReadOnly);
        }
        changes.iter().try_for_each(|change| change.check(&self.cpu))?;
        changes.into_iter().for_each(|change| self.apply(change));
        Ok(())
    }

    pub fn apply(&mut self, change: Change) {
        if let Change::Restart(_) = change {
            self.halt = None;
        }
        match change.apply(&mut self.cpu) {
            Ok(halt) => self.conclude(change, halt),
            Err(reason) => self.tell(format!("warning: {reason}")),
        }
    }

    fn conclude(&mut self, change: Change, halt: Option<Halt>) {
        if let Some(halt) = halt {
            self.tell(halt.to_string());
            self.halt = Some(halt);
        }
        if self.is_recorded {
            // A disk that falls a whole queue behind delays the scan, which is counted, and loses nothing.
            _ = self.notices.send(Notice::Changed(change.without_names(&self.cpu)));
        }
    }

    pub(crate) fn has_interrupts_before(&mut self, time: Micros) -> bool {
        self.cpu.interrupt_before(time).is_some()
    }

    /// Runs the interrupts that are due before `time`, and tells whether it got through them by the deadline.
    pub(crate) fn catch_up(&mut self, time: Micros, deadline: Instant) -> bool {
        if !self.has_interrupts_before(time) {
            return true;
        }
        let outcome = self.cpu.advance_to(time, || Instant::now() < deadline);
        let reached = *outcome.as_ref().unwrap_or(&time);
        self.conclude(Change::Until(reached), outcome.err());
        reached == time
    }

    /// Whole cycles as `Cpu::scan` runs them, but recorded, and broken off at the deadline.
    pub(crate) fn step(&mut self, wanted: u32, deadline: Instant) -> Stepped {
        let mut scans = 0;
        while self.catch_up(self.cpu.cycle_end(), deadline) {
            if scans == wanted || self.is_at_end() {
                return Stepped { scans, is_done: true };
            }
            if scans > 0 && Instant::now() >= deadline {
                break;
            }
            self.apply(Change::Scan(self.cpu.next_scan_at()));
            scans += 1;
        }
        Stepped { scans, is_done: false }
    }

    /// Never waits, so a full queue drops the message.
    pub fn tell(&self, message: String) {
        _ = self.notices.try_send(Notice::Message(message));
    }

    /// Never waits, since a newer copy will follow.
    pub fn offer_retained(&self) {
        if self.is_retained {
            _ = self.notices.try_send(Notice::Retained(self.cpu.retained()));
        }
    }

    pub(crate) fn into_results(self) -> (Cpu, Statistics, Option<Halt>) {
        (self.cpu, self.statistics, self.halt)
    }
}
