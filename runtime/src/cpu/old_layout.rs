//! Carries a data block over from the layout of stlc 0.1, member by member.
//!
//! That padded every STRING to an even length, and declared some SFBs otherwise than STEP 7 does.

use crate::data::{
    BlockId, BlockKind, Elementary, Field, Offset, StructType, Type, TypeTable, Width,
};

fn system_block(structure: &StructType) -> Option<u16> {
    let id = BlockId::parse(structure.name.as_deref()?.split(" \"").next()?)?;
    (id.kind == BlockKind::Sfb).then_some(id.number)
}

fn lacked_index(number: u16) -> bool {
    matches!(number, 8 | 9 | 12..=15)
}

/// Only their names and types are as they were, which is what a layout's checksum covers.
pub(crate) fn declarations(types: &TypeTable) -> TypeTable {
    let mut old = types.clone();
    for structure in &mut old.structs {
        let Some(number) = system_block(structure) else { continue };
        let fields = &mut structure.fields;
        let index = fields.pop_if(|last| {
            last.name == "INDEX" && (lacked_index(number) || matches!(number, 33..=35))
        });
        if let (Some(index), 33..=35) = (index, number) {
            let own = [("HAS_SENT", Elementary::Bool), ("SENT_SIGNALS", Elementary::Byte)];
            fields.extend(own.map(|(name, ty)| Field {
                name: name.to_owned(),
                ty: ty.into(),
                ..index.clone()
            }));
        }
        for field in fields.iter_mut().filter(|_| number == 32) {
            match field.name.strip_prefix("OUT").map(str::parse::<u8>) {
                Some(Ok(output)) => field.name = format!("OUT{}", output + 1),
                _ if field.name == "PREV_TIME" => field.ty = Elementary::Time.into(),
                _ => {}
            }
        }
    }
    old
}

/// `new` has the block's initial values. `None` if `old` is not of the length that it had.
pub(super) fn carry(types: &TypeTable, ty: Type, old: &[u8], mut new: Vec<u8>) -> Option<Vec<u8>> {
    let bits = Carrier { types, old, new: &mut new }.part(ty, Offset(0), Offset(0))?;
    (bits as usize == 8 * old.len()).then_some(new)
}

struct Carrier<'a> {
    types: &'a TypeTable,
    old: &'a [u8],
    new: &'a mut [u8],
}

impl Carrier<'_> {
    /// Gives the bits that it took in the old layout.
    fn part(&mut self, ty: Type, from: Offset, to: Offset) -> Option<u32> {
        let types = self.types;
        match (types.structure(ty), types.array(ty)) {
            (Some(structure), _) => match system_block(structure) {
                Some(number) if lacked_index(number) => {
                    self.bytes(structure.bytes.checked_sub(2)?, from, to)
                }
                _ => self.members(structure, from, to),
            },
            (_, Some(array)) if array.element.width().is_none() => {
                array.offsets().try_fold(0, |end, offset| {
                    Some(end + self.part(array.element, from + Offset(end), to + offset)?)
                })
            }
            _ if ty.width() == Some(Width::Bit) => {
                let level = Width::Bit
                    .read(self.old.get(from.byte() as usize..=from.byte() as usize)?, from.bit());
                Width::Bit.write(
                    self.new.get_mut(to.byte() as usize..=to.byte() as usize)?,
                    to.bit(),
                    level,
                );
                Some(1)
            }
            _ => self.bytes(types.bytes(ty), from, to).and(Some(types.stride(ty))),
        }
    }

    fn members(&mut self, structure: &StructType, from: Offset, to: Offset) -> Option<u32> {
        let (mut old_end, mut new_end, mut section) = (0_u32, 0, None);
        for field in &structure.fields {
            // One that AT lays over another has no room of its own.
            if field.offset.0 < new_end {
                continue;
            }
            let stored = if field.holds_reference() { Type::Pointer } else { field.ty };
            let starts_section = section.replace(field.section) != Some(field.section);
            let start =
                old_end.next_multiple_of(if starts_section { 16 } else { stored.alignment() });
            old_end = start + self.part(stored, from + Offset(start), to + field.offset)?;
            new_end = field.offset.0 + self.types.bits(stored);
        }
        Some(old_end.next_multiple_of(16))
    }

    fn bytes(&mut self, length: u32, from: Offset, to: Offset) -> Option<u32> {
        let old = self.old.get(from.byte() as usize..)?.get(..length as usize)?;
        self.new.get_mut(to.byte() as usize..)?.get_mut(..old.len())?.copy_from_slice(old);
        Some(8 * length)
    }
}
