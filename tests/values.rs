//! A value takes the type of its place, by one rule. tests/system has the same for HTTP and Python.

mod common;

use common::{Folder, Ran, repository};

fn project() -> Folder {
    Folder::copy_of("tests/values")
}

fn case(statements: &str) -> Ran {
    project().with("t.tat", format!("TEST_CASE \"c\" {statements} END_TEST_CASE")).stlc("test .")
}

fn played(csv: &str, watch: &str) -> Ran {
    project().with("in.csv", csv).stlc(&format!("run . --cycles 2 --inputs in.csv --watch {watch}"))
}

#[test]
fn a_test_and_a_csv_take_and_refuse_the_same_values() {
    let table = std::fs::read_to_string(repository("tests/values/rules.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [tag, value, bits_at, outcome] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let is_taken = outcome.contains("#16#");
        let expected = if is_taken { outcome } else { "16#0" };
        let tested =
            case(&format!("{tag} := {value}; ASSERT.Equal({bits_at}, {expected}); RUN(1);"));
        let ran = played(&format!("cycle,{tag}\n1,{value}"), bits_at);
        match is_taken {
            true => [tested.exits(0), ran.exits(0).says(outcome)],
            false => [tested, ran].map(|ran| ran.exits(1).says(outcome)),
        };
    }
}

#[test]
fn a_whole_number_in_a_column_of_fractions_is_a_real() {
    for csv in ["cycle,MD24\n0,12.5\n1,13", "cycle;MD24\n1;13\n5;13,5"] {
        played(csv, "MD24:REAL").exits(0).says("13.0");
    }
}

#[test]
fn a_computed_value_takes_the_type_of_its_place_too() {
    case("DB1.i := 6; DB1.DBD0 := DB1.i * 2 + 1; RUN(1); ASSERT.Equal(DB1.r, 13.0);").exits(0);
    case("DB1.r := 1.5; MD24 := DB1.r; MD40 := MD24; RUN(1); ASSERT.Equal(MD44, 1.5);").exits(0);
    case("DB1.i := 6; MD24 := DB1.i * 2; RUN(1); ASSERT.True(Q0.0);")
        .exits(1)
        .says("write 12.0 or L#12");
}

#[test]
fn a_stub_takes_values_as_its_actual_does() {
    let source = "CALL FC 9 (Out := MD 0); L MD 0; L 10.0; >R; = Q 0.0";
    for (value, code, text) in [("13", 1, "write 13.0 or L#13"), ("13.0", 0, "1 passed")] {
        let case = format!(
            "TEST_CASE \"c\" STUB(FC 9, Out := {value}); RUN(1); ASSERT.True(Q0.0); END_TEST_CASE"
        );
        Folder::new()
            .with("p.awl", source)
            .with("t.tat", case)
            .stlc("test . --stub-missing")
            .exits(code)
            .says(text);
    }
}

#[test]
fn bits_of_no_known_type_never_pass_a_wrong_comparison() {
    let wrong = [
        ("MW60 := -5; MW62 := 3; RUN(1); ASSERT.GreaterThan(MW60, MW62);", "found -5"),
        ("MW60 := 40000; RUN(1); ASSERT.LessThan(MW60, 100);", "found W#16#9C40"),
        ("MD60 := -5.0; MD64 := 1.0; RUN(1); ASSERT.GreaterThan(MD60, MD64);", "found -5.0"),
        ("MD60 := 2.5; RUN(1); ASSERT.GreaterThan(MD60, 100);", "found 2.5"),
        (
            "MW60 := 16#FFFB; RUN(1); ASSERT.GreaterThan(MW60, MW62);",
            "write MW60:INT, or MW60:WORD",
        ),
        ("MD40 := 2.5; RUN(1); ASSERT.GreaterThan(MD44, 100);", "write MD44:DINT, MD44:REAL"),
        ("MD40 := 100.0; RUN(1); ASSERT.NotEqual(MD44, 100);", "ambiguous"),
        ("MD40 := 2.5; RUN(1); ASSERT.True(MD44 + 1 > 100);", "ambiguous"),
        ("MD40 := L#5; RUN(1); ASSERT.LessThan(MD44, 2.5);", "ambiguous"),
        ("MD40 := L#-5; RUN(1); ASSERT.False(MD44 < 0.0);", "ambiguous"),
        ("MD28 := 20000000; RUN(1); ASSERT.LessThan(MD32, 100.0);", "ambiguous"),
        ("MD28 := 19999995; ASSERT.Never(MD36 < 0.0); RUN(1);", "-5"),
        ("RUN(1); ASSERT.InRange(MW72, 0, 65535);", "MW72"),
        ("RUN(1); ASSERT.GreaterThan(MW72, 40000);", "ambiguous"),
        ("ID20 := 2.5; RUN(1); ASSERT.GreaterThan(ID20, L#100);", "ambiguous"),
        ("MD40 := 2.5; DB1.n := 100; RUN(1); ASSERT.GreaterThan(MD44, DB1.n);", "ambiguous"),
        ("DB1.n := 13; ID20 := DB1.n; RUN(1); ASSERT.False(Q0.2);", "write 13.0 or L#13"),
    ];
    for (statements, text) in wrong {
        case(statements).exits(1).says(text);
    }
    let right = [
        "MW60 := 16#FFFB; RUN(1); ASSERT.LessThan(MW60:INT, MW62); ASSERT.GreaterThan(MW60:WORD, 3);",
        "MW60 := 16#FFFB; RUN(1); ASSERT.True(MW60 = -5 AND MW60 = 65531 AND MW60 < 0 AND MW60 > 16#10);",
        "MD40 := L#100000000; RUN(1); ASSERT.Equal(MD44, 100000000); ASSERT.GreaterThan(MD44, L#5);",
        "MD40 := L#7; RUN(1); ASSERT.InRange(MD44, 5, 10); ASSERT.GreaterThan(MD44, MD60);",
        "MD28 := 99999999; RUN(1); ASSERT.GreaterThan(MD32, 100);",
        "DB1.i := -5; RUN(1); ASSERT.LessThan(DB1.DBW4, MW62); ASSERT.Equal(DB1.DBW4, 16#FFFB);",
        "RUN(1); ASSERT.Equal(MW72, 65531); ASSERT.InRange(MW70, 0, 65535); ASSERT.LessThan(MD32, 2.5);",
        "MW60 := S5T#20s; RUN(1); ASSERT.GreaterThan(MW60, S5T#9s);",
    ];
    for statements in right {
        case(statements).exits(0);
    }
}

#[test]
fn a_name_that_is_a_symbol_and_an_address_shows_both_spellings() {
    case("Z1 := 1; RUN(1); ASSERT.True(Q0.1);")
        .exits(1)
        .says("write `\"Z1\"` for the symbol, or `%Z1`");
    case("\"Z1\" := 1; %Z1 := 9; RUN(1); ASSERT.True(Q0.1 AND C1 = 9);").exits(0);
    played("cycle,Z1\n0,1", "Q0.1").exits(1).says("line 1, column 2").says("\"\"\"Z1\"\"\"");
    played("cycle,\"\"\"Z1\"\"\"\n0,1", "Q0.1").exits(0).says("TRUE");
    played("cycle\n0", "z1").exits(1).says("both a symbol and an address");

    let folder = project().with("in.csv", "cycle,I0.0\n1,1");
    folder.stlc("run . --cycles 2 --inputs in.csv --trace t.csv").exits(0);
    folder.stlc("run . --cycles 2 --inputs t.csv --watch Q0.1").exits(0).says("Q0.1 TRUE");
}

#[test]
fn a_time_that_could_have_a_thousands_mark_is_refused() {
    for csv in [
        "time,I0.0\n\"1,500ms\",1",
        "time;I0.0\n1.500ms;1",
        "time;I0.0\n1,500ms;1",
        "time,I0.0\n\"T#1,500ms\",1",
    ] {
        played(csv, "Q0.1").exits(1).says("line 2, column 1").says("is ambiguous");
    }
    for csv in ["time,I0.0\n1.500ms,1", "time;I0.0\n0,001s;1", "time;I0.0\n0,5ms;0\n1,500ms;1"] {
        played(csv, "Q0.1").exits(0).says("TRUE");
    }
}

#[test]
fn a_misspelt_value_is_shown_how_to_spell_it() {
    played("cycle,DB1.t\n0,1.5s", "MW0").exits(1).says("such as T#1s500ms");
    played("time,I0.0\n0.011,1", "MW0").exits(1).says("as in 0.011s");
    played("cycle,time,ID20\n0,0ms,13", "MW0").exits(1).says("write 13.0 or L#13");
    played("cycle,time,ID20\n0,0.000000,1095761920", "ID20:REAL").exits(0).says("13.0");
}
