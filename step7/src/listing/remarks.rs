//! Titles, comments and the names of labels. No block needs them to run, so what is damaged is left out.

use std::fmt::Write;

use stlc_runtime::data::CodePage;

use crate::bytes::{Cursor, before_nul};
use crate::program::StoredRemarks;

const NETWORK_HEADER_BYTES: usize = 6;
const BLOCK_HEADER_BYTES: usize = 3;

/// A user's text can then end no comment, and start no statement.
pub(super) fn one_line(text: &str) -> String {
    text.replace(|letter: char| letter.is_control(), " ").trim().to_owned()
}

#[derive(Debug, Clone, Default)]
pub(super) struct Heading {
    title: String,
    comment: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind {
    BehindStatement,
    OwnLine,
    Empty,
    /// An `OPN` that was written apart from the access after it.
    LoneOpen,
}

#[derive(Debug, Clone)]
pub(super) struct LineRemark {
    /// How many of the editor's lines of code come before it in its network.
    pub position: usize,
    pub kind: LineKind,
    pub text: String,
}

#[derive(Debug, Default)]
pub(super) struct Remarks {
    pub heading: Heading,
    pub networks: Vec<(Heading, Vec<LineRemark>)>,
    /// For each jump in the block's list, the name that it goes to.
    pub labels: Vec<String>,
}

impl Heading {
    /// A title and a comment, each ended by a NUL.
    fn parse(bytes: &[u8], page: CodePage) -> Self {
        let mut parts = bytes.split(|&byte| byte == 0).map(|part| page.decode(part));
        Self {
            title: one_line(&parts.next().unwrap_or_default()),
            comment: parts.next().unwrap_or_default(),
        }
    }

    pub fn write(&self, text: &mut String) {
        if !self.title.is_empty() {
            _ = writeln!(text, "TITLE = {}", self.title);
        }
        for line in self.comment.trim_end().lines() {
            _ = writeln!(text, "{}", format!("// {}", one_line(line)).trim_end());
        }
    }
}

impl Remarks {
    pub fn parse(stored: &StoredRemarks, page: CodePage) -> Self {
        let mut remarks = Self {
            heading: Heading::parse(Cursor::at(&stored.heading, BLOCK_HEADER_BYTES).0, page),
            ..Self::default()
        };
        let mut index = Cursor(&stored.sizes_and_labels);
        let mut records = Cursor(&stored.records);
        for _ in 0..index.little_16().unwrap_or(0) {
            let Ok(size) = index.little_16() else { break };
            remarks.networks.push(network(records.take(size.into()).unwrap_or_default(), page));
        }
        for _ in 0..index.little_16().unwrap_or(0) {
            let Ok([name @ .., _]) = index.array::<5>() else { break };
            remarks.labels.push(page.decode(before_nul(&name)));
        }
        remarks
    }
}

fn network(record: &[u8], page: CodePage) -> (Heading, Vec<LineRemark>) {
    let end = Cursor::at(record, 3).little_16().map_or(0, usize::from);
    let heading = Heading::parse(record.get(NETWORK_HEADER_BYTES..end).unwrap_or_default(), page);
    let mut rest = Cursor::at(record, end);
    let mut lines = Vec::new();
    let mut position = 0;
    while let Ok([length, _, low, high, kind, _]) = rest.array()
        && let Ok(text) = rest.take(length.into())
    {
        let kind = match kind {
            0x80 => LineKind::BehindStatement,
            0x20 => LineKind::Empty,
            0xC0 => LineKind::LoneOpen,
            _ => LineKind::OwnLine,
        };
        position += usize::from(u16::from_le_bytes([low, high]));
        lines.push(LineRemark { position, kind, text: one_line(&page.decode(text)) });
        position += usize::from(matches!(kind, LineKind::BehindStatement | LineKind::LoneOpen));
    }
    (heading, lines)
}
