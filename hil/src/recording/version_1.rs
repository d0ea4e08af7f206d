//! What the names, the values and the fingerprint of a version 1 recording mean.

use stlc_runtime::data::{Elementary, Literal, Value};
use stlc_runtime::image::{Image, checksum};
use stlc_runtime::{Given, Tag, TagError, TagTable, Typing, ValueError};

/// An address wins over a symbol of the same spelling, and has only the type of its width.
pub(crate) fn resolve(name: &str, tags: &TagTable) -> Result<Tag, TagError> {
    let tag = tags.resolve(&format!("%{}", name.trim())).or_else(|_| tags.resolve(name))?;
    Ok(match tag.place.address() {
        Some(address) if tag.typing == Typing::Addressed => {
            Tag { name: tag.name, ..Tag::bits_at(address) }
        }
        _ => tag,
    })
}

/// As a constant in a source is read, and with text in Latin-1.
pub(crate) fn parse_value(text: &str, tag: &Tag) -> Result<Value, ValueError> {
    let escape = |character: char| match u8::try_from(character) {
        Ok(byte @ 0x80..) => format!("${byte:02X}"),
        _ => character.to_string(),
    };
    let text: String = text.trim().chars().map(escape).collect();
    let literal = match text.parse()? {
        Given::Count(count) if tag.ty == Elementary::Int.into() => Literal::Integer(count.into()),
        _ => Literal::parse(&text).map_err(ValueError::Misspelt)?,
    };
    literal.to_value(tag.ty, tag.code_page).map_or_else(|| tag.parse_value(&text), Ok)
}

/// It covers the blocks' lengths and the initial data.
pub(super) fn fingerprint(image: &Image) -> u32 {
    let code = image.blocks.iter().map(|block| format!("{} {};", block.id, block.statements));
    let data = image
        .data_blocks
        .iter()
        .map(|block| format!("{} {};", block.number, checksum(&block.initial)));
    let mut parts: Vec<String> = code.chain(data).collect();
    parts.sort();
    checksum(parts.concat().as_bytes())
}
