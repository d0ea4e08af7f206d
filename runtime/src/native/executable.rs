//! Puts bytes where the CPU can run them.

use std::io;

use memmap2::{Mmap, MmapMut};

pub(super) fn map(bytes: &[u8]) -> io::Result<Mmap> {
    let mut mapping = MmapMut::map_anon(bytes.len())?;
    mapping.copy_from_slice(bytes);
    let mapping = mapping.make_exec()?;
    #[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
    flush_instruction_cache(&mapping)?;
    Ok(mapping)
}

/// Unlike x86, ARM does not keep its instruction cache in step with what is written as data.
#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
fn flush_instruction_cache(code: &[u8]) -> io::Result<()> {
    let range = code.as_ptr_range();
    // SAFETY: the range is that of a slice, so it is mapped and readable.
    let is_flushed = unsafe { clear_cache::clear_cache(range.start, range.end) };
    if is_flushed { Ok(()) } else { Err(io::Error::last_os_error()) }
}
