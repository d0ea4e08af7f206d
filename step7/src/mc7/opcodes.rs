//! The families of instructions, by the fields of their first word. A gap in a list is no instruction.

use stlc_runtime::data::{Address, Area, BlockKind, Offset, Width};

use super::{Operand, Register, Style, plain};
use crate::Flaw;
use crate::bytes::Cursor;

const CHECKS: &[&str] = &["A", "AN", "O", "ON", "X", "XN"];
const COILS: &[&str] = &["S", "R", "=", "", "FP", "FN"];
const TIMER: &[&str] =
    &["A", "AN", "O", "ON", "X", "XN", "L", "", "FR", "LC", "SF", "SE", "SD", "SS", "SP", "R"];
const COUNTER: &[&str] =
    &["A", "AN", "O", "ON", "X", "XN", "L", "", "FR", "LC", "CD", "S", "", "CU", "", "R"];
const CONDITIONS: &[&str] =
    &["OS", "OV", ">0", "", "<0", "UO", "<>0", "", "==0", "", ">=0", "", "<=0", "", "BR"];
const JUMPS: &[&str] = &[
    "JOS", "JO", "JP", "", "JM", "JUO", "JN", "JNBI", "JZ", "JNB", "JPZ", "JCN", "JMZ", "JCB",
    "JBI", "JC",
];
/// By the first byte, from 0x80 and from 0xC0 in steps of 8.
const SHORT_BITS: &[&str] = &["A", "O", "S", "=", "AN", "ON", "R"];

