//! A stored JSON object that says what it is.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("this is no {0} file")]
    OtherFormat(&'static str),
    #[error("it has format version {found}, and this stlc reads up to version {newest}")]
    OtherVersion { found: u32, newest: u32 },
    #[error(transparent)]
    Damaged(#[from] serde_json::Error),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Format {
    pub name: &'static str,
    /// The version that is written. Every one from 1 on is read.
    pub newest: u32,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Format {
    pub fn wrap<T: Serialize>(self, content: T) -> impl Serialize {
        Versioned { format: self.name.to_owned(), version: self.newest, content }
    }

    /// With the version that it has.
    pub fn read<T: DeserializeOwned>(self, text: &str) -> Result<(T, u32), FormatError> {
        let text = text.trim_start_matches('\u{FEFF}');
        let Versioned { format, version, content: () } = match serde_json::from_str(text) {
            Err(error) if text.contains(self.name) => return Err(error.into()),
            found => found.or(Err(FormatError::OtherFormat(self.name)))?,
        };
        if format != self.name {
            return Err(FormatError::OtherFormat(self.name));
        }
        if !(1..=self.newest).contains(&version) {
            return Err(FormatError::OtherVersion { found: version, newest: self.newest });
        }
        Ok((serde_json::from_str(text)?, version))
    }
}
