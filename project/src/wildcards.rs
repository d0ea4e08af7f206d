//! `*` and `?` in paths, which no Windows shell expands.

use std::path::{Path, PathBuf};

use glob::MatchOptions;

use crate::Error;

pub(crate) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut expanded = Vec::new();
    for path in paths {
        match pattern_of(path) {
            None => expanded.push(path.clone()),
            Some(pattern) => {
                expanded.extend(matches(&pattern).ok_or_else(|| Error::NoMatch(path.clone()))?)
            }
        }
    }
    Ok(expanded)
}

/// Brackets are common in file names, and mean themselves.
fn pattern_of(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists())?;
    Some(text.replace('[', "[[]"))
}

fn matches(pattern: &str) -> Option<Vec<PathBuf>> {
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    // A folder that cannot be read stays in the list, so that reading it says why.
    let found = glob::glob_with(pattern, options)
        .ok()?
        .map(|entry| entry.unwrap_or_else(|error| error.path().to_owned()));
    Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
}
