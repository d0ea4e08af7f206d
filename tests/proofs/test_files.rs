//! PROOF and `ASSERT.Follows` in `.tat` files.

use crate::common::{Folder, Ran};

const DELAY: &str = "A I0.0; L S5T#2S; SD T1; A T1; = Q0.0";

fn test(source: &str, tests: &str) -> Ran {
    Folder::new().with("p.awl", source).with("t.tat", tests).stlc("test .")
}

#[test]
fn a_proof_is_a_case_of_the_run_and_of_its_reports() {
    let tests = "PROOF \"holds\" ASSERT.Never(Q0.0 AND NOT I0.0); ASSERT.NoFault(); END_PROOF\n\
                 PROOF \"breaks\"\n ASSERT.Never(Q0.1);\n ASSERT.Never(Q0.0);\nEND_PROOF";
    let folder = Folder::new().with("p.awl", DELAY).with("t.tat", tests);
    let ran =
        folder.stlc("test . --junit j.xml").exits(1).says("ok holds note: proved for all inputs");
    ran.says("t.tat:4: ASSERT.Never(Q0.0); refuted at 0ms, before scan 0: I0.0 := TRUE at 2s, after scan 200");
    assert!(folder.read("j.xml").contains("tests=\"2\" failures=\"1\""));
}

#[test]
fn an_undecided_proof_fails() {
    test("L ID0; DTR; COS; L 2.0; >R; = Q0.0", "PROOF \"p\" ASSERT.Never(Q0.0); END_PROOF")
        .exits(1)
        .says("undecided, since");
}

#[test]
fn a_proof_for_one_block_takes_any_inputs_and_in_outs() {
    let block = "FUNCTION FC 1 : VOID\nVAR_INPUT go : BOOL; END_VAR\nVAR_OUTPUT high : BOOL; END_VAR\nVAR_IN_OUT level : INT; END_VAR\nBEGIN\n\
                 L #level; L 5; >I; A #go; = #high; L 1; T #level;\nEND_FUNCTION";
    test(block, "PROOF \"p\" FOR FC 1 ASSERT.Always(#go OR NOT #high); END_PROOF").exits(0);
    test(block, "PROOF \"p\" FOR FC 1 ASSERT.Never(#high); END_PROOF")
        .exits(1)
        .says("#go := TRUE, #level := 6");
    test(block, "PROOF \"p\" FOR FC 1 ASSUME(#level < 6); ASSERT.Never(#high); END_PROOF").exits(0);
}

#[test]
fn each_statement_belongs_to_a_case_or_to_a_proof() {
    test(DELAY, "PROOF \"p\" RUN(Cycles := 1); END_PROOF").exits(1).says("a proof holds only");
    test(DELAY, "PROOF \"p\" ASSUME(I0.0); END_PROOF").exits(1).says("asserts nothing");
    test(DELAY, "TEST_CASE \"c\" ASSUME(I0.0); END_TEST_CASE").exits(1).says("belongs in a PROOF");
}

#[test]
fn a_case_holds_each_trigger_to_its_time_though_it_skips() {
    let case = |time| {
        format!(
            "TEST_CASE \"c\" ASSERT.Follows(T#{time}, I0.0, Q0.0); RUN(Time := T#1s); I0.0 := TRUE; RUN(Time := T#1h); END_TEST_CASE"
        )
    };
    test(DELAY, &case("2s")).exits(0);
    test(DELAY, &case("1s990ms"))
        .exits(1)
        .says("the trigger came at 1s, and no response within 1s990ms after scan 299");
    test(DELAY, &case("1s")).exits(1).says("after scan 200");
}
