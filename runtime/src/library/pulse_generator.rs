//! PULSEGEN: turns a controller's output into the length of a pulse in each period.

use super::call::{Call, Instance, Outcome};
use super::variables::Sections;

pub(super) const SECTIONS: Sections = Sections([
    "INV: REAL; PER_TM: TIME := T#1S; P_B_TM: TIME := T#50MS; RATIOFAC: REAL := 1.0; \
     STEP3_ON: BOOL := TRUE; ST2BI_ON: BOOL; MAN_ON: BOOL; POS_P_ON: BOOL; NEG_P_ON: BOOL; \
     SYN_ON: BOOL := TRUE; COM_RST: BOOL; CYCLE: TIME := T#10MS",
    "QPOS_P: BOOL; QNEG_P: BOOL",
    "",
    "sInvAlt: REAL; siZaehlPer: INT; siZaehlPTm: INT; sbPosP: BOOL := TRUE",
]);

const INV: usize = SECTIONS.byte("INV");
const PER_TM: usize = SECTIONS.byte("PER_TM");
const P_B_TM: usize = SECTIONS.byte("P_B_TM");
const RATIOFAC: usize = SECTIONS.byte("RATIOFAC");
const CYCLE: usize = SECTIONS.byte("CYCLE");
const PREVIOUS_INPUT: usize = SECTIONS.byte("sInvAlt");
const CALLS_LEFT: usize = SECTIONS.byte("siZaehlPer");
const PULSE_CALLS_LEFT: usize = SECTIONS.byte("siZaehlPTm");
const STEP3_ON: (usize, u32) = SECTIONS.bit("STEP3_ON");
const ST2BI_ON: (usize, u32) = SECTIONS.bit("ST2BI_ON");
const MAN_ON: (usize, u32) = SECTIONS.bit("MAN_ON");
const POS_P_ON: (usize, u32) = SECTIONS.bit("POS_P_ON");
const NEG_P_ON: (usize, u32) = SECTIONS.bit("NEG_P_ON");
const SYN_ON: (usize, u32) = SECTIONS.bit("SYN_ON");
const COM_RST: (usize, u32) = SECTIONS.bit("COM_RST");
const QPOS_P: (usize, u32) = SECTIONS.bit("QPOS_P");
const QNEG_P: (usize, u32) = SECTIONS.bit("QNEG_P");
const IS_POSITIVE: (usize, u32) = SECTIONS.bit("sbPosP");

/// A new input starts a new period, but not this close to either end of one.
const QUIET_CALLS: i16 = 2;

struct Generator<'a>(Instance<'a, 34>);

pub(super) fn run(call: &mut Call) -> Outcome {
    let mut generator = Generator(call.instance()?);
    let [positive, negative] = match (generator.0.flag(COM_RST), generator.0.flag(MAN_ON)) {
        (true, _) => generator.reset(),
        (false, true) => generator.manual(),
        (false, false) => generator.automatic(),
    };
    generator.0.set_flag(QPOS_P, positive);
    generator.0.set_flag(QNEG_P, negative);
    Ok(true)
}

impl Generator<'_> {
    fn reset(&mut self) -> [bool; 2] {
        self.0.0[PREVIOUS_INPUT..IS_POSITIVE.0].fill(0);
        [false; 2]
    }

    fn manual(&self) -> [bool; 2] {
        let (positive, negative) = (self.0.flag(POS_P_ON), self.0.flag(NEG_P_ON));
        match self.0.flag(STEP3_ON) {
            true => [positive && !negative, negative && !positive],
            false => [positive, !positive],
        }
    }

    fn automatic(&mut self) -> [bool; 2] {
        let period = self.calls_in(self.0.dint(PER_TM) as f32);
        if self.0.int(CALLS_LEFT) <= 0 {
            self.start_period(period);
        }
        let data = &mut self.0;
        let (left, pulse_left) = (data.int(CALLS_LEFT), data.int(PULSE_CALLS_LEFT));
        let is_mid_period = left > QUIET_CALLS && left <= period.saturating_sub(QUIET_CALLS);
        let has_changed = data.dint(INV) != data.dint(PREVIOUS_INPUT);
        let synchronises = data.flag(SYN_ON) && has_changed && is_mid_period;
        data.set_int(CALLS_LEFT, if synchronises { 0 } else { left.max(1) - 1 });
        data.set_int(PULSE_CALLS_LEFT, pulse_left.max(1) - 1);
        data.set_dint(PREVIOUS_INPUT, data.dint(INV));
        let is_on = pulse_left > 0;
        match data.flag(STEP3_ON) {
            true => [is_on && data.flag(IS_POSITIVE), is_on && !data.flag(IS_POSITIVE)],
            false => [is_on, !is_on],
        }
    }

    fn calls_in(&self, milliseconds: f32) -> i16 {
        (milliseconds / self.0.dint(CYCLE) as f32).round_ties_even() as i16
    }

    fn start_period(&mut self, calls: i16) {
        let data = &self.0;
        let (input, ratio) = (data.real(INV), data.real(RATIOFAC));
        let percent = match (data.flag(STEP3_ON), data.flag(ST2BI_ON)) {
            (true, _) if input < 0.0 => -input * ratio.min(1.0),
            (true, _) => input / ratio.max(1.0),
            (false, true) => (input + 100.0) / 2.0,
            (false, false) => input,
        };
        let (period, shortest) = (data.dint(PER_TM) as f32, data.dint(P_B_TM) as f32);
        let pulse = match percent * period / 100.0 {
            pulse if pulse < shortest => 0.0,
            pulse if pulse > period - shortest => period,
            pulse => pulse,
        };
        self.0.set_int(PULSE_CALLS_LEFT, self.calls_in(pulse));
        self.0.set_int(CALLS_LEFT, calls);
        self.0.set_flag(IS_POSITIVE, input >= 0.0);
    }
}
