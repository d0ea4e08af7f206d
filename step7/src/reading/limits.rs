//! Past these, a project is refused.

pub const FILE_BYTES: u64 = 512 << 20;
pub const ARCHIVE_ENTRIES: usize = 200_000;
/// All that is read from one archive.
pub const UNPACKED_BYTES: u64 = 2 << 30;
