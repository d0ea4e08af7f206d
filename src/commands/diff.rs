//! `stlc diff`

use std::path::PathBuf;

use clap::Args;
use stlc_harness::runner;
use stlc_project::Request;
use stlc_project::diff::{self, DecideOptions, Feeding, SimulateOptions, TagOptions};
use stlc_project::prove::ProofFiles;

use crate::arguments::{AllowanceArguments, Length, NO_LENGTH, RunArguments, WorldArguments};
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::terminal::{print, print_json};
use crate::{diff_text, proof_text};

const OF_A_DECISION: [&str; 4] = ["timeout", "memory", "assume", "export"];

#[derive(Debug, Args)]
#[command(
    after_help = "With no --cycles, --for, --replay or --tests it decides for all inputs: it exits with 0 if the versions \
                        behave alike, 1 if they differ, and 5 if that is undecided."
)]
#[command(mut_group("length", |group| group.conflicts_with_all(OF_A_DECISION)))]
pub struct Diff {
    /// A STEP 7 project, a source, a folder, an stlc.toml or a built file
    old: PathBuf,
    /// The same for the other version
    new: PathBuf,
    /// Sources that join the other version, such as a changed block beside its project
    more: Vec<PathBuf>,
    /// Compare this tag too
    #[arg(long, value_name = "TAG")]
    watch: Vec<String>,
    /// Do not compare this tag or data block
    #[arg(long, value_name = "TAG")]
    ignore: Vec<String>,
    #[command(flatten)]
    world: WorldArguments,
    #[command(flatten)]
    allowance: AllowanceArguments,
    /// Where the inputs go that show a difference [default: difference.csv, or a free name like it]
    #[arg(long, value_name = "CSV")]
    save: Option<PathBuf>,
    /// Write the problem as AIGER, for another model checker
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    length: Length,
    /// Simulate on these inputs, and not on random ones
    #[arg(long, value_name = "CSV", conflicts_with_all = ["seed", "save"])]
    inputs: Option<PathBuf>,
    /// Simulate on what `stlc serve --record` wrote
    #[arg(long, value_name = "RECORDING", conflicts_with_all = ["seed", "save", "inputs", "CpuArguments"])]
    #[arg(conflicts_with_all = OF_A_DECISION)]
    replay: Option<PathBuf>,
    /// Simulate on the cases of the .tat files
    #[arg(long, conflicts_with_all = ["seed", "save", "inputs", "replay", "length"])]
    #[arg(conflicts_with_all = OF_A_DECISION)]
    tests: bool,
    /// The seed of the random inputs [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    settings: RunArguments,
}

impl Diff {
    pub fn execute(self) -> Outcome {
        let new = [std::slice::from_ref(&self.new), &self.more].concat();
        let requests = [vec![self.old.clone()], new].map(|paths| self.settings.request(&paths));
        let tags = TagOptions {
            free: self.world.free.clone(),
            fixed: self.world.fixed.clone(),
            watch: self.watch.clone(),
            ignore: self.ignore.clone(),
        };
        let feeding = match (&self.replay, &self.inputs) {
            (Some(path), _) => Feeding::Recording(path.clone()),
            (_, Some(path)) => Feeding::Csv(path.clone()),
            _ => Feeding::Random { seed: self.seed.unwrap_or(0), save: self.save.clone() },
        };
        match self.length.given().or(self.replay.as_ref().map(|_| runner::Length::Unlimited)) {
            Some(length) => {
                self.simulate(requests.each_ref(), &SimulateOptions { length, feeding, tags })
            }
            None if self.tests => self.compare_by_tests(requests.each_ref(), &tags),
            None if self.inputs.is_some() || self.seed.is_some() => Err(NO_LENGTH),
            None => self.decide(requests.each_ref(), tags),
        }
    }

    fn decide(self, requests: [&Request; 2], tags: TagOptions) -> Outcome {
        let options = DecideOptions {
            tags,
            assumptions: self.world.assume,
            allowance: self.allowance.given(),
            files: ProofFiles { inputs: self.save, aiger: self.export },
        };
        let (overview, decision) = diff::decide(requests, &options, &proof_text::console())?;
        if self.json {
            let mut object = proof_text::json(&decision, "outputs");
            object["changes"] = diff_text::changes_json(&overview);
            print_json(Ok(object))?;
        } else {
            let parts = [
                diff_text::changes(&overview),
                proof_text::of_differences(&decision),
                diff_text::cycle_times(&overview),
            ];
            print(&parts.concat())?;
        }
        proof_text::outcome(decision)
    }

    fn simulate(&self, requests: [&Request; 2], options: &SimulateOptions) -> Outcome {
        let comparison = diff::simulate(requests, options, &Console::new())?;
        match self.json {
            true => print_json(Ok(diff_text::simulation_json(&comparison)))?,
            false => print(&diff_text::of_simulation(&comparison))?,
        }
        let differs = comparison.differs();
        comparison.ending?;
        // In a later round it may be the random values of an HMI that stop both.
        match comparison.rounds.first().and_then(|round| round.versions[1].halt.clone()) {
            _ if differs => Err(Failure::Reported),
            Some(halt) => Err(halt.into()),
            None => Ok(()),
        }
    }

    fn compare_by_tests(&self, requests: [&Request; 2], tags: &TagOptions) -> Outcome {
        let (overview, cases) = diff::compare_by_tests(requests, tags, &Console::new())?;
        let differs =
            overview.cycle_times.is_some() || cases.iter().any(diff::CaseComparison::differs);
        match self.json {
            true => print_json(Ok(diff_text::cases_json(&overview, &cases, differs)))?,
            false => print(&diff_text::of_cases(&overview, &cases))?,
        }
        if differs { Err(Failure::Reported) } else { Ok(()) }
    }
}
