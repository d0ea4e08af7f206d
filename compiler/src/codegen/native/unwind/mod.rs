//! Tells debuggers and profilers how to get from any instruction of a routine to its caller.
//!
//! Cranelift reports what a prologue does, but its own tables will not do. They leave out stack
//! probes and returns, in which a profiler can interrupt a scan, and those for Windows misplace
//! the saved registers.

pub(super) mod dwarf;
pub(super) mod seh;

use cranelift_codegen::ir::{self, SourceLoc};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{CompiledCode, RealReg};
use target_lexicon::Architecture;

/// A register that a routine keeps for its caller.
#[derive(Debug)]
struct Save {
    register: RealReg,
    /// From the bottom of the save area.
    offset: u32,
    done_at: u32,
}

/// A routine's frame. From the top, it has the return address, the caller's frame pointer, and the
/// save area. The routine's own frame pointer points at the caller's.
///
/// A field that ends in `_at` is the offset of the first instruction for which it holds.
#[derive(Debug)]
pub(super) struct Frame {
    pointer_pushed_at: u32,
    pointer_set_at: u32,
    save_area_bytes: u32,
    saves: Vec<Save>,
    /// The offset of each return instruction, in order.
    returns: Vec<u32>,
}

/// The two instructions that Cranelift does not report.
struct Encodings {
    set_pointer_bytes: u32,
    return_instruction: &'static [u8],
}

impl Encodings {
    fn of(isa: &dyn TargetIsa) -> Self {
        match isa.triple().architecture {
            Architecture::Aarch64(_) => {
                Self { set_pointer_bytes: 4, return_instruction: &[0xC0, 0x03, 0x5F, 0xD6] }
            }
            // We do not use the compressed instructions.
            Architecture::Riscv64(_) => {
                Self { set_pointer_bytes: 4, return_instruction: &[0x67, 0x80, 0x00, 0x00] }
            }
            _ => Self { set_pointer_bytes: 3, return_instruction: &[0xC3] },
        }
    }
}

/// Gives the returns a source location, which nothing else has. Cranelift then says where they lie.
pub(super) fn mark_returns(function: &mut ir::Function) {
    let layout = &function.layout;
    let terminators = layout.blocks().filter_map(|block| layout.last_inst(block));
    let returns: Vec<ir::Inst> =
        terminators.filter(|&last| function.dfg.insts[last].opcode().is_return()).collect();
    for instruction in returns {
        function.set_srcloc(instruction, SourceLoc::new(0));
    }
}

fn find_returns(code: &CompiledCode, return_instruction: &[u8]) -> Vec<u32> {
    let ranges = code.buffer.get_srclocs_sorted().iter();
    let epilogues = ranges.filter(|range| !range.loc.is_default());
    let returns = epilogues.filter_map(|epilogue| {
        let bytes = &code.code_buffer()[epilogue.start as usize..epilogue.end as usize];
        // A jump around an island of constants may follow the return.
        let width = return_instruction.len();
        let index = bytes.chunks(width).rposition(|chunk| chunk == return_instruction)?;
        Some(epilogue.start + (index * width) as u32)
    });
    returns.collect()
}

impl Frame {
    /// On ARM and RISC-V, a routine that needs no stack has no frame.
    pub fn of(isa: &dyn TargetIsa, code: &CompiledCode) -> Option<Self> {
        let mut pointer_pushed_at = None;
        let mut save_area_bytes = 0;
        let mut saves = Vec::new();
        for (done_at, step) in &code.buffer.unwind_info {
            match *step {
                UnwindInst::PushFrameRegs { .. } => pointer_pushed_at = Some(*done_at),
                UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
                    save_area_bytes = offset_downward_to_clobbers;
                }
                UnwindInst::SaveReg { clobber_offset, reg } => {
                    saves.push(Save { register: reg, offset: clobber_offset, done_at: *done_at });
                }
                // Only the frame pointer is used to find things, and no return address is signed.
                UnwindInst::StackAlloc { .. }
                | UnwindInst::RegStackOffset { .. }
                | UnwindInst::Aarch64SetPointerAuth { .. } => {}
            }
        }
        let pointer_pushed_at = pointer_pushed_at?;
        let encodings = Encodings::of(isa);
        Some(Self {
            pointer_pushed_at,
            pointer_set_at: pointer_pushed_at + encodings.set_pointer_bytes,
            save_area_bytes,
            saves,
            returns: find_returns(code, encodings.return_instruction),
        })
    }
}
