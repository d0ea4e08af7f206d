//! The jobs that read and write memory.

use stlc_runtime::data::{Address, Area, Offset, Width, bcd};
use stlc_runtime::{Cpu, TagPlace};

use super::{BAD_SIZE, Error, NOT_SUPPORTED};
use crate::network::{Fields, word};
use crate::{Change, Refusal, Station};

/// What became of one item.
type Code = u8;
pub(super) const SUCCESS: Code = 0xFF;
const NOT_ALLOWED: Code = 0x03;
const OUT_OF_RANGE: Code = 0x05;
const BAD_TYPE: Code = 0x06;
const BAD_DATA: Code = 0x07;
pub(super) const NO_SUCH_OBJECT: Code = 0x0A;

const BIT: u8 = 0x01;
const CHAR: u8 = 0x03;
const REAL: u8 = 0x08;
/// Each is a type and an area.
const COUNTER: u8 = 0x1C;
const TIMER: u8 = 0x1D;

// How a data item counts its length.
const ONE_BIT: u8 = 0x03;
const BITS: u8 = 0x04;
const INTEGER_BITS: u8 = 0x05;
const REAL_BYTES: u8 = 0x07;
pub(super) const OCTETS: u8 = 0x09;

struct Item {
    ty: u8,
    count: u16,
    db: u16,
    area: u8,
    address: u32,
}

fn items(count: u8, bytes: &[u8]) -> Result<Vec<Item>, Error> {
    let mut fields = Fields(bytes);
    let mut item = || {
        let [0x12, 0x0A, 0x10, ty] = fields.array()? else { return None };
        let (count, db, [area, high, middle, low]) =
            (fields.word()?, fields.word()?, fields.array()?);
        Some(Item { ty, count, db, area, address: u32::from_be_bytes([0, high, middle, low]) })
    };
    (0..count).map(|_| item().ok_or(NOT_SUPPORTED)).collect()
}

impl Item {
    fn length(&self) -> Result<usize, Code> {
        let size = match self.ty {
            _ if self.count == 0 => return Err(OUT_OF_RANGE),
            _ if matches!(self.area, COUNTER | TIMER) => 2,
            BIT if self.count == 1 => 1,
            0x02 | CHAR => 1,
            0x04 | 0x05 => 2,
            0x06 | 0x07 | REAL => 4,
            _ => return Err(BAD_TYPE),
        };
        Ok(size * usize::from(self.count))
    }

