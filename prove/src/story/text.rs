//! A story for people to read.

use super::{Change, Story};

/// Of a longer story, the middle is left out.
const MOST_MOMENTS: usize = 14;
const VERSIONS: [&str; 2] = ["old", "new"];

fn moment(changes: &[Change]) -> String {
    let change = |Change { tag, address, value, .. }: &Change| match tag.ends_with(address) {
        true => format!("{tag} := {value}"),
        false => format!("{tag} ({address}) := {value}"),
    };
    let all: Vec<String> = changes.iter().map(change).collect();
    format!("at {}, before scan {}: {}", changes[0].time, changes[0].scan, all.join(", "))
}

impl Story {
    /// What is done.
    pub fn course(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.moments().map(moment).collect();
        if lines.len() > MOST_MOMENTS {
            let middle = MOST_MOMENTS - 4..lines.len() - 3;
            let line = format!("... changes before {} more scans ...", middle.len());
            lines.splice(middle, [line]);
        }
        if lines.is_empty() {
            lines.push("no input has to change".to_owned());
        }
        lines
    }

    /// What comes of it.
    pub fn ending(&self) -> Vec<String> {
        let when = match self.scans.checked_sub(1) {
            Some(scan) => format!("at {}, after scan {scan}", self.last_scan_at),
            None => "after the start-up".to_owned(),
        };
        let value = |(name, values): &(String, Vec<String>)| match &values[..] {
            [old, new] => format!("{name} is {old} in the old version, and {new} in the new"),
            one => format!("{name} is {}", one.concat()),
        };
        let values: Vec<String> = self.values.iter().map(value).collect();
        let mut lines: Vec<String> =
            values.first().map(|_| format!("{when}: {}", values.join(", "))).into_iter().collect();
        let is_alone = self.halts.len() == 1;
        for ((version, halt), errors) in VERSIONS.iter().zip(&self.halts).zip(&self.survived) {
            let place =
                if is_alone { String::new() } else { format!("in the {version} version, ") };
            lines.extend(halt.iter().flat_map(|halt| {
                format!("{place}{halt}").lines().map(str::to_owned).collect::<Vec<_>>()
            }));
            lines.extend(errors.iter().map(|errors| format!("{place}it has {errors}")));
        }
        if lines.is_empty() { vec![when] } else { lines }
    }
}
