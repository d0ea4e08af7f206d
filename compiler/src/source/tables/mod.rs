//! Symbol tables. Each format yields the same four cells for each row.

mod binary;
mod text;

use stlc_runtime::data::{
    Address, Area, BlockId, CodePage, Elementary, Literal, Type, Value, with_article,
};
use stlc_runtime::{Symbol, SymbolTarget};

pub(super) use binary::{dbase_as_text, dbase_records, workbook_as_text};

use super::{FileId, Sources, Span};
use crate::diagnostic::{Code, Diagnostics};
use crate::limits;

/// In the cell of the address, it starts the value of a named constant.
const CONSTANT_MARK: &str = ":=";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TableFormat {
    Asc,
    Sdf,
    Seq,
    Dif,
    Workbook,
    Dbase,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Cells<'a> {
    pub name: &'a str,
    pub address: &'a str,
    pub ty: &'a str,
    pub comment: &'a str,
}

pub(super) fn read(
    format: TableFormat,
    sources: &Sources,
    file: FileId,
    encoding: Option<CodePage>,
    diagnostics: &mut Diagnostics,
) -> Vec<Row> {
    let (mut rows, errors_before) = (Vec::new(), diagnostics.error_count());
    let mut accept = |cells: Cells, start: usize| {
        let (line_start, line) = sources[file].line_around(start as u32);
        if diagnostics.error_count() - errors_before < limits::ERRORS_PER_FILE {
            rows.extend(cells.into_row(
                Span { file, start: line_start, end: line_start + line.trim_end().len() as u32 },
                diagnostics,
            ));
        }
    };
    let outcome = match format {
        TableFormat::Asc => text::asc(&sources[file], CodePage::of_files(encoding), &mut accept),
        TableFormat::Sdf => text::sdf(&sources[file], &mut accept),
        TableFormat::Seq => text::seq(&sources[file], &mut accept),
        TableFormat::Dif => text::dif(&sources[file], &mut accept),
        TableFormat::Workbook | TableFormat::Dbase => text::converted(&sources[file], &mut accept),
    };
    if let Err((start, reason)) = outcome {
        diagnostics.add(Code::BadSymbolTable, Span { file, start, end: start }, reason);
    }
    rows
}

impl Cells<'_> {
    /// `None` for a row that names nothing a program can use, and for a faulty one.
    pub fn into_row(self, span: Span, diagnostics: &mut Diagnostics) -> Option<Row> {
        let blank = |character: char| character.is_whitespace() || character == '\x1A';
        let [name, address, ty, comment] =
            [self.name, self.address, self.ty, self.comment].map(|cell| cell.trim_matches(blank));
        let is_heading = ["Address", "Logical Address", "Adresse"]
            .iter()
            .any(|heading| heading.eq_ignore_ascii_case(address));
        if name.is_empty()
            || is_heading
            || address.get(..3).is_some_and(|letters| letters.eq_ignore_ascii_case("VAT"))
        {
            return None;
        }
        if address.is_empty() {
            diagnostics.add(
                Code::SkippedRow,
                span,
                format!("`{name}` has no address, so the row is skipped"),
            );
            return None;
        }
        let declared = if let Some(Type::Elementary(declared)) = Type::from_keyword(ty) {
            Some(declared)
        } else {
            None
        };
        let target = address
            .strip_prefix(CONSTANT_MARK)
            .map_or_else(|| target(address, declared), |text| constant(text, declared))
            .map_err(|reason| match address.starts_with(CONSTANT_MARK) {
                true => diagnostics.add(
                    Code::SkippedRow,
                    span,
                    format!("the constant `{name}` is skipped: {reason}"),
                ),
                false => diagnostics.add(Code::BadSymbolTable, span, reason),
            })
            .ok()?;
        let symbol = Symbol {
            name: name.trim_matches('"').to_owned(),
            target,
            states_type: declared.is_some(),
            comment: comment.to_owned(),
        };
        Some(Row { symbol, span })
    }
}

/// One of a type that the S7-300/400 lacks, such as a hardware identifier, takes the type of its use.
fn constant(text: &str, declared: Option<Elementary>) -> Result<SymbolTarget, String> {
    let literal = Literal::parse(text.trim())?;
    let natural = if literal.bits().is_some_and(|bits| bits > 0xFFFF) {
        Elementary::DWord
    } else {
        Elementary::Word
    };
    let ty = declared.unwrap_or(natural);
    match literal.to_value(ty.into(), CodePage::default()) {
        Some(Value::Bits(bits)) => Ok(SymbolTarget::Constant(ty, bits)),
        _ => Err(format!("`{text}` is not {}", with_article(ty.name()))),
    }
}

fn names_target(text: &str) -> bool {
    target(text.trim(), None).is_ok()
}

fn target(text: &str, declared: Option<Elementary>) -> Result<SymbolTarget, String> {
    if let Some(block) = BlockId::parse(text) {
        return Ok(SymbolTarget::Block(block));
    }
    let direct = text.strip_suffix(":P");
    let address = Address::parse(direct.unwrap_or(text))
        .ok_or_else(|| format!("`{text}` is not an address"))??;
    let address = match (address.area, direct) {
        (Area::Input | Area::Output, Some(_)) => {
            Address { area: Area::Peripheral, is_output: address.area == Area::Output, ..address }
        }
        (Area::Input | Area::Output | Area::Flag | Area::Peripheral, None) => address,
        _ => return Err(format!("a symbol cannot stand for `{text}`")),
    };
    match declared {
        Some(ty) if ty.width() != address.width => Err(format!(
            "{address} is a {}, and cannot hold {}",
            address.width.noun(),
            with_article(ty.name())
        )),
        _ => Ok(SymbolTarget::Memory(
            address,
            declared.unwrap_or(Elementary::of_width(address.width)),
        )),
    }
}
