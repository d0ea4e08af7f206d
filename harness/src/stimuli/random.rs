//! Seeded random inputs.

use std::io::{self, Write};
use std::ops::ControlFlow;

use fastrand::Rng;
use stlc_runtime::data::{Value, Width};
use stlc_runtime::{Cpu, Tag};

use super::InputsWriter;
use crate::runner::{Inputs, RunError};

/// One in how many scans an input changes. The slow ones let timers run out.
const PACES: [u32; 5] = [2, 10, 100, 1_000, 20_000];
/// After this many scans, each input takes a new pace.
const SPELL: u64 = 2_000;
const ANALOGUE_FULL_SCALE: u32 = 27_648;

#[derive(Debug, Clone)]
pub struct RandomInputs {
    tags: Vec<Tag>,
    /// For each tag, whether the program has it.
    are_there: Vec<bool>,
    rng: Rng,
    /// For each tag, its pace and its value.
    states: Vec<(u32, u32)>,
    scan: u64,
}

impl RandomInputs {
    /// The tags take any bits. Each comes with whether the program has it, since another version may.
    pub fn new(tags: Vec<(Tag, bool)>, seed: u64) -> Self {
        let (tags, are_there): (Vec<Tag>, _) = tags.into_iter().unzip();
        Self {
            states: vec![(1, 0); tags.len()],
            tags,
            are_there,
            rng: Rng::with_seed(seed),
            scan: 0,
        }
    }

    /// The changes before the next scan, each with the index of its tag.
    fn next_changes(&mut self) -> Vec<(usize, Value)> {
        let rng = &mut self.rng;
        let mut changes = Vec::new();
        for (index, ((pace, value), tag)) in self.states.iter_mut().zip(&self.tags).enumerate() {
            let is_new_spell = self.scan.is_multiple_of(SPELL);
            if is_new_spell {
                *pace = PACES[rng.u32(..PACES.len() as u32) as usize];
            }
            if rng.u32(..if is_new_spell { 2 } else { *pace }) == 0 {
                let width = tag.ty.width().unwrap_or(Width::Byte);
                *value = width.mask()
                    & match rng.u32(..4) {
                        _ if width == Width::Bit => !*value,
                        0 => rng.u32(..16),
                        1 => rng.u32(..),
                        _ => rng.u32(..=ANALOGUE_FULL_SCALE),
                    };
                changes.push((index, Value::Bits(*value)));
            }
        }
        self.scan += 1;
        changes
    }

    /// Writes the next scans' changes as an inputs CSV.
    pub fn write_csv(mut self, scans: u64, output: impl Write) -> io::Result<()> {
        let mut writer = InputsWriter::new(output, self.tags.iter().map(|tag| &*tag.name))?;
        for scan in 0..scans {
            let changes = self.next_changes();
            if !changes.is_empty() {
                writer.row(
                    scan,
                    changes.iter().map(|(index, value)| (*index, self.tags[*index].show(value))),
                )?;
            }
        }
        writer.finish(scans)
    }
}

impl Inputs for RandomInputs {
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        for (index, value) in self.next_changes() {
            if self.are_there[index] {
                cpu.write(&self.tags[index], &value)?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn quiet_scans(&self, _: &Cpu) -> u64 {
        0
    }
}
