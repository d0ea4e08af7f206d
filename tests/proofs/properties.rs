//! `stlc prove`

use crate::common::{Folder, Ran};
use crate::{data_block, with_blocks};

const REVERSER: &str = "A(; O I0.0; O Q0.0; ); AN Q0.1; AN I0.2; = Q0.0; A(; O I0.1; O Q0.1; ); AN Q0.0; AN I0.2; = Q0.1";

fn program(source: &str) -> Folder {
    Folder::new().with("p.awl", source)
}

fn prove(source: &str, arguments: &[&str]) -> Ran {
    program(source).stlc_with("prove p.awl", arguments)
}

/// The saved inputs, in the scans that the answer names, give this in `run`'s table.
#[track_caller]
fn refuted_and_shown(
    source: &str,
    arguments: &[&str],
    watched: &str,
    shown: &str,
) -> serde_json::Value {
    let folder = program(source);
    let answer = folder.stlc_with("prove p.awl --json --save story.csv", arguments).exits(1).json();
    assert_eq!(answer["verdict"], "refuted");
    folder
        .stlc(&format!(
            "run p.awl --inputs story.csv --cycles {} --watch {watched}",
            answer["cycles"]
        ))
        .says(shown);
    answer
}

#[test]
fn an_interlock_is_proved_with_what_that_assumes() {
    prove(REVERSER, &["--never", "Q0.0 AND Q0.1"])
        .exits(0)
        .says("proved: never Q0.0 AND Q0.1")
        .says("interrupts never pre-empt");
}

#[test]
fn a_broken_interlock_gives_the_few_changes_that_matter() {
    let broken = REVERSER.replace("AN Q0.0; ", "") + "; A I1.0; A I1.1; = Q1.0";
    let answer = refuted_and_shown(&broken, &["--never", "Q0.0 AND Q0.1"], "QB0", "B#16#03");
    assert_eq!(answer["story"].as_array().unwrap().len(), 2);
    assert_eq!(answer["cycles"], 1);
}

#[test]
fn a_finding_behind_a_three_minute_timer_and_150_counts_is_found() {
    let source = "A I0.0; L S5T#3M; SD T1; A T1; A I0.1; CU C1; AN I0.0; O I0.2; R C1; L C1; L 150; >=I; = Q0.0";
    let answer = refuted_and_shown(source, &["--never", "Q0.0"], "Q0.0", "TRUE");
    assert!((18_290..18_400).contains(&answer["cycles"].as_u64().unwrap()), "{}", answer["cycles"]);
}

#[test]
fn so_is_one_that_needs_the_timer_for_each_count() {
    let source =
        "A I0.0; L S5T#3M; SD T1; A T1; CU C1; A I0.2; R C1; L C1; L 150; ==I; A I0.3; = Q0.0";
    refuted_and_shown(source, &["--never", "Q0.0"], "Q0.0", "TRUE");
}

#[test]
fn and_one_behind_an_iec_timer_and_a_word_that_counts() {
    let blocks = "DATA_BLOCK DB 1\nSFB 4\nBEGIN\nEND_DATA_BLOCK";
    let code = "CALL SFB 4, DB 1 (IN := I0.0, PT := T#3M, Q := M0.0); A I0.1; FP M0.1; A M0.0; JCN no; L MW2; + 1; T MW2; \
                no: L MW2; L 150; ==I; = Q0.0";
    refuted_and_shown(&with_blocks(blocks, code), &["--never", "Q0.0"], "Q0.0", "TRUE");
}

#[test]
fn one_value_among_billions_is_found() {
    refuted_and_shown(
        "L ID0; L L#3; *D; L L#1234569; ==D; = Q0.0",
        &["--never", "Q0.0"],
        "ID0:DINT",
        "411523",
    );
}

