//! S5 timers and counters. Where a timer is used, the code only notices that something has changed, and
//! leaves the change to `timer_helpers`.

use stlc_runtime::abi::{Check, counter, timer};
use stlc_runtime::data::{BlockKind, Offset, Width};

use super::addressing::{Target, Want};
use super::conversions::{decode_bcd, encode_bcd, is_bad_bcd};
use super::{Lowering, unchecked};
use crate::ir::builder::Value;
use crate::ir::{Region, Variable as V};
use crate::plan::Helper;
use crate::sema::{Number, Operand};
use crate::syntax::opcode::TimerKind;

const HIGHEST_COUNT: u32 = 999;

/// A timer or counter that exists.
#[derive(Clone, Copy)]
struct Cell<'b> {
    kind: BlockKind,
    number: Value<'b>,
}

impl<'b> Lowering<'b> {
    fn cell(&mut self, kind: BlockKind, number: &Number) -> Cell<'b> {
        let (number, sizes) = (self.number(number), self.options.sizes);
        self.check(
            Check::Number(kind),
            !number.below(if kind == BlockKind::Timer { sizes.timers } else { sizes.counters }),
            &[number],
        );
        Cell { kind, number }
    }

    /// For the instructions that act on the RLO, all of which end the logic string.
    fn coil(&mut self, operand: &Operand) -> (Cell<'b>, Value<'b>) {
        let Operand::Numbered(kind, number) = operand else { unchecked(operand) };
        self.end_string();
        (self.cell(*kind, number), self.get(V::RLO))
    }

    fn part_of(&self, cell: Cell<'b>, offset: Offset, width: Width) -> Target<'b> {
        let layout = &self.plan.memory.layout;
        let (region, base, start) = match cell.kind {
            BlockKind::Timer => {
                (Region::Timers, cell.number << timer::BYTES.ilog2(), layout.timers.start)
            }
            _ => (Region::Counters, cell.number << counter::BYTES.ilog2(), layout.counters.start),
        };
        self.target(region, base, Offset::of_byte(start) + offset, Want::one(width, true))
    }

    fn status_bit(&self, timer: Cell<'b>, mask: u8) -> Target<'b> {
        self.part_of(timer, Offset::of_byte(timer::STATUS) + Offset(mask.ilog2()), Width::Bit)
    }

    fn edge_memory(&self, counter: Cell<'b>, bit: u32) -> Target<'b> {
        self.part_of(counter, Offset::of_byte(counter::EDGES) + Offset(bit), Width::Bit)
    }

    fn count_word(&self, cell: Cell<'b>) -> Target<'b> {
        self.part_of(cell, Offset(0), Width::Word)
    }

    /// Whether the RLO has risen since `memory` last took it.
    fn rose(&self, rlo: Value<'b>, memory: Target<'b>) -> Value<'b> {
        let previous = self.fetch(memory);
        self.put(memory, rlo);
        rlo & !previous
    }

    /// What `A T 1` or `A C 1` sees.
    pub(super) fn output_of(&mut self, kind: BlockKind, number: &Number) -> Value<'b> {
        let cell = self.cell(kind, number);
        match kind {
            BlockKind::Timer => self.fetch(self.status_bit(cell, timer::OUTPUT)),
            _ => self.fetch(self.count_word(cell)).differs_from(0),
        }
    }

    /// What `L` or `LC` loads.
    pub(super) fn count_of(&mut self, kind: BlockKind, number: &Number, as_bcd: bool) -> Value<'b> {
        let cell = self.cell(kind, number);
        let count = self.fetch(self.count_word(cell));
        match (as_bcd, kind) {
            (false, _) => count,
            (true, BlockKind::Timer) => {
                let base =
                    self.fetch(self.part_of(cell, Offset::of_byte(timer::BASE), Width::Byte));
                encode_bcd(count, 3) | (base << 12)
            }
            (true, _) => encode_bcd(count, 3),
        }
    }

    /// `SP`, `SE`, `SD`, `SS` and `SF`, with the preset in ACCU1-L.
    pub(super) fn start_timer(&mut self, kind: TimerKind, operand: &Operand) {
        let (cell, rlo) = self.coil(operand);
        let preset = self.get(V::ACCU1);
        let has_work = match kind {
            // These two stop on a low level, even after FR has cleared the memory of the high one.
            TimerKind::Pulse | TimerKind::OnDelay => {
                let status =
                    self.fetch(self.part_of(cell, Offset::of_byte(timer::STATUS), Width::Byte));
                let active = u32::from(timer::RUNNING | timer::OUTPUT);
                let watched = active | u32::from(timer::START_RLO);
                ((status | (rlo * active)) & watched).differs_from(rlo * watched)
            }
            _ => rlo ^ self.fetch(self.status_bit(cell, timer::START_RLO)),
        };
        let was_refused =
            self.help_if(has_work, Helper::StartTimer(kind), &[cell.number, rlo, preset]);
        if preset.constant().is_none() || is_bad_bcd(preset, 3).constant() != Some(0) {
            self.check(Check::Bcd, was_refused & 1, &[preset & 0xFFF]);
        }
    }

    /// `CU` and `CD`
    pub(super) fn count(&mut self, operand: &Operand, is_up: bool) {
        let (cell, rlo) = self.coil(operand);
        let counts = self.rose(
            rlo,
            self.edge_memory(cell, if is_up { counter::UP_BIT } else { counter::DOWN_BIT }),
        );
        let count = self.fetch(self.count_word(cell));
        let next = if is_up {
            count + (counts & count.below(HIGHEST_COUNT))
        } else {
            count - (counts & count.differs_from(0))
        };
        self.put(self.count_word(cell), next);
    }

    /// `S` on a counter takes three BCD digits from ACCU1.
    pub(super) fn set_counter(&mut self, operand: &Operand) {
        let ((cell, rlo), preset) = (self.coil(operand), self.get(V::ACCU1));
        let sets = self.rose(rlo, self.edge_memory(cell, counter::SET_BIT));
        self.require_bcd(preset, 3, sets);
        self.put(
            self.count_word(cell),
            sets.select(decode_bcd(preset, 3), self.fetch(self.count_word(cell))),
        );
    }

    /// `R` acts on the level.
    pub(super) fn reset_timer_or_counter(&mut self, operand: &Operand) {
        let (cell, rlo) = self.coil(operand);
        match cell.kind {
            BlockKind::Timer => _ = self.help_if(rlo, Helper::ResetTimer, &[cell.number]),
            _ => self.put(self.count_word(cell), rlo.select(0, self.fetch(self.count_word(cell)))),
        }
    }

    /// `FR`. A rising edge clears the remembered RLOs, so an input that is still 1 acts again.
    pub(super) fn enable(&mut self, operand: &Operand) {
        let (cell, rlo) = self.coil(operand);
        let (own, cleared) = match cell.kind {
            BlockKind::Timer => (
                self.status_bit(cell, timer::ENABLE_RLO),
                vec![self.status_bit(cell, timer::START_RLO)],
            ),
            _ => {
                let bits = [counter::UP_BIT, counter::DOWN_BIT, counter::SET_BIT];
                (
                    self.edge_memory(cell, counter::ENABLE_BIT),
                    bits.map(|bit| self.edge_memory(cell, bit)).to_vec(),
                )
            }
        };
        let keeps = !self.rose(rlo, own);
        cleared.into_iter().for_each(|memory| self.put(memory, self.fetch(memory) & keeps));
    }
}
