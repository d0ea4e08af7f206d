//! Portable bytecode: allocated quadruples, serialised. Its machine is the reference engine.

mod execute;
mod fuel;
mod fusing;
mod steps;
mod tracking;
mod verify;

use serde::{Deserialize, Serialize};

pub(crate) use execute::Stack;
pub(crate) use tracking::Trackable;
pub(crate) use verify::{Verified, verify};

use crate::LoadError;
use crate::abi::{BinaryOp, BulkOp, Chunks, Format, UnaryOp};
use crate::image::{self, Image};

pub const MAGIC: [u8; 4] = *b"\x7fSTB";

/// A position in a function's frame, which holds its registers and then its spill slots.
pub type Cell = u32;
/// A position in a function's code.
pub type Target = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Cell(Cell),
    Constant(u32),
}

/// The arena's byte `base + offset`, and for a bit its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub format: Format,
    pub base: Source,
    pub offset: u32,
    pub bit: Source,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Instruction {
    Move {
        to: Cell,
        from: Source,
    },
    Unary {
        op: UnaryOp,
        to: Cell,
        operand: Source,
    },
    Binary {
        op: BinaryOp,
        to: Cell,
        left: Source,
        right: Source,
    },
    Select {
        to: Cell,
        condition: Source,
        if_true: Source,
        if_false: Source,
    },
    Load {
        to: Cell,
        place: Place,
    },
    Store {
        place: Place,
        value: Source,
    },
    Bulk {
        op: BulkOp,
        to: Cell,
        chunks: Chunks,
    },
    Jump {
        target: Target,
    },
    JumpIf {
        condition: Source,
        target: Target,
    },
    JumpUnless {
        condition: Source,
        target: Target,
    },
    /// An index past the table goes on with the next instruction.
    Switch {
        index: Source,
        targets: Vec<Target>,
    },
    /// If the condition is 0, nothing is asked and the result is 0.
    Request {
        site: u32,
        to: Option<Cell>,
        condition: Source,
        arguments: [Source; 3],
    },
    Call {
        function: u32,
        site: u32,
    },
    Return,
}

impl Instruction {
    pub fn targets(&self) -> &[Target] {
        match self {
            Self::Jump { target }
            | Self::JumpIf { target, .. }
            | Self::JumpUnless { target, .. } => std::slice::from_ref(target),
            Self::Switch { targets, .. } => targets,
            _ => &[],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub cells: u32,
    pub code: Vec<Instruction>,
}

/// The bytes of a `.stlb` file.
pub fn write(image: &Image) -> Vec<u8> {
    image::seal(MAGIC, image)
}

pub(crate) fn decode(image: &Image) -> Result<Vec<Function>, LoadError> {
    postcard::from_bytes(&image.bytecode).or(Err(LoadError::Damaged("encoding")))
}

/// For [`Image::bytecode`].
pub fn encode(functions: &[Function]) -> Vec<u8> {
    postcard::to_stdvec(functions).expect("plain data always serialises")
}