type Decoded = Option<(&'static str, Operand)>;

fn pick(list: &[&'static str], index: u8) -> Option<&'static str> {
    list.get(usize::from(index)).copied().filter(|mnemonic| !mnemonic.is_empty())
}

fn area(code: u8) -> Option<Area> {
    Area::ALL[..7].get(usize::from(code)).copied()
}

fn bit_area(code: u8) -> Option<Area> {
    area(code).filter(|&area| area != Area::Peripheral)
}

fn register(code: u8) -> Register {
    if code & 8 == 0 { Register::Ar1 } else { Register::Ar2 }
}

/// A load or a transfer, and its width.
fn access(code: u8) -> Option<(&'static str, Width)> {
    let width =
        [None, Some(Width::Byte), Some(Width::Word), Some(Width::DWord)][usize::from(code & 3)]?;
    Some((if code & 4 == 0 { "L" } else { "T" }, width))
}

fn address(mnemonic: &str, area: Area, byte: u32, width: Width) -> Address {
    let is_output = area == Area::Peripheral && mnemonic == "T";
    Address { is_output, ..Address::new(area, Offset::of_byte(byte), width) }
}

fn bit(area: Area, byte: u32, bit: u8) -> Operand {
    Operand::Address(Address::new(area, Offset(8 * byte + u32::from(bit & 7)), Width::Bit))
}

/// By the low half of the second byte of the block instructions.
fn block_use(code: u8) -> Option<(&'static str, BlockKind)> {
    Some(match code {
        0 => ("UC", BlockKind::Fc),
        1 => ("CC", BlockKind::Fc),
        2 => ("UC", BlockKind::Fb),
        3 => ("CC", BlockKind::Fb),
        8 => ("OPN", BlockKind::Db),
        9 => ("OPNDI", BlockKind::Db),
        _ => return None,
    })
}

pub(super) fn calls_function(opcode: u16) -> bool {
    matches!(opcode.to_be_bytes(), [0x1D | 0x3D, _] | [0xFB, 0x74 | 0xD0])
        || matches!(opcode & !1, 0xFB30 | 0xFB40 | 0xFB50 | 0xFB60 | 0xFB70)
}

/// `None` for an unknown opcode.
pub(super) fn decode(opcode: u16, offset: usize, rest: &mut Cursor) -> Result<Decoded, Flaw> {
    let mut decoder = Decoder { offset, rest, is_cut_off: false };
    let [first, second] = opcode.to_be_bytes();
    let decoded = plain::decode(opcode)
        .or_else(|| short(first, second))
        .or_else(|| decoder.long(first, second));
    if decoded.is_some() && decoder.is_cut_off { Err(Flaw::CutOff) } else { Ok(decoded) }
}

/// Those whose operand is in their first word.
fn short(first: u8, second: u8) -> Decoded {
    let numbered = |mnemonic, kind: BlockKind| {
        Some((mnemonic, Operand::Numbered(kind.numbered(second.into()))))
    };
    let timer = |mnemonic| numbered(mnemonic, BlockKind::Timer);
    let counter = |mnemonic| numbered(mnemonic, BlockKind::Counter);
    let small = |mnemonic, number: u8| {
        Some((mnemonic, Operand::Constant(number.into(), Width::Byte, Style::Integer)))
    };
    let (area, byte) = match (first & 0x40 != 0, second < 0x80) {
        (false, _) => (Area::Flag, u32::from(second)),
        (true, true) => (Area::Input, u32::from(second)),
        (true, false) => (Area::Output, u32::from(second & 0x7F)),
    };
    match first {
        0x80..=0xB7 | 0xC0..=0xF7 => {
            Some((pick(SHORT_BITS, first >> 3 & 7)?, bit(area, byte, first)))
        }
        _ if matches!(first & !0x41, 0x0A | 0x12 | 0x1A) => {
            let (mnemonic, width) = access(first >> 3 & 3 | (first & 1) << 2)?;
            Some((mnemonic, Operand::Address(address(mnemonic, area, byte, width))))
        }
        0x02 => timer("L"),
        0x42 => counter("L"),
        0x00..=0x3F if first & 7 == 4 => {
            timer(pick(&["FR", "LC", "SF", "SE", "SD", "SS", "SP", "R"], first >> 3)?)
        }
        0x44 | 0x4C | 0x54 | 0x5C | 0x6C | 0x7C => {
            counter(pick(&["FR", "LC", "CD", "S", "", "CU", "", "R"], first >> 3 & 7)?)
        }
        0xF8..=0xFD => timer(pick(&["A", "O", "", "", "AN", "ON"], first & 7)?),
        0xB8..=0xBD => counter(pick(&["A", "O", "", "", "AN", "ON"], first & 7)?),
        0x3D => numbered("UC", BlockKind::Fc),
        0x1D => numbered("CC", BlockKind::Fc),
        0x75 => numbered("UC", BlockKind::Fb),
        0x55 => numbered("CC", BlockKind::Fb),
        0x20 => numbered("OPN", BlockKind::Db),
        0x28 => Some(("L", Operand::Constant(second.into(), Width::Byte, Style::Hex))),
        0x10 => small("BLD", second),
        0x11 => small("INC", second),
        0x19 => small("DEC", second),
        0x61 => small("SLW", second),
        0x69 => small("SRW", second),
        0x29 => small("SLD", second),
        0x71 => small("SSD", second),
        0x64 => small("RLD", second),
        0x74 => small("RRD", second),
        0xFE if second >= 0xC0 => small("SRD", second & 0x3F),
        0x68 if second & 0xF == 1 => small("SSI", second >> 4),
        0xFF => Some((pick(CHECKS, second & 0xF)?, Operand::Word(pick(CONDITIONS, second >> 4)?))),
        _ => None,
    }
}

/// Reads the words behind the first.
struct Decoder<'a, 'b> {
    offset: usize,
    rest: &'a mut Cursor<'b>,
    is_cut_off: bool,
}

impl Decoder<'_, '_> {
    fn word(&mut self) -> u16 {
        let word = self.rest.big_16();
        self.is_cut_off |= word.is_err();
        word.unwrap_or(0)
    }

    fn constant(&mut self, mnemonic: &'static str, width: Width, style: Style) -> Decoded {
        let mut bits = u32::from(self.word());
        if width == Width::DWord {
            bits = bits << 16 | u32::from(self.word());
        }
        Some((mnemonic, Operand::Constant(bits, width, style)))
    }

    /// The place of a pointer or a number.
    fn holder(&mut self, code: u8, width: Width) -> Option<Address> {
        Some(address(
            "L",
            area(code).filter(|&area| area >= Area::Flag)?,
            self.word().into(),
            width,
        ))
    }

    fn through(&mut self, area: Option<Area>, width: Width, code: u8) -> Operand {
        Operand::RegisterIndirect {
            area,
            width,
            register: register(code),
            offset: Offset(self.word().into()),
        }
    }

    /// The word is 2 for the first parameter, and 2 more for each.
    fn position(&mut self) -> usize {
        match self.word() {
            word if word % 2 == 0 => usize::from(word / 2).wrapping_sub(1),
            _ => usize::MAX,
        }
    }

    fn jump(&mut self, mnemonic: &'static str) -> Decoded {
        let words = isize::from(self.word() as i16);
        Some((mnemonic, Operand::Jump(self.offset.wrapping_add_signed(2 * words))))
    }

    fn long(&mut self, first: u8, second: u8) -> Decoded {
        let (high, low) = (second >> 4, second & 0xF);
        let is_second_of_pair = usize::from(high >= 8);
        match (first, second) {
            (0x58, 0) => self.constant("+", Width::Word, Style::Integer),
            (0x60, 5) => self.constant("+", Width::DWord, Style::Integer),
            (0x68, 0x34 | 0x44 | 0x54) => {
                self.constant(pick(&["AW", "OW", "XOW"], high - 3)?, Width::Word, Style::Hex)
            }
            (0x68, 0x36 | 0x46 | 0x56) => {
                self.constant(pick(&["AD", "OD", "XOD"], high - 3)?, Width::DWord, Style::Hex)
            }
            (0x30 | 0x38, _) => {
                self.load_constant(if first == 0x30 { Width::Word } else { Width::DWord }, second)
            }
            (0x70, 0x08) => self.jump("LOOP"),
            (0x70, 0x0B) => self.jump("JU"),
            // Its label follows the jumps that it counts.
            (0x70, 0x09) => {
                Some(("JL", Operand::Jump(self.offset + 4 + 4 * usize::from(self.word()))))
            }
            (0xFF, _) if low == 8 => self.jump(pick(JUMPS, high)?),
            (0x00 | 0x01 | 0x05 | 0x09 | 0x41 | 0x49, _) if low < 8 => {
                let pair = match first {
                    0x00 => ["A", "AN"],
                    0x01 => ["O", "ON"],
                    0x05 => ["X", "XN"],
                    0x09 => ["S", "R"],
                    0x41 => ["=", ""],
                    _ => ["FP", "FN"],
                };
                Some((pick(&pair, high >> 3)?, bit(bit_area(high & 7)?, self.word().into(), low)))
            }
            (0x7E, _) if low < 8 => {
                let (mnemonic, width) = access(low)?;
                Some((
                    mnemonic,
                    Operand::Address(address(mnemonic, area(high)?, self.word().into(), width)),
                ))
            }
            (0x51 | 0x58 | 0x59, _) => {
                let four = match first {
                    0x51 => ["A", "O", "AN", "ON"],
                    0x58 => ["X", "S", "XN", "R"],
                    _ => ["=", "FP", "", "FN"],
                };
                let mnemonic = pick(&four, low >> 3 | high >> 3 << 1)?;
                let access = address(mnemonic, bit_area(low & 7)?, 0, Width::Bit);
                Some((
                    mnemonic,
                    Operand::MemoryIndirect {
                        access,
                        pointer: self.holder(high & 7, Width::DWord)?,
                    },
                ))
            }
            (0xBA, _) | (0xBB, _) => {
                let width = match (first, low < 8) {
                    (0xBA, true) => Width::Byte,
                    (0xBB, true) => Width::Word,
                    (0xBB, false) => Width::DWord,
                    _ => return None,
                };
                let mnemonic = ["L", "T"][is_second_of_pair];
                let access = address(mnemonic, area(low & 7)?, 0, width);
                Some((
                    mnemonic,
                    Operand::MemoryIndirect {
                        access,
                        pointer: self.holder(high & 7, Width::DWord)?,
                    },
                ))
            }
            (0x79, _) => {
                let mnemonic = pick([CHECKS, COILS][is_second_of_pair], low & 7)?;
                Some((mnemonic, self.through(Some(bit_area(high & 7)?), Width::Bit, low)))
            }
            (0xBE, _) => {
                let (mnemonic, width) = access(low & 7)?;
                Some((mnemonic, self.through(Some(area(high)?), width, low)))
            }
            (0xBF, _) => {
                let (list, kind) =
                    [(TIMER, BlockKind::Timer), (COUNTER, BlockKind::Counter)][is_second_of_pair];
                Some((
                    pick(list, low)?,
                    Operand::Computed(kind, self.holder(high & 7, Width::Word)?),
                ))
            }
            (0xFB, _) => self.miscellaneous(high, low),
            (0xFE, _) => self.address_register(high, low),
            _ => None,
        }
    }

    fn load_constant(&mut self, width: Width, code: u8) -> Decoded {
        let style = match (code, width) {
            (0, Width::Word) | (7, _) => Style::Hex,
            (1, Width::DWord) => Style::Real,
            (2, _) => Style::Binary,
            (3, _) => Style::Integer,
            (4, Width::DWord) => Style::Pointer,
            (5, _) => Style::Characters,
            (6, _) => Style::Bytes,
            (8, Width::Word) => Style::Count,
            (9, Width::DWord) => Style::Time,
            (0xA, Width::Word) => Style::Date,
            (0xB, Width::DWord) => Style::TimeOfDay,
            (0xC, Width::Word) => Style::S5Time,
            _ => return None,
        };
        self.constant("L", width, style)
    }

    /// Access across areas, blocks, an FC's parameters, and high-numbered timers and counters.
    fn miscellaneous(&mut self, high: u8, low: u8) -> Decoded {
        let mnemonic = match (high, low) {
            (0, _) => {
                return access(low & 7)
                    .map(|(mnemonic, width)| (mnemonic, self.through(None, width, low)));
            }
            (1 | 2, _) => {
                let mnemonic = pick(if high == 1 { CHECKS } else { COILS }, low & 7)?;
                return Some((mnemonic, self.through(None, Width::Bit, low)));
            }
            (3..=6, _) => {
                let (mnemonic, kind) = block_use(low)?;
                return Some((mnemonic, Operand::Computed(kind, self.holder(high, Width::Word)?)));
            }
            (7 | 0xE | 0xF, _) => {
                let (mnemonic, kind) = match (high, low) {
                    (7, 4) => ("UC", BlockKind::Sfc),
                    (7, 6) => ("UC", BlockKind::Sfb),
                    (7, _) => block_use(low)?,
                    (0xE, _) => (pick(TIMER, low)?, BlockKind::Timer),
                    _ => (pick(COUNTER, low)?, BlockKind::Counter),
                };
                return Some((mnemonic, Operand::Numbered(kind.numbered(self.word()))));
            }
            (0xC, 0xB) => return Some(("L", Operand::ParameterPointer(self.position()))),
            (8, _) => pick(CHECKS, low)?,
            (9, _) => pick(COILS, low)?,
            (0xA, _) => pick(TIMER, low)?,
            (0xB, _) => pick(COUNTER, low)?,
            (0xC, ..8) => access(low)?.0,
            (0xD, 0 | 2 | 8 | 9) => block_use(low)?.0,
            _ => return None,
        };
        Some((mnemonic, Operand::Parameter(self.position())))
    }

    fn address_register(&mut self, high: u8, low: u8) -> Decoded {
        let of_register = |names: [&'static str; 2]| names[usize::from(low >> 3)];
        let mnemonic = match (high, low & 7) {
            (0, 2) => {
                return self.constant(of_register(["+AR1", "+AR2"]), Width::Word, Style::Pointer);
            }
            (0, 3) => {
                return self.constant(of_register(["LAR1", "LAR2"]), Width::DWord, Style::Pointer);
            }
            (_, 3) => of_register(["LAR1", "LAR2"]),
            (_, 7) => of_register(["TAR1", "TAR2"]),
            _ => return None,
        };
        Some((mnemonic, Operand::Address(self.holder(high, Width::DWord)?)))
    }
}
