//! Reading fields from bytes that may end too soon.

use crate::Flaw;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        Self(bytes.get(position..).unwrap_or_default())
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Flaw> {
        self.0.split_off(..length).ok_or(Flaw::CutOff)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Flaw::CutOff)?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn byte(&mut self) -> Result<u8, Flaw> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn little_16(&mut self) -> Result<u16, Flaw> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn little_32(&mut self) -> Result<u32, Flaw> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn big_16(&mut self) -> Result<u16, Flaw> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn big_32(&mut self) -> Result<u32, Flaw> {
        self.array().map(u32::from_be_bytes)
    }
}

pub(crate) fn before_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
