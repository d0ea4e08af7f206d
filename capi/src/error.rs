//! Why a call was wrong. C reads it as text, from `stlc_last_error`.

use stlc_runtime::data::Address;
use stlc_runtime::settings::SettingError;
use stlc_runtime::{AccessError, ConfigError, LoadError, TagError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("a pointer is null")]
    Null,
    #[error("internal error")]
    Panicked,
    #[error("there is no such area")]
    NoSuchArea,
    #[error("a value has 1, 8, 16 or 32 bits")]
    NoSuchWidth,
    #[error("{0} lies outside the CPU's memory")]
    Outside(Address),
    #[error("{0} does not fit {1}")]
    DoesNotFit(u32, Address),
    #[error("{0} is a timer or a counter")]
    NotInMemory(String),
    #[error("the date is not in 1990 to 2089")]
    DateOutOfRange,
    #[error("line {line}: {error}")]
    BadSetting { line: usize, error: SettingError },
    #[error("`{0}` changes how a program is compiled, and this one is built already")]
    BuiltAlready(&'static str),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Tag(#[from] TagError),
    #[error(transparent)]
    Access(#[from] AccessError),
}
