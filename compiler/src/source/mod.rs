//! The files of a project: finding them, decoding them, and reading those that are not STL.

mod discover;
mod project;
mod tables;
mod text;

use std::ops::Index;
use std::sync::OnceLock;

pub use discover::{FoundFile, discover, files_below, is_program_file};
pub use project::Project;
pub use stlc_runtime::image::EditorPlace;
pub use tables::Row;
pub use text::{LongText, ReadError, detect as detect_code_page, read_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in a file's decoded text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

#[derive(Debug)]
pub struct SourceFile {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    pub decoded: Option<Decoded>,
    line_starts: OnceLock<Vec<u32>>,
}

/// What goes with a text that was made from a compiled block.
#[derive(Debug, Clone)]
pub struct Decoded {
    /// For each line of a statement, in order.
    pub places: Vec<(u32, EditorPlace)>,
    /// Its code must appear nowhere.
    pub is_protected: bool,
}

impl SourceFile {
    pub fn is_protected(&self) -> bool {
        self.decoded.as_ref().is_some_and(|decoded| decoded.is_protected)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&at: &usize| {
                bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
            };
            [0].into_iter()
                .chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1))
                .collect()
        })
    }

    /// Counted from 1.
    pub fn line_number(&self, position: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= position)
    }

    /// Where line `number` starts, and its text without the line break.
    pub fn line(&self, number: usize) -> Option<(u32, &str)> {
        let starts = self.line_starts();
        let start = *starts.get(number.checked_sub(1)?)?;
        let end = starts.get(number).map_or(self.text.len(), |&next| next as usize);
        Some((start, self.text[start as usize..end].trim_end_matches(['\r', '\n'])))
    }

    pub fn line_around(&self, position: u32) -> (u32, &str) {
        self.line(self.line_number(position)).unwrap_or_default()
    }

    /// Each line, and where it starts.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..).map_while(|number| self.line(number))
    }
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.files.push(SourceFile {
            name: name.into(),
            text: text.into(),
            decoded: None,
            line_starts: OnceLock::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn file(&self, span: Span) -> &SourceFile {
        &self[span.file]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span).text[span.start as usize..span.end as usize]
    }

    pub fn line_number(&self, span: Span) -> usize {
        self.file(span).line_number(span.start)
    }

    pub fn editor_place(&self, span: Span) -> Option<EditorPlace> {
        let places =
            &self.file(span).decoded.as_ref().filter(|decoded| !decoded.is_protected)?.places;
        let line = self.line_number(span) as u32;
        Some(places[places.binary_search_by_key(&line, |&(line, _)| line).ok()?].1)
    }

    /// The line and the column, both counted from 1.
    pub fn position(&self, span: Span) -> (usize, usize) {
        let (start, _) = self.file(span).line_around(span.start);
        (
            self.line_number(span),
            self.text(Span { start, end: span.start, ..span }).chars().count() + 1,
        )
    }

    /// A statement on one line, with its spacing evened out and a long one cut short.
    pub fn excerpt(&self, span: Span) -> String {
        if self.file(span).is_protected() {
            return "(protected)".to_owned();
        }
        let first_line = self.text(span).split(['\r', '\n']).next().unwrap_or_default();
        let words = first_line.split_whitespace().take(30).collect::<Vec<_>>().join(" ");
        let words = words.strip_suffix(" (").or(words.strip_suffix(" {")).unwrap_or(&words);
        words.chars().take(120).collect()
    }
}

impl Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}
