//! The `.eh_frame` section of ELF and Mach-O. Apple's compact form cannot say where Cranelift saves
//! registers on ARM, so its linkers point into this section instead.

use cranelift_codegen::isa::TargetIsa;
use gimli::write::{
    Address, CallFrameInstruction as Rule, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, RelocationTarget,
};
use gimli::{AArch64, LittleEndian, Register, RiscV, X86_64};
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{
    BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind, SymbolFlags, SymbolKind,
    SymbolScope,
};
use target_lexicon::Architecture;

use super::{Encodings, Frame};
use crate::codegen::native::object::ObjectError;
use crate::codegen::native::text::Text;

/// From the caller's stack pointer, which DWARF calls the CFA.
const RETURN_ADDRESS_OFFSET: i32 = -8;
const FRAME_POINTER_OFFSET: i32 = -16;
/// The return address and the caller's frame pointer.
const RECORD_BYTES: i32 = 16;
const RISCV_INSTRUCTION_BYTES: u32 = 4;
const ALIGNMENT: u64 = 8;

struct Convention {
    stack_pointer: Register,
    frame_pointer: Register,
    /// Without one, a call pushes the return address.
    link_register: Option<Register>,
    /// RISC-V has no push or pop, and moves the stack pointer by an instruction of its own.
    moves_stack_apart: bool,
    return_bytes: u32,
}

impl Convention {
    fn of(isa: &dyn TargetIsa) -> Self {
        let architecture = isa.triple().architecture;
        let (stack_pointer, frame_pointer, link_register) = match architecture {
            Architecture::Aarch64(_) => (AArch64::SP, AArch64::X29, Some(AArch64::X30)),
            Architecture::Riscv64(_) => (RiscV::SP, RiscV::S0, Some(RiscV::RA)),
            _ => (X86_64::RSP, X86_64::RBP, None),
        };
        Self {
            stack_pointer,
            frame_pointer,
            link_register,
            moves_stack_apart: matches!(architecture, Architecture::Riscv64(_)),
            return_bytes: Encodings::of(isa).return_instruction.len() as u32,
        }
    }

    fn bytes_pushed_by_call(&self) -> i32 {
        if self.link_register.is_some() { 0 } else { -RETURN_ADDRESS_OFFSET }
    }
}

/// Gives the registers that the prologue has put on the stack.
fn describe_prologue(
    entry: &mut FrameDescriptionEntry,
    frame: &Frame,
    convention: &Convention,
    isa: &dyn TargetIsa,
) -> Result<Vec<Register>, ObjectError> {
    let pushed_at = frame.pointer_pushed_at;
    let stack_moved_at = match convention.moves_stack_apart {
        true => pushed_at - 2 * RISCV_INSTRUCTION_BYTES,
        false => pushed_at,
    };
    entry.add_instruction(stack_moved_at, Rule::CfaOffset(RECORD_BYTES));

    let mut saved = vec![convention.frame_pointer];
    entry.add_instruction(pushed_at, Rule::Offset(convention.frame_pointer, FRAME_POINTER_OFFSET));
    if let Some(link_register) = convention.link_register {
        entry.add_instruction(pushed_at, Rule::Offset(link_register, RETURN_ADDRESS_OFFSET));
        saved.push(link_register);
    }
    entry.add_instruction(frame.pointer_set_at, Rule::CfaRegister(convention.frame_pointer));

    let save_area = FRAME_POINTER_OFFSET - frame.save_area_bytes as i32;
    for save in &frame.saves {
        let number = isa.map_regalloc_reg_to_dwarf(save.register.into());
        let register = Register(number.or(Err(ObjectError::UndescribableFrame))?);
        entry.add_instruction(save.done_at, Rule::Offset(register, save_area + save.offset as i32));
        saved.push(register);
    }
    Ok(saved)
}

