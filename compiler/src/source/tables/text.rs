//! The symbol table formats that are text.

use stlc_runtime::data::CodePage;

use super::Cells;
use crate::source::SourceFile;

/// Takes a row's cells and a position on its line.
type Accept<'a> = &'a mut dyn FnMut(Cells, usize);
/// Where the file stops making sense, and why.
type Outcome = Result<(), (u32, &'static str)>;

fn is_blank(line: &str) -> bool {
    line.chars().all(|character| character.is_whitespace() || character == '\x1A')
}

/// `126,` and then columns of 24, 12, 10 and 80. Under a code page of double bytes, those may count bytes.
pub(super) fn asc(file: &SourceFile, page: CodePage, accept: Accept) -> Outcome {
    let bytes_of =
        |letter: char| page.encode(letter.encode_utf8(&mut [0; 4])).map_or(2, |bytes| bytes.len());
    for (start, line) in file.lines().filter(|(_, line)| !is_blank(line)) {
        let record =
            line.split_once(',').filter(|(length, _)| length.trim().parse::<u16>().is_ok());
        let (_, row) =
            record.ok_or((start, "a row of an .asc table starts with its length, as in `126,`"))?;
        let by_characters = columns(row, |_| 1);
        let cells = if row.is_ascii()
            || super::names_target(by_characters.address) && starts_column(row, by_characters)
        {
            by_characters
        } else {
            Some(columns(row, bytes_of))
                .filter(|cells| super::names_target(cells.address))
                .unwrap_or(by_characters)
        };
        accept(cells, start as usize);
    }
    Ok(())
}

/// With the wrong count, the name's column takes the first letters of the address.
fn starts_column(row: &str, cells: Cells) -> bool {
    cells.name.ends_with(' ') || !row[..cells.name.len()].contains("  ")
}

fn columns(mut rest: &str, size_of: impl Fn(char) -> usize) -> Cells<'_> {
    let [name, address, ty] = [24, 12, 10].map(|width| {
        let mut taken = 0;
        let is_past = |&(_, letter): &(usize, char)| {
            taken += size_of(letter);
            taken > width
        };
        let cell;
        (cell, rest) =
            rest.split_at(rest.char_indices().find(is_past).map_or(rest.len(), |(at, _)| at));
        cell
    });
    Cells { name, address, ty, comment: rest }
}

/// Quoted cells. STEP 7 writes four, and TIA puts the comment in the seventh.
pub(super) fn sdf(file: &SourceFile, accept: Accept) -> Outcome {
    let reader = |delimiter| {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(file.text.as_bytes())
    };
    // A spreadsheet saves it with the separator of its own locale.
    let cells_found = |&delimiter: &u8| {
        reader(delimiter)
            .into_records()
            .take(20)
            .flatten()
            .map(|record| record.len())
            .sum::<usize>()
    };
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(cells_found).unwrap_or(b',');
    for record in reader(delimiter).into_records().flatten() {
        // After a blank, the reader takes a quote for part of the cell.
        let cell = |index| {
            let cell = record.get(index).unwrap_or_default();
            cell.strip_prefix([' ', '\t']).map_or(cell, |rest| rest.trim().trim_matches('"'))
        };
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = file.text.len() - file.text[start..].trim_start_matches(['\r', '\n']).len();
        accept(
            Cells {
                name: cell(0),
                address: cell(1),
                ty: cell(2),
                comment: cell(if record.len() > 6 { 6 } else { 3 }),
            },
            start,
        );
    }
    Ok(())
}

/// A tab, and then the address, the name and the comment with tabs between them.
pub(super) fn seq(file: &SourceFile, accept: Accept) -> Outcome {
    // STEP 5's assignment lists have comment lines.
    for (start, line) in
        file.lines().filter(|(_, line)| !is_blank(line) && !line.trim_start().starts_with(';'))
    {
        let mut cells =
            line.strip_prefix('=').unwrap_or(line).trim_start_matches('\t').splitn(3, '\t');
        let (Some(address), Some(name)) = (cells.next(), cells.next()) else {
            return Err((
                start,
                "a row of a .seq table has tabs between the address, the name and the comment",
            ));
        };
        accept(
            Cells { name, address, ty: "", comment: cells.next().unwrap_or_default() },
            start as usize,
        );
    }
    Ok(())
}

/// The Data Interchange Format: after a header, two lines for each cell and for each start of a row.
pub(super) fn dif(file: &SourceFile, accept: Accept) -> Outcome {
    let lines = file.lines().filter(|(_, line)| !is_blank(line));
    let mut lines = lines.skip_while(|(_, line)| line.trim() != "DATA").skip(3);
    let mut row: Vec<(u32, String)> = Vec::new();
    while let (Some((_, kind)), Some((start, value))) = (lines.next(), lines.next()) {
        let value =
            value.trim_matches(|character: char| character.is_whitespace() || character == '\x1A');
        match kind.trim().split_once(',') {
            Some(("1", _)) => {
                let unquoted = value
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
                    .unwrap_or(value);
                row.push((start, unquoted.replace("\"\"", "\"")));
            }
            Some(("0", number)) => row.push((start, number.to_owned())),
            Some(("-1", _)) => {
                let cell = |index: usize| row.get(index).map_or("", |(_, text)| text);
                let row_start = row.first().map_or(start, |(start, _)| *start);
                accept(
                    Cells { name: cell(0), address: cell(1), ty: cell(2), comment: cell(3) },
                    row_start as usize,
                );
                row.clear();
                if value == "EOD" {
                    return Ok(());
                }
            }
            _ => {
                return Err((
                    start,
                    "a cell of a .dif table is a line such as `1,0` and a line with its value",
                ));
            }
        }
    }
    Err((file.text.len() as u32, "a .dif table has a line DATA, and ends with a line EOD"))
}

/// The text that stands for a binary table: the four cells with tabs between them.
pub(super) fn converted(file: &SourceFile, accept: Accept) -> Outcome {
    for (start, line) in file.lines() {
        let mut cells = line.split('\t');
        let [name, address, ty, comment] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        accept(Cells { name, address, ty, comment }, start as usize);
    }
    Ok(())
}
