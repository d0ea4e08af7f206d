//! All that the compiler reads, in memory.

use std::path::{Path, PathBuf};

use stlc_runtime::data::CodePage;

use super::discover::{FoundFile, Role};
use super::tables::{self, Cells, TableFormat};
use super::text::{self, ReadError};
use super::{Decoded, FileId, Row, Sources, Span};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Reported};

#[derive(Debug, Default)]
pub struct Project {
    pub sources: Sources,
    /// The sources that are STL.
    pub units: Vec<FileId>,
    /// The SCL sources, of which only the interfaces are read.
    pub outlines: Vec<FileId>,
    /// The rows of all symbol tables.
    pub rows: Vec<Row>,
    /// Of the files that are not Unicode. It is detected if it is not set beforehand.
    pub encoding: Option<CodePage>,
    pub diagnostics: Diagnostics,
    /// Every file that was read.
    pub paths: Vec<PathBuf>,
}

/// One file's bytes, before they are decoded.
struct Input {
    name: String,
    role: Role,
    may_be_foreign: bool,
    bytes: Vec<u8>,
}

impl Project {
    /// Reads sources and symbol tables. What goes wrong is in `diagnostics`.
    pub fn load(&mut self, files: &[FoundFile]) {
        let mut inputs = Vec::new();
        for found in files {
            match text::read_file(&found.path) {
                Ok(bytes) => inputs.push(Input {
                    name: found.path.display().to_string(),
                    role: found.role,
                    may_be_foreign: found.may_be_foreign,
                    bytes,
                }),
                Err(error) => _ = self.report_unread(&error),
            }
            self.paths.push(found.path.clone());
        }
        self.add_inputs(inputs);
    }

    pub fn report_unread(&mut self, error: &ReadError) -> Reported {
        let code = match error {
            ReadError::Unreadable(..) => Code::UnreadableFile,
            ReadError::TooLarge(_) => Code::LimitExceeded,
        };
        self.diagnostics.report(Diagnostic::general(code, error.to_string()))
    }

    /// A symbol from the settings, whose meaning is `MD 24` or `MD 24 : REAL`.
    pub fn add_symbol(&mut self, name: &str, meaning: &str, span: Span) {
        let (address, ty) = meaning.split_once(" : ").unwrap_or((meaning, ""));
        let cells = Cells { name, address, ty, comment: "" };
        self.rows.extend(cells.into_row(span, &mut self.diagnostics));
    }

    /// The text of a compiled block.
    pub fn add_decoded(&mut self, name: String, text: String, decoded: Decoded) {
        let file = self.sources.add(name, text);
        self.sources.files[file.0 as usize].decoded = Some(decoded);
        self.units.push(file);
    }

    /// A table in the form of an .sdf file.
    pub fn add_symbol_table(&mut self, name: String, text: String) {
        let file = self.sources.add(name, text);
        self.rows.extend(tables::read(
            TableFormat::Sdf,
            &self.sources,
            file,
            self.encoding,
            &mut self.diagnostics,
        ));
    }

    /// A project of one STL source.
    pub fn of_source(name: &str, bytes: &[u8]) -> Self {
        Self::of_files([(name, bytes)])
    }

    /// A project of sources and symbol tables that are in memory already.
    pub fn of_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let inputs = files.into_iter().map(|(name, bytes)| {
            let role = super::discover::role_by_name(Path::new(name)).unwrap_or(Role::Source);
            Input { name: name.to_owned(), role, may_be_foreign: false, bytes: bytes.to_vec() }
        });
        let mut project = Self::default();
        project.add_inputs(inputs.collect());
        project
    }

    fn add_inputs(&mut self, mut inputs: Vec<Input>) {
        // Some tools pad a text file with zeros.
        for input in inputs.iter_mut().filter(|input| {
            !input.is_binary_table() && encoding_rs::Encoding::for_bom(&input.bytes).is_none()
        }) {
            let last = input.bytes.iter().rposition(|&byte| byte != 0);
            input.bytes.truncate(last.map_or(input.bytes.len(), |last| last + 1));
        }
        inputs.retain(|input| input.is_binary_table() || self.is_text(input));
        let texts = inputs.iter().map(|input| match input.role {
            Role::Table(TableFormat::Workbook) => &[],
            Role::Table(TableFormat::Dbase) => tables::dbase_records(&input.bytes),
            _ => &input.bytes[..],
        });
        self.encoding = self.encoding.or_else(|| text::detect(texts));
        for input in inputs {
            let text = match input.role {
                Role::Table(TableFormat::Workbook) => tables::workbook_as_text(&input.bytes),
                Role::Table(TableFormat::Dbase) => {
                    tables::dbase_as_text(&input.bytes, self.encoding)
                }
                _ => Ok(text::decode(self.encoding, &input.bytes)),
            };
            match (text, input.role) {
                (Ok(text), Role::Source) => self.units.push(self.sources.add(input.name, text)),
                (Ok(text), Role::Outline) => self.outlines.push(self.sources.add(input.name, text)),
                (Ok(text), Role::Table(format)) => {
                    let file = self.sources.add(input.name, text);
                    self.rows.extend(tables::read(
                        format,
                        &self.sources,
                        file,
                        self.encoding,
                        &mut self.diagnostics,
                    ));
                }
                (Err(reason), _) => self.refuse(
                    &input,
                    Code::BadSymbolTable,
                    &format!("is no symbol table: {reason}"),
                ),
            }
        }
    }

    fn is_text(&mut self, input: &Input) -> bool {
        // UTF-16 is full of zero bytes, and says so with its byte order mark.
        let is_text =
            encoding_rs::Encoding::for_bom(&input.bytes).is_some() || !input.bytes.contains(&0);
        if !is_text {
            self.refuse(input, Code::NotText, "is not a text file");
        }
        is_text
    }

    fn refuse(&mut self, input: &Input, code: Code, reason: &str) {
        let (code, outcome) =
            if input.may_be_foreign { (Code::NotCompiled, "; it is left out") } else { (code, "") };
        self.diagnostics
            .report(Diagnostic::general(code, format!("{} {reason}{outcome}", input.name)));
    }
}

impl Input {
    fn is_binary_table(&self) -> bool {
        matches!(self.role, Role::Table(TableFormat::Workbook | TableFormat::Dbase))
    }
}
