//! From the paths on a command line to the files that make up the program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::tables::TableFormat;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    Table(TableFormat),
}

#[derive(Debug)]
pub(super) struct Found {
    pub path: PathBuf,
    pub role: Role,
    /// Found in a folder, under an extension that other programs use too.
    pub may_be_foreign: bool,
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

pub(super) fn discover(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Vec<Found> {
    let mut found = Vec::new();
    let mut step7_projects = Vec::new();
    for path in paths {
        let is_folder = path.is_dir();
        let files = if is_folder { files_below(path, diagnostics) } else { vec![path.clone()] };
        step7_projects.extend(files.iter().filter(|file| extension(file) == "s7p").cloned());
        let in_step7_project = |file: &Path| {
            is_folder
                && step7_projects
                    .iter()
                    .any(|project| project.parent().is_some_and(|folder| file.starts_with(folder)))
        };
        for file in files {
            let is_symlist =
                file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SYMLIST.DBF"));
            let role = match (&*extension(&file), role_by_name(&file)) {
                (_, role) if is_symlist => role,
                _ if in_step7_project(&file) => None,
                ("scl", _) => {
                    let message = format!("{} is SCL, and is not compiled", file.display());
                    let help = "let STEP 7 compile it, and generate an STL source from the blocks";
                    diagnostics.report(Diagnostic::general(Code::NotCompiled, message).help(help));
                    None
                }
                ("s7p" | "tat", _) => None,
                ("dbf", _) if is_folder => None,
                (_, role) => role.or((!is_folder).then_some(Role::Source)),
            };
            let may_be_foreign = is_folder && matches!(&*extension(&file), "db" | "stl" | "xlsx");
            found.extend(role.map(|role| Found { path: file, role, may_be_foreign }));
        }
    }
    let mut seen = HashSet::new();
    found
        .retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    // The result must not depend on the order of the paths.
    found.sort_by(|a, b| a.path.cmp(&b.path));
    let has_source = found.iter().any(|file| file.role == Role::Source);
    for project in &step7_projects {
        let message = format!(
            "{} is a STEP 7 project, whose sources can be older than its blocks and are not read",
            project.display()
        );
        let help = "in the LAD/STL/FBD editor, choose File > Generate Source for all blocks; export that source \
                    (Edit > Export Source) and the symbol table, and give stlc those files";
        diagnostics.report(
            Diagnostic::general(
                if has_source { Code::NotCompiled } else { Code::Step7Project },
                message,
            )
            .help(help),
        );
    }
    if !has_source && step7_projects.is_empty() {
        let message = "there is no STL source here: expected .awl, .stl, .db or .udt files";
        diagnostics.report(Diagnostic::general(Code::NoSource, message));
    }
    found
}
