//! Allocated quadruples as the runtime's bytecode.

use stlc_runtime::abi::{Chunks, Format, HELPER_CELLS};
use stlc_runtime::bytecode::{Cell, Function, Instruction, Place, Source, Target};

use crate::ir::{Access, BlockId, Op, Operand, Quad, Terminator};
use crate::regalloc::{Allocated, Location};

pub fn translate(allocated: &Allocated) -> Function {
    let mut writer = Writer {
        chunks: &allocated.function.chunks,
        register_count: allocated.register_count,
        code: Vec::new(),
        to_patch: Vec::new(),
    };
    let mut starts = Vec::new();
    for (index, block) in allocated.function.blocks.iter().enumerate() {
        starts.push(writer.code.len() as Target);
        block.quads.iter().for_each(|quad| writer.quad(quad));
        writer.terminator(&block.terminator, BlockId(index as u32 + 1));
    }
    for position in writer.to_patch {
        match &mut writer.code[position] {
            Instruction::Jump { target } | Instruction::JumpIf { target, .. } => {
                *target = starts[*target as usize]
            }
            Instruction::Switch { targets, .. } => {
                targets.iter_mut().for_each(|target| *target = starts[*target as usize])
            }
            _ => {}
        }
    }
    Function {
        name: allocated.function.name.clone(),
        cells: allocated.register_count + allocated.slot_count,
        code: writer.code,
    }
}

struct Writer<'a> {
    chunks: &'a [Chunks],
    register_count: u32,
    code: Vec<Instruction>,
    /// The instructions whose targets are still the numbers of blocks.
    to_patch: Vec<usize>,
}

impl Writer<'_> {
    fn cell(&self, location: Location) -> Cell {
        match location {
            Location::Register(number) => number,
            Location::Slot(number) => self.register_count + number,
        }
    }

    fn source(&self, operand: Operand<Location>) -> Source {
        match operand {
            Operand::Value(location) => Source::Cell(self.cell(location)),
            Operand::Constant(value) => Source::Constant(value),
        }
    }

    fn branch(&mut self, instruction: Instruction) {
        self.to_patch.push(self.code.len());
        self.code.push(instruction);
    }

    fn quad(&mut self, quad: &Quad<Location>) {
        let ([a, b, c, d], to) = (
            quad.operands.map(|operand| self.source(operand)),
            quad.result.map_or(0, |location| self.cell(location)),
        );
        let place = |access: Access| Place {
            format: access.format,
            base: a,
            offset: access.offset,
            bit: b,
        };
        let instruction = match quad.op {
            Op::Copy => Instruction::Move { to, from: a },
            Op::Unary(op) => Instruction::Unary { op, to, operand: a },
            Op::Binary(op) => Instruction::Binary { op, to, left: a, right: b },
            Op::Select => Instruction::Select { to, condition: a, if_true: b, if_false: c },
            Op::Load(access) => Instruction::Load { to, place: place(access) },
            Op::Store(access) => Instruction::Store { place: place(access), value: c },
            Op::Bulk(op, list) => {
                Instruction::Bulk { op, to, chunks: self.chunks[list as usize].clone() }
            }
            Op::ExitIf(target) => {
                return self.branch(Instruction::JumpIf { condition: a, target: target.0 });
            }
            Op::Check { site, resume } => {
                let target = (self.code.len() + 2 + usize::from(resume.is_some())) as Target;
                self.code.push(Instruction::JumpUnless { condition: a, target });
                self.code.push(Instruction::Request {
                    site: site.0,
                    to: None,
                    condition: Source::Constant(1),
                    arguments: [b, c, d],
                });
                return resume
                    .into_iter()
                    .for_each(|block| self.branch(Instruction::Jump { target: block.0 }));
            }
            Op::Service { site, .. } => Instruction::Request {
                site: site.0,
                to: quad.result.and(Some(to)),
                condition: a,
                arguments: [b, c, d],
            },
            Op::Helper { function, site } => {
                return self.helper(function.0, site.0, quad.result.and(Some(to)), [a, b, c, d]);
            }
            Op::Call { function, site } | Op::Interrupt { function, site } => {
                Instruction::Call { function: function.0, site: site.0 }
            }
            Op::Read(_) | Op::Write(_) => {
                unreachable!("register allocation has placed every variable")
            }
        };
        self.code.push(instruction);
    }

    fn helper(
        &mut self,
        function: u32,
        site: u32,
        to: Option<Cell>,
        [condition, arguments @ ..]: [Source; 4],
    ) {
        let cell = |offset| Place {
            format: Format::Cell,
            base: Source::Constant(0),
            offset,
            bit: Source::Constant(0),
        };
        let skip = self.code.len();
        self.code.push(Instruction::Return);
        for (offset, value) in HELPER_CELLS.range().step_by(4).zip(arguments) {
            self.code.push(Instruction::Store { place: cell(offset as u32), value });
        }
        self.code.push(Instruction::Call { function, site });
        let mut target = self.code.len() as Target;
        if let Some(to) = to {
            target += 2;
            self.code.extend([
                Instruction::Load { to, place: cell(HELPER_CELLS.start) },
                Instruction::Jump { target: target + 1 },
                Instruction::Move { to, from: Source::Constant(0) },
            ]);
        }
        self.code[skip] = Instruction::JumpUnless { condition, target };
    }

    fn terminator(&mut self, terminator: &Terminator<Location>, next: BlockId) {
        if let Terminator::Switch(index, targets) = terminator {
            self.branch(Instruction::Switch {
                index: self.source(*index),
                targets: targets.iter().map(|target| target.0).collect(),
            });
        }
        match terminator.targets().last() {
            Some(&target) if target == next => {}
            Some(target) => self.branch(Instruction::Jump { target: target.0 }),
            None => self.code.push(Instruction::Return),
        }
    }
}
