//! Gives the bits of one byte a single read-modify-write, and drops a store that the same block overwrites.

use std::collections::VecDeque;

use stlc_runtime::abi::{BinaryOp, Format};

use super::Context;
use crate::ir::{Access, Block, Function, Op, Operand, Quad, Region};

/// A store waits for at most this many quadruples, since its value takes a register meanwhile.
const LONGEST_WAIT: usize = 64;
/// How many of the newest shifts and unions are used again.
const REMEMBERED: usize = 6;

pub fn run(function: &mut Function, context: Context) {
    for block in &mut function.blocks {
        let followers = find_followers(&block.quads, context.is_native);
        if followers.iter().any(Option::is_some) {
            merge(block, &followers);
        }
    }
}

/// A store to a fixed bit, or to whole bytes.
fn as_store(quad: &Quad) -> Option<(Access, [Operand; 2])> {
    let Op::Store(access) = quad.op else { return None };
    quad.operands[1]
        .constant()
        .filter(|_| access.region != Region::Mark)
        .map(|_| (access, [quad.operands[0], quad.operands[1]]))
}

/// For each store, a later one to the same place that it can wait for, because nothing in between can tell.
fn find_followers(quads: &[Quad], merges_bits: bool) -> Vec<Option<usize>> {
    let mut followers = vec![None; quads.len()];
    // Each with the position of the last store of its group.
    let mut waiting: Vec<(Access, [Operand; 2], usize)> = Vec::new();
    for (position, quad) in quads.iter().enumerate() {
        if let Some((access, address)) = as_store(quad) {
            for (own, own_address, last) in &mut waiting {
                if (own.format, own.offset, own_address[0])
                    == (access.format, access.offset, address[0])
                {
                    (followers[*last], *last) = (Some(position), position);
                }
            }
        }
        let mut ended = Vec::new();
        for &(access, address, last) in &waiting {
            let can_tell = match quad.op {
                Op::Load(other) | Op::Store(other) => {
                    last != position
                        && access.may_meet(address, other, [quad.operands[0], quad.operands[1]])
                }
                Op::ExitIf(_) | Op::Check { .. } => true,
                op => op.effect().touches(access.region),
            };
            ended.extend((can_tell || position - last > LONGEST_WAIT).then_some(last));
        }
        waiting.retain(|(_, _, last)| !ended.contains(last));
        if let Some((access, address)) = as_store(quad)
            .filter(|(access, _)| merges_bits || access.format != Format::BIT)
            .filter(|&(access, address)| !waiting.contains(&(access, address, position)))
        {
            waiting.push((access, address, position));
        }
    }
    followers
}

fn merge(block: &mut Block, followers: &[Option<usize>]) {
    use BinaryOp::{Or, ShiftLeft};
    let mask_of = |quad: &Quad| 1 << quad.operands[1].constant().unwrap_or(0);
    // For a store that waits: the bits that the rest of its group will store.
    let mut overwritten = vec![0; followers.len()];
    for (position, follower) in followers.iter().enumerate().rev() {
        overwritten[position] =
            follower.map_or(0, |next| overwritten[next] | mask_of(&block.quads[next]));
    }
    // For a store that others have waited for: the bits so far, and which they are.
    let mut gathered: Vec<Option<(Operand, u32)>> = vec![None; followers.len()];
    // The same bits often go to two bytes: to an instance, and from there to the actuals.
    let mut computed: VecDeque<((BinaryOp, Operand, Operand), Operand)> = VecDeque::new();
    for (position, quad) in std::mem::take(&mut block.quads).into_iter().enumerate() {
        let (access, [base, bit, value, _]) =
            match (quad.op, followers[position], gathered[position]) {
                (Op::Store(access), Some(_), _) if access.format != Format::BIT => continue,
                (Op::Store(access), Some(_), _) | (Op::Store(access), _, Some(_)) => {
                    (access, quad.operands)
                }
                _ => {
                    block.quads.push(quad);
                    continue;
                }
            };
        let mut apply = |op: BinaryOp, left: Operand, right: Operand| match (left, right) {
            (Operand::Constant(left), Operand::Constant(right)) => {
                Operand::Constant(op.apply(left, right))
            }
            (kept, Operand::ZERO) => kept,
            (Operand::ZERO, kept) if op == Or => kept,
            _ => match computed.iter().find(|(own, _)| *own == (op, left, right)) {
                Some(&(_, known)) => known,
                None => {
                    let value = block.push(Op::Binary(op), &[left, right]);
                    computed.truncate(REMEMBERED - 1);
                    computed.push_front(((op, left, right), value));
                    value
                }
            },
        };
        let own_mask = mask_of(&quad);
        let (mut bits, mut mask) = gathered[position].unwrap_or((Operand::ZERO, 0));
        if overwritten[position] & own_mask == 0 {
            let shifted = apply(ShiftLeft, value, bit);
            (bits, mask) = (apply(Or, bits, shifted), mask | own_mask);
        }
        match followers[position] {
            Some(follower) => gathered[follower] = Some((bits, mask)),
            None if mask == own_mask => block.quads.push(quad),
            None => store_bits(block, Access { format: Format::BYTE, ..access }, base, bits, mask),
        }
    }
}

fn store_bits(block: &mut Block, byte: Access, base: Operand, mut bits: Operand, mask: u32) {
    if mask != 0xFF {
        let old = block.push(Op::Load(byte), &[base]);
        let kept = block.push(Op::Binary(BinaryOp::And), &[old, Operand::Constant(!mask & 0xFF)]);
        bits = block.push(Op::Binary(BinaryOp::Or), &[kept, bits]);
    }
    block.push(Op::Store(byte), &[base, Operand::ZERO, bits]);
}
