//! `stlc-generator compare-circuits` and `compare-verdicts` run the same for any number of seeds.

use stlc_generator::{exhaustive, proving};

#[test]
fn the_circuit_of_a_random_program_does_what_the_reference_engine_does() {
    // The last have a written input, a recursion that moves the DBs, and a call that is dead in one build.
    let tallies: Vec<_> = (0..160)
        .chain([3_960, 8_249, 99_233])
        .map(|seed| proving::audit(seed).unwrap_or_else(|report| panic!("{report}")))
        .collect();
    let sum = |count: fn(&stlc_prove::audit::Tally) -> u64| tallies.iter().map(count).sum::<u64>();
    assert!(
        sum(|tally| tally.whole_scans) > 15 * tallies.len() as u64,
        "too few scans run to their end"
    );
    assert!(
        sum(|tally| tally.known_bits) > 4 * sum(|tally| tally.unknown_bits),
        "too much is left open"
    );
    assert!(sum(|tally| tally.halts) > 0 && sum(|tally| tally.survived_errors) > 0);
}

#[test]
fn each_verdict_on_a_small_program_is_that_of_a_visit_to_all_its_states() {
    let tallies: Vec<_> = (0..120)
        .chain([715, 1_517, 5_901])
        .map(|seed| exhaustive::compare(seed).unwrap_or_else(|report| panic!("{report}")))
        .collect();
    assert!(tallies.iter().map(|tally| tally.proved).sum::<u64>() > 100);
    assert!(tallies.iter().map(|tally| tally.refuted).sum::<u64>() > 50);
}

#[test]
fn the_models_of_library_blocks_do_what_the_blocks_do() {
    let instances: String = (0..6)
        .map(|sfb| format!("DATA_BLOCK DB {}\nSFB {sfb}\nBEGIN\nEND_DATA_BLOCK\n", sfb + 10))
        .collect();
    let others = [10, 40]
        .map(|ob| format!("ORGANIZATION_BLOCK OB {ob}\nBEGIN\nEND_ORGANIZATION_BLOCK\n"))
        .concat();
    let timers = "CALL SFB 3, DB 13 (IN := I0.0, PT := T#45MS); CALL SFB 4, DB 14 (IN := I0.1, PT := T#30MS); \
                  L IB1; T MD0; CALL SFB 5, DB 15 (IN := I0.2, PT := MD0)";
    let calls = [
        timers,
        "CALL SFB 0, DB 10 (CU := I0.0, R := I0.1, PV := 2); CALL SFB 1, DB 11 (CD := I0.0, LOAD := I0.2, PV := IW2); \
         CALL SFB 2, DB 12 (CU := I0.0, CD := I0.3, R := I0.4, LOAD := I0.5, PV := IW2)",
        "CALL \"SCALE\" (IN := IW0, HI_LIM := ID4, LO_LIM := -20.0, BIPOLAR := I2.0, RET_VAL := MW0, OUT := MD4); A BR; = M2.0",
        "CALL SFC 20 (SRCBLK := P#I0.0 BYTE 3, RET_VAL := MW0, DSTBLK := P#M4.0 WORD 2); \
         CALL SFC 21 (BVAL := IW2, RET_VAL := MW2, BLK := P#M8.0 BYTE 5); CALL SFC 64 (RET_VAL := MD16)",
        "CALL SFC 14 (LADDR := W#16#4, RET_VAL := MW0, RECORD := P#M4.0 BYTE 4); \
         CALL SFC 15 (LADDR := W#16#8, RECORD := P#M4.0 BYTE 2, RET_VAL := MW2)",
    ];
    for code in calls {
        let interrupt = format!(
            "{instances}{others}ORGANIZATION_BLOCK OB 35\nBEGIN\n{code};\nEND_ORGANIZATION_BLOCK"
        );
        let source = crate::with_blocks(&interrupt, code);
        let tallies = (0..8).map(|seed| {
            proving::audit_source(&source, true, seed).unwrap_or_else(|report| panic!("{report}"))
        });
        assert!(tallies.map(|tally| tally.whole_scans).sum::<u64>() > 100, "{code}");
    }
}
