//! SFB 0-2: the IEC counters.

use super::call::{Call, Outcome};
use super::variables::Sections;

pub(super) const UP: Sections =
    Sections(["CU: BOOL; R: BOOL; PV: INT", "Q: BOOL; CV: INT", "", "CUO: BOOL"]);
pub(super) const DOWN: Sections =
    Sections(["CD: BOOL; LOAD: BOOL; PV: INT", "Q: BOOL; CV: INT", "", "CDO: BOOL"]);
pub(super) const UP_DOWN: Sections = Sections([
    "CU: BOOL; CD: BOOL; R: BOOL; LOAD: BOOL; PV: INT",
    "QU: BOOL; QD: BOOL; CV: INT",
    "",
    "CUO: BOOL; CDO: BOOL",
]);

/// The three lie alike.
const PRESET: usize = UP.byte("PV");
const VALUE: usize = UP.byte("CV");

/// The nth BOOL among the inputs, the outputs and the edge memories.
const fn input(bit: u32) -> (usize, u32) {
    (const { UP.byte("CU") }, bit)
}

const fn output(bit: u32) -> (usize, u32) {
    (const { UP.byte("Q") }, bit)
}

const fn memory(bit: u32) -> (usize, u32) {
    (const { UP.byte("CUO") }, bit)
}

pub(super) fn up(call: &mut Call) -> Outcome {
    let mut data = call.instance::<10>()?;
    let counted = data.int(VALUE).saturating_add(data.edge(input(0), memory(0)).into());
    let value = if data.flag(input(1)) { 0 } else { counted };
    data.set_int(VALUE, value);
    data.set_flag(output(0), value >= data.int(PRESET));
    Ok(true)
}

pub(super) fn down(call: &mut Call) -> Outcome {
    let mut data = call.instance::<10>()?;
    let counted = data.int(VALUE).saturating_sub(data.edge(input(0), memory(0)).into());
    let value = if data.flag(input(1)) { data.int(PRESET) } else { counted };
    data.set_int(VALUE, value);
    data.set_flag(output(0), value <= 0);
    Ok(true)
}

pub(super) fn up_down(call: &mut Call) -> Outcome {
    let mut data = call.instance::<10>()?;
    let step =
        i16::from(data.edge(input(0), memory(0))) - i16::from(data.edge(input(1), memory(1)));
    let value = match (data.flag(input(2)), data.flag(input(3))) {
        (true, _) => 0,
        (_, true) => data.int(PRESET),
        _ => data.int(VALUE).saturating_add(step),
    };
    data.set_int(VALUE, value);
    data.set_flag(output(0), value >= data.int(PRESET));
    data.set_flag(output(1), value <= 0);
    Ok(true)
}
