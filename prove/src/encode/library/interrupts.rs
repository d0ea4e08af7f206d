//! SFC 32, 33, 39 and 40: starting, cancelling and disabling interrupts.

use super::Call;
use crate::circuit::{Bits, Lit, constant, number_in, resized};
use crate::encode::Encoder;
use crate::encode::cycle::LONGEST_DELAY_MS;
use crate::encode::ground::Hidden;
use crate::encode::state::State;

const DELAY_OBS: std::ops::RangeInclusive<u16> = 20..=23;

impl Encoder<'_> {
    pub(super) fn delay_interrupt(&mut self, call: &Call, state: &mut State) -> Lit {
        let number = self.input(call, 1);
        let chosen: Vec<(u16, Lit)> =
            DELAY_OBS.map(|ob| (ob, self.circuit.equals(&number, ob.into()))).collect();
        let is_delay_ob = self.circuit.any(chosen.iter().map(|&(_, is_chosen)| is_chosen));
        let refusal = match call.block.name {
            "SRT_DINT" => (!self.start_delay(call, &chosen, state), 0x8091),
            _ => (!self.cancel_delay(call, &chosen, state), 0x80A0),
        };
        self.return_status(call, &[(!is_delay_ob, 0x8090), refusal], state)
    }

    /// Tells whether the time is one that it takes.
    fn start_delay(&mut self, call: &Call, chosen: &[(u16, Lit)], state: &mut State) -> Lit {
        let (delay, sign) = (self.input(call, 2), self.input(call, 3));
        let limits =
            [self.circuit.is_nonzero(&delay), self.circuit.is_below(&delay, LONGEST_DELAY_MS + 1)];
        let is_valid = self.circuit.all(limits);
        for &(ob, is_chosen) in chosen {
            let when = self.circuit.all([call.when, is_chosen, is_valid]);
            if when == Lit::FALSE {
                continue;
            }
            if let Some(survey) = &mut self.findings {
                survey.delays.entry(ob).or_default().insert(number_in(&delay));
                continue;
            }
            let surveyed = self.version.survey.delays.get(&ob);
            if !surveyed
                .is_some_and(|delays| delays.contains(&None) || delays.contains(&number_in(&delay)))
            {
                self.give_up(
                    call.under,
                    "a delay interrupt can be started where no survey has come",
                );
                continue;
            }
            let width = self.hidden(state, Hidden::DueIn(ob)).len();
            let time = self.circuit.times(&delay[..16], self.pace.of_millis(1), width);
            let left = self.circuit.add(&time, &resized(&self.offset, width));
            let words = [&delay[..16], &constant(0, 16), &sign, &constant(0, 16)].concat();
            self.set_hidden_if(state, when, Hidden::DueIn(ob), &left);
            self.set_hidden_if(state, when, Hidden::StartWords(ob), &words);
            self.set_hidden_if(state, when, Hidden::IsDue(ob), &[Lit::TRUE]);
        }
        is_valid
    }

    /// Tells whether it was due.
    fn cancel_delay(&mut self, call: &Call, chosen: &[(u16, Lit)], state: &mut State) -> Lit {
        let mut was_due = Lit::FALSE;
        for &(ob, is_chosen) in chosen {
            was_due = self.circuit.select(is_chosen, self.flag(state, Hidden::IsDue(ob)), was_due);
            let when = self.circuit.and(call.when, is_chosen);
            self.set_hidden_if(state, when, Hidden::IsDue(ob), &[Lit::FALSE]);
        }
        was_due
    }

    pub(super) fn switch_interrupts(&mut self, call: &Call, state: &mut State) -> Lit {
        let disables = call.block.name == "DIS_IRT";
        let (mode, number) = (self.input(call, 1), self.input(call, 2));
        let mode = &mode[..if disables { 7 } else { 8 }];
        let [is_for_all, is_for_class, is_for_one] =
            [0, 1, 2].map(|wanted| self.circuit.equals(mode, wanted));
        let interrupts = [10..=17, 20..=23, 30..=38, 40..=47, 50..=87].into_iter().flatten();
        let names: Bits = interrupts.map(|ob| self.circuit.equals(&number, ob)).collect();
        let classes: Bits = (1..=8).map(|class| self.circuit.equals(&number, 10 * class)).collect();
        let [is_interrupt, is_class] = [names, classes].map(|choices| self.circuit.any(choices));
        for ob in self.schedule.iter().map(|interrupt| interrupt.ob).collect::<Vec<_>>() {
            let [is_own, is_own_class] =
                [ob, ob - ob % 10].map(|wanted| self.circuit.equals(&number, wanted.into()));
            let ways = [
                is_for_all,
                self.circuit.and(is_for_class, is_own_class),
                self.circuit.and(is_for_one, is_own),
            ];
            let is_chosen = self.circuit.any(ways);
            let when = self.circuit.and(call.when, is_chosen);
            self.set_hidden_if(state, when, Hidden::IsDisabled(ob), &[disables.into()]);
        }
        let is_known_mode = self.circuit.any([is_for_all, is_for_class, is_for_one]);
        let wrong = [
            self.circuit.and(is_for_class, !is_class),
            self.circuit.and(is_for_one, !is_interrupt),
        ];
        self.return_status(
            call,
            &[(!is_known_mode, 0x8091), (wrong[0], 0x8090), (wrong[1], 0x8090)],
            state,
        )
    }
}
