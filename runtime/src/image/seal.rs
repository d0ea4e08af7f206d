//! The header and the checksum around an image, bytecode or a snapshot.

use serde::{Deserialize, Serialize};

use crate::{LoadError, abi};

pub(crate) const HEADER_BYTES: usize = 16;

pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Wraps a value in a header: the magic bytes, the format version, the length and a CRC-32.
pub fn seal(magic: [u8; 4], value: &impl Serialize) -> Vec<u8> {
    let body = postcard::to_stdvec(value).expect("plain data always serialises");
    let header = [abi::VERSION, body.len() as u32, checksum(&body)].map(u32::to_le_bytes);
    [&magic[..], header.as_flattened(), &body].concat()
}

pub(crate) fn unseal<'a, T: Deserialize<'a>>(
    magic: [u8; 4],
    bytes: &'a [u8],
) -> Result<T, LoadError> {
    let (header, rest) =
        bytes.split_at_checked(HEADER_BYTES).ok_or(LoadError::Damaged("header"))?;
    let (cells, _) = header.as_chunks::<4>();
    let [version, length, expected] = [1, 2, 3].map(|index| u32::from_le_bytes(cells[index]));
    if cells[0] != magic {
        return Err(LoadError::NotAProgram);
    }
    if version != abi::VERSION {
        return Err(LoadError::OtherVersion(version));
    }
    let body = rest.get(..length as usize).ok_or(LoadError::Damaged("length"))?;
    if checksum(body) != expected {
        return Err(LoadError::Damaged("checksum"));
    }
    postcard::from_bytes(body).or(Err(LoadError::Damaged("encoding")))
}
