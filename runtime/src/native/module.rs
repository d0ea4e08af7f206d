//! Lays out an object's code and unwind data as a linker would. Every reference in the result is
//! relative, so it is right at any address.

use std::ops::Range;

use object::{
    File, Object, ObjectSection, ObjectSymbol, Relocation, RelocationKind, RelocationTarget,
    Section, SymbolIndex,
};

use crate::image;

/// An object has either the first or the other two. The `object` crate finds Mach-O's `__eh_frame`
/// under ELF's name.
const UNWIND_SECTIONS: [&str; 3] = [".eh_frame", ".pdata", ".xdata"];
const SECTION_ALIGNMENT: usize = 8;
/// An entry of length zero ends an `.eh_frame`. Objects leave it to the linker.
const TERMINATOR: [u8; 4] = [0; 4];

pub(super) struct Module {
    /// The code comes first.
    pub bytes: Vec<u8>,
    /// Where `.eh_frame` or `.pdata` lies, without the terminator.
    pub unwind_table: Range<usize>,
    /// Of the sections as the file has them.
    pub checksum: u32,
}

struct Placed<'data, 'file> {
    section: Section<'data, 'file>,
    range: Range<usize>,
}

impl Module {
    /// Gives nothing if the file is damaged.
    pub fn link(file: &File, code: &[u8]) -> Option<Self> {
        let mut bytes = code.to_vec();
        let mut checksum = image::checksum(code);
        let text = Placed { section: file.section_by_name(".text")?, range: 0..code.len() };
        let mut layout = vec![text];
        for section in UNWIND_SECTIONS.iter().filter_map(|name| file.section_by_name(name)) {
            let data = section.data().ok()?;
            checksum ^= image::checksum(data);
            let start = bytes.len().next_multiple_of(SECTION_ALIGNMENT);
            bytes.resize(start, 0);
            bytes.extend(data);
            layout.push(Placed { section, range: start..bytes.len() });
        }
        bytes.extend(TERMINATOR);

        let tables = &layout[1..];
        for table in tables {
            for (offset, relocation) in table.section.relocations() {
                let place = (table.range.start as u64).checked_add(offset)?;
                let value = resolve(file, &layout, &relocation, place)?;
                let onward = bytes[table.range.clone()].get_mut(offset as usize..)?;
                patch(onward, &relocation, value)?;
            }
        }
        let unwind_table = tables.first().map_or(0..0, |table| table.range.clone());
        Some(Self { bytes, unwind_table, checksum })
    }
}

/// From the start of the module.
fn address(file: &File, layout: &[Placed], symbol: SymbolIndex) -> Option<u64> {
    let symbol = file.symbol_by_index(symbol).ok()?;
    let section = symbol.section_index()?;
    let placed = layout.iter().find(|placed| placed.section.index() == section)?;
    let offset = symbol.address().checked_sub(placed.section.address())?;
    offset.checked_add(placed.range.start as u64)
}

fn resolve(file: &File, layout: &[Placed], relocation: &Relocation, place: u64) -> Option<u64> {
    let RelocationTarget::Symbol(target) = relocation.target() else { return None };
    let origin = match (relocation.kind(), relocation.subtractor()) {
        (RelocationKind::Relative, None) => place,
        (RelocationKind::ImageOffset, None) => 0,
        (RelocationKind::Absolute, Some(label)) => address(file, layout, label)?,
        _ => return None,
    };
    let distance = address(file, layout, target)?.wrapping_sub(origin);
    Some(distance.wrapping_add_signed(relocation.addend()))
}

/// Adds to the field at the start of `bytes`. It holds the addend, or zero in ELF.
fn patch(bytes: &mut [u8], relocation: &Relocation, value: u64) -> Option<()> {
    let width = usize::from(relocation.size() / 8);
    let field = bytes.get_mut(..width)?;
    let mut addend = [0; 8];
    addend.get_mut(..width)?.copy_from_slice(field);
    let sum = u64::from_le_bytes(addend).wrapping_add(value);
    field.copy_from_slice(&sum.to_le_bytes()[..width]);
    Some(())
}
