//! A stretch of networks is not run while its memory is as it was. `engines_agree.rs` has the random programs.

mod common;

use common::Folder;

/// Long enough for a memo, with a timer in it.
fn rungs() -> Folder {
    let rung = |n| {
        format!(
            "A I {n}.0; AN I {n}.1; O Q {n}.0; AN I {n}.2; AN T 1; = Q {n}.0; A Q {n}.0; FP M {n}.0; = M {n}.1;\n"
        )
    };
    let rungs: String = (0..16).map(rung).collect();
    Folder::new().with("p.awl", rungs + "A Q 0.0; L S5T#300MS; SD T 1")
}

#[test]
fn only_a_build_that_need_not_see_each_statement_has_memos() {
    let folder = rungs();
    folder.stlc("build p.awl --emit opt").exits(0).says("Differs");
    folder.stlc("build p.awl --emit opt -O0").exits(0).never_says("Differs");
}

#[test]
fn a_memo_notices_inputs_timers_and_writes_from_outside() {
    let inputs = "cycle,I0.0,I3.0,Q7.0\n10,1,,\n20,0,,\n25,,1,\n30,,,1\n60,1,0,\n";
    let folder = rungs().with("in.csv", inputs);
    let trace = |engine: &str| {
        let line =
            format!("run p.awl --cycles 200 --every-scan --inputs in.csv --trace t.csv {engine}");
        folder.stlc(&line).exits(0);
        folder.read("t.csv")
    };
    let reference = trace("--engine bytecode -O0");
    assert!(reference.lines().count() > 10, "{reference}");
    assert_eq!(trace(""), reference);
    assert_eq!(trace("--engine bytecode"), reference);
}

#[test]
fn bench_counts_the_statements_that_a_memo_has_spared() {
    let figures = rungs().stlc("bench p.awl --cycles 50 --json").exits(0).stdout;
    let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
    assert_eq!(figures["statements"]["mean"], 16.0 * 9.0 + 3.0);
}
