//! Diagnostics as text for people.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{Code, Diagnostic, Diagnostics};
use crate::limits;
use crate::source::{Sources, Span};

/// A message quotes the user's text, which may be one enormous token.
const MESSAGE_CHARACTERS: usize = 600;
/// The renderer's time grows with the line, so a longer one is named and not shown.
const LINE_BYTES: usize = 4_000;

impl Diagnostic {
    pub fn render(&self, sources: &Sources, is_coloured: bool) -> String {
        let level = if self.code.is_error() { Level::ERROR } else { Level::WARNING };
        let mut message: String = self.message.chars().take(MESSAGE_CHARACTERS).collect();
        if message.len() < self.message.len() {
            message += "...";
        }
        let mut group = annotate_snippets::Group::with_title(
            level.primary_title(message).id(self.code.as_str()),
        );
        let primary = self.span.map(|span| (span, AnnotationKind::Primary, None));
        let related = self
            .related
            .iter()
            .map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str())));
        for (span, kind, label) in primary.into_iter().chain(related) {
            let (file, (line, column)) = (sources.file(span), sources.position(span));
            let (start, text) = file.line_around(span.start);
            // The listing of a damaged block has nothing but this message.
            if self.code == Code::Step7Project && file.decoded.is_some() {
                continue;
            }
            if text.len() > LINE_BYTES || file.is_protected() {
                group = group.element(
                    annotate_snippets::Origin::path(&file.name).line(line).char_column(column),
                );
                continue;
            }
            let annotation = kind.span(within_line(span, start, text)).label(label);
            group = group.element(
                Snippet::source(text).path(&file.name).line_start(line).annotation(annotation),
            );
        }
        let place = self.span.and_then(|span| sources.editor_place(span));
        let group = group.elements(place.map(|place| Level::NOTE.message(place.to_string())));
        let group = group.elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        if is_coloured { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

fn within_line(span: Span, line_start: u32, line: &str) -> std::ops::Range<usize> {
    let clamp = |position: u32| ((position - line_start) as usize).min(line.len());
    clamp(span.start)..clamp(span.end)
}

impl Diagnostics {
    /// The errors and the chosen warnings, each followed by an empty line.
    pub fn render(
        &self,
        sources: &Sources,
        is_chosen: impl Fn(Code) -> bool,
        is_coloured: bool,
    ) -> String {
        let chosen =
            self.sorted().into_iter().filter(|item| item.code.is_error() || is_chosen(item.code));
        let (errors, warnings): (Vec<_>, Vec<_>) = chosen.partition(|item| item.code.is_error());
        let mut text = String::new();
        // Errors come last, where a terminal shows them.
        for (list, noun) in [(warnings, "warnings"), (errors, "errors")] {
            for diagnostic in list.iter().take(limits::DIAGNOSTICS_SHOWN) {
                text += &(diagnostic.render(sources, is_coloured) + "\n\n");
            }
            if let Some(hidden @ 1..) = list.len().checked_sub(limits::DIAGNOSTICS_SHOWN) {
                text += &format!(
                    "... and {hidden} more {noun}; `stlc check --json` lists them all\n\n"
                );
            }
        }
        text
    }
}
