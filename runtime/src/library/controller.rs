//! CONT_C: the continuous PID controller, in position form.

use super::call::{Call, Instance, Outcome};
use super::variables::Sections;

pub(super) const SECTIONS: Sections = Sections([
    "COM_RST: BOOL; MAN_ON: BOOL := TRUE; PVPER_ON: BOOL; P_SEL: BOOL := TRUE; I_SEL: BOOL := TRUE; INT_HOLD: \
     BOOL; I_ITL_ON: BOOL; D_SEL: BOOL; CYCLE: TIME := T#1S; SP_INT: REAL; PV_IN: REAL; PV_PER: WORD; MAN: \
     REAL; GAIN: REAL := 2.0; TI: TIME := T#20S; TD: TIME := T#10S; TM_LAG: TIME := T#2S; DEADB_W: REAL; \
     LMN_HLM: REAL := 100.0; LMN_LLM: REAL; PV_FAC: REAL := 1.0; PV_OFF: REAL; LMN_FAC: REAL := 1.0; LMN_OFF: \
     REAL; I_ITLVAL: REAL; DISV: REAL",
    "LMN: REAL; LMN_PER: WORD; QLMN_HLM: BOOL; QLMN_LLM: BOOL; LMN_P: REAL; LMN_I: REAL; LMN_D: REAL; PV: \
     REAL; ER: REAL",
    "",
    "sInvAlt: REAL; sIanteilAlt: REAL; sRestInt: REAL; sRestDif: REAL; sRueck: REAL; sLmn: REAL; sbArwHLmOn: \
     BOOL; sbArwLLmOn: BOOL; sbILimOn: BOOL := TRUE",
]);

const COM_RST: (usize, u32) = SECTIONS.bit("COM_RST");
const MAN_ON: (usize, u32) = SECTIONS.bit("MAN_ON");
const PVPER_ON: (usize, u32) = SECTIONS.bit("PVPER_ON");
const P_SEL: (usize, u32) = SECTIONS.bit("P_SEL");
const I_SEL: (usize, u32) = SECTIONS.bit("I_SEL");
const INT_HOLD: (usize, u32) = SECTIONS.bit("INT_HOLD");
const I_ITL_ON: (usize, u32) = SECTIONS.bit("I_ITL_ON");
const D_SEL: (usize, u32) = SECTIONS.bit("D_SEL");
const CYCLE: usize = SECTIONS.byte("CYCLE");
const SP_INT: usize = SECTIONS.byte("SP_INT");
const PV_IN: usize = SECTIONS.byte("PV_IN");
const PV_PER: usize = SECTIONS.byte("PV_PER");
const MAN: usize = SECTIONS.byte("MAN");
const GAIN: usize = SECTIONS.byte("GAIN");
const TI: usize = SECTIONS.byte("TI");
const TD: usize = SECTIONS.byte("TD");
const TM_LAG: usize = SECTIONS.byte("TM_LAG");
const DEADB_W: usize = SECTIONS.byte("DEADB_W");
const LMN_HLM: usize = SECTIONS.byte("LMN_HLM");
const LMN_LLM: usize = SECTIONS.byte("LMN_LLM");
const PV_FAC: usize = SECTIONS.byte("PV_FAC");
const PV_OFF: usize = SECTIONS.byte("PV_OFF");
const LMN_FAC: usize = SECTIONS.byte("LMN_FAC");
const LMN_OFF: usize = SECTIONS.byte("LMN_OFF");
const I_ITLVAL: usize = SECTIONS.byte("I_ITLVAL");
const DISV: usize = SECTIONS.byte("DISV");
const LMN: usize = SECTIONS.byte("LMN");
const LMN_PER: usize = SECTIONS.byte("LMN_PER");
const QLMN_HLM: (usize, u32) = SECTIONS.bit("QLMN_HLM");
const QLMN_LLM: (usize, u32) = SECTIONS.bit("QLMN_LLM");
const LMN_P: usize = SECTIONS.byte("LMN_P");
const LMN_I: usize = SECTIONS.byte("LMN_I");
const LMN_D: usize = SECTIONS.byte("LMN_D");
const PV: usize = SECTIONS.byte("PV");
const ER: usize = SECTIONS.byte("ER");
const PREVIOUS_ERROR: usize = SECTIONS.byte("sInvAlt");
const INTEGRAL: usize = SECTIONS.byte("sIanteilAlt");
const INTEGRAL_RESIDUE: usize = SECTIONS.byte("sRestInt");
const FEEDBACK_RESIDUE: usize = SECTIONS.byte("sRestDif");
const FEEDBACK: usize = SECTIONS.byte("sRueck");
const PREVIOUS_OUTPUT: usize = SECTIONS.byte("sLmn");
const WAS_AT_HIGH: (usize, u32) = SECTIONS.bit("sbArwHLmOn");
const WAS_AT_LOW: (usize, u32) = SECTIONS.bit("sbArwLLmOn");

/// An analogue module's value for 1 %.
const PER_FULL_SCALE: f32 = 27_648.0;

pub(super) fn percent_of_range(analogue: i16) -> f32 {
    f32::from(analogue) * 100.0 / PER_FULL_SCALE
}

pub(super) fn dead_band(error: f32, width: f32) -> f32 {
    if error.abs() <= width { 0.0 } else { error - width * error.signum() }
}

struct Controller<'a>(Instance<'a, 126>);

pub(super) fn run(call: &mut Call) -> Outcome {
    let mut controller = Controller(call.instance()?);
    if controller.0.flag(COM_RST) {
        controller.reset()
    } else {
        controller.step()
    }
    Ok(true)
}

