//! What a scan finds before it has written anything: latches where something can change, and else constants.

use std::collections::BTreeMap;

use stlc_runtime::abi::{Extent, Layout};

use super::memory::Byte;
use crate::circuit::{Bits, Circuit, LatchId, Lit, constant, resized};

/// What the CPU keeps outside its arena. Times count from the start of the latest scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Hidden {
    HasScanned,
    /// Stands for all that system blocks remember, and that has no model.
    World,
    /// The system time in milliseconds, with a top bit that stays once it has wrapped.
    Ticks,
    TickFraction,
    /// Of a bit of the clock memory.
    Phase(u8),
    TimeLeft(u16),
    /// The system time less the STIME of the IEC timer at this address.
    Age(u32),
    /// These five are an interrupt OB's.
    IsDue(u16),
    DueIn(u16),
    IsDisabled(u16),
    TriggerLevel(u16),
    StartWords(u16),
    /// The rest do not outlast a scan.
    PendingOb,
    PendingStartInfo,
    ErrorCount,
    ErrorCode,
}

/// What a latch holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Meaning {
    /// An address in the arena, and a bit's number.
    Memory(u32, u32),
    Hidden(Hidden, usize),
}

pub(super) struct Ground<'a> {
    arena: &'a [u8],
    layout: &'a Layout,
    /// For each address, the bits that can change. A survey has none, and takes it that all can.
    varying: Option<&'a BTreeMap<u32, u8>>,
    /// The inputs that the user holds at 0.
    fixed_inputs: &'a BTreeMap<u32, u8>,
    bytes: BTreeMap<u32, Byte>,
    hidden: BTreeMap<Hidden, Bits>,
    /// Each with whether it is kept negated.
    pub latches: Vec<(Meaning, LatchId, bool)>,
}

impl<'a> Ground<'a> {
    pub fn new(
        arena: &'a [u8],
        layout: &'a Layout,
        varying: Option<&'a BTreeMap<u32, u8>>,
        fixed_inputs: &'a BTreeMap<u32, u8>,
    ) -> Self {
        let scratch = [
            (Hidden::PendingOb, 8),
            (Hidden::PendingStartInfo, 96),
            (Hidden::ErrorCount, 32),
            (Hidden::ErrorCode, 8),
        ];
        let hidden = scratch.into_iter().map(|(name, width)| (name, constant(0, width))).collect();
        Self {
            arena,
            layout,
            varying,
            fixed_inputs,
            bytes: BTreeMap::new(),
            hidden,
            latches: Vec::new(),
        }
    }

    pub fn start_value(&self, address: u32) -> u8 {
        self.arena.get(address as usize).copied().unwrap_or(0)
    }

    pub fn varying_bits(&self, address: u32) -> u8 {
        let is_table = self.layout.parameter_lists.contains(address)
            || self.layout.descriptors.contains(address);
        match self.varying {
            Some(varying) => varying.get(&address).copied().unwrap_or(0),
            None if is_table => 0,
            None => u8::MAX,
        }
    }

    pub fn varying_in(&self, extent: Extent) -> impl Iterator<Item = u32> {
        let known =
            self.varying.into_iter().flat_map(move |all| all.range(extent.start..extent.end()));
        known.map(|(&address, _)| address)
    }

    fn latch(&mut self, circuit: &mut Circuit, meaning: Meaning, start: bool) -> Lit {
        let (id, lit) = circuit.new_latch();
        self.latches.push((meaning, id, start));
        lit.negated_if(start)
    }

    pub fn byte(&mut self, circuit: &mut Circuit, address: u32) -> Byte {
        if let Some(&byte) = self.bytes.get(&address) {
            return byte;
        }
        let (start, varying) = (self.start_value(address), self.varying_bits(address));
        let steady =
            self.unlisted_input(circuit, address).unwrap_or_else(|| constant(start.into(), 8));
        let byte = std::array::from_fn(|bit| match varying >> bit & 1 {
            0 => steady[bit],
            _ => self.latch(circuit, Meaning::Memory(address, bit as u32), start >> bit & 1 != 0),
        });
        self.bytes.insert(address, byte);
        byte
    }

    /// A pointer may reach an input that the survey has missed. That must not pass for 0.
    fn unlisted_input(&mut self, circuit: &mut Circuit, address: u32) -> Option<Bits> {
        let areas = [self.layout.inputs, self.layout.input_terminals];
        let number = address - areas.into_iter().find(|area| area.contains(address))?.start;
        let bits = circuit.unknown(
            "an input that only a far pointer reaches",
            constant(number.into(), 16),
            8,
        );
        let fixed = constant(self.fixed_inputs.get(&number).copied().unwrap_or(0).into(), 8);
        Some(circuit.bitwise(&bits, &fixed, |circuit, bit, is_fixed| circuit.and(bit, !is_fixed)))
    }

    /// The bits that the scan has left otherwise, though they were taken for constants.
    pub fn surprises(&mut self, circuit: &mut Circuit, address: u32, last: Byte) -> u8 {
        let known = self.varying.map_or(0, |_| self.varying_bits(address));
        let first = self.byte(circuit, address);
        (0..8).filter(|&bit| first[bit] != last[bit]).fold(0, |mask, bit| mask | 1 << bit) & !known
    }

    pub fn declare(&mut self, circuit: &mut Circuit, name: Hidden, start: &[Lit]) {
        let numbered = start.iter().enumerate();
        let bits = numbered.map(|(bit, &level)| {
            self.latch(circuit, Meaning::Hidden(name, bit), level == Lit::TRUE)
        });
        let bits = bits.collect();
        self.hidden.insert(name, bits);
    }

    pub fn is_declared(&self, name: Hidden) -> bool {
        self.hidden.contains_key(&name)
    }

    /// For a time that is declared in the middle of a scan: what it has come to by the start of that.
    pub fn advance(&mut self, name: Hidden, bits: Bits) {
        self.hidden.insert(name, bits);
    }

    /// What has not been declared is one bit that is 0.
    pub fn hidden(&self, name: Hidden) -> Bits {
        self.hidden.get(&name).cloned().unwrap_or_else(|| resized(&[], 1))
    }
}
