//! Whatever can run, runs: incomplete programs, and symbol tables as they are really saved.

mod common;

use common::Folder;

fn main_of(statements: &str) -> Folder {
    let source = format!("ORGANIZATION_BLOCK OB 1 BEGIN {statements} END_ORGANIZATION_BLOCK");
    Folder::new().with("main.awl", source)
}

#[test]
fn a_name_with_a_hash_finds_a_symbol_in_a_table_with_blanks() {
    let folder = main_of("AN #Bell; = Q 0.0;").with("t.sdf", r#""Bell", "I 0.0", "BOOL", """#);
    folder.stlc("run . --cycles 1 --watch Q0.0").exits(0).says("TRUE");
}

#[test]
fn a_library_block_is_known_by_its_old_symbol() {
    let statements = "CALL SFC 1 (RET_VAL := MW 0, CDT := P#M 10.0); CALL FC 7 (IN := P#M 10.0, RET_VAL := MW 2);";
    let folder = main_of(statements)
        .with("t.sdf", r#""DT to DAY","FC 7","FC 7","""#)
        .with("stlc.toml", "start-date = \"2024-01-03\"");
    folder.stlc("run . --cycles 1 --watch MW2:INT").exits(0).says("MW2 4");
}

#[test]
fn the_instance_of_a_stub_takes_start_values_and_any_access() {
    let folder = main_of(
        "CALL FB 7, DB 9 (go := I 0.0); CALL FB 4, DB 4 (go := I 0.0); AN DB4.DBX 12.1; = Q 0.0;",
    )
    .with("db.awl", "DATA_BLOCK DB 9 FB 7 BEGIN go := FALSE; inner.w := W#16#10; END_DATA_BLOCK");
    folder.stlc("run . --stub-missing --cycles 1 --watch Q0.0").exits(0).says("TRUE");
}

#[test]
fn a_missing_data_block_that_may_be_an_unnumbered_one_is_not_guessed() {
    let folder = main_of(r#"L 42; T DB2.DBB0; L "Kiln".order; T QB 0;"#).with(
        "db.awl",
        r#"DATA_BLOCK "Kiln" STRUCT order : BYTE; END_STRUCT BEGIN END_DATA_BLOCK"#,
    );
    let line = r#""Kiln" = "DB 2""#;
    folder.stlc("run . --stub-missing --cycles 1").exits(1).says(line);
    let folder = folder.with("stlc.toml", format!("[symbols]\n{line}"));
    folder.stlc("run . --cycles 1 --watch QB0").exits(0).says("16#2A");
}

#[test]
fn an_error_in_a_block_that_nothing_calls_is_a_warning() {
    let broken = r#"FUNCTION FC 2 : VOID BEGIN A "Gone"; = Q 0.0; END_FUNCTION"#;
    main_of("NOP 0;").with("fc2.awl", broken).stlc("run . --cycles 1").exits(0).says("warning");
    main_of("CALL FC 2;").with("fc2.awl", broken).stlc("run . --cycles 1").exits(1).says("Gone");
}

#[test]
fn an_export_under_another_name_is_pointed_out() {
    let source = "ORGANIZATION_BLOCK OB 1 BEGIN NOP 0; END_ORGANIZATION_BLOCK";
    let folder = Folder::new().with("program.txt", source);
    folder.stlc("check .").exits(1).says("program.txt looks like STL");
    folder.stlc("check program.txt").exits(0);
}

#[test]
fn the_columns_of_a_double_byte_table_count_bytes() {
    let name = b"\xC6\xF4\xB6\xAF";
    let row =
        [b"126,", &name[..], &[b' '; 20], b"I       0.0 BOOL      ", &[b' '; 80], b"\r\n"].concat();
    let source =
        [b"ORGANIZATION_BLOCK OB 1 BEGIN A \"", &name[..], b"\"; = Q 0.0; END_ORGANIZATION_BLOCK"]
            .concat();
    let folder = Folder::new().with("t.asc", row).with("main.awl", source);
    // Each of its characters is two columns wide.
    folder.stlc("xref . --encoding gbk").exits(0).says("I0.0 启动 read");
    assert!(folder.stlc("xref . --encoding gbk").stdout.contains("启动    read"));
}

#[test]
fn an_scl_source_is_stubbed_from_its_declared_interface() {
    let scl = "FUNCTION_BLOCK FB 3 VAR_INPUT n : INT; END_VAR VAR_OUTPUT q : REAL := 2.5; END_VAR
               BEGIN q := q * n; END_FUNCTION_BLOCK";
    let folder = main_of("CALL FB 3, DB 3 (n := 1); L DB3.q; T MD 0;")
        .with("db.awl", "DATA_BLOCK DB 3 FB 3 BEGIN END_DATA_BLOCK")
        .with("a.scl", scl);
    folder.stlc("run . --cycles 1").exits(1).says("SCL");
    folder.stlc("run . --cycles 1 --stub-missing --watch MD0:REAL").exits(0).says("2.5");
}
