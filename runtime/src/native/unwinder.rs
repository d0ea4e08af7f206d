//! Tells the process's unwinder about code that the system's loader has not seen, so that a
//! backtrace or a crash report passes through it.

use std::ops::Range;

use memmap2::Mmap;

/// A mapped module that the unwinder knows for as long as it is mapped.
#[derive(Debug)]
pub(super) struct Registered {
    module: Mmap,
    table: Range<usize>,
}

impl Registered {
    /// # Safety
    /// `table` is empty, or holds the module's relocated unwind table in this host's format. A
    /// terminator follows an `.eh_frame`.
    pub unsafe fn new(module: Mmap, table: Range<usize>) -> Self {
        if !table.is_empty() {
            // SAFETY: the caller vouches for the table, and `drop` takes it back before the module
            // is unmapped.
            unsafe { system::register(&module, table.clone()) };
        }
        Self { module, table }
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        if !self.table.is_empty() {
            // SAFETY: `new` registered this table, which is still mapped.
            unsafe { system::deregister(&self.module, self.table.clone()) };
        }
    }
}

#[cfg(all(windows, target_arch = "x86_64"))]
mod system {
    use std::ops::Range;

    const RUNTIME_FUNCTION_BYTES: usize = 12;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn RtlAddFunctionTable(table: *const u8, count: u32, base: u64) -> u8;
        fn RtlDeleteFunctionTable(table: *const u8) -> u8;
    }

    pub unsafe fn register(module: &[u8], table: Range<usize>) {
        let count = (table.len() / RUNTIME_FUNCTION_BYTES) as u32;
        // SAFETY: the table has this many entries, whose addresses count from the module's start.
        // If Windows has no memory to note it, the code still runs.
        unsafe { RtlAddFunctionTable(module[table].as_ptr(), count, module.as_ptr() as u64) };
    }

    pub unsafe fn deregister(module: &[u8], table: Range<usize>) {
        // SAFETY: Windows only looks the pointer up among those that it has noted.
        unsafe { RtlDeleteFunctionTable(module[table].as_ptr()) };
    }
}

/// Rust's standard library already links the unwinder that has these two functions.
#[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
mod system {
    use std::ops::Range;

    unsafe extern "C" {
        fn __register_frame(frames: *const u8);
        fn __deregister_frame(frames: *const u8);
    }

    /// libgcc takes a whole section, and Apple's libunwind one routine's entry at a time.
    fn registrations(table: &[u8]) -> Vec<*const u8> {
        if !cfg!(target_os = "macos") {
            return vec![table.as_ptr()];
        }
        let mut entries = Vec::new();
        let mut rest = table;
        while let ([length, common_entry, ..], _) = rest.as_chunks::<4>() {
            // The common entry has zero where the others point to it.
            if *common_entry != [0; 4] {
                entries.push(rest.as_ptr());
            }
            let next = length.len() + u32::from_le_bytes(*length) as usize;
            rest = rest.get(next..).unwrap_or_default();
        }
        entries
    }

    pub unsafe fn register(module: &[u8], table: Range<usize>) {
        for frames in registrations(&module[table]) {
            // SAFETY: this is the part of a sound table that this unwinder expects.
            unsafe { __register_frame(frames) };
        }
    }

    pub unsafe fn deregister(module: &[u8], table: Range<usize>) {
        for frames in registrations(&module[table]) {
            // SAFETY: `register` passed the same pointers.
            unsafe { __deregister_frame(frames) };
        }
    }
}

/// With musl, whoever links chooses between libgcc and libunwind, which expect different things.
#[cfg(not(any(
    all(windows, target_arch = "x86_64"),
    all(target_os = "linux", target_env = "gnu"),
    target_os = "macos"
)))]
mod system {
    use std::ops::Range;

    pub unsafe fn register(_module: &[u8], _table: Range<usize>) {}

    pub unsafe fn deregister(_module: &[u8], _table: Range<usize>) {}
}
