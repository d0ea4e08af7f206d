//! A copy of the bytes that a run of an OB may change.

use crate::abi::{Extent, START_INFO_BYTES};
use crate::image::{Extents, Image};

#[derive(Debug, Default)]
pub(super) struct Snapshot {
    /// What the code can write, and what the runtime has been seen to write for it.
    known: Extents,
    /// Those that were not known, and so are not in the copy.
    discovered: Vec<Extent>,
    /// `known` without the start information, which the runtime writes anew for each run.
    compared: Vec<Extent>,
    bytes: Vec<u8>,
}

impl Snapshot {
    /// The runtime is about to write these.
    pub fn include(&mut self, extent: Extent) {
        if extent.length > 0
            && !self.known.covers(extent)
            && self.discovered.last() != Some(&extent)
        {
            self.discovered.push(extent);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.discovered.is_empty()
    }

    pub fn take(&mut self, arena: &[u8], image: &Image) {
        if !self.is_complete() || self.compared.is_empty() {
            self.take_in_discovered(image);
        }
        self.bytes.clear();
        self.compared
            .iter()
            .for_each(|extent| self.bytes.extend_from_slice(&arena[extent.range()]));
    }

    fn take_in_discovered(&mut self, image: &Image) {
        self.discovered.extend(self.known.iter().chain(image.accesses.written.iter()));
        self.known = Extents::joining(std::mem::take(&mut self.discovered), Extents::CHEAP_GAP);
        let start_infos =
            image.obs.iter().map(|ob| Extent { length: START_INFO_BYTES, ..ob.stack });
        self.compared = self.known.without(&Extents::joining(start_infos.collect(), 0));
    }

    /// Takes these bytes as they are now.
    pub fn renew(&mut self, wanted: Extent, arena: &[u8]) {
        let mut position = 0;
        for extent in &self.compared {
            for address in extent.start.max(wanted.start)..extent.end().min(wanted.end()) {
                self.bytes[(position + address - extent.start) as usize] = arena[address as usize];
            }
            position += extent.length;
        }
    }

    pub fn matches(&self, arena: &[u8]) -> bool {
        let mut rest = &self.bytes[..];
        self.is_complete()
            && self.compared.iter().all(|extent| {
                rest.split_off(..extent.length as usize) == Some(&arena[extent.range()])
            })
    }

    /// Of taking and comparing it, in bytes.
    pub fn cost(&self) -> u64 {
        self.bytes.len() as u64 + u64::from(Extents::CHEAP_GAP) * self.compared.len() as u64
    }
}
