//! From the paths on a command line to the files that make up the program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::tables::TableFormat;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    /// SCL, of which only the interfaces are read.
    Outline,
    Table(TableFormat),
}

#[derive(Debug, Clone)]
pub struct FoundFile {
    pub path: PathBuf,
    pub(super) role: Role,
    /// Found in a folder, under an extension that other programs use too.
    pub(super) may_be_foreign: bool,
}

impl FoundFile {
    pub fn is_source(&self) -> bool {
        self.role == Role::Source
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn role_by_name(path: &Path) -> Option<Role> {
    Some(match &*extension(path) {
        "awl" | "stl" | "db" | "udt" => Role::Source,
        "asc" => Role::Table(TableFormat::Asc),
        "sdf" => Role::Table(TableFormat::Sdf),
        "seq" => Role::Table(TableFormat::Seq),
        "dif" => Role::Table(TableFormat::Dif),
        "xlsx" => Role::Table(TableFormat::Workbook),
        "dbf" => Role::Table(TableFormat::Dbase),
        _ => return None,
    })
}

/// Whether its name makes it a source or a symbol table.
pub fn is_program_file(path: &Path) -> bool {
    role_by_name(path).is_some()
}

/// Every file in a folder and below it, in a fixed order, without hidden files and Office's lock files.
pub fn files_below(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '~'])
    };
    let mut files = Vec::new();
    for entry in walk.filter_entry(is_visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Err(error) if error.loop_ancestor().is_none() => {
                diagnostics.report(Diagnostic::general(Code::UnreadableFile, error.to_string()));
            }
            _ => {}
        }
    }
    files
}

/// The sources and symbol tables among the files that the user has named, and those of named folders.
pub fn discover(
    named: &[PathBuf],
    in_folders: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Vec<FoundFile> {
    let mut found = Vec::new();
    for (path, is_named) in
        named.iter().map(|path| (path, true)).chain(in_folders.iter().map(|path| (path, false)))
    {
        let is_symlist =
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SYMLIST.DBF"));
        let role = match (&*extension(path), role_by_name(path)) {
            ("scl", _) => {
                let message = format!("{} is SCL, and is not compiled", path.display());
                let help = "name the STEP 7 project that has its compiled blocks, or pass `--stub-missing`";
                diagnostics.report(Diagnostic::general(Code::NotCompiled, message).help(help));
                Some(Role::Outline)
            }
            ("tat", _) => None,
            ("dbf", _) if !is_named && !is_symlist => None,
            (_, role) => role.or(is_named.then_some(Role::Source)),
        };
        let may_be_foreign = role == Some(Role::Outline)
            || !is_named && matches!(&*extension(path), "db" | "stl" | "xlsx");
        found.extend(role.map(|role| FoundFile { path: path.clone(), role, may_be_foreign }));
    }
    let mut seen = HashSet::new();
    found
        .retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    // The result must not depend on the order of the paths.
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}
