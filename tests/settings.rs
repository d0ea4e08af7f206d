//! Settings hold on every road: from a folder, a file, a wildcard or a built file.

mod common;

use common::Folder;

const BLINKER: &str = "A M 100.5; FP M 2.0; CU C 1; L C 1; T MW 4";
const SETTINGS: &str = "clock-byte = 100\ncycle-time = '20ms'";

#[track_caller]
fn blinks(folder: &Folder, paths: &str) {
    let ran = folder.stlc(&format!("run {paths} --for 10s --watch MW4"));
    ran.exits(0).says("After 500 scans").says("W#16#000A");
}

#[test]
fn the_settings_are_found_wherever_their_sources_are() {
    for name in ["stlc.toml", "STLC.TOML"] {
        let folder = Folder::new()
            .with("repo/plant/p.awl", BLINKER)
            .with(&format!("repo/plant/{name}"), SETTINGS);
        let named = format!("repo/plant/{name}");
        for paths in [
            ".",
            "repo",
            "repo/plant",
            "repo/plant/p.awl",
            "repo/*/*.AWL",
            "repo/plant/?.awl",
            &named,
        ] {
            blinks(&folder, paths);
        }
        folder.stlc("run repo/*.awl --cycles 1").exits(1).says("no file matches repo/*.awl");
    }
}

#[test]
fn tests_are_found_beside_settings_in_any_letter_case() {
    let case = "TEST_CASE \"c\" RUN(Time := T#10s); ASSERT.Equal(MW4, 10); END_TEST_CASE";
    let folder =
        Folder::new().with("p.awl", BLINKER).with("STLC.TOML", SETTINGS).with("T.TAT", case);
    folder.stlc("test STLC.TOML").exits(0).says("1 passed");
}

#[test]
fn two_settings_files_are_an_error_until_one_is_named() {
    let folder =
        Folder::new().with("stlc.toml", "").with("a/p.awl", BLINKER).with("a/stlc.toml", SETTINGS);
    folder
        .stlc("run . --cycles 1")
        .exits(1)
        .says("both ./stlc.toml and ./a/stlc.toml hold settings");
    blinks(&folder, "a/stlc.toml");
}

#[test]
fn settings_that_list_other_sources_leave_a_file_beside_them_alone() {
    let settings = format!("sources = ['p.awl']\n{SETTINGS}");
    let folder =
        Folder::new().with("p.awl", BLINKER).with("other.awl", BLINKER).with("stlc.toml", settings);
    blinks(&folder, "p.awl");
    folder.stlc("run other.awl --for 10s").exits(0).says("After 1000 scans");
}

#[test]
fn settings_above_the_sources_apply_if_they_take_them_in() {
    for sources in ["", "sources = ['src']\n", "sources = ['src/*.awl']\n"] {
        let folder = Folder::new()
            .with("src/p.awl", BLINKER)
            .with("stlc.toml", format!("{sources}{SETTINGS}"));
        blinks(&folder, "src");
        blinks(&folder, "src/p.awl");
    }
    let folder = Folder::new()
        .with("old/p.awl", BLINKER)
        .with("stlc.toml", format!("sources = ['src']\n{SETTINGS}"));
    folder.stlc("run old --for 10s").exits(0).says("After 1000 scans");
}

#[test]
fn a_list_of_sources_drops_no_file_outside_its_folder() {
    let folder = Folder::new()
        .with("plant/p.txt", BLINKER)
        .with("plant/unused.awl", "nonsense")
        .with("plant/stlc.toml", format!("sources = ['p.txt']\n{SETTINGS}"));
    blinks(&folder, ".");
    folder.with("main.awl", "NOP 0").stlc("check .").exits(1).says("main.awl is not among them");
}

#[test]
fn two_modules_cannot_feed_one_input() {
    let module = |at| {
        format!("[[remote-io]]\naddress = 'a:1'\ndiscrete-inputs = {{ count = 4, at = '{at}' }}\n")
    };
    let check = |at| {
        Folder::new()
            .with("p.awl", "NOP 0")
            .with("stlc.toml", module("I 0.0") + &module(at))
            .stlc("check .")
    };
    check("I 0.4").exits(0);
    check("I 0.3").exits(1).says("stlc.toml:6").says("another mapping has already");
}

#[test]
fn a_built_file_runs_as_its_sources_do() {
    let folder = Folder::new()
        .with("src/p.awl", BLINKER)
        .with("src/stlc.toml", SETTINGS)
        .with("bare/p.awl", BLINKER);
    for build in ["src", "src --target bytecode", "bare --clock-byte 100 --cycle-time 20ms"] {
        folder.stlc(&format!("build {build} -o p.o")).exits(0);
        blinks(&folder, "p.o");
        blinks(&folder, "p.o src/stlc.toml");
        folder.stlc("inspect p.o").says("a cycle time of 20ms, clock byte MB 100");
    }
    folder
        .stlc("run p.o --for 10s --cycle-time 50ms --watch MW4")
        .exits(0)
        .says("200 scans")
        .says("W#16#000A");
}

