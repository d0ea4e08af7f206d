//! Sources, symbol tables and inputs as people really save them.

mod common;

use common::{Folder, repository};

const MIXER: &str = "U \"rührer EIN\"\n= \"Rührer\"\nL 900\nT \"Drehzahl\"\n";
const TABLES: [&str; 7] =
    ["step7.asc", "step7.sdf", "tia.sdf", "step7.seq", "step7.dif", "tia.xlsx", "SYMLIST.DBF"];

fn table(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/tables").join(name)).unwrap()
}

#[track_caller]
fn mixer_runs(folder: Folder) {
    let command = "run . --cycles 1 --inputs in.csv --watch Q2.5 --watch MW30";
    let folder = folder.with("in.csv", "cycle,Rührer ein\n0,1");
    folder.stlc(command).exits(0).says("2.5 TRUE").says("MW30 W#16#0384");
}

#[test]
fn every_symbol_table_format_gives_the_same_symbols() {
    for name in TABLES {
        mixer_runs(Folder::new().with("p.awl", MIXER).with(name, table(name)));
    }
}

#[test]
fn tables_may_repeat_a_symbol_and_must_agree() {
    let all = || TABLES.iter().fold(Folder::new(), |folder, name| folder.with(name, table(name)));
    mixer_runs(all().with("p.awl", MIXER));
    let other = all().with("p.awl", MIXER).with("z.sdf", "\"DREHZAHL\",\"MW 32\",\"INT\",\"\"");
    other.stlc("check .").exits(1).says("E005").says("MW 32").says("MW 30");
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let latin1 = |text: &str| text.chars().map(|letter| letter as u8).collect::<Vec<_>>();
    let utf16 = format!("\u{FEFF}{MIXER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        latin1(&(MIXER.replace('\n', "\r\n") + "\x1A")),
        latin1(&MIXER.replace('\n', "\r").replace("U ", "\tU\t")),
        format!("\u{FEFF}{}", MIXER.trim_end()).into_bytes(),
        utf16,
    ];
    for bytes in forms {
        mixer_runs(Folder::new().with("P.AWL", bytes).with("t.asc", table("step7.asc")));
    }
}

#[test]
fn a_character_is_the_byte_that_the_cpu_would_hold() {
    let folder = Folder::new().with("a.txt", b"L '\xC6'; T MB 0").with("b.awl", "L 'Ж'; T MB 0");
    for file in ["a.txt", "b.awl"] {
        let command = format!("run {file} --encoding windows-1251 --cycles 1 --watch MB0");
        folder.stlc(&command).exits(0).says("B#16#C6");
    }
}

#[test]
fn the_other_files_settle_what_se_means() {
    let timer = "SET; L S5T#1s; SE T 1";
    for (other, output) in [("U M 0.0", "T1.Q FALSE"), ("A M 0.0", "T1.Q TRUE")] {
        let block = format!("FUNCTION FC 1 : VOID BEGIN {other}; = M 0.1 END_FUNCTION");
        let folder = Folder::new().with("ob1.awl", timer).with("fc1.awl", block);
        folder.stlc("run . --cycles 2 --watch T1.Q").exits(0).says(output);
    }
}

#[test]
fn what_is_not_compiled_is_named() {
    let folder = Folder::new().with("p.awl", "SET; = Q 0.0").with("valve.scl", "FUNCTION FC1");
    folder.stlc("run . --cycles 1").exits(0).says("valve.scl");
    let text = Folder::new().with("program.txt", "FUNCTION FC 1 : VOID BEGIN END_FUNCTION");
    text.stlc("check .").exits(1).says("program.txt looks like STL");
    let project = Folder::new().with("Plant.s7p", "").with("s7asrcom/1/old.awl", "SET; = Q 0.0");
    project.stlc("run . --cycles 1").exits(1).says("S7RESOFF.DBF is missing");
}

fn with_inputs(csv: &str) -> common::Ran {
    let folder = Folder::new().with("stlc.toml", "symbols = { Level = 'MD 4 : REAL' }");
    let folder = folder.with("p.awl", "A I 0.0; = Q 0.0").with("in.csv", csv);
    folder.stlc("run . --cycles 60 --inputs in.csv --watch Q0.0 --watch Level")
}

#[test]
fn inputs_read_as_a_spreadsheet_saves_them() {
    let forms = [
        "cycle,I0.0,Level\n50,1,2.5",
        "\u{FEFF}Test of the pump;;\r\n;;\r\nTime;E 0.0;Level\r\n0,5s;TRUE;2,5\r\n;;\r\n",
        "time , %I0.0 , \"Level\"\n\n T#500ms , true , 2.5e0 \n",
        "cycle\tI0.0\tLevel\n0\t1\t\n50\t\t2.5\n60\t0\t9\n",
    ];
    for csv in forms {
        with_inputs(csv).exits(0).says("TRUE").says("MD4 2.5");
    }
}

#[test]
fn a_bad_cell_is_named() {
    with_inputs("cycle,I0.0\n0,1\n1,2").exits(1).says("in.csv: line 3, column 2");
    with_inputs("cycle,I0.0\n5,1\n4,0").exits(1).says("line 3, column 1");
    with_inputs("cycle,Level\n0,2,5").exits(1).says("line 2, column 3");
    with_inputs("cycle;Level\n0;1.250\n1;2,5").exits(1).says("line 2, column 2");
}
