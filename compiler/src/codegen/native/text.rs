//! Links the routines into one text section.
//!
//! Calls between routines are resolved here, so the text has no relocation and no import. The
//! loader is then the same on every machine.

use cranelift_codegen::binemit::{Addend, Reloc};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, FinalizedRelocTarget, ir};

use super::object::ObjectError;
use super::unwind::Frame;

#[derive(Debug)]
struct Call {
    offset: u32,
    kind: Reloc,
    addend: Addend,
    /// There is none for a call of a library.
    routine: Option<usize>,
}

#[derive(Debug)]
pub(super) struct MachineCode {
    bytes: Vec<u8>,
    alignment: u32,
    calls: Vec<Call>,
    frame: Option<Frame>,
}

impl MachineCode {
    pub fn new(isa: &dyn TargetIsa, function: &ir::Function, code: &CompiledCode) -> Self {
        let calls = code.buffer.relocs().iter().map(|reloc| {
            let routine = match reloc.target {
                FinalizedRelocTarget::ExternalName(ir::ExternalName::User(name)) => {
                    Some(function.params.user_named_funcs()[name].index as usize)
                }
                _ => None,
            };
            Call { offset: reloc.offset, kind: reloc.kind, addend: reloc.addend, routine }
        });
        Self {
            bytes: code.code_buffer().to_vec(),
            alignment: code.buffer.alignment,
            calls: calls.collect(),
            frame: Frame::of(isa, code),
        }
    }
}

#[derive(Debug)]
pub(super) struct PlacedRoutine {
    pub name: String,
    pub start: u64,
    pub length: u32,
    pub frame: Option<Frame>,
}

#[derive(Debug)]
pub(super) struct Text {
    pub bytes: Vec<u8>,
    /// In the order of their addresses. The entry is the first.
    pub routines: Vec<PlacedRoutine>,
}

impl Text {
    pub fn link(
        isa: &dyn TargetIsa,
        routines: impl ExactSizeIterator<Item = (String, MachineCode)>,
    ) -> Result<Self, ObjectError> {
        let mut section = isa.text_section_builder(routines.len());
        let mut control = ControlPlane::default();
        let mut placed = Vec::new();
        for (name, code) in routines {
            let alignment = code.alignment.max(isa.function_alignment().preferred);
            let start = section.append(true, &code.bytes, alignment, &mut control);
            for call in code.calls {
                let place = start + u64::from(call.offset);
                let resolve = |callee| section.resolve_reloc(place, call.kind, call.addend, callee);
                if !call.routine.is_some_and(resolve) {
                    return Err(ObjectError::NeedsRelocation { routine: name, kind: call.kind });
                }
            }
            placed.push(PlacedRoutine {
                name,
                start,
                length: code.bytes.len() as u32,
                frame: code.frame,
            });
        }
        Ok(Self { bytes: section.finish(&mut control), routines: placed })
    }
}
