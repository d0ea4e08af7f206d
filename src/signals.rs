//! Ctrl-C, SIGTERM, a hang-up and a closed console. Each asks the work to finish its files.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::failure::INTERRUPTED;
use crate::terminal::note;

static IS_ASKED: AtomicBool = AtomicBool::new(false);

pub fn is_asked_to_end() -> bool {
    IS_ASKED.load(Ordering::Relaxed)
}

/// Work that has not ended `grace` after the request is ended as it stands.
pub fn catch(grace: Duration) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| system::listen(grace));
}

fn ask_to_end(grace: Duration) {
    // `timeout` and a closing terminal send their signal twice.
    if IS_ASKED.swap(true, Ordering::Relaxed) {
        return;
    }
    std::thread::spawn(move || {
        std::thread::sleep(grace);
        stlc_harness::files::abandon_drafts();
        note("interrupted in work that could not stop, so its files are as they were");
        std::process::exit(INTERRUPTED.into());
    });
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use std::time::Duration;

    use libc::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// As under `nohup`.
    fn ignores_hang_up() -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub fn listen(grace: Duration) {
        let wanted: &[_] =
            if ignores_hang_up() { &[SIGINT, SIGTERM] } else { &[SIGINT, SIGTERM, SIGHUP] };
        // If they cannot be caught, they keep their usual meaning.
        let Ok(mut signals) = Signals::new(wanted) else { return };
        std::thread::spawn(move || {
            for _ in signals.forever() {
                super::ask_to_end(grace);
            }
        });
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::sync::OnceLock;
    use std::time::Duration;

    use windows_sys::Win32::System::Console::{
        CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler,
    };
    use windows_sys::core::BOOL;

    static GRACE: OnceLock<Duration> = OnceLock::new();

    /// Windows calls it on a thread of its own.
    extern "system" fn handle(event: u32) -> BOOL {
        let is_from_keyboard = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
        super::ask_to_end(GRACE.get().copied().unwrap_or_default());
        // When the console closes, Windows ends the process as soon as this returns.
        // So it waits for the main thread to end it.
        if !is_from_keyboard {
            loop {
                std::thread::park();
            }
        }
        1
    }

    pub fn listen(grace: Duration) {
        GRACE.get_or_init(|| grace);
        // SAFETY: the handler has the signature that Windows calls, and lives as long as the process.
        unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
    }
}
