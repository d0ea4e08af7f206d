//! The time and the memory that the work may take, and each engine's share of it.
//!
//! Shares are counted in ticks of work and not by the clock, so that the same question gets the same story.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// About a nanosecond of work.
pub(crate) type Ticks = u64;

pub(crate) const MILLISECOND: Ticks = 1_000_000;
/// With its share of the tables, of the copies that an engine holds, and of a solver's clauses.
const BYTES_PER_NODE: u64 = 1_000;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub deadline: Instant,
    pub memory_bytes: u64,
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// Hears how many questions are decided, and how many there are.
    pub progress: &'a dyn Fn(usize, usize),
}

impl Limits<'static> {
    /// With any amount of memory, and nobody looking on.
    pub fn within(time: Duration) -> Self {
        Self {
            deadline: Instant::now() + time,
            memory_bytes: u64::MAX,
            is_cancelled: &|| false,
            progress: &|_, _| (),
        }
    }
}

/// Why all work has ended early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Timeout,
    Memory,
    Cancelled,
}

/// The share is used up, or all work has ended.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spent;

pub(crate) struct Effort<'a> {
    limits: Limits<'a>,
    spent: Cell<Ticks>,
    share_end: Cell<Ticks>,
    next_look: Cell<Ticks>,
    ending: Cell<Option<Ending>>,
    tally: Cell<(usize, usize)>,
}

impl<'a> Effort<'a> {
    pub fn new(limits: Limits<'a>) -> Self {
        Self {
            limits,
            spent: Cell::new(0),
            share_end: Cell::new(Ticks::MAX),
            next_look: Cell::new(0),
            ending: Cell::new(None),
            tally: Cell::new((0, 1)),
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending.get()
    }

    pub fn spent(&self) -> Ticks {
        self.spent.get()
    }

    pub fn deadline(&self) -> Instant {
        self.limits.deadline
    }

    pub fn note_decided(&self, decided: usize, all: usize) {
        self.tally.set((decided, all));
    }

    pub fn spend(&self, ticks: Ticks) -> Result<(), Spent> {
        let spent = self.spent.get() + ticks;
        self.spent.set(spent);
        if spent >= self.next_look.get() {
            self.next_look.set(spent + MILLISECOND);
            self.look_around();
        }
        if spent > self.share_end.get() || self.ending().is_some() { Err(Spent) } else { Ok(()) }
    }

    fn look_around(&self) {
        let (decided, all) = self.tally.get();
        (self.limits.progress)(decided, all);
        if (self.limits.is_cancelled)() {
            self.ending.set(Some(Ending::Cancelled));
        } else if Instant::now() >= self.limits.deadline {
            self.ending.set(self.ending().or(Some(Ending::Timeout)));
        }
    }

    /// For an engine that can stop short of the memory limit, and leave the rest to others.
    pub fn has_room_for(&self, nodes: usize) -> bool {
        nodes as u64 * BYTES_PER_NODE <= self.limits.memory_bytes
    }

    /// For a circuit that all engines need.
    pub fn require_room_for(&self, nodes: usize) -> Result<(), Spent> {
        if !self.has_room_for(nodes) {
            self.ending.set(self.ending().or(Some(Ending::Memory)));
        }
        self.spend(0)
    }

    /// Gives the work some of the share that is running.
    pub fn at_most<T>(&self, ticks: Ticks, work: impl FnOnce() -> T) -> T {
        let end = self.share_end.get();
        self.share_end.set(end.min(self.spent.get().saturating_add(ticks)));
        let result = work();
        self.share_end.set(end);
        result
    }

    /// Gives it one in so many of the ticks that are left.
    pub fn with_part<T>(&self, parts: Ticks, work: impl FnOnce() -> T) -> T {
        self.at_most(self.share_end.get().saturating_sub(self.spent.get()) / parts, work)
    }

    /// Gives the work a share of its own, apart from any that is running.
    pub fn within<T>(&self, ticks: Ticks, work: impl FnOnce() -> T) -> T {
        let (started, outer) = (self.spent.get(), self.share_end.get());
        self.share_end.set(started.saturating_add(ticks));
        let result = work();
        self.share_end.set(outer.saturating_add(self.spent.get() - started));
        result
    }
}