#[test]
fn integers_wrap() {
    let source = "L IW0; L 0; >I; JCN no; L IW0; L 100; +I; T MW0; no: NOP 0";
    refuted_and_shown(source, &["--always", "MW0:INT >= 0"], "MW0:INT", "-327");
    prove(source, &["--always", "MW0:INT >= 0", "--assume", "IW0:INT <= 27648"])
        .exits(0)
        .says("IW0:INT <= 27648");
}

#[test]
fn with_no_property_it_looks_for_a_fault() {
    let table = data_block(1, "a : ARRAY [0 .. 9] OF INT");
    let lookup = |mask| {
        with_blocks(
            &table,
            &format!("OPN DB1; L IB0; L {mask}; AW; SLD 4; LAR1; L DBW [AR1,P#0.0]; T QW0"),
        )
    };
    prove(&lookup(7), &[]).exits(0).says("proved: the CPU never faults");
    refuted_and_shown(&lookup(15), &[], "QW0", "the CPU stopped in scan 0");
    prove("L IW0; BTI; T QW0", &[]).exits(1).says("IW0 := W#16#000A").says("BCD conversion error");
    prove("A I0.0; A I0.1; JCN no; OPN DB9; no: NOP 0", &[]).exits(1).says("DB 9");
}

#[test]
fn what_an_hmi_would_set_is_free_unless_it_is_fixed() {
    let source = with_blocks(
        &data_block(1, "jog : BOOL; ack : BOOL"),
        "A DB1.jog; A DB1.ack; = Q0.0; A I0.0; R DB1.ack; A M0.0; = M0.0; = Q0.1",
    );
    let answer = refuted_and_shown(&source, &["--never", "Q0.0"], "Q0.0", "TRUE");
    assert_eq!(answer["free"], serde_json::json!(["DB1.jog", "DB1.ack"]));
    prove(&source, &["--never", "Q0.0", "--fixed", "DB1.jog"]).exits(0);
    prove(&source, &["--never", "Q0.0", "--fixed", "DB1"]).exits(0).says("no other tag");
    prove(&source, &["--never", "Q0.1"]).exits(0);
    prove(&source, &["--never", "Q0.1", "--free", "M0.0"]).exits(1).says("M0.0 := TRUE");
}

#[test]
fn an_input_that_only_the_property_names_is_free_too() {
    prove("A I0.0; = Q0.0", &["--never", "Q0.0 AND I7.7"]).exits(1).says("I7.7 := TRUE");
}

#[test]
fn assumptions_that_nothing_meets_are_an_error() {
    for assumption in ["I0.0 AND NOT I0.0", "Q0.0 AND Q0.1", "FALSE"] {
        prove(REVERSER, &["--never", "Q0.0", "--assume", assumption])
            .exits(1)
            .says("no inputs meet the assumptions")
            .never_says("proved");
    }
    prove("L W#16#F; BTI", &["--never", "Q0.0"]).exits(1).says("stops in its first scan");
}

#[test]
fn an_interrupt_runs_between_two_scans() {
    let interrupt = "ORGANIZATION_BLOCK OB 35\nBEGIN\nL MW0; + 1; T MW0;\nEND_ORGANIZATION_BLOCK";
    let answer = refuted_and_shown(
        &with_blocks(interrupt, "L MW0; L 30; ==I; = Q0.0"),
        &["--never", "Q0.0"],
        "Q0.0",
        "TRUE",
    );
    assert_eq!(answer["cycles"], 301);
}

#[test]
fn a_response_is_in_time_or_not_to_the_scan() {
    let delay = "A I0.0; L S5T#3M; SD T1; A T1; = Q0.0";
    prove(delay, &["--within", "3m", "I0.0", "Q0.0 OR NOT I0.0"]).exits(0);
    prove(delay, &["--within", "2m59s990ms", "I0.0", "Q0.0 OR NOT I0.0"])
        .exits(1)
        .says("after scan 17999");
    prove(delay, &["--within", "4m", "I0.0", "Q0.0"]).exits(1).says("I0.0 := FALSE");
}

