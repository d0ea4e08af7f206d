//! The `.pdata` and `.xdata` sections of COFF, as Microsoft's "x64 exception handling" lays them
//! out. Windows recognises an epilogue by its instructions, so they describe only prologues.

use cranelift_codegen::RegClass;
use object::write::{Object, Relocation, SectionId, StandardSection};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};

use super::Frame;
use crate::codegen::native::object::ObjectError;
use crate::codegen::native::text::Text;

const VERSION: u8 = 1;
const RBP: u8 = 5;
const ALIGNMENT: u64 = 4;
/// The header has four bits for it, in units of 16 bytes.
const LARGEST_SAVE_AREA: u32 = 240;

/// The `UWOP_` constants.
#[derive(Debug, Clone, Copy)]
enum Operation {
    PushNonvolatile = 0,
    AllocateLarge = 1,
    AllocateSmall = 2,
    SetFramePointer = 3,
    SaveNonvolatile = 4,
    SaveXmm = 8,
}

/// An `UNWIND_CODE`.
struct Code {
    done_at: u32,
    operation: Operation,
    detail: u8,
    operand: Option<u16>,
}

impl Code {
    fn allocate(done_at: u32, bytes: u32) -> Self {
        let cells = bytes / 8;
        let (operation, detail, operand) = match cells {
            1..=16 => (Operation::AllocateSmall, cells as u8 - 1, None),
            _ => (Operation::AllocateLarge, 0, Some(cells as u16)),
        };
        Self { done_at, operation, detail, operand }
    }
}

/// In the prologue's order.
///
/// Windows finds saved registers above a base, which may lie below the frame pointer. So we claim
/// that the save area is allocated as the frame pointer is set, and make its bottom the base.
fn codes(frame: &Frame) -> Vec<Code> {
    let plain = |done_at, operation, detail| Code { done_at, operation, detail, operand: None };
    let mut codes = vec![plain(frame.pointer_pushed_at, Operation::PushNonvolatile, RBP)];
    if frame.save_area_bytes > 0 {
        codes.push(Code::allocate(frame.pointer_set_at, frame.save_area_bytes));
    }
    codes.push(plain(frame.pointer_set_at, Operation::SetFramePointer, 0));
    for save in &frame.saves {
        let (operation, unit) = match save.register.class() {
            RegClass::Int => (Operation::SaveNonvolatile, 8),
            RegClass::Float | RegClass::Vector => (Operation::SaveXmm, 16),
        };
        codes.push(Code {
            done_at: save.done_at,
            operation,
            detail: save.register.hw_enc(),
            operand: Some((save.offset / unit) as u16),
        });
    }
    codes
}

/// An `UNWIND_INFO`.
fn encode(frame: &Frame) -> Result<Vec<u8>, ObjectError> {
    let prologue_end = frame.saves.last().map_or(frame.pointer_set_at, |save| save.done_at);
    if prologue_end > u8::MAX.into() || frame.save_area_bytes > LARGEST_SAVE_AREA {
        return Err(ObjectError::UndescribableFrame);
    }
    let mut slots = Vec::new();
    for code in codes(frame).iter().rev() {
        slots.push([code.done_at as u8, code.detail << 4 | code.operation as u8]);
        if let Some(operand) = code.operand {
            slots.push(operand.to_le_bytes());
        }
    }
    let base = (frame.save_area_bytes / 16) as u8;
    let mut bytes = vec![VERSION, prologue_end as u8, slots.len() as u8, base << 4 | RBP];
    bytes.extend(slots.as_flattened());
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
    Ok(bytes)
}

pub fn add_sections(object: &mut Object, text: &Text) -> Result<Vec<SectionId>, ObjectError> {
    let functions = object.add_section(Vec::new(), b".pdata".to_vec(), SectionKind::ReadOnlyData);
    let prologues = object.add_section(Vec::new(), b".xdata".to_vec(), SectionKind::ReadOnlyData);
    let text_section = object.section_id(StandardSection::Text);
    for routine in &text.routines {
        let frame = routine.frame.as_ref().ok_or(ObjectError::UndescribableFrame)?;
        let prologue = object.append_section_data(prologues, &encode(frame)?, ALIGNMENT);
        // A `RUNTIME_FUNCTION` is these three addresses.
        let end = routine.start + u64::from(routine.length);
        add_address(object, functions, text_section, routine.start)?;
        add_address(object, functions, text_section, end)?;
        add_address(object, functions, prologues, prologue)?;
    }
    Ok(vec![functions, prologues])
}

/// Appends to `table` the address of a place in `section`, counted from the start of the module.
fn add_address(
    object: &mut Object,
    table: SectionId,
    section: SectionId,
    place: u64,
) -> Result<(), ObjectError> {
    let relocation = Relocation {
        offset: object.append_section_data(table, &[0; 4], ALIGNMENT),
        symbol: object.section_symbol(section),
        addend: place as i64,
        flags: RelocationFlags::Generic {
            kind: RelocationKind::ImageOffset,
            encoding: RelocationEncoding::Generic,
            size: 32,
        },
    };
    Ok(object.add_relocation(table, relocation)?)
}
