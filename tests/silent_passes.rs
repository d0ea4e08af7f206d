//! What a run did not really do, or did not survive cleanly, shows in its result.

mod common;

use common::{Folder, Ran};

const LAMP: &str = "
ORGANIZATION_BLOCK OB 1 BEGIN
A I 0.0; S Q 0.0
A I 0.1; R Q 0.0
L 5; T PQW 256; T QW 4; L IW 2; T MW 2
A I 0.7; JCN end; CALL FB 1, DB 5
end: NOP 0
END_ORGANIZATION_BLOCK
ORGANIZATION_BLOCK OB 35 BEGIN L 6; T PQW 4; T MW 30 END_ORGANIZATION_BLOCK
FUNCTION FC 1 : VOID VAR_OUTPUT on: BOOL; END_VAR BEGIN SET; = #on END_FUNCTION
FUNCTION_BLOCK FB 1 VAR n: INT := 55; END_VAR BEGIN OPN DB [MW 10] END_FUNCTION_BLOCK
DATA_BLOCK DB 5 FB 1 BEGIN END_DATA_BLOCK";

fn case_with(statements: &str, csv: &str) -> Ran {
    let case = format!("TEST_CASE \"c\" {statements} END_TEST_CASE");
    Folder::new().with("p.awl", LAMP).with("t.tat", case).with("in.csv", csv).stlc("test .")
}

fn case(statements: &str) -> Ran {
    case_with(statements, "")
}

const PLAY: &str = "PLAY('in.csv'); ASSERT.Never(Q1.0); RUN(Time := T#2s);";

#[test]
fn inputs_that_the_program_never_sees_fail_a_case() {
    let files = [
        (
            "time,I0.0\n1.001s,1\n1.009s,0",
            "the pulse of I0.0 that ends at 1s9ms falls between two scans",
        ),
        ("cycle,I0.0\n5,1\n5,0", "the pulse of I0.0"),
        ("time,IB0\n1ms,3\n2ms,2", "the pulse of IB0"),
        ("time,IW2\n1ms,900\n2ms,0", "the pulse of IW2"),
        ("time,IW2\n11ms,900\n13ms,901\n15ms,0", "the pulse of IW2 that ends at 15ms"),
        ("time,IB0,I0.0\n1ms,3,\n2ms,,0", "the pulse of I0.0"),
        ("time,I0.0\n100s,1", "the run ended before the row at 1m40s"),
        ("cycle,I0.0\n0,0\n200,1", "the run ended before the row at scan 200"),
        ("time,I0.0\n", "no value to play"),
    ];
    for (csv, message) in files {
        case_with(PLAY, csv).exits(1).says(message);
    }
    case_with("RUN(1); PLAY('in.csv'); ASSERT.False(Q0.0);", "cycle,I0.0\n0,1")
        .exits(1)
        .says("the run ended before");
}

#[test]
fn a_case_may_be_shorter_than_its_inputs_and_coarser_than_a_ramp() {
    case_with(PLAY, "time,I0.0\n1s,1\n100s,0")
        .exits(0)
        .says("the rows from 1m40s on were not reached");
    case_with(PLAY, "time,IW2\n1ms,1\n2ms,2\n3ms,3").exits(0);
    case_with(PLAY, "time,IW2\n1ms,7\n2ms,8\n11ms,9\n12ms,7\n13ms,8").exits(0);
}

#[test]
fn a_pulse_is_found_across_files_and_statements() {
    let played = |statements: &str| {
        let case =
            format!("TEST_CASE \"c\" {statements} ASSERT.Never(Q0.0); RUN(9); END_TEST_CASE");
        let folder = Folder::new().with("p.awl", LAMP).with("t.tat", case);
        let folder =
            folder.with("on.csv", "time,I0.0\n11ms,1").with("off.csv", "time,I0.0\n0,0\n15ms,0");
        folder.stlc("test .")
    };
    played("PLAY('on.csv'); PLAY('off.csv');").exits(1).says("the pulse of I0.0 that ends at 15ms");
    played("I0.0 := TRUE; PLAY('off.csv');").exits(1).says("the pulse of I0.0");
}

