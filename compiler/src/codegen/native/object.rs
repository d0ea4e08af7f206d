//! Writes the object file.
//!
//! A linker cannot see the calls inside the text, so it must keep the text whole. That is why each
//! format gets one section, and why Mach-O's `MH_SUBSECTIONS_VIA_SYMBOLS` stays off.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::TargetIsa;
use object::write::{
    MachOBuildVersion, Object, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf, macho,
};
use stlc_runtime::abi::{ENTRY_SUFFIX, IMAGE_SUFFIX};
use stlc_runtime::image::{self, Image};
use target_lexicon::Triple;

use super::target::OLDEST_MACOS;
use super::text::Text;
use super::unwind::{dwarf, seh};

/// A cache line.
const TEXT_ALIGNMENT: u64 = 64;
const IMAGE_ALIGNMENT: u64 = 8;

#[derive(Debug, thiserror::Error)]
pub(super) enum ObjectError {
    #[error("there is no object format for `{0}`")]
    NoFormat(Triple),
    #[error("{routine} needs a {kind} relocation")]
    NeedsRelocation { routine: String, kind: Reloc },
    #[error("a routine has a stack frame that the target's unwind data cannot describe")]
    UndescribableFrame,
    #[error(transparent)]
    Dwarf(#[from] gimli::write::Error),
    #[error(transparent)]
    Format(#[from] object::write::Error),
}

pub(super) fn write(
    isa: &dyn TargetIsa,
    text: &Text,
    mut image: Image,
    name: &str,
) -> Result<Vec<u8>, ObjectError> {
    let mut object = empty_object(isa.triple())?;
    let text_section = object.section_id(StandardSection::Text);
    object.set_section_data(text_section, &text.bytes, TEXT_ALIGNMENT);
    let symbols = add_routine_symbols(&mut object, text_section, text, name);
    let unwind_sections = match object.format() {
        BinaryFormat::Coff => seh::add_sections(&mut object, text)?,
        _ => dwarf::add_section(&mut object, isa, text, &symbols)?,
    };

    // The loader checks all that it maps.
    let mut checksum = image::checksum(&text.bytes);
    for section in unwind_sections {
        checksum ^= image::checksum(object.section(section).data());
    }
    image.native = Some((isa.triple().to_string(), checksum));
    add_image(&mut object, &image, name);
    Ok(object.write()?)
}

fn empty_object<'a>(triple: &Triple) -> Result<Object<'a>, ObjectError> {
    let format = match triple.binary_format {
        target_lexicon::BinaryFormat::Elf => BinaryFormat::Elf,
        target_lexicon::BinaryFormat::Macho => BinaryFormat::MachO,
        target_lexicon::BinaryFormat::Coff => BinaryFormat::Coff,
        _ => return Err(ObjectError::NoFormat(triple.clone())),
    };
    let architecture = match triple.architecture {
        target_lexicon::Architecture::X86_64 => Architecture::X86_64,
        target_lexicon::Architecture::Aarch64(_) => Architecture::Aarch64,
        target_lexicon::Architecture::Riscv64(_) => Architecture::Riscv64,
        _ => return Err(ObjectError::NoFormat(triple.clone())),
    };
    let mut object = Object::new(format, architecture, Endianness::Little);
    object.add_file_symbol(b"stlc".to_vec());
    if format == BinaryFormat::Elf {
        // Without this section, GNU ld makes the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Linker);
    }
    if format == BinaryFormat::MachO {
        let mut version = MachOBuildVersion::default();
        version.platform = macho::PLATFORM_MACOS;
        version.minos = u32::from(OLDEST_MACOS) << 16;
        object.set_macho_build_version(version);
    }
    if architecture == Architecture::Riscv64 {
        // A linker refuses to mix floating-point conventions, and this is Linux's.
        object.flags = FileFlags::Elf {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_flags: elf::EF_RISCV_FLOAT_ABI_DOUBLE,
        };
    }
    Ok(object)
}

/// The entry is exported. The other symbols let a disassembler or a profiler name the blocks.
fn add_routine_symbols(
    object: &mut Object,
    section: SectionId,
    text: &Text,
    prefix: &str,
) -> Vec<SymbolId> {
    let symbols = text.routines.iter().enumerate().map(|(index, routine)| {
        let (name, scope) = match index {
            0 => (format!("{prefix}{ENTRY_SUFFIX}"), SymbolScope::Dynamic),
            _ => (identifier(&routine.name), SymbolScope::Compilation),
        };
        object.add_symbol(Symbol {
            name: name.into_bytes(),
            value: routine.start,
            size: routine.length.into(),
            kind: SymbolKind::Text,
            scope,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        })
    });
    symbols.collect()
}

fn identifier(name: &str) -> String {
    name.chars()
        .filter(|character| !matches!(character, '"' | ','))
        .map(|character| if character.is_ascii_alphanumeric() { character } else { '_' })
        .collect()
}

fn add_image(object: &mut Object, image: &Image, prefix: &str) {
    let sealed = image::seal(image::MAGIC, image);
    let section = object.section_id(StandardSection::ReadOnlyData);
    object.add_symbol(Symbol {
        name: format!("{prefix}{IMAGE_SUFFIX}").into_bytes(),
        value: 0,
        size: sealed.len() as u64,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    });
    object.set_section_data(section, sealed, IMAGE_ALIGNMENT);
}