#[test]
fn a_built_file_keeps_its_restart_its_interrupts_and_its_other_tables() {
    let source = "ORGANIZATION_BLOCK OB 1 BEGIN END_ORGANIZATION_BLOCK
        ORGANIZATION_BLOCK OB 102 BEGIN L 7; T MB 0 END_ORGANIZATION_BLOCK
        ORGANIZATION_BLOCK OB 35 BEGIN L MB 1; + 1; T MB 1 END_ORGANIZATION_BLOCK";
    let settings = "restart = 'cold'\nob.35.period = '20ms'\ncpu.mine.operation-ns = [1, 1, 1, 1]
        remote-io = [{ address = '127.0.0.1:1', coils = { count = 1, at = 'Q 0.0' } }]";
    let folder = Folder::new()
        .with("p.awl", source)
        .with("stlc.toml", settings)
        .with("more.toml", "ob.35.priority = 3");
    folder.stlc("build . -o p.o").exits(0);
    folder.stlc("run p.o more.toml --for 1s --watch MW0").exits(0).says("W#16#0731");
    let (image, _) =
        stlc_runtime::Program::inspect(&std::fs::read(folder.path("p.o")).unwrap()).unwrap();
    assert!(
        ["127.0.0.1:1", "[cpu.mine]"].iter().all(|part| image.settings.host_tables.contains(part))
    );
}

#[test]
fn a_setting_that_needs_compiling_is_refused_unless_the_file_was_built_with_it() {
    let settings = [
        ("accus", "accus = 4"),
        ("sizes", "sizes.flags = 200"),
        ("encoding", "encoding = 'windows-1251'"),
        ("mnemonics", "mnemonics = 'de'"),
        ("stub-missing", "stub-missing = true"),
        ("test-instructions", "test-instructions = true"),
        ("engine", "engine = 'bytecode'"),
        ("optimize", "optimize = false"),
        ("symbols", "symbols.Level = 'MD 4 : REAL'"),
    ];
    for (key, text) in settings {
        let folder = Folder::new().with("p.awl", "L 1; T MW 0").with("x.toml", text);
        folder.stlc("build p.awl -o plain.o").exits(0);
        folder
            .stlc("run plain.o x.toml --cycles 1")
            .exits(2)
            .says(&format!("`{key}`"))
            .says("built already");
        folder.stlc("build p.awl x.toml -o own.o").exits(0);
        folder.stlc("run own.o x.toml --cycles 1").exits(0);
    }
}

#[test]
fn check_names_each_wrong_setting_with_its_line() {
    let settings = [
        "clock-byte = 300",
        "cycle-time = 'fast'",
        "colour = 'red'",
        "sizes = { flags = 256, call-depth = 0 }",
        "ob.35.priority = 99",
        "ob.40.period = '1s'",
        "cpu.mine.operation-ns = [1]",
        "remote-io = [{ bogus = 1 },",
        "  { address = 'nowhere', coils = { count = 1, at = 'Q 0.0' } },",
        "  { address = 'h:502', coils = { count = 1, at = 'I 0.0' } }]",
    ];
    let folder = Folder::new().with("p.awl", "NOP 0").with("stlc.toml", settings.join("\n"));
    let found: Vec<serde_json::Value> =
        serde_json::from_str(&folder.stlc("check . --json").exits(1).stdout).unwrap();
    let lines: Vec<u64> = found.iter().map(|error| error["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, (1..=10).collect::<Vec<_>>(), "{found:#?}");
    folder.stlc("run . --cycles 1").exits(1).says("10 errors");
}

const TEXTS: &str =
    "DATA_BLOCK DB 1 STRUCT s: STRING[20] := 'Насос'; c: CHAR; END_STRUCT BEGIN END_DATA_BLOCK
    ORGANIZATION_BLOCK OB 1 BEGIN END_ORGANIZATION_BLOCK";

#[test]
fn one_code_page_holds_wherever_text_meets_memory() {
    let case = "TEST_CASE \"c\" ASSERT.Equal(DB1.s, 'Насос'); DB1.c := 'Ж'; ASSERT.Equal(DB1.DBB22, 16#C6); END_TEST_CASE";
    let folder = Folder::new()
        .with("p.awl", TEXTS)
        .with("t.tat", case)
        .with("in.csv", b"cycle,DB1.s\n0,'\xC4\xE0'");
    folder.stlc("build p.awl --encoding windows-1251 -o p.o").exits(0);
    for program in ["p.awl --encoding windows-1251", "p.o"] {
        folder.stlc(&format!("test {program} t.tat")).exits(0);
        let ran = folder.stlc(&format!(
            "run {program} --cycles 1 --inputs in.csv --watch DB1.s --watch DB1.DBW2"
        ));
        ran.exits(0).says("'Да'").says("W#16#C4E0");
    }
}

#[test]
fn a_character_that_the_code_page_lacks_names_the_setting() {
    let folder = Folder::new().with("p.awl", TEXTS).with("in.csv", "cycle,DB1.c\n0,'ä'");
    folder
        .stlc("check p.awl")
        .exits(1)
        .says("windows-1252, has no `Н`")
        .says("`encoding` in stlc.toml");
    let ran = folder.stlc("run p.awl --encoding windows-1251 --cycles 1 --inputs in.csv");
    ran.exits(1).says("line 2, column 2").says("windows-1251, has no `ä`");
}
