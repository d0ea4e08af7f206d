//! Blocks in the form in which they travel to and from a CPU. A `.wld` file is many in a row.

use stlc_runtime::data::BlockKind;

use super::{PROTECTED, hardware};
use crate::bytes::Cursor;
use crate::program::block_kind;
use crate::{Block, Error, Flaw, Language, Program};

const MARK: [u8; 2] = [0x70, 0x70];
const HEADER_BYTES: usize = 36;
const FOOTER_BYTES: usize = 36;

pub(super) fn starts(bytes: &[u8]) -> bool {
    bytes.len() >= HEADER_BYTES
        && bytes.starts_with(&MARK)
        && bytes[8] == 0
        && block_kind(bytes[5].into()).is_some()
}

pub(super) fn add_all(file: &str, bytes: &[u8], program: &mut Program) -> Result<(), Error> {
    let mut rest = Cursor(bytes);
    // A memory card's file is filled up to its size.
    let is_filling =
        |bytes: &[u8]| [0, 0xFF].iter().any(|filler| bytes.iter().all(|byte| byte == filler));
    while rest.0.len() == bytes.len() || !is_filling(rest.0) {
        let position = bytes.len() - rest.0.len();
        let added = if starts(rest.0) {
            add(file, &mut rest, program)
        } else {
            Err(Flaw::NoContainer(position))
        };
        added.map_err(|flaw| Error::Damaged(file.to_owned(), flaw))?;
    }
    Ok(())
}

fn add(file: &str, rest: &mut Cursor, program: &mut Program) -> Result<(), Flaw> {
    let mut header = *rest;
    let [_, _, version, attributes, language, kind] = header.array()?;
    let id = block_kind(kind.into()).unwrap_or(BlockKind::Sdb).numbered(header.big_16()?);
    let length = (header.big_32()? as usize).max(HEADER_BYTES + FOOTER_BYTES);
    let mut block = Block {
        file: file.to_owned(),
        language: Language::of_code(language.into()),
        attributes,
        is_code_version_1: version == 0,
        is_protected: header.big_32()? == PROTECTED,
        ..Block::default()
    };
    let whole = rest.take(length).or_else(|_| rest.take(rest.0.len()))?;
    if let Err(flaw) = fill(&mut block, whole, length) {
        block.damage = Some(Error::Damaged(file.to_owned(), flaw));
    }
    match id.kind {
        BlockKind::Sdb if id.number == 0 => {
            program.hardware = Some(hardware::of_records(&block.contents)?)
        }
        // Of a system block there is only the interface.
        BlockKind::Sdb | BlockKind::Sfc | BlockKind::Sfb => {}
        _ if program.blocks.insert(id, block).is_some() => return Err(Flaw::Twice(id)),
        _ => {}
    }
    Ok(())
}

fn fill(block: &mut Block, whole: &[u8], length: usize) -> Result<(), Flaw> {
    let mut parts = Cursor::at(whole.get(..length - FOOTER_BYTES).ok_or(Flaw::CutOff)?, 28);
    let [interface, networks, local, contents] = [(); 4].map(|()| parts.big_16());
    block.local_bytes = local?;
    block.contents = parts.take(contents?.into())?.to_vec();
    block.interface = parts.take(interface?.into())?.to_vec();
    block.networks = parts.take(networks?.into())?.to_vec();
    block.checksum = Cursor::at(whole, length - 10).little_16()?;
    Ok(())
}
