//! SFB 32: a sequencer of up to 16 steps.

use super::call::{Attempt, Call, Instance, Outcome};
use super::variables::Sections;
use crate::abi::Extent;
use crate::machine::Ticks;

pub(super) const SECTIONS: Sections = Sections([
    "RESET: BOOL; JOG: BOOL; DRUM_EN: BOOL; LST_STEP: BYTE := B#16#10; EVENT1: BOOL := TRUE; EVENT2: BOOL := \
     TRUE; EVENT3: BOOL := TRUE; EVENT4: BOOL := TRUE; EVENT5: BOOL := TRUE; EVENT6: BOOL := TRUE; EVENT7: \
     BOOL := TRUE; EVENT8: BOOL := TRUE; EVENT9: BOOL := TRUE; EVENT10: BOOL := TRUE; EVENT11: BOOL := TRUE; \
     EVENT12: BOOL := TRUE; EVENT13: BOOL := TRUE; EVENT14: BOOL := TRUE; EVENT15: BOOL := TRUE; EVENT16: \
     BOOL := TRUE",
    "OUT0: BOOL; OUT1: BOOL; OUT2: BOOL; OUT3: BOOL; OUT4: BOOL; OUT5: BOOL; OUT6: BOOL; OUT7: BOOL; OUT8: \
     BOOL; OUT9: BOOL; OUT10: BOOL; OUT11: BOOL; OUT12: BOOL; OUT13: BOOL; OUT14: BOOL; OUT15: BOOL; Q: BOOL; \
     OUT_WORD: WORD; ERR_CODE: WORD",
    "",
    "JOG_HIS: BOOL; EOD: BOOL; DSP: BYTE := B#16#1; DSC: BYTE := B#16#1; DCC: DWORD; DTBP: WORD; PREV_TIME: \
     DWORD; S_PRESET: ARRAY[1..16] OF WORD; OUT_VAL: ARRAY[1..16, 0..15] OF BOOL; S_MASK: ARRAY[1..16, 0..15] \
     OF BOOL",
]);

const RESET: (usize, u32) = SECTIONS.bit("RESET");
const JOG: (usize, u32) = SECTIONS.bit("JOG");
const ENABLE: (usize, u32) = SECTIONS.bit("DRUM_EN");
const LAST_STEP: usize = SECTIONS.byte("LST_STEP");
const EVENTS: usize = SECTIONS.byte("EVENT1");
const OUTS: usize = SECTIONS.byte("OUT0");
const DONE: (usize, u32) = SECTIONS.bit("Q");
const OUT_WORD: usize = SECTIONS.byte("OUT_WORD");
const ERROR: usize = SECTIONS.byte("ERR_CODE");
const JOG_MEMORY: (usize, u32) = SECTIONS.bit("JOG_HIS");
const AT_END: (usize, u32) = SECTIONS.bit("EOD");
const FIRST_STEP: usize = SECTIONS.byte("DSP");
const STEP: usize = SECTIONS.byte("DSC");
const TIME_LEFT: usize = SECTIONS.byte("DCC");
const TIME_BASE: usize = SECTIONS.byte("DTBP");
const PREVIOUS_CALL: usize = SECTIONS.byte("PREV_TIME");
const PRESETS: usize = SECTIONS.byte("S_PRESET");
const VALUES: usize = SECTIONS.byte("OUT_VAL");
const MASKS: usize = SECTIONS.byte("S_MASK");

type Drum<'a> = Instance<'a, BYTES>;
const BYTES: usize = 122;

/// Sixteen BOOLs, the first in bit 0.
fn bits(drum: &Drum, byte: usize) -> u16 {
    (drum.int(byte) as u16).swap_bytes()
}

fn enter(drum: &mut Drum, step: u8) {
    let preset = drum.int(PRESETS + 2 * usize::from(step - 1)) as u16;
    drum.0[STEP] = step;
    drum.set_dint(TIME_LEFT, (u32::from(preset) * u32::from(drum.int(TIME_BASE) as u16)) as i32);
}

fn error_of(drum: &Drum) -> i16 {
    let last = drum.0[LAST_STEP];
    match () {
        () if !(1..=16).contains(&last) => 0xB,
        () if !(1..=last).contains(&drum.0[STEP]) && !drum.flag(RESET) => 0xC,
        () if !(1..=last).contains(&drum.0[FIRST_STEP]) => 0xD,
        () => 0,
    }
}

fn is_timing(drum: &Drum) -> bool {
    drum.flag(ENABLE) && bits(drum, EVENTS) >> (drum.0[STEP] - 1) & 1 != 0
}

/// While no step's time runs, the time of the call is only noted.
fn tell_trial(call: &mut Call) -> Attempt<()> {
    let whole = call.instance_bytes(BYTES)?;
    let drum: Drum = call.timed_instance()?;
    let runs = error_of(&drum) == 0;
    let uses_time = runs && !drum.flag(RESET) && is_timing(&drum);
    let part = |start: usize, end: usize| Extent {
        start: whole.start + start as u32,
        length: (end - start) as u32,
    };
    call.machine.touch(part(0, PREVIOUS_CALL), true);
    call.machine.touch(part(PRESETS, BYTES), true);
    if runs {
        call.machine.stamp(part(PREVIOUS_CALL, PRESETS));
    }
    if uses_time {
        call.machine.disturb();
    }
    Ok(())
}

pub(super) fn run(call: &mut Call) -> Outcome {
    let ticks = call.machine.ticks();
    tell_trial(call)?;
    let mut drum: Drum = call.timed_instance()?;
    let (error, is_reset) = (error_of(&drum), drum.flag(RESET));
    drum.set_int(ERROR, error);
    if error != 0 {
        return Ok(false);
    }
    let previous = drum.dint(PREVIOUS_CALL);
    let previous = if ticks.is_from_before_restart(previous) { 0 } else { previous };
    let passed = Ticks::between(previous, ticks.now);
    drum.set_dint(PREVIOUS_CALL, ticks.now);
    let is_jogged = drum.edge(JOG, JOG_MEMORY);
    if is_reset {
        let first = drum.0[FIRST_STEP];
        enter(&mut drum, first);
        drum.set_flag(AT_END, false);
    } else {
        advance(&mut drum, passed as u32, is_jogged);
    }
    let row = 2 * usize::from(drum.0[STEP] - 1);
    let mask = bits(&drum, MASKS + row);
    let outputs = bits(&drum, OUTS) & !mask | bits(&drum, VALUES + row) & mask;
    drum.set_int(OUTS, outputs.swap_bytes() as i16);
    drum.set_int(OUT_WORD, outputs as i16);
    drum.set_flag(DONE, drum.flag(AT_END));
    Ok(true)
}

fn advance(drum: &mut Drum, passed: u32, is_jogged: bool) {
    let step = drum.0[STEP];
    let is_timing = is_timing(drum);
    let left = (drum.dint(TIME_LEFT) as u32).saturating_sub(if is_timing { passed } else { 0 });
    drum.set_dint(TIME_LEFT, left as i32);
    match (is_jogged || is_timing && left == 0, step == drum.0[LAST_STEP]) {
        (true, true) => drum.set_flag(AT_END, true),
        (true, false) => enter(drum, step + 1),
        (false, _) => {}
    }
}