#[test]
fn a_case_cannot_assert_an_output_that_it_plays() {
    let csv = "cycle,Q1.0\n0,1";
    case_with("PLAY('in.csv'); RUN(1); ASSERT.True(Q1.0);", csv)
        .exits(1)
        .says("plays Q1.0, which the case asserts");
    case_with("PLAY('in.csv'); RUN(1); ASSERT.False(Q1.1);", csv).exits(0);
}

#[test]
fn another_cycle_time_is_told_of() {
    let folder = Folder::new()
        .with("a/p.awl", LAMP)
        .with("b/p.awl", LAMP)
        .with("b/stlc.toml", "cycle-time = '20ms'");
    let folder = folder.with("t.csv", "cycle,time,I0.0\n100,1.000000,1");
    folder.stlc("run a --for 4s --inputs t.csv").exits(0).never_says("warning: t.csv");
    folder.stlc("run b --for 4s --inputs t.csv").exits(0).says("traced at another cycle time");
    folder.stlc("diff a b --cycles 1").exits(1).says("The cycle times differ: 10ms and 20ms");
}

#[test]
fn a_level_that_is_there_at_a_restart_is_no_edge() {
    let source = "ORGANIZATION_BLOCK OB 1 BEGIN END_ORGANIZATION_BLOCK
        ORGANIZATION_BLOCK OB 40 BEGIN L MW 0; + 1; T MW 0 END_ORGANIZATION_BLOCK";
    let case = "TEST_CASE \"c\" I0.0 := TRUE; RESTART(Cold); RUN(2); ASSERT.Equal(MW0, 0);
        I0.0 := FALSE; RUN(1); I0.0 := TRUE; RUN(2); ASSERT.Equal(MW0, 1); END_TEST_CASE";
    let folder = Folder::new().with("p.awl", source).with("t.tat", case);
    folder.with("stlc.toml", "ob.40.input = 'I 0.0'").stlc("test .").exits(0);
}

#[test]
fn a_case_that_puts_the_program_to_no_test_fails() {
    let cases = [
        ("I0.0 := TRUE; ASSERT.False(Q0.0);", "the program never sees it"),
        ("RUN(1); I0.0 := TRUE; ASSERT.False(Q0.0);", "the program never sees it"),
        ("RUN(1); FORCE(I0.0, TRUE); ASSERT.False(Q0.0);", "the program never sees it"),
        ("Q0.0 := FALSE; RUN(1); I0.0 := TRUE; ASSERT.False(Q0.0);", "the program never sees it"),
        ("RUN(1); I0.0 := TRUE; ASSERT.False(I0.0 AND Q0.0);", "the program never sees it"),
        ("RUN(1); M0.0 := TRUE; ASSERT.False(M0.1);", "the program never sees it"),
        ("RUN(1); I0.0 := TRUE; RESTART(Warm); ASSERT.False(Q0.0);", "the program never sees it"),
        ("IB0 := 1; I0.0 := FALSE; RUN(1); ASSERT.False(Q0.0);", "never sees this pulse"),
        ("IB0 := 1; IB0 := 2; RUN(1); ASSERT.False(Q0.0);", "never sees this pulse"),
        ("ASSERT.False(Q0.0);", "no scan runs in this case"),
        ("FOR FC 1 ASSERT.False(#on);", "no scan runs in this case"),
        ("I0.0 := TRUE; I0.0 := FALSE; RUN(1); ASSERT.False(Q0.0);", "never sees this pulse"),
        ("FORCE(I0.0, TRUE); RELEASE(I0.0); RUN(1); ASSERT.False(Q0.0);", "never sees this pulse"),
        ("FOR FC 1 RAISE(OB := 35); RUN(1); ASSERT.Equal(MW30, 0);", "cannot raise one"),
        (
            "EXPECT.Fault(); RAISE(OB := 82); RAISE(OB := 35); ASSERT.Equal(MW30, 0);",
            "RESTART it first",
        ),
    ];
    for (statements, message) in cases {
        case(statements).exits(1).says(message);
    }
    let sound = [
        "ASSERT.Equal(DB5.n, 55);",
        "IB0 := 16#7F; I0.0 := FALSE; RUN(1); ASSERT.False(Q0.0);",
        "I0.0 := TRUE; RUN(1); I0.0 := FALSE; ASSERT.True(Q0.0); RUN(1);",
        "VAR start : I0.0 := TRUE; END_VAR start := FALSE; RUN(1); ASSERT.False(Q0.0);",
    ];
    for statements in sound {
        case(statements).exits(0);
    }
}

