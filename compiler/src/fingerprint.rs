//! A checksum of what a program does. Names, comments, the language of the mnemonics, the order of
//! the files, the engine and the level leave it alone. Recordings store it.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use stlc_runtime::library::LIBRARY;

use crate::Options;
use crate::sema::{Call, Callee, CodeBlock, DataBlock, Operand, Program, Statement};

/// FNV-1a over whole numbers, so that no host's byte order or word size shows.
struct Checksum(u64);

impl Hasher for Checksum {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u16(&mut self, number: u16) {
        self.write_u64(number.into());
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn write_u64(&mut self, number: u64) {
        self.0 = (self.0 ^ number).wrapping_mul(0x100_0000_01B3).rotate_left(29);
    }
}

fn checksum(add: impl FnOnce(&mut Checksum)) -> u64 {
    let mut sum = Checksum(0xCBF2_9CE4_8422_2325);
    add(&mut sum);
    sum.finish()
}

/// Without the callee, which is an index, and without the actuals, which know their place in a file.
impl Hash for Call {
    fn hash<H: Hasher>(&self, sum: &mut H) {
        (&self.instance, &self.before, &self.after, &self.parameters).hash(sum);
    }
}

/// `operand` stands for the statement's own.
pub(crate) fn add_statement(
    sum: &mut impl Hasher,
    statement: &Statement,
    operand: &Operand,
    program: &Program,
) {
    (statement.opcode, operand).hash(sum);
    if let Some(start) = statement.saved_accus {
        start.hash(sum);
    }
    match statement.call().map(|call| &call.callee) {
        Some(&Callee::Block(index)) => program.blocks[index].id.hash(sum),
        Some(&Callee::Library(index)) => sum.write(LIBRARY[usize::from(index)].name.as_bytes()),
        Some(&Callee::Stub(index)) => program.stub_calls[index as usize].block.id.hash(sum),
        Some(Callee::Indirect(kind, number)) => (kind, number).hash(sum),
        Some(Callee::Absent(id)) => id.hash(sum),
        None => {}
    }
}

fn of_code(block: &CodeBlock, program: &Program) -> u64 {
    checksum(|sum| {
        (block.id, block.scratch_start, block.frame_bytes, block.has_instance_base).hash(sum);
        for statement in &block.statements {
            add_statement(sum, statement, &statement.operand, program);
        }
    })
}

fn of_data(block: &DataBlock) -> u64 {
    checksum(|sum| (block.number, block.attributes, &block.initial).hash(sum))
}

pub fn fingerprint(program: &Program, options: &Options) -> u32 {
    let code = program.blocks.par_iter().map(|block| of_code(block, program));
    let mut parts: Vec<u64> = code.chain(program.data_blocks.par_iter().map(of_data)).collect();
    parts.sort_unstable();
    let whole = checksum(|sum| {
        parts.iter().for_each(|part| part.hash(sum));
        (options.has_four_accus, options.sizes).hash(sum);
    });
    (whole >> 32) as u32 ^ whole as u32
}
