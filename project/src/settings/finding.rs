//! Which `stlc.toml` goes with some paths, and which files then make up the program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use stlc_compiler::diagnostic::Diagnostics;
use stlc_compiler::source::{files_below, is_program_file};
use stlc_harness::files::folder_of;

const NAME: &str = "stlc.toml";

#[derive(Debug, thiserror::Error)]
#[error("both {} and {} hold settings: name only one", .0.display(), .1.display())]
pub(crate) struct TwoSettings(PathBuf, PathBuf);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Origin {
    Named,
    /// In this folder of the paths, or below it.
    Within(PathBuf),
    /// In the folder of a source that is named.
    Beside,
}

#[derive(Debug, Clone)]
pub(crate) struct SettingsFile {
    pub path: PathBuf,
    origin: Origin,
}

pub(crate) fn is_settings_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        && !path.is_dir()
}

fn has_our_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(NAME))
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn directly_in(folder: &Path) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<PathBuf> =
        entries.filter(|path| has_our_name(path) && path.is_file()).collect();
    found.sort();
    found
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    // The search for sources reports what cannot be read.
    files_below(folder, &mut Diagnostics::default())
}

/// Those in the folders and below them, and those beside the sources.
fn all_near(paths: &[PathBuf]) -> Vec<SettingsFile> {
    let mut found = Vec::new();
    let mut searched = HashSet::new();
    for path in paths {
        if path.is_dir() {
            let below = files_in(path).into_iter().filter(|file| has_our_name(file));
            found.extend(
                below.map(|file| SettingsFile { path: file, origin: Origin::Within(path.clone()) }),
            );
        } else if path.is_file() && searched.insert(folder_of(path)) {
            let beside = directly_in(folder_of(path)).into_iter();
            found.extend(beside.map(|path| SettingsFile { path, origin: Origin::Beside }));
        }
    }
    found
}

fn only_one(files: Vec<SettingsFile>) -> Result<Option<SettingsFile>, TwoSettings> {
    let mut files = files.into_iter();
    let Some(first) = files.next() else { return Ok(None) };
    match files.find(|other| identity(&other.path) != identity(&first.path)) {
        Some(other) => Err(TwoSettings(first.path, other.path)),
        None => Ok(Some(first)),
    }
}

impl SettingsFile {
    pub fn named_in(paths: &[PathBuf]) -> Result<Option<Self>, TwoSettings> {
        only_one(Self::named(paths).collect())
    }

    fn named(paths: &[PathBuf]) -> impl Iterator<Item = Self> {
        let named = paths.iter().filter(|path| is_settings_file(path));
        named.map(|path| Self { path: path.clone(), origin: Origin::Named })
    }

    /// The one that is named or lies in a named folder, and else one that lies where the sources do.
    pub fn find(paths: &[PathBuf]) -> Result<Option<Self>, TwoSettings> {
        let in_folders = paths.iter().filter(|path| path.is_dir()).flat_map(|folder| {
            directly_in(folder)
                .into_iter()
                .map(|path| Self { path, origin: Origin::Within(folder.clone()) })
        });
        match only_one(Self::named(paths).chain(in_folders).collect())? {
            None => only_one(all_near(paths)),
            found => Ok(found),
        }
    }

    fn listed(&self, sources: &[PathBuf]) -> Vec<PathBuf> {
        sources.iter().map(|source| folder_of(&self.path).join(source)).collect()
    }

    /// A file that only lies beside the sources may list others, and then is not theirs.
    pub fn applies_to(&self, paths: &[PathBuf], sources: Option<&[PathBuf]>) -> bool {
        let Some(sources) = sources.filter(|_| self.origin == Origin::Beside) else { return true };
        let listed = crate::wildcards::expand(&self.listed(sources)).unwrap_or_default();
        let listed: HashSet<PathBuf> = listed.iter().map(|source| identity(source)).collect();
        paths.iter().any(|path| identity(path).ancestors().any(|part| listed.contains(part)))
    }

    /// The program's files and folders, where the file has these `sources`.
    pub fn program_paths(
        &self,
        paths: &[PathBuf],
        sources: Option<&[PathBuf]>,
    ) -> Result<Vec<PathBuf>, TwoSettings> {
        let folder = folder_of(&self.path);
        let is_replaced = |path: &PathBuf| match &self.origin {
            Origin::Named => path.is_dir() && identity(path) == identity(folder),
            origin => *origin == Origin::Within(path.clone()),
        };
        let given = paths.iter().filter(|path| !is_settings_file(path));
        let given: Vec<PathBuf> = given.cloned().collect();
        match (&self.origin, sources) {
            (Origin::Beside, _) => Ok(given),
            (_, Some(sources)) => {
                let others = given.into_iter().filter(|path| !is_replaced(path));
                Ok(self.listed(sources).into_iter().chain(others).collect())
            }
            (Origin::Named, None) if given.is_empty() => Ok(vec![folder.to_owned()]),
            (Origin::Named, None) => Ok(given),
            (Origin::Within(_), None) => self.require_no_rival(&given).and(Ok(given)),
        }
    }

    /// Some of the sources have settings of their own, which would be dropped.
    fn require_no_rival(&self, paths: &[PathBuf]) -> Result<(), TwoSettings> {
        let has_sources =
            |file: &Self| files_in(folder_of(&file.path)).iter().any(|path| is_program_file(path));
        let rivals =
            all_near(paths).into_iter().filter(|file| file.path != self.path && has_sources(file));
        only_one([self.clone()].into_iter().chain(rivals).collect()).map(drop)
    }
}
