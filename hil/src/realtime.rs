//! What the scan thread may ask of the operating system.

use std::io;

#[derive(Debug, Clone, Copy, Default)]
pub struct Privileges {
    /// 1 to 99.
    pub priority: Option<u8>,
    pub core: Option<usize>,
    pub locks_memory: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the system refused {0}: {1}")]
pub(crate) struct Refused(&'static str, io::Error);

impl Privileges {
    /// For the calling thread.
    pub(crate) fn claim(self) -> Vec<Refused> {
        scheduler::ask_for_fine_ticks();
        let outcomes = [
            ("real-time priority", self.priority.map(scheduler::set_priority)),
            ("pinning to that core", self.core.map(linux::pin)),
            ("locked memory", self.locks_memory.then(linux::lock_memory)),
        ];
        outcomes
            .into_iter()
            .filter_map(|(what, outcome)| Some(Refused(what, outcome?.err()?)))
            .collect()
    }
}

fn as_io_error(error: thread_priority::Error) -> io::Error {
    match error {
        thread_priority::Error::OS(code) => io::Error::from_raw_os_error(code),
        other => io::Error::other(other),
    }
}

#[cfg(unix)]
mod scheduler {
    use std::io;

    use thread_priority::RealtimeThreadSchedulePolicy::Fifo;
    use thread_priority::ThreadSchedulePolicy::Realtime;
    use thread_priority::{ThreadPriority, set_thread_priority_and_policy, thread_native_id};

    /// Timed waits are exact here already.
    pub fn ask_for_fine_ticks() {}

    pub fn set_priority(priority: u8) -> io::Result<()> {
        let priority =
            ThreadPriority::Crossplatform(priority.try_into().map_err(io::Error::other)?);
        set_thread_priority_and_policy(thread_native_id(), priority, Realtime(Fifo))
            .map_err(super::as_io_error)
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod scheduler {
    use std::io;

    use thread_priority::{WinAPIThreadPriority, set_winapi_thread_priority, thread_native_id};

    // SAFETY: this is the function's signature in timeapi.h, and it takes any number.
    #[link(name = "winmm")]
    unsafe extern "system" {
        safe fn timeBeginPeriod(milliseconds: u32) -> u32;
    }

    /// It lasts until the process ends. Windows may ignore it, so the waiter measures what it got.
    pub fn ask_for_fine_ticks() {
        timeBeginPeriod(1);
    }

    /// As on Unix, every level is above the normal one.
    pub fn set_priority(priority: u8) -> io::Result<()> {
        let level = match priority {
            ..=33 => WinAPIThreadPriority::AboveNormal,
            34..=66 => WinAPIThreadPriority::Highest,
            _ => WinAPIThreadPriority::TimeCritical,
        };
        set_winapi_thread_priority(thread_native_id(), level).map_err(super::as_io_error)
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;

    use nix::sched::{CpuSet, sched_setaffinity};
    use nix::sys::mman::{MlockAllFlags, mlockall};
    use nix::unistd::Pid;

    pub fn pin(core: usize) -> io::Result<()> {
        let mut cores = CpuSet::new();
        cores.set(core)?;
        Ok(sched_setaffinity(Pid::from_raw(0), &cores)?)
    }

    /// Only what is mapped now, which is all that a scan touches. So a later connection cannot fail for it.
    pub fn lock_memory() -> io::Result<()> {
        Ok(mlockall(MlockAllFlags::MCL_CURRENT)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod linux {
    use std::io;

    pub fn pin(_: usize) -> io::Result<()> {
        lock_memory()
    }

    pub fn lock_memory() -> io::Result<()> {
        Err(io::Error::other("stlc can ask for it only on Linux"))
    }
}
