//! The generator's command line.

use std::ops::Range;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use stlc_compiler::Target;
use stlc_generator::{Dialect, differential, exhaustive, plant, program, proving, skipping};

const USAGE: &str = "usage: stlc-generator [brief-|peer-|waiting-]program SEED | plant STATEMENTS BLOCKS \
                     | compare[-brief|-skipping|-circuits|-verdicts] FIRST-SEED COUNT THREADS";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<u64> =
        arguments.iter().skip(1).filter_map(|argument| argument.parse().ok()).collect();
    match (arguments.first().map(String::as_str), &numbers[..]) {
        (Some("program"), &[seed]) => print!("{}", program(seed, Dialect::Whole)),
        (Some("brief-program"), &[seed]) => print!("{}", program(seed, Dialect::Brief)),
        (Some("peer-program"), &[seed]) => print!("{}", program(seed, Dialect::Peer)),
        (Some("waiting-program"), &[seed]) => print!("{}", program(seed, Dialect::Waiting)),
        (Some("plant"), &[statements, blocks]) => {
            print!("{}", plant::plant(statements as usize, blocks as usize))
        }
        (Some(command @ ("compare" | "compare-brief")), &[first, count, threads]) => {
            let dialect = if command == "compare" { Dialect::Whole } else { Dialect::Brief };
            let check = |seed| compare_engines(seed, dialect);
            return check_all(first..first + count, threads, check, "scans ran to their end");
        }
        (Some("compare-skipping"), &[first, count, threads]) => {
            let counted = "programs skipped most of their scans";
            return check_all(first..first + count, threads, compare_skipping, counted);
        }
        (Some("compare-circuits"), &[first, count, threads]) => {
            let check =
                |seed| proving::audit(seed).map(|tally| (tally.whole_scans + tally.halts).min(1));
            return check_all(first..first + count, threads, check, "programs had a scan compared");
        }
        (Some("compare-verdicts"), &[first, count, threads]) => {
            let check =
                |seed| exhaustive::compare(seed).map(|tally| (tally.proved + tally.refuted).min(1));
            return check_all(
                first..first + count,
                threads,
                check,
                "programs had all their states visited",
            );
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

/// Each program meets one of the optimised candidates in turn.
fn compare_engines(seed: u64, dialect: Dialect) -> Result<u64, String> {
    let tally = differential::compare(seed, dialect, false, |index| index as u64 == seed % 5)?;
    Ok(tally.whole_scans as u64)
}

/// Bytecode is compiled much sooner, and skips by the same rules.
fn compare_skipping(seed: u64) -> Result<u64, String> {
    let target = if seed.is_multiple_of(4) { Target::Host } else { Target::Bytecode };
    Ok(skipping::compare(seed, target)?.has_skipped_most().into())
}

/// `check` gives a number of what is `counted`.
fn check_all(
    seeds: Range<u64>,
    threads: u64,
    check: impl Fn(u64) -> Result<u64, String> + Sync,
    counted: &str,
) -> ExitCode {
    let [next, failures, sum] = [seeds.start, 0, 0].map(AtomicU64::new);
    let work = || {
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|seed| seeds.contains(seed))
        {
            match check(seed) {
                Ok(count) => _ = sum.fetch_add(count, Ordering::Relaxed),
                Err(report) => {
                    println!("{}", report.split("\nTYPE UDT").next().unwrap_or_default());
                    failures.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
    let failures = failures.into_inner();
    let passed = seeds.end - seeds.start - failures;
    println!("{passed} passed, {failures} failed; {} {counted}", sum.into_inner());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
