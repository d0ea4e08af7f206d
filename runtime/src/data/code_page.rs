//! The one place where text becomes the bytes of a CHAR or STRING, and back.

use std::fmt;
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use serde::{Deserialize, Serialize};

use super::Literal;

/// The encoding that STEP 7 ran under.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CodePage(pub &'static Encoding);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is no encoding; try windows-1252")]
pub struct UnknownEncoding(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "the program's code page, {page}, has no `{character}`: \
     name the right one with `encoding` in stlc.toml, or with `--encoding`"
)]
pub struct MissingCharacter {
    pub character: char,
    pub page: CodePage,
}

impl Default for CodePage {
    fn default() -> Self {
        Self(WINDOWS_1252)
    }
}

impl CodePage {
    /// The page of a program whose files have this encoding. No S7-300/400 holds Unicode.
    pub fn of_files(encoding: Option<Self>) -> Self {
        encoding.filter(|page| page.0.output_encoding() != UTF_8).unwrap_or_default()
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, MissingCharacter> {
        let mut bytes = Vec::with_capacity(text.len());
        for character in text.chars() {
            if let Some(byte) = Literal::raw_byte(character) {
                bytes.push(byte);
                continue;
            }
            let mut buffer = [0; 4];
            let (encoded, _, is_missing) = self.0.encode(character.encode_utf8(&mut buffer));
            if is_missing {
                return Err(MissingCharacter { character, page: self });
            }
            bytes.extend_from_slice(&encoded);
        }
        Ok(bytes)
    }

    /// Bytes that mean nothing in this page become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> String {
        self.0.decode_without_bom_handling(bytes).0.into_owned()
    }
}

impl FromStr for CodePage {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or_else(|| UnknownEncoding(label.to_owned()))
    }
}

impl TryFrom<String> for CodePage {
    type Error = UnknownEncoding;

    fn try_from(label: String) -> Result<Self, UnknownEncoding> {
        label.parse()
    }
}

impl From<CodePage> for String {
    fn from(page: CodePage) -> Self {
        page.to_string()
    }
}

impl fmt::Display for CodePage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
