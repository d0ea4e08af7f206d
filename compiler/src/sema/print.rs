//! `--emit symbols`: the symbol table, and where every variable lies.

use std::fmt::Write;

use stlc_runtime::SymbolTarget;
use stlc_runtime::data::{BlockKind, Offset, StructType, Type, TypeTable};

use super::Program;

pub fn symbols(program: &Program) -> String {
    let (mut text, types) = (String::new(), &program.tags.types);
    for symbol in program.tags.symbols.values() {
        _ = match symbol.target {
            SymbolTarget::Memory(address, ty) => {
                writeln!(text, "\"{}\" = {address} : {}", symbol.name, ty.name())
            }
            SymbolTarget::Constant(ty, bits) => {
                writeln!(text, "\"{}\" = 16#{bits:X} : {}", symbol.name, ty.name())
            }
            SymbolTarget::Block(id) => writeln!(text, "\"{}\" = {id}", symbol.name),
        };
    }
    for (number, &ty) in &program.tags.data_block_types {
        _ = writeln!(text, "DB {number}: {} bytes", types.bytes(ty));
        if let Some(structure) = types.structure(ty) {
            members(&mut text, types, structure, "DB", Offset(0), 1);
        }
    }
    for block in &program.blocks {
        _ = writeln!(text, "{block}: {} bytes of local data", block.frame_bytes);
        if block.id.kind.has_instance() {
            members(&mut text, types, &block.interface, "DI", Offset(0), 1);
        } else if block.id.kind != BlockKind::Ob {
            for field in &block.interface.fields {
                _ = writeln!(
                    text,
                    "  {:<12} {} : {}",
                    format!("{:?} {}", field.section, field.offset.0),
                    field.name,
                    types.name(field.ty)
                );
            }
        }
        members(&mut text, types, &block.temporaries, "L", Offset(0), 1);
    }
    text
}

fn members(
    text: &mut String,
    types: &TypeTable,
    structure: &StructType,
    area: &str,
    start: Offset,
    depth: usize,
) {
    for field in &structure.fields {
        let offset = start + field.offset;
        let name = format!("{}{}", "  ".repeat(depth - 1), field.name);
        _ = writeln!(
            text,
            "  {:<12} {name} : {}",
            format!("{area} {offset}"),
            types.name(field.ty)
        );
        let stored = if field.holds_reference() { Type::Pointer } else { field.ty };
        if let Some(inner) = types.structure(stored).filter(|inner| inner.bytes > 0) {
            members(text, types, inner, area, offset, depth + 1);
        }
    }
}
