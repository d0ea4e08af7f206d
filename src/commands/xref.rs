//! `stlc xref`

use std::path::PathBuf;

use clap::Args;
use stlc_compiler::source::Span;
use stlc_compiler::xref;
use stlc_project::{Warnings, Workspace};

use crate::arguments::SettingArguments;
use crate::failure::Outcome;
use crate::terminal::{note_findings, print, table};

/// Deeper calls stop moving right, so that the output stays linear.
const DEEPEST_INDENT: usize = 32;

#[derive(Debug, Args)]
pub struct Xref {
    /// A STEP 7 project, sources, symbol tables, folders of them, or an stlc.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    settings: SettingArguments,
}

impl Xref {
    pub fn execute(self) -> Outcome {
        let mut workspace = Workspace::open(&self.settings.request(&self.paths))?;
        let program = workspace.checked_program()?;
        let findings = workspace.findings();
        note_findings(findings, Warnings::Counted);
        let sources = &findings.0.sources;
        let place = |span: Span| {
            let line = format!("{}:{}", sources.file(span).name, sources.line_number(span));
            sources.editor_place(span).map_or(line.clone(), |place| format!("{line}, {place}"))
        };

        let mut rows =
            vec![["Address", "Symbol", "Access", "Block", "Where", "As written"].map(String::from)];
        for entry in xref::addresses(&program, sources) {
            for reference in &entry.references {
                let access = match (reference.is_read, reference.is_written) {
                    (true, true) => "read/write",
                    (true, false) => "read",
                    (false, true) => "write",
                    (false, false) => "",
                };
                rows.push([
                    entry.address.clone(),
                    entry.symbol.clone().unwrap_or_default(),
                    access.to_owned(),
                    program.blocks[reference.block].to_string(),
                    place(reference.span),
                    sources.excerpt(reference.span),
                ]);
            }
        }
        let tree = xref::call_tree(&program).into_iter().map(|line| {
            let callee = format!(
                "{}{}{}",
                "  ".repeat(line.depth.min(DEEPEST_INDENT)),
                line.callee,
                if line.is_repeated { " (see above)" } else { "" }
            );
            [callee, line.span.map(place).unwrap_or_default()]
        });
        print(&format!("{}\nCall tree\n{}", table(&rows), table(&tree.collect::<Vec<_>>())))
    }
}
