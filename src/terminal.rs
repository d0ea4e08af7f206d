//! Results go to standard output, and everything else to standard error.

use std::io::{self, Write};

use stlc_project::{Findings, Warnings};
use unicode_width::UnicodeWidthStr;

use crate::failure::{Failure, Outcome};

/// A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Outcome {
    match io::stdout().lock().write_all(printable(text).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Print(error)),
        _ => Ok(()),
    }
}

pub fn print_json(value: serde_json::Result<serde_json::Value>) -> Outcome {
    print(&format!("{:#}\n", value.map_err(|error| Failure::Print(error.into()))?))
}

pub fn note(text: &str) {
    _ = writeln!(io::stderr().lock(), "{}", printable(text));
}

/// In colour where the terminal and the environment ask for that.
pub fn note_findings(findings: Findings, warnings: Warnings) {
    let text = findings.render(warnings, true);
    if !text.is_empty() {
        _ = writeln!(anstream::stderr().lock(), "{text}");
    }
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Keeps the user's text from moving the cursor.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), " ")
}

/// Lines up the columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            cell.replace(char::is_control, " ") + &" ".repeat(width - cell.width())
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
