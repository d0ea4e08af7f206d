//! The scan thread: scans on absolute deadlines, and clients' jobs between them.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use stlc_runtime::data::Micros;

use crate::jobs::{Job, PATIENCE};
use crate::station::SLICE;
use crate::waiting::Waiter;
use crate::{Change, Handle, Station};

/// No job starts this shortly before a scan.
const GUARD: Duration = Duration::from_micros(150);
/// Faster than real time, scans that are late by half the run so far are made up for, within these bounds.
const LEAST_BACKLOG: Duration = Duration::from_millis(10);
const MOST_BACKLOG: Duration = Duration::from_millis(250);
const RETAIN_INTERVAL: Duration = Duration::from_secs(1);

/// Ties the CPU's clock to the machine's, at one moment of each. So lateness never adds up.
#[derive(Debug, Clone, Copy)]
struct Tether {
    instant: Instant,
    time: Micros,
    speed: f64,
}

impl Tether {
    fn time_at(self, instant: Instant) -> Micros {
        let elapsed = instant.saturating_duration_since(self.instant);
        self.time + Micros((elapsed.as_secs_f64() * self.speed * 1e6) as u64)
    }

    fn instant_of(self, time: Micros) -> Instant {
        self.instant + Duration::from(time - self.time).div_f64(self.speed)
    }

    /// Then every scan runs at its own place on the grid, as in virtual time, and none is skipped.
    fn is_fast(self) -> bool {
        self.speed > 1.0
    }
}

pub(crate) struct Pacer {
    jobs: Receiver<Job>,
    handle: Handle,
    waiter: Waiter,
    tether: Tether,
    retained_at: Instant,
    has_slipped: bool,
}

impl Pacer {
    /// `speed` is how much faster than real time the CPU's clock runs.
    pub fn new(jobs: Receiver<Job>, handle: Handle, speed: f64) -> Self {
        Self {
            jobs,
            handle,
            waiter: Waiter::for_this_system(),
            tether: Tether { instant: Instant::now(), time: Micros::ZERO, speed },
            retained_at: Instant::now(),
            has_slipped: false,
        }
    }

    pub fn run(mut self, station: &mut Station) {
        while self.goes_on(station) {
            if !station.is_paused {
                self.run_freely(station);
            } else if let Ok(job) = self.jobs.recv_timeout(PATIENCE) {
                job(station);
            }
        }
    }

    fn goes_on(&mut self, station: &Station) -> bool {
        if self.retained_at.elapsed() >= RETAIN_INTERVAL {
            station.offer_retained();
            self.retained_at = Instant::now();
        }
        !self.handle.is_closed() && !station.is_at_end()
    }

    /// Until a pause or the end.
    fn run_freely(&mut self, station: &mut Station) {
        self.tie(station.cpu().next_scan_at());
        loop {
            let started = Instant::now();
            self.scan(station, started);
            if !self.serve_until_due(station, started.elapsed()) {
                return;
            }
        }
    }

    fn tie(&mut self, time: Micros) {
        self.tether = Tether { instant: Instant::now(), time, ..self.tether };
    }

    /// Lets the CPU's clock fall behind, since more work would only make it later.
    fn slip(&mut self, station: &Station) {
        self.tie(station.cpu().clock());
        if !std::mem::replace(&mut self.has_slipped, true) {
            let speed = self.tether.speed;
            station.tell(format!(
                "warning: this machine cannot keep up with speed {speed}, so the CPU runs as fast as it can"
            ));
        }
    }

    /// Runs the interrupts that are due by now, so that they come before what happens now.
    fn catch_up(&mut self, station: &mut Station, now: Instant) -> Micros {
        let time = self.tether.time_at(now);
        if station.catch_up(time, now + SLICE) {
            return time;
        }
        self.slip(station);
        station.cpu().clock()
    }

    fn scan(&mut self, station: &mut Station, started: Instant) {
        let due = station.cpu().next_scan_at();
        let cycle_time = station.cpu().config().cycle_time;
        let lateness = started.saturating_duration_since(self.tether.instant_of(due));
        if self.tether.is_fast() {
            let backlog = (started - self.tether.instant) / 2;
            if lateness > backlog.clamp(LEAST_BACKLOG, MOST_BACKLOG) {
                self.slip(station);
            }
            if station.step(1, started + SLICE).scans == 0 {
                return;
            }
        } else {
            let time = self.catch_up(station, started).max(due);
            if station.has_interrupts_before(time) {
                return;
            }
            station.apply(Change::Scan(time));
            station.statistics.skipped += (time - due).0 / cycle_time.0;
        }
        let ended = Instant::now();
        let is_overrun = ended > self.tether.instant_of(due + cycle_time);
        station.statistics.add_scan(lateness, ended - started, is_overrun);
    }

    /// Tells whether the next scan is to follow.
    fn serve_until_due(&mut self, station: &mut Station, scan_time: Duration) -> bool {
        let scans = station.cpu().scans();
        // However late the next scan is, jobs get a share of the time, so that no client waits for ever.
        let share_ends = Instant::now() + scan_time / 4;
        let mut job = self.jobs.try_recv().ok();
        let mut has_waited = false;
        loop {
            if !self.tether.is_fast() && (has_waited || job.is_some()) {
                // What is due at the deadline runs with its scan.
                let now = Instant::now();
                if now < self.tether.instant_of(station.cpu().next_scan_at()) {
                    self.catch_up(station, now);
                }
            }
            let has_served = job.map(|job| job(station)).is_some();
            let has_stepped = station.cpu().scans() != scans;
            if station.is_paused || has_stepped || !self.goes_on(station) {
                return false;
            }
            let now = Instant::now();
            let deadline = self.tether.instant_of(station.cpu().next_scan_at());
            job = match deadline.saturating_duration_since(now).checked_sub(GUARD) {
                Some(left) => self.waiter.next_job(&self.jobs, left),
                None if has_served && now < share_ends => self.jobs.try_recv().ok(),
                None => {
                    self.waiter.sleep_until(deadline);
                    return true;
                }
            };
            has_waited = true;
        }
    }
}
