//! What can be wrong with a project.

use std::io;
use std::sync::Arc;

use crate::limits;

/// What is wrong with some bytes, wherever they lie.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is cut off")]
    CutOff,
    #[error("it is no dBASE table")]
    NoTable,
    #[error("it has no column {0}")]
    NoColumn(&'static str),
    #[error("its {0} is not a number that fits")]
    NoNumber(&'static str),
    #[error("its memo {0} is missing or damaged")]
    BadMemo(&'static str),
    #[error("its memos overlap")]
    OverlappingMemos,
    #[error("it has no part that can be loaded")]
    NothingToLoad,
    #[error("it has no record of this program")]
    NoLink,
    #[error("byte {0} starts no block")]
    NoContainer(usize),
    #[error("{0} is there twice")]
    Twice(stlc_runtime::data::BlockId),
    #[error("its interface is damaged")]
    BadInterface,
    #[error("its values are shorter than its declaration")]
    TooFewValues,
    #[error("its interface has the unknown type {0:02X}")]
    UnknownType(u8),
    #[error("the opcode {opcode:04X} at offset {offset} is unknown")]
    UnknownOpcode { opcode: u16, offset: usize },
    #[error("the jump at offset {0} leads to no instruction")]
    BadJump(usize),
    #[error("the call at offset {0} has no parameter list")]
    NoParameterList(usize),
    #[error("the instruction at offset {0} names a parameter that the block lacks")]
    NoSuchParameter(usize),
    #[error("its code does not match its checksum")]
    BadChecksum,
}

/// Each names its file as the user would find it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, Arc<io::Error>),
    #[error("{0} is missing from the project")]
    Missing(String),
    #[error("{0} is damaged: {1}")]
    Damaged(String, Flaw),
    #[error("{0} is larger than {size} MB", size = limits::FILE_BYTES >> 20)]
    FileTooLarge(String),
    #[error(
        "{0} has more than {entries} entries, or unpacks to more than {size} MB",
        entries = limits::ARCHIVE_ENTRIES, size = limits::UNPACKED_BYTES >> 20
    )]
    ArchiveTooLarge(String),
    #[error("{0} holds no STEP 7 project: there is no .s7p or .s7l file in it")]
    NoProject(String),
    #[error(
        "{0} belongs to a STEP 7 project that has lost its .s7p file: put an empty one beside the folder hrs"
    )]
    NoProjectFile(String),
    #[error(
        "{0} is a TIA Portal project, which stlc cannot read: in TIA Portal, choose \"Generate source from blocks\", \
         export the PLC tags, and give stlc those files"
    )]
    Tia(String),
    #[error(
        "{0} is an ARJ archive: unpack it, with 7-Zip or with File > Retrieve in STEP 7, and name the folder"
    )]
    Arj(String),
    #[error("{0} is packed in a way that stlc does not read: unpack it, and name the folder")]
    OtherArchive(String),
    #[error("{0} is an archive within an archive: unpack the outer one")]
    NestedArchive(String),
    #[error("{0} is only a Git LFS pointer: fetch the file with `git lfs pull`")]
    LfsPointer(String),
}

impl Error {
    pub(crate) fn unreadable(name: impl ToString, error: impl Into<io::Error>) -> Self {
        Self::Unreadable(name.to_string(), Arc::new(error.into()))
    }
}
