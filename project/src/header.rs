//! `stlc build --header`: a program's tags as C accessors.

use std::collections::HashMap;

use stlc_harness::files::HEADER_MARK;
use stlc_runtime::data::{Area, BlockKind, Elementary, Type};
use stlc_runtime::image::Image;
use stlc_runtime::{SymbolTarget, Tag, TagPlace, TagTable};

use crate::Host;

/// Members of data blocks deeper than this are left to `stlc_find_tag`.
const MEMBER_DEPTH: usize = 4;

const OPENING: &str =
    "#pragma once\n#include <stlc.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
const CLOSING: &str = "\n#ifdef __cplusplus\n}\n#endif\n";

/// A tag, and the symbol and members that lead to it.
struct Accessor {
    names: Vec<String>,
    initialiser: String,
    ty: Elementary,
}

pub(crate) fn render(image: &Image, prefix: &str, host: &dyn Host) -> String {
    let mut text = format!("{HEADER_MARK} It changes with the program's layout. */\n{OPENING}");
    if image.native.is_some() {
        let program = format!("return stlc_program_linked({prefix}_run, {prefix}_image);");
        text += &format!("uint32_t {prefix}_run(uint8_t *context, uint32_t function);\n");
        text += &format!("extern const uint8_t {prefix}_image[];\n");
        text += &format!("static inline StlcProgram *{prefix}_program(void) {{ {program} }}\n");
    }
    let accessors = accessors(&image.tags);
    let mut claims: HashMap<String, usize> = HashMap::new();
    for accessor in &accessors {
        *claims.entry(accessor.c_name(is_joined)).or_default() += 1;
    }
    for accessor in &accessors {
        let mut name = accessor.c_name(is_joined);
        // Neither gets the shared name, so that it never moves from one tag to another.
        if claims[&name] > 1 {
            let exact = format!("_{}", accessor.c_name(|_, _| false));
            let tag = accessor.names.join(".");
            host.tell(&format!(
                "warning: several tags would be `{name}` in C, so \"{tag}\" is `{exact}`"
            ));
            name = exact;
        }
        text += &accessor.functions(prefix, &name);
    }
    text + CLOSING
}

/// Whether the character at this position is spelt `_`. A sign does so only between two letters or digits.
fn is_joined(characters: &[char], at: usize) -> bool {
    let is_word_at = |at: Option<usize>| {
        at.and_then(|at| characters.get(at)).is_some_and(|side| side.is_alphanumeric())
    };
    match characters[at] {
        '_' | ' ' => true,
        '.' | '-' => is_word_at(at.checked_sub(1)) && is_word_at(Some(at + 1)),
        _ => false,
    }
}

impl Accessor {
    /// Each character that C lacks is spelt by its number, so a name depends on its own tag alone.
    fn c_name(&self, is_joined: fn(&[char], usize) -> bool) -> String {
        let spell = |name: &String| {
            let characters: Vec<char> = name.chars().collect();
            let spelt =
                characters.iter().enumerate().map(|(at, &character)| match u32::from(character) {
                    _ if character.is_ascii_alphanumeric() => character.to_string(),
                    _ if is_joined(&characters, at) => "_".to_owned(),
                    code @ ..0x100 => format!("_x{code:02X}"),
                    code @ ..0x1_0000 => format!("_u{code:04X}"),
                    code => format!("_U{code:08X}"),
                });
            spelt.collect::<String>()
        };
        self.names.iter().map(spell).collect::<Vec<_>>().join("_")
    }

    fn functions(&self, prefix: &str, name: &str) -> String {
        let c_type = c_type(self.ty);
        let suffix = if self.ty == Elementary::Real { "_real" } else { "" };
        let place = format!("StlcTag tag = {};", self.initialiser);
        let read = format!("{c_type} {prefix}_read_{name}(const StlcCpu *cpu)");
        let write = format!("void {prefix}_write_{name}(StlcCpu *cpu, {c_type} value)");
        format!(
            "\nstatic inline {read} {{ {place} return ({c_type})stlc_get{suffix}(cpu, tag); }}\n\
             static inline {write} {{ {place} stlc_set{suffix}(cpu, tag, value); }}\n"
        )
    }

    fn of(names: Vec<String>, tag: &Tag) -> Option<Self> {
        let Type::Elementary(ty) = tag.ty else { return None };
        Some(Self { names, initialiser: initialiser(tag)?, ty })
    }
}

/// For each symbol, each member of a named data block, and each input and output that has no symbol.
fn accessors(table: &TagTable) -> Vec<Accessor> {
    let mut paths = Vec::new();
    for symbol in table.symbols.values() {
        let ty = match symbol.target {
            SymbolTarget::Block(id) if id.kind == BlockKind::Db => {
                table.data_block_types.get(&id.number).copied()
            }
            SymbolTarget::Block(_) | SymbolTarget::Constant(..) => None,
            SymbolTarget::Memory(_, ty) => Some(ty.into()),
        };
        if let Some(ty) = ty {
            members(table, vec![symbol.name.clone()], ty, &mut paths);
        }
    }
    let named = paths.into_iter().filter_map(|names| {
        let tag = table.resolve(&format!("\"{}\"", names.join("\".\""))).ok()?;
        Accessor::of(names, &tag)
    });
    let unnamed = table.io_tags().into_iter().filter_map(|tag| {
        let address = tag.place.address()?;
        let has_symbol = table.resolve(&format!("\"{}\"", tag.name.trim_matches('"'))).is_ok();
        Accessor::of(vec![address.to_string()], &tag).filter(|_| !has_symbol)
    });
    named.chain(unnamed).collect()
}

fn members(table: &TagTable, names: Vec<String>, ty: Type, paths: &mut Vec<Vec<String>>) {
    let Some(structure) = table.types.structure(ty).filter(|_| names.len() <= MEMBER_DEPTH) else {
        return paths.push(names);
    };
    for field in &structure.fields {
        members(table, [&names[..], std::slice::from_ref(&field.name)].concat(), field.ty, paths);
    }
}

fn initialiser(tag: &Tag) -> Option<String> {
    let TagPlace::Memory(address) = tag.place else { return None };
    let area = match address.area {
        Area::Input => "INPUTS",
        Area::Output => "OUTPUTS",
        Area::Flag => "FLAGS",
        Area::Peripheral if address.is_output => "OUTPUT_TERMINALS",
        Area::Peripheral => "INPUT_TERMINALS",
        _ => "DATA_BLOCK",
    };
    Some(format!(
        "{{STLC_{area}, {}, {}, {}, {}}}",
        address.db.unwrap_or(0),
        address.offset.byte(),
        address.offset.bit(),
        address.width.bits()
    ))
}

fn c_type(ty: Elementary) -> &'static str {
    match ty {
        Elementary::Bool => "bool",
        Elementary::Byte | Elementary::Char => "uint8_t",
        Elementary::Int => "int16_t",
        Elementary::DInt | Elementary::Time => "int32_t",
        Elementary::Real => "float",
        Elementary::Word | Elementary::Date | Elementary::S5Time => "uint16_t",
        Elementary::DWord | Elementary::TimeOfDay => "uint32_t",
    }
}