#[test]
fn the_other_commands_tell_of_inputs_that_never_played() {
    let folder = Folder::new().with("p.awl", LAMP).with("in.csv", "time,I0.0\n100s,1");
    folder
        .stlc("run p.awl --for 1s --inputs in.csv")
        .exits(0)
        .says("warning: in.csv: the run ended before");
    folder
        .stlc("bench p.awl --cycles 9 --inputs in.csv")
        .exits(0)
        .says("warning: in.csv: the run ended before");
    folder
        .stlc("diff p.awl p.awl --for 1s --inputs in.csv")
        .exits(1)
        .says("error: in.csv: the run ended before");
}

#[test]
fn an_expected_fault_is_matched_by_whole_names() {
    let expecting =
        |text| case(&format!("MW10 := 55; I0.7 := TRUE; EXPECT.Fault('{text}'); RUN(1);"));
    for text in ["DB 5", "B 55", "16#3"] {
        expecting(text).exits(1).says("expected a fault with");
    }
    for text in ["DB 55", "is not load", "FB 1", "16#3A"] {
        expecting(text).exits(0);
    }
}

#[test]
fn a_force_holds_at_the_terminals_and_against_every_ob() {
    let cases = [
        "FORCE(PQW 256, 100); RUN(1); ASSERT.Equal(PQW 256, 100); RELEASE(PQW 256); RUN(1); ASSERT.Equal(PQW 256, 5);",
        "FORCE(QW 4, 100); ASSERT.Holds(T#1s, PQW 4 = 100); RAISE(OB := 35); ASSERT.Equal(PQW 4, 100);",
        "FORCE(MW 30, 100); RAISE(OB := 35); ASSERT.Equal(MW 30, 100); RESTART(Cold); ASSERT.Equal(MW 30, 100);",
        "FORCE(PIW 2, 100); RUN(1); IW2 := 7; RUN(1); ASSERT.Equal(MW 2, 100);",
    ];
    for statements in cases {
        case(statements).exits(0);
    }
}

#[test]
fn a_traces_results_are_not_played() {
    let case =
        "TEST_CASE \"c\" PLAY('shift.csv'); RUN(Cycles := 20); ASSERT.False(Q0.0); END_TEST_CASE";
    let folder = Folder::new()
        .with("old.awl", LAMP)
        .with("new.awl", LAMP.replace("R Q 0.0", "R Q 0.1"))
        .with("in.csv", "cycle,I0.0,I0.1,Q0.0\n5,1,,\n6,0,,\n10,,1,0")
        .with("t.tat", case);
    folder.stlc("run old.awl --cycles 20 --inputs in.csv --trace shift.csv").exits(0);
    for inputs in ["shift.csv", "in.csv"] {
        let ran = folder.stlc(&format!("diff old.awl new.awl --cycles 20 --inputs {inputs}"));
        ran.exits(1).says("differ after scan 10").says("results are not played");
    }
    folder.stlc("test old.awl t.tat").exits(0);
    folder.stlc("test new.awl t.tat").exits(1).says("found TRUE");
}