#[test]
fn the_shorter_of_two_timers_runs_out_first() {
    prove("A I0.0; L S5T#1M; SD T1; L S5T#2M; SD T2", &["--never", "T2.Q AND NOT T1.Q"]).exits(0);
}

#[test]
fn what_has_no_model_gives_no_proof_and_says_so() {
    let answer =
        prove("L ID0; DTR; SIN; L 2.0; >R; = Q0.0", &["--never", "Q0.0", "--json"]).exits(5).json();
    assert_eq!(answer["verdict"], "undecided");
    assert!(answer["reason"].as_str().unwrap().contains("SIN"), "{answer}");
    prove("L IW0; DTR; SIN; L 0.5; >R; = Q0.0", &["--never", "Q0.0"]).exits(1);
    prove("L IW0; DTR; SIN; L 0.5; >R; A I2.0; = Q0.0", &["--never", "Q0.0 AND NOT I2.0"]).exits(0);
}

#[test]
fn a_limit_that_is_reached_is_named() {
    prove(REVERSER, &["--never", "Q0.0", "--memory", "0"])
        .exits(5)
        .says("more memory than the limit");
    prove(REVERSER, &["--never", "Q0.0", "--timeout", "1us"])
        .exits(5)
        .says("the time ran out. It looked 0 scans deep");
}

#[test]
fn a_word_with_no_type_needs_one_only_if_that_changes_the_answer() {
    prove("L IB0; T MW0", &["--always", "MW0 < 256"]).exits(0);
    prove("L IW0; L W#16#8000; AW; T MW0", &["--always", "MW0 < 256"])
        .exits(1)
        .says("write MW0:INT, or MW0:WORD");
}

#[test]
fn a_wrong_expression_is_named() {
    prove(REVERSER, &["--never", "Q0.0 AND"]).exits(1).says("--never `Q0.0 AND`: expected a tag");
    prove(REVERSER, &["--always", "Motor"]).exits(1).says("no tag `Motor`");
    prove(REVERSER, &["--always", "MD0:DINT * MD4:DINT > 0"]).exits(1).says("2^53");
    prove(REVERSER, &["--within", "I0.0", "Q0.0", "2s"]).exits(2).says("starts with a time");
}

#[test]
fn a_refutation_becomes_a_test_that_fails_until_the_program_is_mended() {
    let folder = program(&REVERSER.replace("AN Q0.0; ", ""));
    folder.stlc_with("prove . --save-test t.tat --never", &["Q0.0 AND Q0.1"]).exits(1);
    folder.stlc("test .").exits(1).says("expected FALSE, and found TRUE");
    let folder = folder.with("p.awl", REVERSER);
    folder.stlc("test .").exits(0);
    folder.with("own.tat", "// mine").stlc("prove . --save-test own.tat").exits(2).says("own.tat");
}

#[test]
fn a_value_that_its_type_has_no_literal_for_is_saved_as_bits() {
    let source =
        with_blocks(&data_block(1, "delay : S5TIME := S5T#2S"), "A I0.0; L DB1.delay; SD T1");
    refuted_and_shown(&source, &[], "I0.0", "BCD conversion error");
}

#[test]
fn an_export_has_the_header_of_aiger() {
    let folder = program("A I0.0; S Q0.0");
    folder.stlc("prove p.awl --never Q0.0 --export p.aig").exits(1);
    let bytes = std::fs::read(folder.path("p.aig")).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.starts_with("aig 5 1 2 1 2\n") && text.contains("i0 I0.0 bit 0"), "{text}");
}

#[test]
fn an_iec_timer_is_in_time_too() {
    let source = with_blocks(
        "DATA_BLOCK DB 4\nSFB 4\nBEGIN\nEND_DATA_BLOCK",
        "CALL SFB 4, DB 4 (IN := I0.0, PT := T#2M, Q := Q0.0)",
    );
    prove(&source, &["--within", "2m", "I0.0", "Q0.0 OR NOT I0.0"]).exits(0);
    prove(&source, &["--within", "1m59s", "I0.0", "Q0.0 OR NOT I0.0"]).exits(1);
}

