//! What a `diff` that simulates prints.

use serde_json::{Value, json};
use stlc_project::diff::{
    CaseComparison, Comparison, Difference, Overview, Round, Version, Writer,
};

use crate::run_text;
use crate::terminal::count;

const VERSIONS: [&str; 2] = ["old", "new"];
const MOST_CHANGES: usize = 30;
const MOST_TAGS: usize = 40;

pub fn changes(overview: &Overview) -> String {
    let mut text: String =
        overview.changes.iter().take(MOST_CHANGES).map(|change| format!("{change}\n")).collect();
    if overview.changes.len() > MOST_CHANGES {
        text += &format!("and {} more\n", overview.changes.len() - MOST_CHANGES);
    }
    text
}

pub fn changes_json(overview: &Overview) -> Value {
    let changes = overview.changes.iter().map(|change| {
        let (network, title) = change.network.clone().unzip();
        json!({ "edit": change.edit.word(), "block": change.block.to_string(), "network": network, "title": title })
    });
    changes.collect()
}

pub fn cycle_times(overview: &Overview) -> String {
    overview.cycle_times.map_or(String::new(), |[old, new]| {
        format!("The cycle times differ: {old} and {new}. To compare the programs alone, give both one with --cycle-time.\n")
    })
}

pub fn of_simulation(comparison: &Comparison) -> String {
    let mut text = changes(&comparison.overview) + &cycle_times(&comparison.overview);
    for (index, own) in comparison.rounds.iter().enumerate() {
        if let Some([_, others @ (1..)]) = own.varied {
            text += &format!("With {} varied too that an HMI would set:\n", count(others, "tag"));
        }
        let is_further = comparison.overview.cycle_times.is_some()
            || comparison.rounds[..index].iter().any(|earlier| !earlier.differences.is_empty());
        text += &round(own, is_further);
    }
    for (name, coverage) in VERSIONS.iter().zip(&comparison.coverage) {
        text += &match coverage {
            Some(totals) => format!("Of the {name} version, the run covered {totals}.\n"),
            None => format!("The {name} version has no statements to count coverage by.\n"),
        };
    }
    if let Some([inputs, _]) =
        comparison.rounds.first().and_then(|round| round.varied).filter(|_| !comparison.differs())
    {
        text += &format!(
            "It varied {} at random. With no --cycles or --for, it decides for all values.\n",
            count(inputs, "input")
        );
    }
    text
}

fn round(round: &Round, is_further: bool) -> String {
    let mut text = differences(&round.differences);
    if round.differences.is_empty() {
        let executed = run_text::executed(round.executed_scans, round.scans);
        let further = if is_further { " further" } else { "" };
        text += &format!(
            "No{further} difference in {} ({}){executed}.\n",
            count(round.scans, "scan"),
            round.ended_at
        );
    }
    text.extend(VERSIONS.iter().zip(&round.versions).map(|(name, own)| version(name, own)));
    if let Some((path, last)) = round.reproduced_by.as_ref().zip(round.differences.last()) {
        text += &format!(
            "The inputs in {} reproduce it in {}.\n",
            path.display(),
            count(last.scans, "scan")
        );
    }
    text
}

fn differences(differences: &[Difference]) -> String {
    let (mut text, mut tags) = (String::new(), 0);
    for (index, difference) in differences.iter().enumerate() {
        let shown = &difference.tags[..difference.tags.len().min(MOST_TAGS.saturating_sub(tags))];
        tags += difference.tags.len();
        if shown.is_empty() && !difference.in_stopping && !difference.in_errors {
            continue;
        }
        let start = if index == 0 { "The versions differ" } else { "They also differ" };
        text += &match difference.scans.checked_sub(1) {
            Some(scan) => format!("{start} after scan {scan}, at {}:\n", difference.time),
            None => format!("{start} at start-up:\n"),
        };
        text.extend(shown.iter().map(|(name, sides)| tag(name, sides)));
        if difference.in_stopping {
            text += "  STOP\n";
        }
        if difference.in_errors {
            text += "  survived errors\n";
        }
    }
    if tags > MOST_TAGS {
        text += &format!("  and {} more that --json lists\n", tags - MOST_TAGS);
    }
    text
}

fn tag(name: &str, sides: &[(String, Writer); 2]) -> String {
    let sides = VERSIONS.iter().zip(sides).map(|(version, (value, writer))| match writer {
        Writer::Unknown => format!("    {version}: {value}\n"),
        Writer::NoneInThisScan => format!("    {version}: {value}, not written in this scan\n"),
        Writer::Statement(location) => format!("    {version}: {value}, written by {location}\n"),
    });
    format!("  {name}\n{}", sides.collect::<String>())
}

fn version(name: &str, version: &Version) -> String {
    let halt = version.halt.iter().map(|halt| format!("In the {name} version, {halt}\n"));
    halt.chain(version.survived.iter().map(|errors| format!("The {name} version {errors}\n")))
        .collect()
}

pub fn of_cases(overview: &Overview, cases: &[CaseComparison]) -> String {
    let mut text = changes(overview) + &cycle_times(overview);
    for case in cases {
        text += &format!("{}  {}\n", if case.differs() { "differs" } else { "same   " }, case.name);
        let remark = match case.passes {
            [true, true] => "",
            [true, false] => "It fails in the new version.\n",
            [false, true] => "It fails in the old version.\n",
            [false, false] => "It fails in both versions.\n",
        };
        text.extend(
            (differences(&case.differences) + remark)
                .lines()
                .map(|line| format!("         {line}\n")),
        );
    }
    let scans: u64 = cases.iter().map(|case| case.scans).sum();
    let differing = cases.iter().filter(|case| case.differs()).count();
    text + &format!(
        "They differ in {differing} of {}, in {}\n",
        count(cases.len(), "case"),
        count(scans, "scan")
    )
}

fn differences_json(differences: &[Difference]) -> Vec<Value> {
    let mut all = Vec::new();
    for Difference { scans, tags, in_stopping, in_errors, .. } in differences {
        all.extend(tags.iter().map(|(name, [(old, _), (new, _)])| json!({ "name": name, "cycles": scans, "old": old, "new": new })));
        let others = [("STOP", in_stopping), ("survived errors", in_errors)]
            .into_iter()
            .filter(|(_, differs)| **differs);
        all.extend(others.map(|(name, _)| json!({ "name": name, "cycles": scans })));
    }
    all
}

/// A simulation can refute, and never prove.
fn verdict(differs: bool) -> &'static str {
    if differs { "refuted" } else { "undecided" }
}

pub fn simulation_json(comparison: &Comparison) -> Value {
    let rounds = comparison.rounds.iter().map(|round| {
        let saved = round.reproduced_by.as_ref().map(|path| path.display().to_string());
        json!({ "scans": round.scans, "differences": differences_json(&round.differences), "inputs": saved })
    });
    let mut object = json!({ "verdict": verdict(comparison.differs()) });
    if let Some(first) = comparison.rounds.iter().find_map(|round| round.differences.first()) {
        object["cycles"] = json!(first.scans.max(1));
    }
    object["rounds"] = rounds.collect();
    object["changes"] = changes_json(&comparison.overview);
    object
}

pub fn cases_json(overview: &Overview, cases: &[CaseComparison], differs: bool) -> Value {
    let case = |case: &CaseComparison| json!({ "name": case.name, "passes": case.passes, "differences": differences_json(&case.differences) });
    json!({ "verdict": verdict(differs), "cases": cases.iter().map(case).collect::<Value>(), "changes": changes_json(overview) })
}
