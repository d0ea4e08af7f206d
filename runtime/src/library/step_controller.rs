//! CONT_S: a PI controller that drives a motor up and down, and knows its position only by its travel time.

use super::call::{Call, Instance, Outcome};
use super::controller::{dead_band, percent_of_range};
use super::variables::Sections;

pub(super) const SECTIONS: Sections = Sections([
    "COM_RST: BOOL; LMNR_HS: BOOL; LMNR_LS: BOOL; LMNS_ON: BOOL; LMNUP: BOOL; LMNDN: BOOL; PVPER_ON: \
         BOOL; CYCLE: TIME := T#1S; SP_INT: REAL; PV_IN: REAL; PV_PER: WORD; GAIN: REAL := 2.0; TI: TIME := \
         T#20S; DEADB_W: REAL := 1.0; PV_FAC: REAL := 1.0; PV_OFF: REAL; PULSE_TM: TIME := T#3S; BREAK_TM: \
         TIME := T#3S; MTR_TM: TIME := T#30S; DISV: REAL",
    "QLMNUP: BOOL; QLMNDN: BOOL; PV: REAL; ER: REAL",
    "",
    "LMNRS_ON: BOOL; LMNRSVAL: REAL; LMNR_SIM: REAL; sFbPVal: REAL; sThrOn: REAL; siImpAus: INT; \
         stImpDauer: TIME; stPausDauer: TIME",
]);

const COM_RST: (usize, u32) = SECTIONS.bit("COM_RST");
const LMNR_HS: (usize, u32) = SECTIONS.bit("LMNR_HS");
const LMNR_LS: (usize, u32) = SECTIONS.bit("LMNR_LS");
const LMNS_ON: (usize, u32) = SECTIONS.bit("LMNS_ON");
const LMNUP: (usize, u32) = SECTIONS.bit("LMNUP");
const LMNDN: (usize, u32) = SECTIONS.bit("LMNDN");
const PVPER_ON: (usize, u32) = SECTIONS.bit("PVPER_ON");
const QLMNUP: (usize, u32) = SECTIONS.bit("QLMNUP");
const QLMNDN: (usize, u32) = SECTIONS.bit("QLMNDN");
const CYCLE: usize = SECTIONS.byte("CYCLE");
const SP_INT: usize = SECTIONS.byte("SP_INT");
const PV_IN: usize = SECTIONS.byte("PV_IN");
const PV_PER: usize = SECTIONS.byte("PV_PER");
const GAIN: usize = SECTIONS.byte("GAIN");
const TI: usize = SECTIONS.byte("TI");
const DEADB_W: usize = SECTIONS.byte("DEADB_W");
const PV_FAC: usize = SECTIONS.byte("PV_FAC");
const PV_OFF: usize = SECTIONS.byte("PV_OFF");
const PULSE_TM: usize = SECTIONS.byte("PULSE_TM");
const BREAK_TM: usize = SECTIONS.byte("BREAK_TM");
const MTR_TM: usize = SECTIONS.byte("MTR_TM");
const DISV: usize = SECTIONS.byte("DISV");
const PV: usize = SECTIONS.byte("PV");
const ER: usize = SECTIONS.byte("ER");
const FEEDBACK: usize = SECTIONS.byte("sFbPVal");
const ON_THRESHOLD: usize = SECTIONS.byte("sThrOn");
const WANTED_DIRECTION: usize = SECTIONS.byte("siImpAus");
const PULSE_LEFT: usize = SECTIONS.byte("stImpDauer");
const BREAK_LEFT: usize = SECTIONS.byte("stPausDauer");

/// In percent of the travel.
const HIGHEST_THRESHOLD: f32 = 10.0;

struct Controller<'a>(Instance<'a, 90>);

pub(super) fn run(call: &mut Call) -> Outcome {
    let mut controller = Controller(call.instance()?);
    if controller.0.flag(COM_RST) {
        controller.0.0[QLMNUP.0..].fill(0);
        return Ok(true);
    }
    let error = controller.control_error() * controller.0.real(GAIN);
    let direction = match controller.0.flag(LMNS_ON) {
        true => controller.manual(),
        false => controller.three_step(error),
    };
    controller.drive(direction);
    Ok(true)
}

impl Controller<'_> {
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

    /// 1 is up, and -1 down.
    fn direction_of(&self, up: (usize, u32), down: (usize, u32)) -> i16 {
        i16::from(self.0.flag(up)) - i16::from(self.0.flag(down))
    }

    fn manual(&mut self) -> i16 {
        self.0.set_real(FEEDBACK, 0.0);
        self.0.set_int(WANTED_DIRECTION, 0);
        self.direction_of(LMNUP, LMNDN)
    }

    /// The percent that the motor travels in so many milliseconds.
    fn travel(&self, milliseconds: i32) -> f32 {
        100.0 * milliseconds as f32 / self.0.dint(MTR_TM).max(self.0.dint(CYCLE)).max(1) as f32
    }

    /// The feedback is how far the motor has gone, less what the integral asks for while it rests.
    fn three_step(&mut self, error: f32) -> i16 {
        let (cycle, reset_time) = (self.0.dint(CYCLE), self.0.dint(TI));
        let (step, moving) = (self.travel(cycle), self.direction_of(QLMNUP, QLMNDN));
        let is_at_limit = self.0.flag(if error > 0.0 { LMNR_HS } else { LMNR_LS });
        let integrates = moving == 0 && reset_time > 0 && !is_at_limit;
        let growth = if integrates { error * cycle as f32 / reset_time as f32 } else { 0.0 };
        let feedback = self.0.real(FEEDBACK) + f32::from(moving) * step - growth;
        let shortest = self.travel(self.0.dint(PULSE_TM).max(cycle));
        let adapted = if reset_time > 0 { error.abs().min(HIGHEST_THRESHOLD) } else { 0.0 };
        let threshold = adapted.max(shortest);
        let demand = error + self.0.real(DISV) - feedback;
        let goes_on = demand * f32::from(self.0.int(WANTED_DIRECTION)) > step / 2.0;
        let direction =
            if goes_on || demand.abs() >= threshold { demand.signum() as i16 } else { 0 };
        self.0.set_real(FEEDBACK, feedback);
        self.0.set_real(ON_THRESHOLD, threshold);
        self.0.set_int(WANTED_DIRECTION, direction);
        direction
    }

    /// Keeps each pulse and each break to its least length. An end switch stops the motor at once.
    fn drive(&mut self, wanted: i16) {
        let moving = self.direction_of(QLMNUP, QLMNDN);
        let data = &mut self.0;
        for left in [PULSE_LEFT, BREAK_LEFT] {
            data.set_dint(left, data.dint(left).saturating_sub(data.dint(CYCLE)).max(0));
        }
        let direction = match moving {
            0 if data.dint(BREAK_LEFT) > 0 => 0,
            0 => wanted,
            _ if wanted == moving || data.dint(PULSE_LEFT) > 0 => moving,
            _ => 0,
        };
        let is_up = direction > 0 && !data.flag(LMNR_HS);
        let is_down = direction < 0 && !data.flag(LMNR_LS);
        match (moving != 0, is_up || is_down) {
            (false, true) => data.set_dint(PULSE_LEFT, data.dint(PULSE_TM)),
            (true, false) => data.set_dint(BREAK_LEFT, data.dint(BREAK_TM)),
            _ => {}
        }
        data.set_flag(QLMNUP, is_up);
        data.set_flag(QLMNDN, is_down);
    }
}
