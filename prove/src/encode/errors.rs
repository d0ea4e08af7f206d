//! What follows a failed check, as in the runtime's `machine/errors.rs`.

use std::rc::Rc;

use stlc_runtime::abi::Check;
use stlc_runtime::data::{Area, BlockKind, Width};
use stlc_runtime::{Cpu, ob};

use super::Encoder;
use super::ground::Hidden;
use super::state::{HOMES, State};
use super::value::Value;
use crate::circuit::{Bits, Lit, constant, resized};

/// A call of the error handler that has not returned.
pub(super) struct Interruption {
    ob: Bits,
    pub start_info: Bits,
    homes: Rc<[Value; HOMES]>,
}

/// What an error OB is told.
struct Details {
    code: Bits,
    area: Bits,
    register: Bits,
}

const ERROR_OBS: [u16; 2] = [ob::PROGRAMMING_ERROR, ob::ACCESS_ERROR];

/// The first byte has the highest bits.
pub(super) fn bits_of(bytes: &[u8]) -> Bits {
    bytes.iter().rev().flat_map(|&byte| constant(byte.into(), 8)).collect()
}

/// Replaces bytes of start information, from this one on.
pub(super) fn fill_in(start_info: &mut [Lit], byte: usize, bits: &[Lit]) {
    let end = start_info.len() - 8 * byte;
    start_info[end - bits.len()..end].copy_from_slice(bits);
}

