//! What is set from outside, and the runs that the engines hand to each other.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use stlc_runtime::data::{Elementary, Type};

use crate::circuit::{InputId, Node};
use crate::design::Design;

const ANALOGUE_FULL_SCALE: u32 = 27_648;

/// A tag that is set from outside.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    /// Each says that its bit is not as at the start. The lowest comes first.
    pub bits: Vec<InputId>,
    /// Says that it is written before this scan. A tag that nothing else changes needs none.
    pub enable: Option<InputId>,
    pub start: u32,
    pub ty: Type,
    /// It is a number that an HMI would set, such as a time or a limit.
    pub is_setting: bool,
}

impl Field {
    /// One that a program is likely to tell from others.
    pub fn random_value(&self, now: u32, rng: &mut Rng) -> u32 {
        let width = self.bits.len() as u32;
        let value = match rng.u32(..12) {
            _ if width == 1 => u32::from(now == 0 || self.enable.is_some() && rng.bool()),
            0 => 0,
            1 => self.start,
            2 => rng.u32(..),
            3..=10 if self.ty == Elementary::Real.into() => {
                (rng.i32(-20..=200) as f32 * [0.01, 0.5, 1.0, 50.0][rng.usize(..4)]).to_bits()
            }
            3..=5 => rng.u32(1..10),
            6 => now.wrapping_add_signed(rng.i32(-1..=1)),
            7 => now ^ 1 << rng.u32(..width),
            8 => rng.u32(..=ANALOGUE_FULL_SCALE),
            9 => rng.i32(-200..1_000) as u32,
            _ => rng.u32(..) >> rng.u32(..32),
        };
        value & u32::MAX >> (32 - width)
    }
}

pub(crate) struct Fields {
    pub all: Vec<Field>,
    /// The field of each input, and the number of its bit.
    owners: FxHashMap<InputId, (usize, Option<usize>)>,
}

impl Fields {
    pub fn new(all: Vec<Field>) -> Self {
        let mut owners = FxHashMap::default();
        for (index, field) in all.iter().enumerate() {
            owners.extend(field.bits.iter().enumerate().map(|(bit, &id)| (id, (index, Some(bit)))));
            owners.extend(field.enable.map(|id| (id, (index, None))));
        }
        Self { all, owners }
    }

    /// Those that matter to it.
    pub fn read_by(&self, design: &Design) -> Vec<usize> {
        let is_read = |&id: &InputId| design.circuit.find(Node::Input(id)).is_some();
        (0..self.all.len()).filter(|&index| self.all[index].bits.iter().any(is_read)).collect()
    }

    /// An enable has no number.
    pub fn owner(&self, input: InputId) -> Option<(usize, Option<usize>)> {
        self.owners.get(&input).copied()
    }
}

/// One scan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    /// The idle scans before it.
    pub skipped: u64,
    /// Each field with its new value.
    pub writes: Vec<(usize, u32)>,
}

pub(crate) type Path = Vec<Step>;
