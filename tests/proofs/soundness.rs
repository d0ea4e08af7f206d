//! `stlc-generator compare-circuits` and `compare-verdicts` run the same for any number of seeds.

use stlc_generator::{exhaustive, proving};

#[test]
fn the_circuit_of_a_random_program_does_what_the_reference_engine_does() {
    // The last have shown faults: a recursion moves the data blocks, and a program writes its inputs.
    let tallies: Vec<_> = (0..160)
        .chain([3_960, 8_249])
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
        .chain([5_901])
        .map(|seed| exhaustive::compare(seed).unwrap_or_else(|report| panic!("{report}")))
        .collect();
    assert!(tallies.iter().map(|tally| tally.proved).sum::<u64>() > 100);
    assert!(tallies.iter().map(|tally| tally.refuted).sum::<u64>() > 50);
}
