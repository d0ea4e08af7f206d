//! The writes of one run, as the real CPU takes them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use stlc_harness::comparison::Twin;
use stlc_harness::runner::{Inputs, RunError};
use stlc_runtime::Cpu;
use stlc_runtime::data::Value;

use crate::search::{Fields, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Write {
    /// It comes just before this one.
    pub scan: u64,
    pub field: usize,
    pub value: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Script {
    pub writes: Vec<Write>,
    pub scans: u64,
}

impl Script {
    pub fn of(path: &[Step], fields: &Fields) -> Self {
        let mut script = Self::default();
        for step in path {
            let scan = script.scans + step.skipped;
            script.writes.extend(step.writes.iter().map(|&(field, value)| Write {
                scan,
                field,
                value,
            }));
            script.scans = scan + 1;
        }
        script.tidy(fields);
        script
    }

    /// Drops the writes that change nothing, or that another hides.
    pub fn tidy(&mut self, fields: &Fields) {
        let lasts: BTreeMap<(u64, usize), u32> =
            self.writes.iter().map(|write| ((write.scan, write.field), write.value)).collect();
        let mut held = BTreeMap::new();
        self.writes =
            lasts.into_iter().map(|((scan, field), value)| Write { scan, field, value }).collect();
        self.writes.retain(|&Write { scan, field, value }| {
            let before = held.insert(field, value).unwrap_or(fields.all[field].start);
            scan < self.scans && (fields.all[field].enable.is_some() || before != value)
        });
    }

    /// Its first scans.
    pub fn until(&self, scans: u64) -> Self {
        Self {
            writes: self.writes.iter().copied().filter(|write| write.scan < scans).collect(),
            scans,
        }
    }
}

#[derive(Clone)]
pub(super) struct Player<'a> {
    pub writes: &'a [Write],
    pub free: &'a [Twin],
    pub side: usize,
}

impl Inputs for Player<'_> {
    fn apply(&mut self, cpu: &mut Cpu) -> Result<ControlFlow<()>, RunError> {
        while let Some((write, later)) =
            self.writes.split_first().filter(|(write, _)| write.scan <= cpu.scans())
        {
            if let Some(tag) = &self.free[write.field].tags[self.side] {
                cpu.write(tag, &Value::Bits(write.value))?;
            }
            self.writes = later;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn quiet_scans(&self, cpu: &Cpu) -> u64 {
        self.writes.first().map_or(u64::MAX, |write| write.scan.saturating_sub(cpu.scans()))
    }
}
