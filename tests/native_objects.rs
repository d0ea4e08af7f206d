//! What linkers and unwinders find in an object. `system/test_linking.py` asks real ones.

use gimli::{BaseAddresses, CfaRule, EhFrame, LittleEndian, UnwindContext, UnwindSection};
use object::{
    Architecture, BinaryFormat, File, FileFlags, Object, ObjectSection, ObjectSymbol,
    RelocationTarget, Section, SymbolKind, macho,
};
use stlc_compiler::source::Project;
use stlc_compiler::{Options, TARGETS, Target};

/// FC 1 keeps INTs and REALs across branches, so that it needs registers that it must save. It
/// also calls FC 2, which is missing.
fn source() -> String {
    let mut body = String::new();
    for step in 0..12 {
        let address = 4 * step;
        body += &format!(
            "L MD {address}; L {step}.5; *R; L MD {address}; /R; T MD {address}
             L MW {address}; L IW {address}; *I; T MW {address}; A I 0.0; JC M{step}
             CALL FC 2\nM{step}: NOP 0\n"
        );
    }
    format!(
        "FUNCTION FC 1: VOID BEGIN\n{body} END_FUNCTION
         FUNCTION FC 3: VOID BEGIN SET; = Q 0.0 END_FUNCTION
         ORGANIZATION_BLOCK OB 1 BEGIN\nCALL FC 1\nCALL FC 3\nEND_ORGANIZATION_BLOCK"
    )
}

/// Has routines of every kind: the entry, whole functions, a driver and pieces.
fn build(target: Target) -> Vec<u8> {
    let options = Options {
        target,
        stub_missing: true,
        inline_budget: 0,
        piece_size: 60,
        ..Options::default()
    };
    let mut project = Project::of_source("p.awl", source().as_bytes());
    stlc_compiler::compile(&mut project, &options).unwrap()
}

fn for_each_target(check: impl Fn(&str, &File)) {
    for (triple, _) in TARGETS {
        let bytes = build(Target::Named(triple.to_owned()));
        check(triple, &File::parse(&*bytes).unwrap());
    }
}

fn text<'data, 'file>(file: &'file File<'data>) -> Section<'data, 'file> {
    file.section_by_name(".text").unwrap()
}

/// Where each routine starts in the text, in order.
fn routine_starts(file: &File) -> Vec<u64> {
    let routines = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let mut starts: Vec<u64> = routines.map(|symbol| symbol.address()).collect();
    starts.sort();
    assert!(starts.len() > 5, "only {} routines", starts.len());
    starts
}

#[test]
fn the_text_has_no_relocations_and_no_imports() {
    for_each_target(|triple, file| {
        assert_eq!(text(file).relocations().count(), 0, "{triple}");
        assert!(file.symbols().all(|symbol| !symbol.is_undefined()), "{triple}");
    });
}

#[test]
fn no_linker_is_allowed_to_split_the_text() {
    for_each_target(|triple, file| {
        let mut routines = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let section = Some(text(file).index());
        assert!(routines.all(|routine| routine.section_index() == section), "{triple}");
        assert_eq!(routine_starts(file)[0], text(file).address(), "{triple}");
        if let FileFlags::MachO { flags } = file.flags() {
            assert_eq!(flags & macho::MH_SUBSECTIONS_VIA_SYMBOLS, 0, "{triple}");
        }
    });
}

/// The `.eh_frame` as a linker leaves it, if both it and the text lie at address zero.
fn linked_eh_frame(file: &File) -> Vec<u8> {
    let section = file.section_by_name(".eh_frame").unwrap();
    let mut bytes = section.data().unwrap().to_vec();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { panic!("no symbol") };
        let target = file.symbol_by_index(symbol).unwrap().address() as i64;
        let field = &mut bytes[offset as usize..];
        if relocation.subtractor().is_some() {
            let addend = i64::from_le_bytes(*field.first_chunk().unwrap());
            field[..8].copy_from_slice(&(target + addend).to_le_bytes());
        } else {
            let distance = target + relocation.addend() - offset as i64;
            field[..4].copy_from_slice(&(distance as i32).to_le_bytes());
        }
    }
    bytes
}