const SURVIVOR: &str = "ORGANIZATION_BLOCK OB 1 BEGIN
A I 0.0; = Q 0.0
L MW 4
BTI
CALL SFC 52 (SEND := TRUE, EVENTN := W#16#A101, INFO1 := MW 0, INFO2 := MD 0, RET_VAL := MW 20)
END_ORGANIZATION_BLOCK
ORGANIZATION_BLOCK OB 121 BEGIN END_ORGANIZATION_BLOCK";

#[test]
fn errors_that_an_ob_took_show_in_every_result() {
    let folder = Folder::new()
        .with("old.awl", SURVIVOR)
        .with("new.awl", SURVIVOR.replace("L MW 4", "L W#16#FF"))
        .with("t.tat", "TEST_CASE \"c\" RUN(3); ASSERT.False(Q0.0); END_TEST_CASE");
    for command in ["run", "bench", "serve", "bench --json", "serve --json"] {
        let ran = folder
            .stlc(&format!("{command} new.awl --cycles 3"))
            .exits(0)
            .says("survived 3 errors");
        assert_eq!(ran.stdout.contains("\"survived_errors\": 3"), command.ends_with("json"));
    }
    folder.stlc("test new.awl t.tat --junit j.xml --html h").exits(0).says("survived 3 errors");
    assert!(
        ["j.xml", "h/index.html"]
            .iter()
            .all(|report| folder.read(report).contains("survived 3 errors"))
    );
    folder
        .stlc("diff old.awl new.awl --cycles 3")
        .exits(1)
        .says("after scan 0, at 0ms: survived errors The new version survived 3 errors");
    folder
        .stlc("diff new.awl new.awl --cycles 3")
        .exits(0)
        .says("The old version survived 3 errors");
}

#[test]
fn explaining_a_scan_moves_no_error_and_no_message() {
    let folder = Folder::new().with("p.awl", SURVIVOR).with("in.csv", "cycle,MW4\n0,W#16#00FF");
    for scan in 0..3 {
        let ran =
            folder.stlc(&format!("run . --cycles 3 --inputs in.csv --explain OB1 --at {scan}"));
        let ran = ran.exits(0).says("in OB 1 at p.awl:4: BTI");
        assert_eq!(ran.stdout.matches("(OB 1 at p.awl:5)").count(), 3, "{}", ran.stdout);
    }
}

#[test]
fn timers_go_on_across_a_warm_restart() {
    let source = "DATA_BLOCK DB 3 SFB 3 BEGIN END_DATA_BLOCK DATA_BLOCK DB 4 SFB 4 BEGIN END_DATA_BLOCK
        DATA_BLOCK DB 5 SFB 5 BEGIN END_DATA_BLOCK DATA_BLOCK DB 6 SFB 32 BEGIN DCC := DW#16#1388; END_DATA_BLOCK
        ORGANIZATION_BLOCK OB 1 BEGIN
        CALL SFB 3, DB 3 (IN := I 0.0, PT := T#3s, Q := Q 0.3)
        CALL SFB 4, DB 4 (IN := I 0.0, PT := T#3s, Q := Q 0.4)
        AN I 0.0; = M 0.0; CALL SFB 5, DB 5 (IN := M 0.0, PT := T#3s, Q := Q 0.5)
        CALL SFB 32, DB 6 (DRUM_EN := TRUE, LST_STEP := B#16#1, Q := Q 0.6)
        END_ORGANIZATION_BLOCK";
    let case = "TEST_CASE \"c\" RUN(Time := T#1s); I0.0 := TRUE; RUN(Time := T#1s); RESTART(Warm);
        ASSERT.Holds(T#2s, Q0.3 AND NOT Q0.4 AND Q0.5 AND NOT Q0.6);
        RUN(1); ASSERT.True(NOT Q0.3 AND Q0.4 AND NOT Q0.5);
        ASSERT.Holds(T#990ms, NOT Q0.6); ASSERT.Within(T#10ms, Q0.6); END_TEST_CASE";
    Folder::new().with("p.awl", source).with("t.tat", case).stlc("test .").exits(0);
}
