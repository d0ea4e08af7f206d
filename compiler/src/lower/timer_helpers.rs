//! What the start and reset instructions do to an S5 timer. That is rare, so each has one function.

use stlc_runtime::abi::timer::{self, IS_FRESH, OUTPUT, OUTPUT_AT_EXPIRY, RUNNING, START_RLO};
use stlc_runtime::abi::{Format, HELPER_CELLS, LISTED_TIMERS, Layout, RECORDING, TOUCHED_TIMERS};
use stlc_runtime::data::Width;

use super::conversions::{decode_bcd, is_bad_bcd};
use crate::ir::builder::{Builder, Value};
use crate::ir::{Access, Region};
use crate::plan::Helper;
use crate::syntax::opcode::TimerKind;

/// The timer whose number is the first argument.
struct Timer<'b> {
    builder: &'b Builder<'b>,
    number: Value<'b>,
    first: u32,
}

pub(super) fn lower<'b>(helper: Helper, builder: &'b Builder<'b>, layout: &Layout) {
    let timer =
        Timer { builder, number: cell(builder, HELPER_CELLS.start), first: layout.timers.start };
    set_cell(builder, RECORDING.start, builder.value(0));
    match helper {
        Helper::StartTimer(kind) => {
            let [rlo, preset] = [4, 8].map(|distance| cell(builder, HELPER_CELLS.start + distance));
            timer.start(kind, rlo & 1, preset);
        }
        Helper::ResetTimer => timer.reset(),
    }
}

fn cell_at(offset: u32) -> Access {
    Access { region: Region::Homes, format: Format::Cell, offset }
}

fn cell<'b>(builder: &'b Builder, offset: u32) -> Value<'b> {
    builder.load(cell_at(offset), builder.value(0), builder.value(0))
}

fn set_cell(builder: &Builder, offset: u32, value: Value) {
    builder.store(cell_at(offset), builder.value(0), builder.value(0), value);
}

fn has(status: Value, mask: u8) -> Value {
    status.bit(mask.ilog2())
}

fn with<'b>(status: Value<'b>, mask: u8, level: Value<'b>) -> Value<'b> {
    status.with_bits(mask.into(), level << mask.ilog2())
}

impl<'b> Timer<'b> {
    fn part(&self, offset: u32, width: Width) -> (Access, Value<'b>) {
        let access = Access {
            region: Region::Timers,
            format: Format::Plc(width),
            offset: self.first + offset,
        };
        (access, self.number << timer::BYTES.ilog2())
    }

    fn status(&self) -> Value<'b> {
        let (access, base) = self.part(timer::STATUS, Width::Byte);
        self.builder.load(access, base, self.builder.value(0))
    }

    fn set(&self, offset: u32, width: Width, value: Value) {
        let (access, base) = self.part(offset, width);
        self.builder.store(access, base, self.builder.value(0), value);
    }

    fn tell_clock_if(&self, is_news: Value) {
        let count = cell(self.builder, TOUCHED_TIMERS.start);
        let entry = (count & (LISTED_TIMERS - 1)) << 2;
        let list = cell_at(TOUCHED_TIMERS.start + 4);
        let zero = self.builder.value(0);
        let listed = self.builder.load(list, entry, zero);
        self.builder.store(list, entry, zero, is_news.select(self.number, listed));
        set_cell(
            self.builder,
            TOUCHED_TIMERS.start,
            count + (is_news & count.below(LISTED_TIMERS + 1)),
        );
    }

    /// Its result is 1 if the preset is no BCD number, and then nothing else happens.
    fn start(&self, kind: TimerKind, rlo: Value<'b>, preset: Value<'b>) {
        use TimerKind::*;
        let truth = |level: bool| self.builder.value(level);
        let before = self.status();
        let previous = has(before, START_RLO);
        let starts = if kind == OffDelay { !rlo & previous } else { rlo & !previous };
        let stops = match kind {
            Pulse | OnDelay => !rlo,
            OffDelay => rlo & !previous,
            ExtendedPulse | RetentiveOnDelay => truth(false),
        };
        let is_refused = starts & is_bad_bcd(preset, 3);
        let end = self.builder.label();
        set_cell(self.builder, HELPER_CELLS.start, is_refused);
        self.builder.exit_if(is_refused, end);

        let status = with(before, START_RLO, rlo);
        let stopped = with(status & !u32::from(RUNNING), OUTPUT, rlo);
        self.set(timer::STATUS, Width::Byte, stops.select(stopped, status));
        self.tell_clock_if(starts | (stops & has(before, RUNNING)));
        self.builder.exit_if(!starts, end);

        let while_running = match kind {
            OnDelay => truth(false),
            RetentiveOnDelay => has(before, OUTPUT),
            Pulse | ExtendedPulse | OffDelay => truth(true),
        };
        let at_expiry = truth(matches!(kind, OnDelay | RetentiveOnDelay));
        let count = decode_bcd(preset, 3);
        let runs = count.differs_from(0);
        let status = with(status | u32::from(IS_FRESH), OUTPUT_AT_EXPIRY, at_expiry);
        let status =
            with(with(status, RUNNING, runs), OUTPUT, runs.select(while_running, at_expiry));
        self.set(timer::STATUS, Width::Byte, status);
        self.set(timer::COUNT, Width::Word, count);
        self.set(timer::BASE, Width::Byte, (preset >> 12) & 3);
        self.builder.place(end);
    }

    /// It keeps its time base.
    fn reset(&self) {
        let before = self.status();
        self.set(timer::STATUS, Width::Byte, before & !u32::from(RUNNING | OUTPUT));
        self.set(timer::COUNT, Width::Word, self.builder.value(0));
        self.tell_clock_if(has(before, RUNNING));
    }
}
