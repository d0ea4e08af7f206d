//! `stlc diff`

use std::path::PathBuf;

use clap::Args;
use stlc_project::diff::{Comparison, DiffOptions, DifferingOutput, Version, Writer, diff};

use crate::arguments::{Length, NO_LENGTH, RunArguments};
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::run_text;
use crate::terminal::{count, print};

const VERSIONS: [&str; 2] = ["old", "new"];

#[derive(Debug, Args)]
pub struct Diff {
    /// A STEP 7 project, a source, a folder, an stlc.toml or a built file
    old: PathBuf,
    /// The same for the other version
    new: PathBuf,
    /// Sources that join the other version, such as a changed block beside its project
    more: Vec<PathBuf>,
    #[command(flatten)]
    length: Length,
    /// Recorded inputs
    #[arg(long, value_name = "CSV", conflicts_with_all = ["seed", "save"])]
    inputs: Option<PathBuf>,
    /// The seed of the random inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where the random inputs go if they show a difference [default: difference.csv, or a free name like it]
    #[arg(long, value_name = "CSV")]
    save: Option<PathBuf>,
    #[command(flatten)]
    settings: RunArguments,
}

impl Diff {
    pub fn execute(self) -> Outcome {
        let options = DiffOptions {
            length: self.length.given().ok_or(NO_LENGTH)?,
            inputs: self.inputs,
            seed: self.seed,
            save: self.save,
        };
        let new = [vec![self.new], self.more].concat();
        let requests = [vec![self.old], new].map(|paths| self.settings.request(&paths));
        let comparison = diff(requests.each_ref(), &options, &Console::new())?;
        print(&render(&comparison))?;
        comparison.ending?;
        match comparison.versions {
            _ if comparison.differs => Err(Failure::Reported),
            [_, Version { halt: Some(halt), .. }] => Err(halt.into()),
            _ => Ok(()),
        }
    }
}

fn render(comparison: &Comparison) -> String {
    let scans = count(comparison.scans, "scan");
    let mut text = match comparison.scans.checked_sub(1) {
        _ if !comparison.differs => {
            let executed = run_text::executed(comparison.executed_scans, comparison.scans);
            format!("No difference in {scans} ({}){executed}.\n", comparison.ended_at)
        }
        Some(scan) => {
            format!("The versions differ after scan {scan}, at {}:\n", comparison.last_scan_at)
        }
        None => "The versions differ at start-up:\n".to_owned(),
    };
    text.extend(comparison.outputs.iter().map(output));
    if comparison.more_outputs > 0 {
        text += &format!("  and {} more\n", comparison.more_outputs);
    }
    text.extend(VERSIONS.iter().zip(&comparison.versions).map(|(name, own)| version(name, own)));
    if let Some(inputs) = comparison.varied_inputs.filter(|_| !comparison.differs) {
        let inputs = count(inputs, "input");
        text += &format!(
            "It varied the {inputs} that they name, and none that only a pointer reaches.\n"
        );
    }
    if let Some(path) = &comparison.reproduced_by {
        text += &format!("The inputs in {} reproduce it in {scans}.\n", path.display());
    }
    text
}

fn output(output: &DifferingOutput) -> String {
    let sides = VERSIONS.iter().zip(&output.sides).map(|(version, (value, writer))| match writer {
        Writer::Unknown => format!("    {version}: {value}\n"),
        Writer::NoneInThisScan => format!("    {version}: {value}, not written in this scan\n"),
        Writer::Statement(location) => format!("    {version}: {value}, written by {location}\n"),
    });
    format!("  {}\n{}", output.name, sides.collect::<String>())
}

fn version(name: &str, version: &Version) -> String {
    let mut text = String::new();
    if let Some(halt) = &version.halt {
        text += &format!("In the {name} version, {halt}\n");
    }
    if let Some(errors) = &version.survived {
        text += &format!("The {name} version {errors}\n");
    }
    text + &match version.coverage {
        Some(totals) => format!("Of the {name} version, the run covered {totals}.\n"),
        None => format!("The {name} version has no statements to count coverage by.\n"),
    }
}
