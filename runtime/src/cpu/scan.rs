//! The scan cycle, and the one order of interrupts and outside changes.
//!
//! The interrupts that are due before a moment run first. Then come the changes of that moment,
//! then the interrupts that are due at it, and then OB 1.

use super::{Cpu, Mode};
use crate::data::Micros;
use crate::machine::{Cause, Halted, StartInfo};
use crate::{Halt, Restart, ob};

impl Cpu {
    /// One scan in virtual time, and then the interrupts that are due before the next one.
    pub fn scan(&mut self) -> Result<(), Halt> {
        self.scan_while(|| true)
    }

    /// The same, but it leaves the rest of the interrupts for later once `goes_on` says no.
    #[inline]
    pub fn scan_while(&mut self, goes_on: impl FnMut() -> bool) -> Result<(), Halt> {
        self.scan_at(self.next_scan_at())?;
        self.advance_to(self.cycle_end(), goes_on)?;
        Ok(())
    }

    /// The interrupts that are due before this belong to the latest scan's cycle.
    pub fn cycle_end(&self) -> Micros {
        self.cycle.ends_at
    }

    /// The interrupts that are due by `time`, and then one scan at that time. In STOP only the clock moves.
    pub fn scan_at(&mut self, time: Micros) -> Result<(), Halt> {
        let cycle_time = self.config().cycle_time;
        self.cycle.next_due = match time == self.next_scan_at() {
            true => self.cycle.next_due + cycle_time,
            false => time.next_on_grid(cycle_time),
        };
        let scan = self.scans();
        let result = self.run_cycle(time);
        self.machine.state.scan += 1;
        self.cycle.ends_at = self.next_scan_at();
        result.map_err(|Halted| self.halted(Some(scan)))
    }

    /// When the next interrupt is due, if that is before `limit`.
    #[inline]
    pub fn interrupt_before(&mut self, limit: Micros) -> Option<Micros> {
        self.machine.first_due(limit).filter(|_| self.cycle.mode == Mode::Run)
    }

    /// Runs the interrupts that are due before `time`, and asks `goes_on` between two moments.
    /// Gives the time before which all have run.
    #[inline]
    pub fn advance_to(
        &mut self,
        time: Micros,
        mut goes_on: impl FnMut() -> bool,
    ) -> Result<Micros, Halt> {
        while let Some(due) = self.interrupt_before(time) {
            self.run_between_scans(due)?;
            if let Some(next) = self.interrupt_before(time)
                && !goes_on()
            {
                return Ok(next);
            }
        }
        Ok(time)
    }

    fn run_between_scans(&mut self, due: Micros) -> Result<(), Halt> {
        // Errors in these interrupts belong to the scan that has just run.
        let scans = self.scans();
        let latest = scans.saturating_sub(1);
        self.machine.state.scan = latest;
        let result = self.run_interrupts(due);
        self.machine.state.scan = scans;
        result.map_err(|Halted| self.halted(Some(latest)))
    }

    fn run_cycle(&mut self, time: Micros) -> Result<(), Halted> {
        if self.cycle.mode == Mode::Run {
            self.apply_forces(false);
        }
        self.detect_edges(time);
        self.run_interrupts(time)?;
        self.machine.advance_to(time);
        let start_info = self.begin_cycle();
        if self.cycle.mode == Mode::Stop {
            return Ok(());
        }
        self.machine.read_inputs();
        self.run_ob(self.cycle.lone_ob.unwrap_or(ob::MAIN), start_info)?;
        self.machine.write_outputs();
        Ok(())
    }

    fn begin_cycle(&mut self) -> StartInfo {
        let cycle = &mut self.cycle;
        let clock = self.machine.state.clock;
        let elapsed = clock - std::mem::replace(&mut cycle.started_at, clock);
        let previous = elapsed.millis().min(i16::MAX as u64) as u16;
        let event = match cycle.restart.take() {
            Some(Restart::Warm) => 0x1101,
            Some(Restart::Cold) => 0x1104,
            None => {
                let [_, shortest, longest] = cycle.times.unwrap_or([previous; 3]);
                cycle.times = Some([previous, shortest.min(previous), longest.max(previous)]);
                0x1103
            }
        };
        let [previous, shortest, longest] = cycle.times.unwrap_or_default();
        StartInfo::new(event, 1, ob::MAIN, [0, previous, shortest, longest])
    }

    /// Those that are due by `time`, that moment included.
    fn run_interrupts(&mut self, time: Micros) -> Result<(), Halted> {
        while self.cycle.mode == Mode::Run
            && let Some(due) = self.machine.take_due(time + Micros(1))
        {
            if self.machine.state.schedule.is_disabled(due.ob)
                || self.config().disabled_obs.contains(&due.ob)
            {
                continue;
            }
            self.machine.advance_to(due.time);
            if self.machine.has_ob(due.ob) {
                self.run_ob(due.ob, due.start_info)?;
            } else if self.machine.has_ob(ob::NOT_LOADED) {
                self.machine.survive(Cause::MissingOb(due.ob), None);
                self.run_ob(ob::NOT_LOADED, StartInfo::not_loaded(due.start_info))?;
            } else {
                return Err(self.machine.halt(Cause::MissingOb(due.ob)));
            }
        }
        Ok(())
    }
}
