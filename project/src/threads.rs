//! Threads that last for one piece of work. A global pool would hang in the child of a fork,
//! which has the pool and none of its threads.

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::Error;

/// Whatever the caller's own stack is, the parsers' deepest nesting fits.
const STACK_BYTES: usize = 16 << 20;

pub(crate) fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    let builder = || ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    let run = || Ok(builder().build_scoped(ThreadBuilder::run, |pool| pool.install(work))?);
    if rayon::current_thread_index().is_none() {
        return run();
    }
    // A pool's thread that waits for another pool takes on other jobs meanwhile, which may wait for this one.
    let outcome = std::thread::scope(|scope| scope.spawn(run).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
