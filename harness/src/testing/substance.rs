//! Notices a case that would pass without having put the program to the test.

use std::collections::{HashMap, HashSet};

use stlc_runtime::data::Value;
use stlc_runtime::{Cpu, Tag, TagPlace, ob};

use super::case::Case;
use super::cells::{Cell, cells};
use super::datum::BOOL;
use super::execute::{ActionIndex, Miss};

/// The writes that no run of the program has followed.
#[derive(Debug, Default)]
struct Unseen {
    /// For each input or BOOL that no assertion has read back, the write and the value before it.
    signals: HashMap<TagPlace, (ActionIndex, Value)>,
    cells: HashSet<Cell>,
    first: Option<ActionIndex>,
    /// Whether an assertion about something else has followed them.
    is_relied_on: bool,
}

#[derive(Debug, Default)]
pub(super) struct Substance {
    unseen: Unseen,
    has_run: bool,
    /// Whether an assertion has read what needs no run: a data block, or the case's own write.
    has_read_data: bool,
}

impl Substance {
    pub fn note_run(&mut self) {
        self.has_run = true;
        if self.unseen.first.is_some() {
            self.unseen = Unseen::default();
        }
    }

    pub fn note_write(
        &mut self,
        action: ActionIndex,
        tag: &Tag,
        [old, new]: [Value; 2],
        is_initial: bool,
    ) -> Result<(), Miss> {
        let unseen = &mut self.unseen;
        unseen.cells.extend(cells(tag));
        if old == new {
            return Ok(());
        }
        unseen.first.get_or_insert(action);
        if is_initial || !(tag.is_input() || tag.ty == BOOL) {
            return Ok(());
        }
        match unseen.signals.entry(tag.place).or_insert((action, old)) {
            (pulse, before) if *before == new => Err(lost_pulse(*pulse, tag)),
            _ => Ok(()),
        }
    }

    /// An input goes back to its terminal's value.
    pub fn note_release(&mut self, tag: &Tag) -> Result<(), Miss> {
        match self.unseen.signals.get(&tag.place) {
            Some((pulse, _)) if tag.is_input() => Err(lost_pulse(*pulse, tag)),
            _ => Ok(()),
        }
    }

    pub fn note_assertion(&mut self, tags: &[Tag]) {
        let unseen = &mut self.unseen;
        let reads_back = tags.iter().flat_map(cells).any(|cell| unseen.cells.contains(&cell));
        let is_in_block =
            |tag: &Tag| tag.place.address().is_some_and(|address| address.db.is_some());
        unseen.is_relied_on |= unseen.first.is_some() && !reads_back && !tags.is_empty();
        self.has_read_data |= reads_back || tags.iter().any(is_in_block);
        for tag in tags {
            unseen.signals.remove(&tag.place);
        }
    }

    /// For the end of a case.
    pub fn conclude(&self, case: &Case, cpu: &Cpu) -> Result<(), Miss> {
        let has_startup = [ob::WARM_RESTART, ob::COLD_RESTART]
            .iter()
            .any(|&ob| cpu.program().image().ob(ob).is_some());
        let is_idle = match case.tests_one_block {
            true => cpu.scans() == 0,
            false => !self.has_run && !has_startup && !self.has_read_data,
        };
        if self.unseen.is_relied_on {
            let message =
                "no scan runs after this, so the program never sees it: add RUN(Cycles := 1)";
            Err(Miss::new(self.unseen.first, message))
        } else if is_idle {
            Err(Miss::new(
                None,
                "no scan runs in this case, so it tests nothing: add RUN(Cycles := 1)",
            ))
        } else {
            Ok(())
        }
    }
}

fn lost_pulse(action: ActionIndex, tag: &Tag) -> Miss {
    let message =
        format!("{} changes back before any scan, so the program never sees this pulse", tag.name);
    Miss::new(Some(action), message)
}
