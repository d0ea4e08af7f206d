//! Where the inputs go that show a finding.

use std::io;
use std::path::PathBuf;

use stlc_harness::files::{Draft, FileKind, Output, Outputs};

use crate::Error;

/// With no output, they go to `stem.csv` or a free name like it.
pub(crate) fn save_inputs(
    output: Option<Output>,
    stem: &str,
    write: impl FnOnce(&mut Draft) -> io::Result<()>,
) -> Result<PathBuf, Error> {
    let numbered = (2..).map(|number| format!("{stem}-{number}.csv"));
    let mut names = [format!("{stem}.csv")].into_iter().chain(numbered).map(PathBuf::from);
    let output = match output {
        Some(output) => output,
        None => {
            let free = names.find(|path| !path.exists()).unwrap_or_default();
            Outputs::default().claim(&free, FileKind::SavedInputs)?
        }
    };
    let mut draft = output.begin()?;
    write(&mut draft).map_err(|error| output.failed(error))?;
    draft.commit()?;
    Ok(output.path().to_owned())
}
