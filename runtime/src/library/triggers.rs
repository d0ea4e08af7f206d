//! TIA's R_TRIG and F_TRIG.

use super::call::{Call, Outcome};
use super::variables::Sections;

pub(super) const SECTIONS: Sections = Sections(["CLK: BOOL", "Q: BOOL", "", "Stat_Bit: BOOL"]);

const INPUT: (usize, u32) = SECTIONS.bit("CLK");
const OUTPUT: (usize, u32) = SECTIONS.bit("Q");
const MEMORY: (usize, u32) = SECTIONS.bit("Stat_Bit");

pub(super) fn run<const IS_RISING: bool>(call: &mut Call) -> Outcome {
    let mut data = call.instance::<6>()?;
    let (level, previous) = (data.flag(INPUT), data.flag(MEMORY));
    data.set_flag(MEMORY, level);
    data.set_flag(OUTPUT, level != previous && level == IS_RISING);
    Ok(true)
}
