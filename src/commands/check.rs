//! `stlc check`

use std::path::PathBuf;

use clap::Args;
use stlc_project::{Error, Findings, Warnings, Workspace};

use crate::arguments::SettingArguments;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, note_findings, print_json};

#[derive(Debug, Args)]
pub struct Check {
    /// A STEP 7 project, sources, symbol tables, folders of them, or an stlc.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only parse, each file by itself
    #[arg(long)]
    syntax_only: bool,
    /// Print the diagnostics as a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingArguments,
}

impl Check {
    pub fn execute(self) -> Outcome {
        let check = if self.syntax_only { Workspace::check_syntax } else { Workspace::check };
        let workspace = Workspace::open(&self.settings.request(&self.paths));
        match workspace.and_then(|mut workspace| check(&mut workspace).and(Ok(workspace))) {
            Ok(workspace) => {
                self.show(workspace.findings())?;
                tell_of_project(&workspace);
                Ok(())
            }
            Err(Error::Rejected(project)) => {
                self.show(Findings(&project)).and(Err(Failure::Reported))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn show(&self, findings: Findings) -> Outcome {
        if self.json {
            return print_json(serde_json::to_value(findings.list()));
        }
        note_findings(findings, Warnings::Shown);
        Ok(())
    }
}

fn tell_of_project(workspace: &Workspace) {
    if !workspace.hardware().is_empty() {
        let lines = workspace.hardware().trim_end().replace('\n', "\n  ");
        note(&format!(
            "From the hardware configuration, unless stlc.toml or an option says otherwise:\n  {lines}"
        ));
    }
    workspace.project_notes().iter().for_each(|text| note(text));
}
