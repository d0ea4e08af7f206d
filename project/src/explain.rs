//! One scan of one block, statement by statement.

use stlc_harness::status_view::{Calls, StatusView};
use stlc_runtime::image::BlockIndex;
use stlc_runtime::{Cpu, OtherLayout, Program};

use crate::{Error, Loaded};

#[derive(Debug, Clone)]
pub struct Question {
    /// Its number or its symbol.
    pub block: String,
    pub scan: u64,
}

#[derive(Debug)]
pub struct Explanation {
    /// The build whose statements the rows name.
    pub traced: Program,
    pub block: BlockIndex,
    pub scan: u64,
    /// `None` if the run ended before that scan.
    pub calls: Option<Calls>,
}

/// Switches a CPU to the traced build for that one scan.
pub(crate) struct Explainer {
    traced: Program,
    fast: Program,
    block: BlockIndex,
    scan: u64,
    view: Option<StatusView>,
}

impl Explainer {
    pub fn new(loaded: &Loaded, question: &Question) -> Result<Self, Error> {
        let traced = loaded.build_traced("--explain")?;
        let block = traced.image().block_named(&question.block);
        let block = block.ok_or_else(|| Error::UnknownBlock(question.block.clone()))?;
        if traced.image()[block].is_protected {
            return Err(Error::ProtectedBlock(traced.image()[block].to_string()));
        }
        Ok(Self { traced, fast: loaded.program.clone(), block, scan: question.scan, view: None })
    }

    /// `None` once its scan has passed.
    pub fn scans_before(&self, cpu: &Cpu) -> Option<u64> {
        self.scan.checked_sub(cpu.scans())
    }

    pub fn before_scan(&mut self, cpu: &mut Cpu) -> Result<(), OtherLayout> {
        if cpu.scans() != self.scan {
            return cpu.switch_to(&self.fast);
        }
        self.view = Some(StatusView::attach(cpu, &self.traced, self.block)?);
        Ok(())
    }

    pub fn finish(self) -> Explanation {
        let Self { traced, block, scan, view, .. } = self;
        Explanation { traced, block, scan, calls: view.map(StatusView::finish) }
    }
}