impl Controller<'_> {
    fn reset(&mut self) {
        let data = &mut self.0;
        data.0[LMN..WAS_AT_HIGH.0].fill(0);
        data.set_flag(WAS_AT_HIGH, false);
        data.set_flag(WAS_AT_LOW, false);
        data.set_real(INTEGRAL, data.real(I_ITLVAL));
    }

    fn seconds(&self, time: usize) -> f32 {
        self.0.dint(time) as f32 / 1000.0
    }

    fn step(&mut self) {
        let error = self.control_error() * self.0.real(GAIN);
        let proportional = if self.0.flag(P_SEL) { error } else { 0.0 };
        let previous_derivative = self.0.real(LMN_D);
        let (mut integral, derivative) =
            (self.integral(error, proportional), self.derivative(error));
        let data = &mut self.0;
        let (disturbance, high, low) = (data.real(DISV), data.real(LMN_HLM), data.real(LMN_LLM));
        let wanted = if data.flag(MAN_ON) {
            data.real(MAN)
        } else {
            proportional + integral + derivative + disturbance
        };
        if data.flag(I_SEL) && !data.flag(MAN_ON) && !data.flag(I_ITL_ON) {
            // Anti-windup: take back what the integral alone carries past a limit.
            let (carried, steady) = (integral + disturbance, wanted - previous_derivative);
            if carried > high && wanted > high && steady > high {
                integral -= carried.min(wanted) - high;
            } else if carried < low && wanted < low && steady < low {
                integral -= carried.max(wanted) - low;
            }
        }
        let parts = [
            (PREVIOUS_ERROR, error),
            (INTEGRAL, integral),
            (LMN_P, proportional),
            (LMN_I, integral),
            (LMN_D, derivative),
        ];
        parts.into_iter().for_each(|(byte, value)| data.set_real(byte, value));
        self.drive(wanted);
    }

    /// Set point less process value, after the dead band.
    fn control_error(&mut self) -> f32 {
        let data = &mut self.0;
        let measured = match data.flag(PVPER_ON) {
            true => percent_of_range(data.int(PV_PER)) * data.real(PV_FAC) + data.real(PV_OFF),
            false => data.real(PV_IN),
        };
        let error = dead_band(data.real(SP_INT) - measured, data.real(DEADB_W));
        data.set_real(PV, measured);
        data.set_real(ER, error);
        error
    }

    /// Adds to a sum, and carries what rounding loses into the next call.
    fn accumulate(&mut self, sum: usize, residue: usize, increment: f32) -> f32 {
        let (before, increment) = (self.0.real(sum), increment + self.0.real(residue));
        let after = before + increment;
        self.0.set_real(residue, before - after + increment);
        after
    }

    fn integral(&mut self, error: f32, proportional: f32) -> f32 {
        let data = &self.0;
        let fixed = match () {
            () if !data.flag(I_SEL) => 0.0,
            () if data.flag(I_ITL_ON) => data.real(I_ITLVAL),
            // Tracking the manual value makes the changeover bumpless.
            () if data.flag(MAN_ON) => data.real(PREVIOUS_OUTPUT) - proportional - data.real(DISV),
            () => {
                let cycle = self.seconds(CYCLE);
                let growth = cycle / self.seconds(TI).max(cycle / 2.0)
                    * (error + data.real(PREVIOUS_ERROR))
                    / 2.0;
                let pushes_limit = data.flag(if growth > 0.0 { WAS_AT_HIGH } else { WAS_AT_LOW });
                let growth = if data.flag(INT_HOLD) || pushes_limit { 0.0 } else { growth };
                return self.accumulate(INTEGRAL, INTEGRAL_RESIDUE, growth);
            }
        };
        self.0.set_real(INTEGRAL_RESIDUE, 0.0);
        fixed
    }

    fn derivative(&mut self, error: f32) -> f32 {
        if self.0.flag(MAN_ON) || !self.0.flag(D_SEL) {
            self.0.set_real(FEEDBACK, error);
            self.0.set_real(FEEDBACK_RESIDUE, 0.0);
            return 0.0;
        }
        let cycle = self.seconds(CYCLE);
        let (time, lag) = (self.seconds(TD).max(cycle), self.seconds(TM_LAG).max(cycle / 2.0));
        let derivative = (error - self.0.real(FEEDBACK)) * time / (lag + cycle / 2.0);
        let feedback = self.accumulate(FEEDBACK, FEEDBACK_RESIDUE, derivative * cycle / time);
        self.0.set_real(FEEDBACK, feedback);
        derivative
    }

    fn drive(&mut self, wanted: f32) {
        let data = &mut self.0;
        let is_high = wanted >= data.real(LMN_HLM);
        let is_low = !is_high && wanted <= data.real(LMN_LLM);
        let limited = if is_high || is_low {
            data.real(if is_high { LMN_HLM } else { LMN_LLM })
        } else {
            wanted
        };
        let output = limited * data.real(LMN_FAC) + data.real(LMN_OFF);
        for (flag, value) in
            [(QLMN_HLM, is_high), (WAS_AT_HIGH, is_high), (QLMN_LLM, is_low), (WAS_AT_LOW, is_low)]
        {
            data.set_flag(flag, value);
        }
        data.set_real(PREVIOUS_OUTPUT, limited);
        data.set_real(LMN, output);
        data.set_int(
            LMN_PER,
            (output * PER_FULL_SCALE / 100.0).clamp(-32_512.0, 32_511.0).round_ties_even() as i16,
        );
    }
}
