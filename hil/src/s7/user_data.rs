//! The user data services: system status lists, the block directory and the clock.

use stlc_runtime::data::BlockKind;
use stlc_runtime::data::time::Moment;
use stlc_runtime::{Cpu, Mode};

use super::variables::{NO_SUCH_OBJECT, OCTETS, SUCCESS};
use super::{Error, MAX_PDU, NOT_SUPPORTED, PROTECTED, Reply, Session};
use crate::network::{Fields, MAX_CONNECTIONS, word};
use crate::{Change, Station};

const BLOCKS: u8 = 3;
const CPU_FUNCTIONS: u8 = 4;
const CLOCK: u8 = 7;

const NO_SUCH_BLOCK: Error = 0xD209;
const NO_BLOCKS: Error = 0xD20E;
const NO_SUCH_LIST: Error = 0xD401;
const BAD_DATE: Error = 0xDC01;

/// The PDU's header, the parameters and the data's header.
const HEADER_BYTES: usize = 10 + 12 + 4;

/// Each kind with its code in the directory, and its code in a block's header.
const KINDS: [(BlockKind, u8, u8); 7] = [
    (BlockKind::Ob, b'8', 0x08),
    (BlockKind::Fb, b'E', 0x0E),
    (BlockKind::Fc, b'C', 0x0C),
    (BlockKind::Db, b'A', 0x0A),
    (BlockKind::Sdb, b'B', 0x0B),
    (BlockKind::Sfc, b'D', 0x0D),
    (BlockKind::Sfb, b'F', 0x0F),
];

impl Session {
    pub(super) fn user_data(
        &mut self,
        parameters: &[u8],
        data: &[u8],
        station: &mut Station,
    ) -> Option<Reply> {
        let [0x00, 0x01, 0x12, _, _, group, function, sequence] = Fields(parameters).array()?
        else {
            return None;
        };
        let (group, argument) = (group & 0x0F, data.get(4..).unwrap_or_default());
        let asks_for_more = parameters.len() > 8 && argument.is_empty() && !self.unsent.is_empty();
        let outcome = match (group, function, argument) {
            _ if asks_for_more => Ok(std::mem::take(&mut self.unsent)),
            (CPU_FUNCTIONS, 1, &[id_high, id_low, index_high, index_low]) => {
                status_list([id_high, id_low], [index_high, index_low], station.cpu())
            }
            (BLOCKS, 1, _) => Ok(KINDS
                .iter()
                .flat_map(|&(kind, code, _)| {
                    [[b'0', code], word(numbers(kind, station.cpu()).len())]
                })
                .flatten()
                .collect()),
            (BLOCKS, 2, &[_, code, ..]) => block_list(code, station.cpu()),
            (BLOCKS, 3, &[_, code, ref name @ ..]) => {
                block_information(code, name, station.cpu()).ok_or(NO_SUCH_BLOCK)
            }
            (CLOCK, 1, _) => {
                let bytes = station.cpu().date_and_time().to_bytes();
                Ok([&[0, if bytes[0] < 0x90 { 0x20 } else { 0x19 }], &bytes[..]].concat())
            }
            (CLOCK, 2, &[_, _, ref bytes @ ..]) => set_clock(bytes, station),
            _ => Err(NOT_SUPPORTED),
        };
        let (error, mut bytes) =
            outcome.map_or_else(|error| (error, Vec::new()), |bytes| (0, bytes));
        // A block list is cut between its entries of four bytes.
        self.unsent = bytes.split_off(bytes.len().min((self.pdu_size - HEADER_BYTES) / 4 * 4));
        let has_more = u8::from(!self.unsent.is_empty());
        let parameters = [
            0x00,
            0x01,
            0x12,
            0x08,
            0x12,
            0x80 | group,
            function,
            sequence.max(1),
            has_more | u8::from(asks_for_more),
            has_more,
        ];
        let head = if bytes.is_empty() { [NO_SUCH_OBJECT, 0] } else { [SUCCESS, OCTETS] };
        Some((
            [&parameters[..], &error.to_be_bytes()].concat(),
            [&head, &word(bytes.len()), &bytes[..]].concat(),
        ))
    }
}

fn set_clock(bytes: &[u8], station: &mut Station) -> Result<Vec<u8>, Error> {
    let moment = bytes.try_into().ok().and_then(Moment::from_bytes).ok_or(BAD_DATE)?;
    station.request(vec![Change::SetClock(moment)]).or(Err(PROTECTED)).and(Ok(Vec::new()))
}

