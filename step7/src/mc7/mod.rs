//! MC7, which is STL in binary. An instruction's first word gives its meaning and its length.

mod opcodes;
mod plain;

use stlc_runtime::data::{Address, Area, BlockId, BlockKind, Offset, Type, Width};

use crate::Flaw;
use crate::bytes::Cursor;
use crate::interface::Shape;

const JUMP: u16 = 0x700B;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Instruction {
    /// In bytes from the block's start.
    pub offset: usize,
    pub mnemonic: &'static str,
    pub operand: Operand,
    /// For the call of a function, the pointer to each actual.
    pub pointers: Option<Vec<u32>>,
}

/// How the editor shows a constant. It does not change the bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Hex,
    Real,
    Binary,
    Integer,
    Pointer,
    Characters,
    Bytes,
    Count,
    Time,
    Date,
    TimeOfDay,
    S5Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Register {
    Ar1 = 1,
    Ar2,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operand {
    None,
    /// A register or a status bit.
    Word(&'static str),
    Constant(u32, Width, Style),
    Address(Address),
    /// Its offset is in the double word at `pointer`.
    MemoryIndirect {
        access: Address,
        pointer: Address,
    },
    RegisterIndirect {
        area: Option<Area>,
        width: Width,
        register: Register,
        offset: Offset,
    },
    Numbered(BlockId),
    /// Its number is in this word.
    Computed(BlockKind, Address),
    /// By its position in an FC's interface.
    Parameter(usize),
    ParameterPointer(usize),
    /// The offset that it leads to.
    Jump(usize),
}

impl Instruction {
    pub fn is(&self, mnemonic: &str, operand: Operand) -> bool {
        self.mnemonic == mnemonic && self.operand == operand
    }

    /// The number of a `BLD`, which only tells the editor what it has expanded here.
    pub fn bracket(&self) -> Option<u32> {
        match (self.mnemonic, self.operand) {
            ("BLD", Operand::Constant(number, ..)) => Some(number),
            _ => None,
        }
    }
}

/// Every jump in the result leads to one of its instructions.
pub(crate) fn decode(code: &[u8], parameters: &[&Shape]) -> Result<Vec<Instruction>, Flaw> {
    let mut instructions = Vec::new();
    let mut rest = Cursor(code);
    while !rest.0.is_empty() {
        let offset = code.len() - rest.0.len();
        let opcode = rest.big_16()?;
        let decoded = opcodes::decode(opcode, offset, &mut rest)?;
        let (mnemonic, operand) = decoded.ok_or(Flaw::UnknownOpcode { opcode, offset })?;
        if let Operand::Parameter(position) | Operand::ParameterPointer(position) = operand
            && !parameters.get(position).is_some_and(|shape| suits(opcode, shape))
        {
            return Err(Flaw::NoSuchParameter(offset));
        }
        let pointers = opcodes::calls_function(opcode).then(|| pointer_list(&mut rest));
        let pointers =
            pointers.map(|list| list.ok_or(Flaw::NoParameterList(offset))).transpose()?;
        instructions.push(Instruction { offset, mnemonic, operand, pointers });
    }
    let starts_one = |target| {
        instructions.binary_search_by_key(&target, |instruction| instruction.offset).is_ok()
    };
    let goes_astray =
        |jump: &&Instruction| matches!(jump.operand, Operand::Jump(target) if !starts_one(target));
    match instructions.iter().find(goes_astray) {
        Some(jump) => Err(Flaw::BadJump(jump.offset)),
        None => Ok(instructions),
    }
}

/// In STL the parameter's type says what is meant, so it must say what the opcode does.
fn suits(opcode: u16, parameter: &Shape) -> bool {
    let is_number = |kind| matches!(parameter, Shape::Simple(Type::Number(own)) if *own == kind);
    let width = parameter.elementary().map(|ty| ty.width());
    match opcode & 0xFF {
        0x80..=0x9F => width == Some(Width::Bit),
        0xA0..=0xAF => is_number(BlockKind::Timer),
        0xB0..=0xBF => is_number(BlockKind::Counter),
        0xC1 | 0xC5 => width == Some(Width::Byte),
        0xC2 | 0xC6 => width == Some(Width::Word),
        0xC3 | 0xC7 => width == Some(Width::DWord),
        0xD0 => is_number(BlockKind::Fc),
        0xD2 => is_number(BlockKind::Fb),
        0xD8 | 0xD9 => is_number(BlockKind::Db),
        _ => true,
    }
}

/// It lies behind a jump over it.
fn pointer_list(rest: &mut Cursor) -> Option<Vec<u32>> {
    rest.big_16().ok().filter(|&opcode| opcode == JUMP)?;
    let words = rest.big_16().ok()?.checked_sub(2).filter(|words| words % 2 == 0)?;
    (0..words / 2).map(|_| rest.big_32().ok()).collect()
}

/// The CRC that STEP 7 stores with a block's code.
pub(crate) fn checksum(kind: BlockKind, code: &[u8]) -> u16 {
    const POLYNOMIAL: u16 = 0x9003;
    let kind_code = match kind {
        BlockKind::Ob => 8,
        BlockKind::Fc => 12,
        _ => 14,
    };
    let mut crc = 0_u16;
    for &byte in [kind_code].iter().chain(&(code.len() as u16).to_be_bytes()).chain(code) {
        crc ^= u16::from(byte) << 8;
        for _ in 0..8 {
            crc = crc << 1 ^ if crc >> 15 == 1 { POLYNOMIAL } else { 0 };
        }
    }
    crc.swap_bytes()
}
