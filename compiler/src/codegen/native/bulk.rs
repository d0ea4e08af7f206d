//! Compares and copies chunks of the arena, with vectors where the target has them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, I64X2};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use stlc_runtime::abi::{BulkOp, CHUNK_BYTES, Chunks};
use target_lexicon::Architecture;

use super::translate::UNCHECKED;

/// How far a one-byte displacement reaches to either side.
const REACH: u32 = 128;

pub(super) fn emit(
    builder: &mut FunctionBuilder,
    isa: &dyn TargetIsa,
    context: Value,
    op: BulkOp,
    chunks: &Chunks,
) -> Value {
    let lane = match isa.triple().architecture {
        Architecture::Riscv64(_) => I64,
        _ => I64X2,
    };
    let parts = || (0..CHUNK_BYTES).step_by(lane.bytes() as usize);
    let pairs = chunks.pairs().flat_map(|(own, copy)| parts().map(move |n| (own + n, copy + n)));
    let mut near = (context, 0);
    let mut difference = None;
    for (own, copy) in pairs {
        if copy >= near.1 + REACH {
            // An addition would be folded back into each access.
            let distance = builder.ins().iconst(I64, -i64::from(copy + REACH));
            near = (builder.ins().isub(context, distance), copy + REACH);
        }
        let own = (context, own as i32);
        let copy = (near.0, copy.wrapping_sub(near.1) as i32);
        let (from, to) = if op == BulkOp::PutBack { (copy, own) } else { (own, copy) };
        let value = builder.ins().load(lane, UNCHECKED, from.0, from.1);
        if op != BulkOp::Differs {
            builder.ins().store(UNCHECKED, value, to.0, to.1);
            continue;
        }
        let other = builder.ins().load(lane, UNCHECKED, to.0, to.1);
        let bits = builder.ins().bxor(value, other);
        difference = Some(difference.map_or(bits, |earlier| builder.ins().bor(earlier, bits)));
    }
    let differs = match difference {
        None => return builder.ins().iconst(I32, 0),
        Some(bits) if lane.is_vector() => builder.ins().vany_true(bits),
        Some(bits) => builder.ins().icmp_imm_s(IntCC::NotEqual, bits, 0),
    };
    builder.ins().uextend(I32, differs)
}
