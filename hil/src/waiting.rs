//! Waiting for a job or a deadline, also where the system rounds each timed wait up to its tick.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use crate::jobs::{Job, PATIENCE};

const PROBE: Duration = Duration::from_micros(50);
/// A wait that overshoots by less has met the scheduler, and not a tick.
const FINEST_TICK: Duration = Duration::from_micros(450);
/// How often the queue is looked at when waiting on it would take too long.
const POLL: Duration = Duration::from_micros(200);

/// By how much each way of waiting can overshoot. On Windows a wait on a queue takes 15.6 ms, or
/// 1 ms if the system grants that, while a sleep is exact.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Waiter {
    queue_tick: Duration,
    sleep_tick: Duration,
}

/// The first wait ends on a tick, so each of the others takes a whole one.
fn tick_of(wait: impl Fn(Duration)) -> Duration {
    let timed = |_| {
        let started = Instant::now();
        wait(PROBE);
        started.elapsed()
    };
    wait(PROBE);
    let shortest = (0..3).map(timed).min().unwrap_or_default();
    if shortest < FINEST_TICK { Duration::ZERO } else { shortest + shortest / 4 }
}

impl Waiter {
    pub fn for_this_system() -> Self {
        let (_sender, queue) = std::sync::mpsc::channel::<()>();
        Self {
            queue_tick: tick_of(|time| _ = queue.recv_timeout(time)),
            sleep_tick: tick_of(std::thread::sleep),
        }
    }

    /// Waits for at most this long, and may return much earlier.
    pub fn next_job(self, jobs: &Receiver<Job>, longest: Duration) -> Option<Job> {
        match longest.checked_sub(self.queue_tick) {
            Some(time) => jobs.recv_timeout(time.min(PATIENCE)).ok(),
            None => jobs.try_recv().ok().or_else(|| {
                self.pause(longest.min(POLL));
                None
            }),
        }
    }

    pub fn sleep_until(self, deadline: Instant) {
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            self.pause(left);
        }
    }

    fn pause(self, longest: Duration) {
        match longest.checked_sub(self.sleep_tick) {
            Some(time) => std::thread::sleep(time),
            None => std::thread::yield_now(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_is_rounded_up_shows_its_tick() {
        let tick = Duration::from_micros(15_600);
        assert!(tick_of(|_| std::thread::sleep(tick)) >= tick);
        assert_eq!(tick_of(|_| {}), Duration::ZERO);
    }

    #[test]
    fn a_deadline_within_the_tick_is_not_waited_for_on_the_queue() {
        let waiter = Waiter { queue_tick: Duration::from_secs(7200), sleep_tick: Duration::ZERO };
        let (sender, jobs) = std::sync::mpsc::channel::<Job>();
        assert!(waiter.next_job(&jobs, Duration::from_secs(3600)).is_none());
        sender.send(Box::new(|_| {})).unwrap();
        assert!(waiter.next_job(&jobs, Duration::from_secs(3600)).is_some());
    }
}