#[test]
fn an_in_out_that_a_block_only_reads_or_resets_is_still_an_hmis() {
    for body in ["A #cmd; = Q0.0", "A #cmd; A I0.0; S Q0.0; R #cmd"] {
        let block = |header, end| {
            format!("{header}\nVAR_IN_OUT cmd : BOOL; END_VAR\nBEGIN\n{body};\n{end}\n")
        };
        let fb = block("FUNCTION_BLOCK FB 1", "END_FUNCTION_BLOCK")
            + "DATA_BLOCK DB 1\nFB 1\nBEGIN\nEND_DATA_BLOCK";
        let fc = block("FUNCTION FC 1 : VOID", "END_FUNCTION") + &data_block(1, "cmd : BOOL");
        for source in [
            with_blocks(&fb, "CALL FB 1, DB 1 (cmd := M0.0)"),
            with_blocks(&fc, "CALL FC 1 (cmd := DB1.cmd)"),
        ] {
            refuted_and_shown(&source, &["--never", "Q0.0"], "Q0.0", "TRUE");
        }
    }
}

#[test]
fn an_index_makes_its_array_the_programs_own_and_not_what_lies_behind() {
    let ring = "OPN DB1; L MW0; SLD 4; LAR1; L IW2; T DBW [AR1,P#0.0]; L MW0; + 1; L 4; MOD; T MW0; \
                A DB1.manual; = Q0.0; L DB1.log[3]; T QW2";
    let source = with_blocks(&data_block(1, "log : ARRAY [0 .. 3] OF INT; manual : BOOL"), ring);
    let answer = refuted_and_shown(&source, &["--never", "Q0.0"], "Q0.0", "TRUE");
    assert_eq!(answer["free"], serde_json::json!(["DB1.manual"]));
}

#[test]
fn a_stop_does_not_meet_an_assumption() {
    let source = "L IW2; BTI; T QW2; A M0.0; = Q0.0; SET; = M0.0";
    prove(source, &["--never", "Q0.0", "--assume", "NOT Q0.0"])
        .exits(1)
        .says("in each of the first 16 scans");
}

#[test]
fn each_equality_takes_its_own_reading_as_in_a_test() {
    prove("L IW0; T MW0; L IW2; T MW2", &["--never", "MW0 + 1 = 0 AND MW2 - 1 = 40000"])
        .exits(1)
        .says("refuted");
}

#[test]
fn one_setting_of_a_fixed_block_can_be_free() {
    let source =
        with_blocks(&data_block(1, "a : BOOL; b : BOOL"), "A DB1.a; = Q0.0; A DB1.b; = Q0.1");
    let ran = prove(
        &source,
        &["--never", "Q0.0", "--never", "Q0.1", "--free", "DB1.b", "--fixed", "DB1"],
    );
    ran.exits(1).says("proved: never Q0.0 refuted: never Q0.1");
}

#[test]
fn a_tag_that_nothing_writes_is_pointed_out() {
    prove(REVERSER, &["--never", "Q0.0 AND Q40.1"])
        .exits(0)
        .says("nothing ever writes Q40.1 Set from");
}

#[test]
fn a_loop_that_waits_for_an_input_runs_into_the_watchdog() {
    prove("wait: A I0.0; JC wait", &[]).exits(1).says("I0.0 := TRUE");
}

#[test]
fn what_takes_an_hour_and_no_input_is_found() {
    let interrupt = "ORGANIZATION_BLOCK OB 35\nBEGIN\nL MD0; + L#1; T MD0;\nEND_ORGANIZATION_BLOCK";
    refuted_and_shown(
        &with_blocks(interrupt, "L MD0; L L#36000; >=D; = Q0.0"),
        &["--never", "Q0.0"],
        "Q0.0",
        "TRUE",
    );
}