fn record(length: usize, parts: &[&[u8]]) -> Vec<u8> {
    let mut bytes = parts.concat();
    bytes.resize(length, 0);
    bytes
}

fn status_list(id: [u8; 2], index: [u8; 2], cpu: &Cpu) -> Result<Vec<u8>, Error> {
    // Clients decide from the order code what they may ask, so it is an S7-300's.
    let module = |index, version: &[u8]| {
        record(28, &[&[0, index], b"6ES7 315-2EH14-0AB0 ", &[0, 0xC0], version])
    };
    let modules =
        || vec![module(1, &[0, 1, 0, 1]), module(6, &[0, 1, 0, 1]), module(7, b"V\x03\x02\x00")];
    let names = [
        (1, "stlc"),
        (2, "stlc soft PLC"),
        (3, ""),
        (4, "stlc"),
        (5, env!("CARGO_PKG_VERSION")),
        (7, "CPU 315-2 PN/DP"),
    ];
    let names =
        || names.iter().map(|&(index, text)| record(34, &[&[0, index], text.as_bytes()])).collect();
    let chosen = |records: Vec<Vec<u8>>| {
        records.into_iter().filter(|record| record.starts_with(&index)).collect()
    };
    let records: Vec<Vec<u8>> = match (u16::from_be_bytes(id), u16::from_be_bytes(index)) {
        (0x0000, _) => [0x0000, 0x0011, 0x0111, 0x001C, 0x011C, 0x0131, 0x0424]
            .map(|id| word(id).to_vec())
            .to_vec(),
        (0x0011, _) => modules(),
        (0x0111, _) => chosen(modules()),
        (0x001C, _) => names(),
        (0x011C, _) => chosen(names()),
        (0x0131, 1) => vec![record(
            40,
            &[
                &index,
                &word(MAX_PDU),
                &word(MAX_CONNECTIONS),
                &187_500u32.to_be_bytes(),
                &187_500u32.to_be_bytes(),
            ],
        )],
        (0x0424, _) => {
            let state = if cpu.mode() == Mode::Run {
                [0x43, 0x02, 0xFF, 0x08]
            } else {
                [0x43, 0x04, 0xFF, 0x04]
            };
            vec![record(20, &[&state, &[0; 8], &cpu.date_and_time().to_bytes()])]
        }
        _ => Vec::new(),
    };
    let length = records.first().ok_or(NO_SUCH_LIST)?.len();
    Ok([[id, index, word(length), word(records.len())].concat(), records.concat()].concat())
}

fn numbers(kind: BlockKind, cpu: &Cpu) -> Vec<u16> {
    let code = cpu
        .program()
        .image()
        .blocks
        .iter()
        .filter(|block| block.id.kind == kind)
        .map(|block| block.id.number);
    let mut numbers = if kind == BlockKind::Db { cpu.data_block_numbers() } else { code.collect() };
    numbers.sort_unstable();
    numbers
}

fn language(kind: BlockKind) -> u8 {
    if kind == BlockKind::Db { 0x05 } else { 0x01 }
}

fn block_list(code: u8, cpu: &Cpu) -> Result<Vec<u8>, Error> {
    let &(kind, ..) = KINDS.iter().find(|kind| kind.1 == code).ok_or(NOT_SUPPORTED)?;
    let entries: Vec<u8> = numbers(kind, cpu)
        .into_iter()
        .flat_map(|number| [number.to_be_bytes(), [0x22, language(kind)]])
        .flatten()
        .collect();
    if entries.is_empty() { Err(NO_BLOCKS) } else { Ok(entries) }
}

/// There is no MC7 code here, so a code block's size is 0.
fn block_information(code: u8, name: &[u8], cpu: &Cpu) -> Option<Vec<u8>> {
    let &(kind, _, header_code) = KINDS.iter().find(|kind| kind.1 == code)?;
    let number: u16 = str::from_utf8(name.get(..5)?)
        .ok()?
        .parse()
        .ok()
        .filter(|number| numbers(kind, cpu).contains(number))?;
    let size = cpu.data_block(number).filter(|_| kind == BlockKind::Db).map_or(0, <[u8]>::len);
    let head =
        [0x01, 0x00, 0x00, 0x4A, 0x22, 0x00, b'p', b'p', 0x01, 0x01, language(kind), header_code];
    // The zeros are the protection, two time stamps and three lengths.
    Some(record(
        78,
        &[&head, &number.to_be_bytes(), &(size as u32).to_be_bytes(), &[0; 22], &word(size)],
    ))
}
