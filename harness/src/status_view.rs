//! One scan of one block, as STEP 7's status view shows it.

use std::sync::{Arc, Mutex};

use stlc_runtime::data::{Elementary, Value, Width};
use stlc_runtime::image::{BlockIndex, StatementIndex};
use stlc_runtime::{Cpu, OtherLayout, Probe, Program};

use crate::lock;
use crate::writers::CallStack;

/// A loop can run millions of statements in one scan.
pub const MAX_ROWS: usize = 10_000;

#[derive(Debug, Clone)]
pub struct Row {
    pub statement: StatementIndex,
    /// ACCU1, ACCU2 and the status word after it. `None` if the CPU stopped in it.
    pub registers: Option<[u32; 3]>,
    pub operand: Option<String>,
}

#[derive(Debug, Default)]
pub struct Calls {
    /// The statements that ran, for each call of the block.
    pub calls: Vec<Vec<Row>>,
    pub rows_left_out: u64,
    rows: usize,
    is_open: bool,
    stack: CallStack,
}

pub struct StatusView(Arc<Mutex<Calls>>);

impl StatusView {
    /// Records the block, for as long as the CPU runs the traced program.
    pub fn attach(cpu: &mut Cpu, traced: &Program, block: BlockIndex) -> Result<Self, OtherLayout> {
        let view = Self(Arc::default());
        let calls = view.0.clone();
        let program = traced.clone();
        cpu.switch_to(traced)?;
        cpu.hooks().observer = Some(Arc::new(move |probe, values: [u32; 3], _: &[u8]| {
            let calls = &mut *lock(&calls);
            calls.stack.follow(probe, values[2], program.image());
            let is_here = calls.stack.top().is_some_and(|top| top.block == block);
            match probe {
                Probe::Statement(statement) if is_here => calls.begin_row(statement, values),
                Probe::BlockEnd(ended) if ended == block => {
                    calls.end_row(values);
                    calls.is_open = false;
                }
                Probe::Access { width, .. } if is_here => calls.note_operand(width, values[0]),
                _ => {}
            }
        }));
        Ok(view)
    }

    pub fn finish(self) -> Calls {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Calls {
    fn open_row(&mut self) -> Option<&mut Row> {
        self.calls.last_mut()?.last_mut().filter(|row| row.registers.is_none())
    }

    fn end_row(&mut self, registers: [u32; 3]) {
        if let Some(row) = self.open_row() {
            row.registers = Some(registers);
        }
    }

    fn begin_row(&mut self, statement: StatementIndex, registers: [u32; 3]) {
        self.end_row(registers);
        self.rows += 1;
        if self.rows > MAX_ROWS {
            self.rows_left_out += 1;
            return;
        }
        if !std::mem::replace(&mut self.is_open, true) {
            self.calls.push(Vec::new());
        }
        if let Some(call) = self.calls.last_mut() {
            call.push(Row { statement, registers: None, operand: None });
        }
    }

    /// A statement reads its pointers first, so the last access is its operand.
    fn note_operand(&mut self, width: Width, bits: u32) {
        if let Some(row) = self.open_row() {
            let value = Value::Bits(bits & width.mask());
            let [raw, int, dint, real] =
                [Elementary::of_width(width), Elementary::Int, Elementary::DInt, Elementary::Real]
                    .map(|ty| value.display(ty.into()));
            // STL has no types at run time, so a value is shown in each way that it is likely meant.
            row.operand = Some(match width {
                Width::Word => format!("{raw} ({int})"),
                Width::DWord if f32::from_bits(bits).is_normal() => {
                    format!("{raw} ({dint}, {real})")
                }
                Width::DWord => format!("{raw} ({dint})"),
                _ => raw,
            });
        }
    }
}