#[test]
fn dwarf_finds_the_caller_by_the_stack_pointer_as_each_routine_starts_and_returns() {
    for_each_target(|triple, file| {
        if file.format() == BinaryFormat::Coff {
            return;
        }
        // On x86, the return alone is too short to search for.
        let (register, offset, ending, return_bytes): (_, _, &[u8], _) = match file.architecture() {
            Architecture::X86_64 => (gimli::X86_64::RSP, 8, b"\x48\x89\xEC\x5D\xC3", 1),
            Architecture::Aarch64 => (gimli::AArch64::SP, 0, b"\xC0\x03\x5F\xD6", 4),
            _ => (gimli::RiscV::SP, 0, b"\x67\x80\x00\x00", 4),
        };
        let without_frame = CfaRule::RegisterAndOffset { register, offset };

        let bytes = linked_eh_frame(file);
        let table = EhFrame::new(&bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(0);
        let entry_for =
            |address| table.fde_for_address(&bases, address, EhFrame::cie_from_offset).unwrap();
        let rule_at = |address| {
            let mut context = UnwindContext::new();
            let entry = entry_for(address);
            let row = entry.unwind_info_for_address(&table, &bases, &mut context, address);
            row.unwrap().cfa().clone()
        };

        let starts = routine_starts(file);
        for &start in &starts {
            assert_eq!(entry_for(start).initial_address(), start, "{triple}");
            assert_eq!(rule_at(start), without_frame, "{triple} at {start:#x}");
        }
        let windows = text(file).data().unwrap().windows(ending.len()).enumerate();
        let returns: Vec<u64> = windows
            .filter(|(_, window)| *window == ending)
            .map(|(index, _)| (index + ending.len() - return_bytes) as u64)
            .collect();
        assert!(returns.len() > starts.len(), "{triple}");
        for address in returns {
            assert_eq!(rule_at(address), without_frame, "{triple} at {address:#x}");
        }
    });
}

/// RBX, RSI, RDI and R12 to R15.
const NONVOLATILE: [u8; 7] = [3, 6, 7, 12, 13, 14, 15];

/// The prologue's stores of the form `mov [rsp + offset], register`, as the offset of the end of
/// each, its register, and the distance of its place below the frame pointer.
fn saves_in_code(routine: &[u8]) -> Vec<(u8, u8, u32)> {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte));
    let mut rest = routine.strip_prefix(b"\x55\x48\x89\xE5").expect("push rbp; mov rbp, rsp");
    let width = match rest {
        [0x48, 0x83, 0xEC, ..] => 1,
        [0x48, 0x81, 0xEC, ..] => 4,
        _ => return Vec::new(),
    };
    let frame_bytes = number(&rest[3..3 + width]);
    rest = &rest[3 + width..];
    let mut saves = Vec::new();
    while let [rex @ (0x48 | 0x4C), 0x89, mode, 0x24, onward @ ..] = rest {
        let width = [0, 1, 4][usize::from(mode >> 6)];
        let register = (rex & 4) << 1 | mode >> 3 & 7;
        if !NONVOLATILE.contains(&register) {
            break;
        }
        rest = &onward[width..];
        let end = (routine.len() - rest.len()) as u8;
        saves.push((end, register, frame_bytes - number(&onward[..width])));
    }
    saves
}

/// The same, from an `UNWIND_INFO`.
fn saves_in_table(info: &[u8]) -> Vec<(u8, u8, u32)> {
    let base = 16 * u32::from(info[3] >> 4);
    let mut slots = info[4..].as_chunks::<2>().0[..usize::from(info[2])].iter();
    let mut saves = Vec::new();
    while let Some(&[end, code]) = slots.next() {
        let mut operand = || u32::from(u16::from_le_bytes(*slots.next().unwrap()));
        match code & 15 {
            4 => saves.insert(0, (end, code >> 4, base - 8 * operand())),
            1 | 8 => _ = operand(),
            _ => {}
        }
    }
    saves
}

#[test]
fn windows_finds_each_routine_and_the_registers_that_it_saves() {
    let bytes = build(Target::Named("x86_64-pc-windows-msvc".to_owned()));
    let file = File::parse(&*bytes).unwrap();
    let data = |name| file.section_by_name(name).unwrap().data().unwrap();
    // Before relocation, each address counts from the start of its section.
    let addresses: Vec<usize> = data(".pdata")
        .as_chunks()
        .0
        .iter()
        .map(|&cell| u32::from_le_bytes(cell) as usize)
        .collect();
    let functions = addresses.as_chunks::<3>().0;
    let starts: Vec<u64> = functions.iter().map(|&[start, ..]| start as u64).collect();
    assert_eq!(starts, routine_starts(&file));

    let mut most_saves = 0;
    for &[start, end, info] in functions {
        let saves = saves_in_code(&data(".text")[start..end]);
        assert_eq!(saves_in_table(&data(".xdata")[info..]), saves, "at {start:#x}");
        most_saves = most_saves.max(saves.len());
    }
    assert!(most_saves >= 2, "the program is too simple to show anything");
}

/// The hosts on which the loader registers unwind data.
#[cfg(all(
    any(target_arch = "x86_64", all(target_arch = "aarch64", not(windows))),
    any(windows, target_os = "macos", all(target_os = "linux", target_env = "gnu"))
))]
mod loaded {
    use std::backtrace::Backtrace;
    use std::sync::{Arc, OnceLock};

    use stlc_runtime::{Cpu, CpuConfig, LoadError, Program, Restart};

    use super::*;

    #[inline(never)]
    fn backtrace_from_a_scan(program: &Program) -> String {
        let backtrace = Arc::new(OnceLock::new());
        let captured = Arc::clone(&backtrace);
        let mut cpu = Cpu::new(program, CpuConfig::default()).unwrap();
        cpu.hooks().stubs = Some(Arc::new(move |_, _| {
            captured.get_or_init(Backtrace::force_capture);
            true
        }));
        cpu.restart(Restart::Cold).unwrap();
        cpu.scan().unwrap();
        backtrace.get().expect("FC 2 is called").to_string()
    }

    #[test]
    fn a_backtrace_passes_through_a_program_though_others_have_been_dropped() {
        let bytes = build(Target::Host);
        let mut programs: Vec<_> = (0..8).map(|_| Program::load(&bytes).unwrap()).collect();
        // An unwinder that still knew the others would read unmapped memory.
        let program = programs.swap_remove(4);
        drop(programs);
        let backtrace = backtrace_from_a_scan(&program);
        assert!(backtrace.contains("a_backtrace_passes_through_a_program"), "{backtrace}");
    }

    #[test]
    fn damaged_unwind_data_is_refused() {
        let mut bytes = build(Target::Host);
        let file = File::parse(&*bytes).unwrap();
        let table = file.section_by_name(".eh_frame").or(file.section_by_name(".xdata"));
        let (start, _) = table.unwrap().file_range().unwrap();
        bytes[start as usize] ^= 0x40;
        assert_eq!(Program::load(&bytes).unwrap_err(), LoadError::Damaged("machine code"));
    }
}
