//! The binary symbol tables. Each becomes a line of text for each row, which an error can show.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use dbase::encoding::EncodingRs;
use dbase::{FieldValue, ReaderBuilder};
use stlc_runtime::data::CodePage;

use super::CONSTANT_MARK;
use crate::limits;
use crate::source::text::encoding_of;

/// The headings of the four cells in TIA's English and German exports.
const HEADINGS: [&[&str]; 4] = [
    &["name"],
    &["logical address", "address", "adresse", "value", "wert"],
    &["data type", "datentyp"],
    &["comment", "kommentar"],
];

fn push_row(text: &mut String, cells: &[String; 4]) -> Result<(), String> {
    *text += &(cells
        .clone()
        .map(|cell| cell.replace(['\t', '\r', '\n'], " "))
        .join("\t")
        .trim_end()
        .to_owned()
        + "\n");
    let fits = text.len() as u64 <= limits::FILE_BYTES;
    fits.then_some(()).ok_or_else(|| format!("it holds more than {} MB", limits::FILE_BYTES >> 20))
}

/// Reads cell by cell, since a sheet's stated size may be enormous. Line n is row n.
pub(in crate::source) fn workbook_as_text(bytes: &[u8]) -> Result<String, String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| error.to_string())?;
    let mut text = String::new();
    let mut has_tags = false;
    for sheet in workbook.sheet_names() {
        let Ok(mut reader) = workbook.worksheet_cells_reader(&sheet) else { continue };
        let (mut columns, mut heading_row) = ([None; 4], 0);
        let mut holds_constants = false;
        let (mut cells, mut current_row) = (<[String; 4]>::default(), 0);
        while let Some(cell) = reader.next_cell().map_err(|error| error.to_string())? {
            let ((row, column), value) =
                (cell.get_position(), Data::from(cell.get_value().clone()).to_string());
            if columns[0].is_none() || columns[1].is_none() || row == heading_row {
                if row != std::mem::replace(&mut heading_row, row) {
                    columns = [None; 4];
                }
                if let Some(index) =
                    HEADINGS.iter().position(|names| names.contains(&&*value.trim().to_lowercase()))
                {
                    if index == 1 && columns[index].is_none() {
                        holds_constants = HEADINGS[1][3..].contains(&&*value.trim().to_lowercase());
                    }
                    columns[index].get_or_insert(column);
                }
            } else if let Some(index) = columns.iter().position(|&wanted| wanted == Some(column)) {
                while current_row < row.min(1 << 20) {
                    push_row(&mut text, &std::mem::take(&mut cells))?;
                    current_row += 1;
                }
                cells[index] = if index == 1 && holds_constants {
                    format!("{CONSTANT_MARK}{value}")
                } else {
                    value
                };
            }
        }
        if columns[0].is_some() && columns[1].is_some() {
            push_row(&mut text, &cells)?;
            has_tags = true;
        }
    }
    has_tags
        .then_some(text)
        .ok_or_else(|| "no sheet has the columns Name and Logical Address".to_owned())
}

/// The part of a dBASE file that is text.
pub(in crate::source) fn dbase_records(bytes: &[u8]) -> &[u8] {
    let header_length = bytes
        .get(8..10)
        .map_or(0, |length| usize::from(u16::from_le_bytes([length[0], length[1]])));
    bytes.get(header_length..).unwrap_or_default()
}

pub(in crate::source) fn dbase_as_text(
    bytes: &[u8],
    legacy: Option<CodePage>,
) -> Result<String, String> {
    let encoding = EncodingRs::from(encoding_of(legacy, dbase_records(bytes)));
    let mut reader = ReaderBuilder::new()
        .with_encoding(encoding)
        .build(Cursor::new(bytes))
        .map_err(|error| error.to_string())?;
    if !reader.fields().iter().any(|field| field.name() == "_SKZ") {
        return Err("it has no column _SKZ, as a project's SYMLIST.DBF has".to_owned());
    }
    let mut text = String::new();
    for record in reader.iter_records() {
        let record = record.map_err(|error| error.to_string())?;
        let cells =
            ["_SKZ", "_OPIEC", "_DATATYP", "_COMMENT"].map(|column| match record.get(column) {
                Some(FieldValue::Character(Some(cell))) => cell.clone(),
                _ => String::new(),
            });
        push_row(&mut text, &cells)?;
    }
    Ok(text)
}
