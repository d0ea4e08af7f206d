//! The cell in which code that is built with marks says where it is, for another thread to sample.

use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::machine::Machine;

/// The cell lies after the arena, in spare room that no slice covers.
pub(super) const MARK_BYTES: usize = 4;

#[derive(Debug)]
struct Cell(NonNull<AtomicU32>);

// SAFETY: it is only ever used as a shared reference to an atomic.
unsafe impl Send for Cell {}

/// Reads one CPU's mark from any thread.
#[derive(Debug, Clone, Default)]
pub struct Mark(Arc<Mutex<Option<Cell>>>);

impl Mark {
    fn cell(&self) -> MutexGuard<'_, Option<Cell>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` once the CPU is gone.
    pub fn read(&self) -> Option<u32> {
        // SAFETY: the lease takes the cell away, under the lock that is held here, before the arena is freed.
        self.cell().as_ref().map(|cell| unsafe { cell.0.as_ref() }.load(Relaxed))
    }
}

/// The machine's side of a [`Mark`]. It must be dropped before the arena.
#[derive(Debug, Default)]
pub(crate) struct MarkLease(Option<Mark>);

/// A copy of a machine has another arena, which nobody samples.
impl Clone for MarkLease {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Drop for MarkLease {
    fn drop(&mut self) {
        if let Some(mark) = &self.0 {
            *mark.cell() = None;
        }
    }
}

impl Machine {
    pub fn lend_mark(&mut self) -> Mark {
        self.mark_lease = MarkLease(None);
        self.memory.reserve_exact(MARK_BYTES);
        let cell = self.memory.as_mut_ptr().wrapping_add(self.memory.len()).cast::<AtomicU32>();
        assert!(cell.is_aligned());
        // SAFETY: the cell is aligned, and lies in the arena's allocation, which never moves once
        // it has this room. Nobody else reads it yet, and the code only makes aligned 32-bit stores.
        unsafe { cell.write(AtomicU32::new(0)) };
        let mark = Mark(Arc::new(Mutex::new(NonNull::new(cell).map(Cell))));
        self.mark_lease = MarkLease(Some(mark.clone()));
        mark
    }
}
