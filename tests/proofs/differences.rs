//! `stlc diff`, where it decides and where it goes past the first difference.

use crate::common::Folder;
use crate::{data_block, with_blocks};

fn versions(old: &str, new: &str) -> Folder {
    Folder::new().with("old/p.awl", old).with("new/p.awl", new)
}

fn delay(time: &str) -> String {
    format!("A I0.1; L S5T#{time}; SD T1; A T1; = Q0.1")
}

#[test]
fn other_logic_with_the_same_meaning_is_proved() {
    let scaled = "JCN no; L IW2; ITD; DTR; L 1.5; *R; SQRT; T MD4; no: NOP 0";
    versions(
        &format!("A I0.0; A(; O I0.1; O M0.0; ); = M0.0; {scaled}"),
        &format!("A M0.1; A I0.0; O; A I0.0; A I0.1; = M0.1; {scaled}"),
    )
    .stlc("diff old new")
    .exits(0)
    .says("proved: the versions behave alike");
}

#[test]
fn a_preset_that_differs_by_one_step_is_found_and_replays() {
    let folder = versions(&delay("3M"), &delay("3M1S"));
    let answer = folder.stlc("diff old new --json --save d.csv").exits(1).json();
    assert_eq!((&answer["verdict"], &answer["cycles"]), (&"refuted".into(), &18_001.into()));
    folder.stlc("diff old new --inputs d.csv --cycles 18001").exits(1).says("after scan 18000");
    folder.stlc("diff old new --inputs d.csv --cycles 18000").exits(0);
}

#[test]
fn the_change_that_was_meant_hides_no_other() {
    let folder = versions(
        &format!("A I0.0; = Q0.0; = Q0.2; {}", delay("2S")),
        &format!("A I0.0; = Q0.2; A I0.0; A I0.7; = Q0.0; {}", delay("20S")),
    );
    folder
        .stlc("diff old new")
        .exits(1)
        .says("differs: Q0.0")
        .says("differs: Q0.1")
        .says("same: STOP, survived errors, Q0.2");
    folder.stlc("diff old new --for 1h").exits(1).says("Q0.0 old: TRUE").says("Q0.1 old: TRUE");
    folder.stlc("diff old new --ignore Q0.0 --ignore Q0.1").exits(0);
}

#[test]
fn what_an_hmi_sets_is_varied_and_what_it_reads_is_compared() {
    let version = |contact, factor| {
        with_blocks(
            &data_block(3, "go : BOOL; shown : INT"),
            &format!("A DB3.go; {contact} I0.0; = Q0.0; L IW2; L {factor}; *I; T DB3.shown"),
        )
    };
    let folder = versions(&version("A", 10), &version("AN", 99));
    folder.stlc("diff old new").exits(1).says("differs: Q0.0").says("differs: DB3.shown");
    folder.stlc("diff old new --for 1m").exits(1).says("Q0.0 old:").says("DB3.shown old:");
}

#[test]
fn an_inner_flag_counts_only_if_it_is_watched() {
    let folder = versions("A I0.0; = M0.0; A M0.0; = Q0.0", "AN I0.0; = M0.0; AN M0.0; = Q0.0");
    folder.stlc("diff old new").exits(0);
    folder.stlc("diff old new --watch M0.0").exits(1).says("differs: M0.0");
    folder.stlc("diff old new --watch Nothing").exits(1).says("--watch: the program has no tag");
}

#[test]
fn a_member_that_has_moved_goes_by_its_name() {
    let version =
        |members| with_blocks(&data_block(1, members), "L DB1.limit; L IW0; <I; = DB1.alarm");
    versions(
        &version("limit : INT; alarm : BOOL"),
        &version("spare : DINT; alarm : BOOL; limit : INT"),
    )
    .stlc("diff old new")
    .exits(0);
}

#[test]
fn each_version_has_its_own_start_values_and_settings() {
    let version = |limit| {
        with_blocks(
            &data_block(1, &format!("limit : INT := {limit}")),
            "L IW0; L DB1.limit; >I; = Q0.0",
        )
    };
    versions(&version(500), &version(501))
        .stlc("diff old new")
        .exits(1)
        .says("changed: DB 1")
        .says("IW0 := W#16#01F5");
    let folder =
        versions(&delay("2S"), &delay("4S")).with("new/stlc.toml", "cycle-time = \"20ms\"");
    for length in ["", "--for 1m"] {
        folder
            .stlc(&format!("diff old new {length}"))
            .exits(1)
            .says("The cycle times differ: 10ms and 20ms");
    }
}

#[test]
fn inputs_that_only_a_pointer_reaches_are_varied() {
    let version = |bytes| {
        format!("CALL SFC 15 (LADDR := W#16#100, RECORD := P#I 0.0 BYTE {bytes}, RET_VAL := MW0)")
    };
    let folder = versions(&with_blocks("", &version(4)), &with_blocks("", &version(2)));
    for length in ["", "--for 1m"] {
        folder.stlc(&format!("diff old new {length}")).exits(1).says("QB258");
    }
}

#[test]
fn a_stop_and_a_survived_error_are_differences() {
    let faulty = "L IW0; L 77; ==I; JCN no; L DB9.DBW0; no: NOP 0";
    versions("NOP 0", faulty)
        .stlc("diff old new")
        .exits(1)
        .says("differs: STOP")
        .says("in the new version, the CPU stopped");
    let handled =
        |code| with_blocks("ORGANIZATION_BLOCK OB 121\nBEGIN\nEND_ORGANIZATION_BLOCK", code);
    versions(&handled("NOP 0"), &handled(faulty))
        .stlc("diff old new")
        .exits(1)
        .says("differs: survived errors")
        .says("same: STOP");
}