impl Encoder<'_> {
    pub(super) fn fault(&mut self, condition: Lit) {
        let is_real = self.circuit.and(condition, !self.outcome.has_ended_otherwise);
        self.outcome.faults = self.circuit.or(self.outcome.faults, is_real);
        self.exclude(condition);
    }

    /// SFC 46.
    pub(super) fn stop(&mut self, condition: Lit) {
        self.outcome.stops = self.circuit.or(self.outcome.stops, condition);
        self.end_otherwise(condition);
    }

    /// Where this holds, the model no longer says what the program does.
    pub(super) fn give_up(&mut self, condition: Lit, reason: &str) {
        let is_real =
            self.circuit.all([condition, !self.outcome.faults, !self.outcome.has_ended_otherwise]);
        if is_real == Lit::FALSE {
            return;
        }
        let location = self.site.and_then(|site| self.image.locations(site).next());
        let reason =
            location.map_or(reason.to_owned(), |location| format!("{reason}, in {location}"));
        let gap = self.outcome.gaps.entry(reason).or_insert(Lit::FALSE);
        *gap = self.circuit.or(*gap, is_real);
        self.end_otherwise(condition);
    }

    fn end_otherwise(&mut self, condition: Lit) {
        self.outcome.has_ended_otherwise =
            self.circuit.or(self.outcome.has_ended_otherwise, condition);
        self.exclude(condition);
    }

    /// Gives the paths that survive its failure, and those that go on as usual. Stopping splits no path.
    pub(super) fn check(
        &mut self,
        check: Check,
        fails: Lit,
        details: &[Value; 3],
        state: State,
    ) -> [Option<State>; 2] {
        let failure = self.circuit.and(state.path.condition, fails);
        let can_survive = self.can_mask_errors || ERROR_OBS.iter().any(|&ob| self.cpu.has_ob(ob));
        if check == Check::Watchdog {
            self.give_up(failure, "a loop can run into the watchdog");
        } else if !can_survive || check.error_obs().is_empty() {
            self.fault(failure);
        } else if failure != Lit::FALSE {
            return self.survive(check, fails, details, state);
        }
        [None, (failure != state.path.condition).then_some(state)]
    }

    fn survive(
        &mut self,
        check: Check,
        fails: Lit,
        details: &[Value; 3],
        state: State,
    ) -> [Option<State>; 2] {
        let details = self.classify(check, details);
        let is_of_access = details.code[6];
        let [takes_programming, takes_access] = ERROR_OBS.map(|ob| self.can_take(ob));
        let is_taken = self.circuit.select(is_of_access, takes_access, takes_programming);
        let question =
            [self.hidden(&state, Hidden::World), details.code.clone(), self.run.start_info.clone()]
                .concat();
        let answer = self
            .can_mask_errors
            .then(|| self.circuit.unknown("SFC 36's masks", question, 1 + super::WORLD_BITS));
        let is_masked = answer.as_ref().map_or(Lit::FALSE, |answer| answer[0]);
        let is_survivable = self.circuit.or(is_masked, is_taken);
        let stops = self.circuit.all([state.path.condition, fails, !is_survivable]);
        self.fault(stops);
        if stops == state.path.condition {
            return [None, None];
        }
        let survives = self.circuit.and(fails, is_survivable);
        let [mut survivor, others] = state.split(self.circuit, survives);
        if let Some(survivor) = &mut survivor {
            if let Some(answer) = answer {
                self.set_hidden_if(survivor, is_masked, Hidden::World, &answer[1..]);
            }
            self.call_for_error_ob(survivor, !is_masked, &details);
        }
        [survivor, others]
    }

    fn can_take(&mut self, ob: u16) -> Lit {
        let running =
            self.run.interruptions.iter().map(|active| self.circuit.equals(&active.ob, ob.into()));
        let running: Bits = running.collect();
        // Of two that are running, one is this.
        if self.cpu.has_ob(ob) && running.len() < 2 {
            !self.circuit.any(running)
        } else {
            Lit::FALSE
        }
    }

    fn call_for_error_ob(&mut self, state: &mut State, when: Lit, details: &Details) {
        let block = self.site.and_then(|site| self.image.block_at(site));
        let [programming, access] = ERROR_OBS.map(|ob| bits_of(&Cpu::error_start_info(ob, block)));
        let mut start_info = self.circuit.choose(details.code[6], &access, &programming);
        fill_in(&mut start_info, 1, &details.code);
        fill_in(&mut start_info, 2, &self.run.start_info[72..80]);
        fill_in(&mut start_info, 5, &details.area);
        fill_in(&mut start_info, 6, &details.register);
        let count = self.hidden(state, Hidden::ErrorCount);
        state.set_hidden(Hidden::ErrorCount, self.circuit.increment_if(when, &count));
        self.set_hidden_if(state, when, Hidden::ErrorCode, &details.code);
        self.set_hidden_if(state, when, Hidden::PendingOb, &start_info[64..72]);
        state.set_hidden(Hidden::PendingStartInfo, start_info);
    }

    fn classify(&mut self, check: Check, [first, second, _]: &[Value; 3]) -> Details {
        let number = first.bits()[..16].to_vec();
        let (code, register) = match check {
            Check::Access { width, is_write } => {
                return self.classify_access(&first.bits(), &second.bits()[..16], width, is_write);
            }
            Check::Number(BlockKind::Timer) => (0x26, number),
            Check::Number(BlockKind::Counter) => (0x27, number),
            Check::Number(BlockKind::Fc) => (0x3C, number),
            Check::Number(BlockKind::Sfc) => (0x3D, number),
            Check::Number(BlockKind::Fb) => (0x3E, number),
            Check::Number(BlockKind::Sfb) => (0x3F, number),
            Check::Number(_) => (0x3A, number),
            _ => (0x21, constant(0, 16)),
        };
        Details { code: constant(code, 8), area: constant(0, 8), register }
    }

    fn classify_access(
        &mut self,
        pointer: &[Lit],
        db: &[Lit],
        width: Width,
        is_write: bool,
    ) -> Details {
        let circuit = &mut *self.circuit;
        let area = &pointer[24..27];
        let [is_peripheral, is_data, is_instance] = [Area::Peripheral, Area::Data, Area::Instance]
            .map(|wanted| circuit.equals(area, wanted as u64));
        let is_in_block = circuit.or(is_data, is_instance);
        let (has_area, has_block) = (circuit.is_nonzero(&pointer[24..]), circuit.is_nonzero(db));
        let lacks_block = circuit.and(is_in_block, !has_block);
        let is_peripheral_bit = circuit.and(is_peripheral, (width == Width::Bit).into());
        let is_void = circuit.any([!has_area, lacks_block, is_peripheral_bit]);
        let is_misaligned =
            if width == Width::Bit { Lit::FALSE } else { circuit.is_nonzero(&pointer[..3]) };
        let read_only =
            self.image.data_blocks.iter().filter(|block| {
                is_write && block.descriptor().writable != block.descriptor().readable
            });
        let read_only: Bits =
            read_only.map(|block| circuit.equals(db, block.number.into())).collect();
        let is_read_only = circuit.any(read_only);
        let is_refused = circuit.all([is_in_block, is_read_only, !is_void, !is_misaligned]);

        let code = |code: u64| constant(code + u64::from(is_write), 8);
        let refusal = circuit.choose(is_instance, &constant(0x31, 8), &constant(0x30, 8));
        let causes = [
            (is_refused, refusal),
            (is_peripheral, code(0x42)),
            (is_misaligned, code(0x28)),
            (is_void, code(0x24)),
        ];
        let kind = [resized(area, 4), constant(width as u64, 4)].concat();
        Details {
            code: causes
                .iter()
                .fold(code(0x22), |others, (applies, own)| circuit.choose(*applies, own, &others)),
            area: circuit.only_if(!is_refused, &kind),
            register: circuit.choose(is_refused, db, &pointer[3..19]),
        }
    }

    pub(super) fn enter_error_ob(&mut self, state: &mut State) -> Value {
        let (ob, start_info) =
            (self.hidden(state, Hidden::PendingOb), self.hidden(state, Hidden::PendingStartInfo));
        state.set_hidden(Hidden::PendingOb, constant(0, 8));
        state.set_hidden(Hidden::PendingStartInfo, constant(0, 96));
        for number in ERROR_OBS {
            let is_entered = self.circuit.equals(&ob, number.into());
            self.write_start_info(state, is_entered, number, &start_info);
        }
        let wanted = Value::of(&ob);
        self.run.interruptions.push(Interruption { ob, start_info, homes: state.homes.clone() });
        wanted
    }

    pub(super) fn leave_error_ob(&mut self, budget_left: &Value, state: &mut State) {
        if let Some(interruption) = self.run.interruptions.last() {
            state.homes = interruption.homes.clone();
        }
        let budget = self.image.sizes().watchdog;
        self.run.spent_in_error_obs += u64::from(budget.saturating_sub(budget_left.bounds()[0]));
        if self.run.spent_in_error_obs > budget.into() {
            self.give_up(state.path.condition, "an error OB can run into the watchdog");
        }
    }
}