/// The prologue's rules hold until the caller's frame pointer is back, just before the return.
fn describe_epilogue(
    entry: &mut FrameDescriptionEntry,
    return_at: u32,
    saved: &[Register],
    convention: &Convention,
) {
    let restored_at = match convention.moves_stack_apart {
        true => return_at - RISCV_INSTRUCTION_BYTES,
        false => return_at,
    };
    entry.add_instruction(restored_at, Rule::RememberState);
    for &register in saved {
        entry.add_instruction(restored_at, Rule::Restore(register));
    }
    if convention.moves_stack_apart {
        entry.add_instruction(restored_at, Rule::Cfa(convention.stack_pointer, RECORD_BYTES));
    }
    let pushed = convention.bytes_pushed_by_call();
    entry.add_instruction(return_at, Rule::Cfa(convention.stack_pointer, pushed));
    entry.add_instruction(return_at + convention.return_bytes, Rule::RestoreState);
}

/// The section's bytes, and the places in it that need the address of a routine.
struct Section {
    bytes: EndianVec<LittleEndian>,
    references: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, reference: gimli::write::Relocation) {
        self.references.push(reference);
    }
}

fn encode(isa: &dyn TargetIsa, text: &Text, format: BinaryFormat) -> Result<Section, ObjectError> {
    let mut common = isa.create_systemv_cie().ok_or(ObjectError::UndescribableFrame)?;
    // Each format's own compilers write these widths, so its linkers know them best.
    let width = match format {
        BinaryFormat::MachO => gimli::DW_EH_PE_absptr,
        _ => gimli::DW_EH_PE_sdata4,
    };
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | width;
    let mut table = FrameTable::default();
    let common = table.add_cie(common);

    let convention = Convention::of(isa);
    for (index, routine) in text.routines.iter().enumerate() {
        let start = Address::Symbol { symbol: index, addend: 0 };
        let mut entry = FrameDescriptionEntry::new(start, routine.length);
        if let Some(frame) = &routine.frame {
            let saved = describe_prologue(&mut entry, frame, &convention, isa)?;
            for &return_at in &frame.returns {
                describe_epilogue(&mut entry, return_at, &saved, &convention);
            }
        }
        table.add_fde(common, entry);
    }
    let mut section =
        EhFrame(Section { bytes: EndianVec::new(LittleEndian), references: Vec::new() });
    table.write_eh_frame(&mut section)?;
    Ok(section.0)
}

/// `symbols` has one for each routine.
pub fn add_section(
    object: &mut Object,
    isa: &dyn TargetIsa,
    text: &Text,
    symbols: &[SymbolId],
) -> Result<Vec<SectionId>, ObjectError> {
    let Section { bytes, references } = encode(isa, text, object.format())?;
    let section = object.section_id(StandardSection::EhFrame);
    object.set_section_data(section, bytes.into_vec(), ALIGNMENT);
    let label = (object.format() == BinaryFormat::MachO).then(|| add_label(object, section));
    let text_section = object.section_id(StandardSection::Text);
    for reference in references {
        let RelocationTarget::Symbol(routine) = reference.target else {
            unreachable!("only routines are referred to");
        };
        let offset = reference.offset as u64;
        let flags = |kind| RelocationFlags::Generic {
            kind,
            encoding: RelocationEncoding::Generic,
            size: 8 * reference.size,
        };
        let relocation = match label {
            // Mach-O has no relative relocation for data, but it can subtract the label.
            Some(_) => Relocation {
                offset,
                symbol: symbols[routine],
                addend: -(offset as i64),
                flags: flags(RelocationKind::Absolute),
            },
            // A shared library cannot refer to the entry's own symbol, which others may override.
            None => Relocation {
                offset,
                symbol: object.section_symbol(text_section),
                addend: text.routines[routine].start as i64,
                flags: flags(RelocationKind::Relative),
            },
        };
        object.add_relocation_with_subtractor(section, relocation, label)?;
    }
    Ok(vec![section])
}

/// At the start of the section. Apple's linkers discard a symbol whose name starts with `l`.
fn add_label(object: &mut Object, section: SectionId) -> SymbolId {
    object.add_symbol(Symbol {
        name: b"ltmp_eh_frame".to_vec(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    })
}
