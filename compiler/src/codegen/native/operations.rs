//! The IR's operations in Cranelift's terms.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, I16, I32};
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlagsData, Opcode, Type, Value};
use cranelift_frontend::FunctionBuilder;
use stlc_runtime::abi::{BinaryOp, UnaryOp};

fn definition(builder: &FunctionBuilder, value: Value) -> Option<InstructionData> {
    let dfg = &builder.func.dfg;
    dfg.value_def(value).inst().map(|instruction| dfg.insts[instruction])
}

pub(super) fn constant_of(builder: &FunctionBuilder, value: Value) -> Option<u32> {
    match definition(builder, value)? {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u32),
        _ => None,
    }
}

/// The low bits of a value, as a narrower type.
pub(super) fn reduced(builder: &mut FunctionBuilder, ty: Type, value: Value) -> Value {
    match (definition(builder, value), constant_of(builder, value)) {
        (_, Some(bits)) => builder.ins().iconst(ty, i64::from(bits & u32::MAX >> (32 - ty.bits()))),
        (Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }), _)
            if builder.func.dfg.value_type(arg) == ty =>
        {
            arg
        }
        _ => builder.ins().ireduce(ty, value),
    }
}

/// Two INTs can be compared as they are.
fn as_int(builder: &FunctionBuilder, value: Value) -> Option<Value> {
    match definition(builder, value)? {
        InstructionData::Unary { opcode: Opcode::Sextend, arg } => Some(arg),
        _ => None,
    }
}

/// A REAL that has just been computed stays in its floating-point register.
fn as_real(builder: &mut FunctionBuilder, bits: Value) -> Value {
    match definition(builder, bits) {
        Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => arg,
        _ => builder.ins().bitcast(F32, MemFlagsData::new(), bits),
    }
}

pub(super) fn as_bits(builder: &mut FunctionBuilder, real: Value) -> Value {
    builder.ins().bitcast(I32, MemFlagsData::new(), real)
}

pub(super) fn unary(builder: &mut FunctionBuilder, op: UnaryOp, bits: Value) -> Value {
    let real = match op {
        UnaryOp::SignExtendWord => {
            let word = reduced(builder, I16, bits);
            return builder.ins().sextend(I32, word);
        }
        UnaryOp::SwapBytes => return builder.ins().bswap(bits),
        UnaryOp::IntToReal => builder.ins().fcvt_from_sint(F32, bits),
        _ => as_real(builder, bits),
    };
    let result = match op {
        UnaryOp::RealToInt => return builder.ins().fcvt_to_sint_sat(I32, real),
        UnaryOp::UnifyNan => {
            let (is_nan, unified) = (
                builder.ins().fcmp(FloatCC::Unordered, real, real),
                builder.ins().iconst(I32, i64::from(u32::MAX)),
            );
            return builder.ins().select(is_nan, unified, bits);
        }
        UnaryOp::Nearest => builder.ins().nearest(real),
        UnaryOp::Ceiling => builder.ins().ceil(real),
        UnaryOp::Floor => builder.ins().floor(real),
        UnaryOp::SquareRoot => builder.ins().sqrt(real),
        UnaryOp::SignExtendWord | UnaryOp::SwapBytes | UnaryOp::IntToReal => real,
    };
    as_bits(builder, result)
}

pub(super) fn binary(builder: &mut FunctionBuilder, op: BinaryOp, [a, b]: [Value; 2]) -> Value {
    use BinaryOp::*;
    let words =
        as_int(builder, a).zip(as_int(builder, b)).filter(|_| matches!(op, Less | LessOrEqual));
    let (a, b) = words.unwrap_or((a, b));
    let truth = match op {
        Add => return builder.ins().iadd(a, b),
        Subtract => return builder.ins().isub(a, b),
        Multiply => return builder.ins().imul(a, b),
        MultiplyHigh => return builder.ins().smulhi(a, b),
        Divide => return builder.ins().sdiv(a, b),
        Remainder => return builder.ins().srem(a, b),
        And => return builder.ins().band(a, b),
        Or => return builder.ins().bor(a, b),
        Xor => return builder.ins().bxor(a, b),
        ShiftLeft => return builder.ins().ishl(a, b),
        ShiftRight => return builder.ins().ushr(a, b),
        ShiftRightSigned => return builder.ins().sshr(a, b),
        RotateLeft => return builder.ins().rotl(a, b),
        Equal => builder.ins().icmp(IntCC::Equal, a, b),
        NotEqual => builder.ins().icmp(IntCC::NotEqual, a, b),
        Less => builder.ins().icmp(IntCC::SignedLessThan, a, b),
        LessOrEqual => builder.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
        LessUnsigned => builder.ins().icmp(IntCC::UnsignedLessThan, a, b),
        LessOrEqualUnsigned => builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, a, b),
        RealAdd | RealSubtract | RealMultiply | RealDivide => {
            let (a, b) = (as_real(builder, a), as_real(builder, b));
            let result = match op {
                RealAdd => builder.ins().fadd(a, b),
                RealSubtract => builder.ins().fsub(a, b),
                RealMultiply => builder.ins().fmul(a, b),
                _ => builder.ins().fdiv(a, b),
            };
            return as_bits(builder, result);
        }
        RealEqual => compare_reals(builder, FloatCC::Equal, a, b),
        RealLess => compare_reals(builder, FloatCC::LessThan, a, b),
        RealLessOrEqual => compare_reals(builder, FloatCC::LessThanOrEqual, a, b),
        RealUnordered => compare_reals(builder, FloatCC::Unordered, a, b),
    };
    builder.ins().uextend(I32, truth)
}

fn compare_reals(builder: &mut FunctionBuilder, condition: FloatCC, a: Value, b: Value) -> Value {
    let (a, b) = (as_real(builder, a), as_real(builder, b));
    builder.ins().fcmp(condition, a, b)
}
