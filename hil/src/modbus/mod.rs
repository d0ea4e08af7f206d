//! Modbus TCP: a server for HMIs and plant models, and a client for remote I/O.

mod remote;
mod server;

pub(crate) use remote::Pollers;
pub use remote::{Module, ModuleError};
pub use server::{answer, talk};

/// The transaction, the protocol and the length, which counts what follows.
const HEADER_BYTES: usize = 6;

fn frame_length(bytes: &[u8]) -> Result<Option<usize>, &'static str> {
    match bytes.first_chunk::<HEADER_BYTES>() {
        None => Ok(None),
        Some(&[_, _, 0, 0, 0, length @ 2..=254]) => Ok(Some(HEADER_BYTES + usize::from(length))),
        Some(_) => Err("bad Modbus header"),
    }
}

fn bit(bytes: &[u8], index: u32) -> bool {
    bytes[index as usize / 8] >> (index % 8) & 1 != 0
}