#[test]
fn the_networks_that_changed_are_named() {
    let version = |networks: &[(&str, &str)]| {
        let networks: Vec<String> = networks
            .iter()
            .map(|(title, code)| format!("NETWORK\nTITLE = {title}\n{code}"))
            .collect();
        with_blocks("", &networks.join(";\n"))
    };
    let (first, last) = (("Lamp", "A I0.0; = Q0.0"), ("Horn", "A I0.2; JCN no; S Q0.2; no: NOP 0"));
    let folder = versions(
        &version(&[first, ("Pump", "A I0.1; = Q0.1"), last]),
        &version(&[first, ("Pump", "A I0.1; A I0.1; = Q0.1"), last, ("New", "NOP 0")]),
    );
    let ran = folder.stlc("diff old new").exits(0).never_says("Horn").never_says("Lamp");
    ran.says("changed: OB 1, network 2 (Pump) added: OB 1, network 4 (New)");
}

#[test]
fn an_assumption_leaves_out_the_change_that_was_meant() {
    let folder = versions("A I0.0; = Q0.0", "A I0.0; AN I0.7; = Q0.0");
    folder.stlc_with("diff old new --assume", &["NOT I0.7"]).exits(0);
    folder.stlc("diff old new --assume I0.7 --for 1s").exits(2);
}

#[test]
fn the_cases_of_a_suite_are_inputs() {
    let case = |name, time| {
        format!(
            "TEST_CASE \"{name}\" I0.1 := TRUE; RUN(Time := T#{time}); ASSERT.True(I0.1); END_TEST_CASE\n"
        )
    };
    let folder = versions(&delay("2S"), &delay("3S"))
        .with("new/t.tat", case("short", "1s") + &case("long", "5s"));
    folder
        .stlc("diff old new --tests")
        .exits(1)
        .says("same short differs long The versions differ after scan 200, at 2s: Q0.1 old: TRUE");
}

#[test]
fn built_files_can_be_simulated_and_not_decided() {
    let folder = versions("A I0.0; = Q0.0", "AN I0.0; = Q0.0");
    folder.stlc("build old --engine bytecode -o old.stlb").exits(0);
    folder.stlc("diff old.stlb new").exits(2).says("needs the sources");
    folder
        .stlc("diff old.stlb new --cycles 1")
        .exits(1)
        .says("what an HMI would read or set is left out");
}

#[test]
fn an_in_out_that_a_block_only_writes_is_compared() {
    let version = |value| {
        let block = format!(
            "FUNCTION_BLOCK FB 1\nVAR_IN_OUT state : INT; END_VAR\nBEGIN\nL {value}; T #state;\nEND_FUNCTION_BLOCK\n"
        );
        with_blocks(
            &(block + "DATA_BLOCK DB 1\nFB 1\nBEGIN\nEND_DATA_BLOCK"),
            "CALL FB 1, DB 1 (state := MW0)",
        )
    };
    versions(&version(1), &version(2)).stlc("diff old new").exits(1).says("differs: MW0");
}

#[test]
fn a_tag_that_only_one_version_has_is_set_there_alone() {
    let old = with_blocks(&data_block(1, "go : BOOL"), "A DB1.go; = Q0.0");
    let folder = versions(
        &old,
        &with_blocks(
            &data_block(1, "go : BOOL; spare : INT; lock : BOOL"),
            "A DB1.go; AN DB1.lock; = Q0.0",
        ),
    );
    folder.stlc("diff old new --save d.csv").exits(1).says("DB1.lock (DB1.DBX4.0) := TRUE");
    folder.stlc("diff old new --inputs d.csv --cycles 1").exits(1).says("Q0.0 old: TRUE");
    folder.stlc("diff old new --for 10m").exits(1).says("Q0.0 old: TRUE");
}

#[test]
fn a_setting_with_another_type_must_be_fixed() {
    let version = |ty, code| {
        with_blocks(
            &data_block(1, &format!("limit : {ty}")),
            &format!("L DB1.limit; {code}; = Q0.0"),
        )
    };
    let folder = versions(&version("INT", "L 100; >I"), &version("REAL", "L 100.0; >R"));
    folder
        .stlc("diff old new")
        .exits(1)
        .says("DB1.limit is set from outside, and has another type");
    folder.stlc("diff old new --fixed DB1.limit").exits(0);
}

#[test]
fn flags_may_be_given_other_addresses() {
    let version = |edge, count| {
        format!(
            "A I0.0; FP {edge}; JCN no; L {count}; + L#1; T {count}; no: L {count}; L L#1000000; >D; = Q0.0"
        )
    };
    versions(&version("M0.0", "MD4"), &version("M9.0", "MD40")).stlc("diff old new").exits(0);
}

#[test]
fn two_versions_that_never_run_prove_nothing() {
    let version = |contact| format!("L W#16#FFFF; BTI; {contact} I0.0; = Q0.0");
    versions(&version("A"), &version("AN"))
        .stlc("diff old new")
        .exits(1)
        .says("stops in its first scan");
}

#[test]
fn a_recording_is_inputs() {
    let folder = Folder::copy_of("tests/stored/version-2");
    let changed = folder.read("p.awl").replacen(
        "END_ORGANIZATION_BLOCK",
        "SET; = Q 7.7;\nEND_ORGANIZATION_BLOCK",
        1,
    );
    let folder = folder.with("other/p.awl", changed);
    folder.stlc("diff p.awl p.awl --replay run.jsonl").exits(0).says("No difference");
    folder.stlc("diff p.awl other/p.awl --replay run.jsonl").exits(1).says("Q7.7 old: FALSE");
}
