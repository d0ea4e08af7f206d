//! The figures of `stlc bench`, for a terminal.

use stlc_project::bench::{Figures, Part, Work};

use crate::histogram::duration;
use crate::terminal::table;

const PROFILE_ROWS: usize = 20;
const LOOPS_SHOWN: usize = 10;

pub fn render(figures: &Figures) -> String {
    let Figures { scans, clock_cost_ns, slowest_scan, times_real_time, compile_ms, .. } = figures;
    let mut text = format!(
        "{scans} scans after a warm-up, each less {clock_cost_ns} ns for reading the clock. \
         The slowest was scan {slowest_scan}.\n\
         {times_real_time:.0} times faster than real time. Source to first scan: {compile_ms:.0} ms.\n"
    );
    if let Some(work) = &figures.statements {
        text += &format!("Statements in a scan: {}\n", spread(work, |count| format!("{count:.0}")));
        text.extend(
            work.unbounded
                .iter()
                .take(LOOPS_SHOWN)
                .map(|place| format!("  no bound for {place}\n")),
        );
        if work.unbounded.len() > LOOPS_SHOWN {
            text += &format!("  and {} more\n", work.unbounded.len() - LOOPS_SHOWN);
        }
    }
    if let Some(estimate) = &figures.estimate_ns {
        let times = spread(&estimate.work, duration);
        text += &format!(
            "Estimate for a {}, without its system blocks and communication: {times}\n",
            estimate.cpu
        );
    }
    if let Some(parts) = &figures.profile {
        let (networks, blocks) = parts.iter().partition(|part| part.network.is_some());
        text += &profile("block", blocks);
        text += &profile("network", networks);
    }
    text
}

fn spread(work: &Work, show: impl Fn(f64) -> String) -> String {
    let [mean, max, bound] = [work.mean, work.max, work.bound].map(show);
    let caveat =
        if work.unbounded.is_empty() { "" } else { " with one pass of each unbounded loop" };
    format!("mean {mean}, max {max} (scan {}), OB 1's longest path {bound}{caveat}", work.max_scan)
}

fn profile(noun: &str, mut parts: Vec<&Part>) -> String {
    let time = |part: &Part| part.ns.unwrap_or(0.0);
    parts.sort_by(|a, b| time(b).total_cmp(&time(a)).then(b.statements.total_cmp(&a.statements)));
    let row = |part: &&Part| {
        let network = part.network.map_or(String::new(), |network| format!(", network {network}"));
        [
            format!("{}{network}", part.block),
            part.ns.map_or("-".to_owned(), |ns| format!("{ns:8.1}")),
            format!("{:10.1}", part.statements),
            format!("{}:{}", part.file, part.line),
        ]
    };
    let mut rows = vec![[noun, " ns/scan", "statements", "source"].map(String::from)];
    rows.extend(parts.iter().take(PROFILE_ROWS).map(row));
    let mut text = format!("\n{}", table(&rows));
    if parts.len() > PROFILE_ROWS {
        text += &format!("... and {} more, which --json lists\n", parts.len() - PROFILE_ROWS);
    }
    text
}
