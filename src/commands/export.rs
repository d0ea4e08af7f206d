//! `stlc export`

use std::path::PathBuf;

use clap::Args;
use stlc_project::step7::Choice;
use stlc_project::step7::export::{ExportOptions, export};
use stlc_runtime::data::CodePage;

use crate::console::Console;
use crate::failure::Outcome;
use crate::terminal::{count, print};

#[derive(Debug, Args)]
pub struct Export {
    /// A STEP 7 project or library, an archive of one, or files of blocks
    #[arg(required = true, value_name = "PROJECT")]
    project: Vec<PathBuf>,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// One of the programs that `stlc inspect` lists [default: the one with an OB 1]
    #[arg(long, value_name = "NUMBER|NAME")]
    program: Option<String>,
    /// The project's code page, such as windows-1251 [default: what it states]
    #[arg(long, value_name = "NAME")]
    encoding: Option<CodePage>,
}

impl Export {
    pub fn execute(self) -> Outcome {
        let Self { project, output: folder, program, encoding } = self;
        let options =
            ExportOptions { project, program: program.map(Choice::from), encoding, folder };
        let exported = export(&options, &Console::new())?;
        print(&format!(
            "Wrote {} to {}.\n",
            count(exported.blocks, "block"),
            options.folder.display()
        ))?;
        let mut left_out = exported.left_out.iter();
        left_out
            .try_for_each(|(id, reason)| print(&format!("Left out the code of {id}: {reason}\n")))
    }
}