    fn address(&self, cpu: &Cpu, is_write: bool) -> Result<Address, Code> {
        let (offset, width) =
            (Offset(self.address), if self.ty == BIT { Width::Bit } else { Width::Byte });
        let address = match self.area {
            0x80 if width != Width::Bit => {
                Address { is_output: is_write, ..Address::new(Area::Peripheral, offset, width) }
            }
            0x81 => Address::new(Area::Input, offset, width),
            0x82 => Address::new(Area::Output, offset, width),
            0x83 => Address::new(Area::Flag, offset, width),
            0x84 | 0x85 if cpu.data_block(self.db).is_some() => {
                Address::in_db(self.db, offset, width)
            }
            _ => return Err(NO_SUCH_OBJECT),
        };
        let is_there = cpu.read_bytes(address, self.length()? as u32).is_some();
        if is_there && (width == Width::Bit || offset.bit() == 0) {
            Ok(address)
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// Of timers or counters.
    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.address..self.address + u32::from(self.count)
    }

    /// How its length is counted, and its bytes.
    fn read(&self, cpu: &Cpu) -> Result<(u8, Vec<u8>), Code> {
        let length = self.length()?;
        if let COUNTER | TIMER = self.area {
            let words = self.numbers().map(|number| match (self.area, number.try_into().ok()?) {
                (TIMER, number) => cpu.read_bits(TagPlace::Timer(number)),
                (_, number) => cpu.read_bits(TagPlace::Counter(number)).map(bcd::encode),
            });
            let words: Option<Vec<_>> = words.map(|bits| Some(word(bits? as usize))).collect();
            return Ok((OCTETS, words.ok_or(OUT_OF_RANGE)?.concat()));
        }
        let address = self.address(cpu, false)?;
        let bytes = cpu.read_bytes(address, length as u32).ok_or(OUT_OF_RANGE)?;
        Ok(match self.ty {
            BIT => (ONE_BIT, vec![Width::Bit.read(bytes, address.offset.bit()) as u8]),
            REAL => (REAL_BYTES, bytes.to_vec()),
            CHAR => (OCTETS, bytes.to_vec()),
            _ => (BITS, bytes.to_vec()),
        })
    }

    fn changes(&self, bytes: &[u8], cpu: &Cpu) -> Result<Vec<Change>, Code> {
        if bytes.len() != self.length()? {
            return Err(BAD_DATA);
        }
        let is_read_only = cpu
            .program()
            .image()
            .data_block(self.db)
            .is_some_and(|block| block.attributes.read_only);
        match self.area {
            TIMER => Err(NOT_ALLOWED),
            0x84 | 0x85 if is_read_only => Err(NOT_ALLOWED),
            COUNTER => {
                let counts =
                    bytes.chunks(2).map(|digits| format!("{:04x}", Width::Word.read(digits, 0)));
                Ok(self
                    .numbers()
                    .zip(counts)
                    .map(|(number, count)| Change::Set {
                        tag: format!("%C{number}"),
                        value: format!("C#{count}"),
                    })
                    .collect())
            }
            _ if self.ty == BIT => {
                Ok(vec![Change::bit(self.address(cpu, true)?, bytes[0] & 1 != 0)])
            }
            _ => Ok(vec![Change::bytes(self.address(cpu, true)?, bytes)]),
        }
    }
}

pub(super) fn read(
    count: u8,
    specifications: &[u8],
    room: usize,
    cpu: &Cpu,
) -> Result<Vec<u8>, Error> {
    let mut data = Vec::new();
    for item in items(count, specifications)? {
        data.resize(data.len().next_multiple_of(2), 0);
        if data.len() + 4 + item.length().unwrap_or(0) > room {
            return Err(BAD_SIZE);
        }
        match item.read(cpu) {
            Ok((unit, bytes)) => data.extend(
                [
                    &[SUCCESS, unit],
                    &word(bytes.len() * if unit == BITS { 8 } else { 1 }),
                    &bytes[..],
                ]
                .concat(),
            ),
            Err(code) => data.extend([code, 0, 0, 0]),
        }
    }
    Ok(data)
}

pub(super) fn write(
    count: u8,
    specifications: &[u8],
    data: &[u8],
    station: &mut Station,
) -> Result<Vec<u8>, Error> {
    let items = items(count, specifications)?;
    // Clients differ in whether they pad odd items, and only the total length tells.
    let is_padded =
        data.len() != items.iter().map(|item| 4 + item.length().unwrap_or(0)).sum::<usize>();
    let mut fields = Fields(data);
    let mut value = || {
        let ([_, unit], length) = (fields.array()?, usize::from(fields.word()?));
        let bytes = fields.take(if matches!(unit, ONE_BIT | BITS | INTEGER_BITS) {
            length.div_ceil(8)
        } else {
            length
        })?;
        fields.take(usize::from(is_padded) & bytes.len());
        Some(bytes)
    };
    let values: Vec<_> = items.iter().map(|_| value().ok_or(BAD_SIZE)).collect::<Result<_, _>>()?;
    let codes = items.iter().zip(values).map(|(item, bytes)| {
        match item.changes(bytes, station.cpu()).map(|changes| station.request(changes)) {
            Ok(Ok(())) => SUCCESS,
            Ok(Err(Refusal::ReadOnly)) => NOT_ALLOWED,
            Ok(Err(Refusal::Invalid(_))) => OUT_OF_RANGE,
            Err(code) => code,
        }
    });
    Ok(codes.collect())
}
