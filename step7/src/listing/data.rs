//! Data blocks with their actual values, and user types.

use std::fmt::Write;

use stlc_runtime::data::{Bounds, CodePage, Type, Width};

use super::declarations::{self, initial_values};
use super::directory::Directory;
use super::{Body, literals};
use crate::Block;
use crate::interface::{Initial, Interface, Shape, Structure, spell, strides};

const BYTES_PER_LINE: usize = 32;

/// A project has it only as text. Compiled blocks do not need it, but a source beside them may.
pub(super) fn user_type(block: &Block, directory: &Directory) -> Body {
    let stored = directory.symbols.code_page.decode(&block.declarations);
    let lines = stored.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    Body {
        text: if text.is_empty() { "STRUCT END_STRUCT;\n".to_owned() } else { text },
        ..Body::default()
    }
}

pub(super) fn data_block(block: &Block, interface: &Interface, directory: &Directory) -> Body {
    let page = directory.symbols.code_page;
    let mut text = String::new();
    match interface.template {
        Some(template) => _ = write!(text, "  {template}"),
        None => declarations::Writer { text: &mut text, page, has_values: true }
            .structure(&interface.data, 0),
    }
    text.push_str(if interface.template.is_some() { "\nBEGIN\n" } else { ";\nBEGIN\n" });
    let mut image = block.contents.clone();
    image.resize(interface.data.bits as usize / 8, 0);
    let mut values = Values {
        unsaid: image.clone(),
        is_raw: vec![false; image.len()],
        image,
        page,
        text,
        path: String::new(),
    };
    // A source that replaces the FB may have other names and initial values.
    match interface.template.is_some_and(|template| directory.replaced.contains(&template)) {
        true => values.is_raw.fill(true),
        false => values.structure(&interface.data, 0),
    }
    let flags = [(block.is_unlinked(), "UNLINKED"), (block.is_non_retain(), "NON_RETAIN")];
    Body {
        attributes: values.raw_bytes().into_iter().map(|bytes| ("stlc_bytes", bytes)).collect(),
        flags: flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect(),
        text: values.text,
        places: Vec::new(),
    }
}

/// Assigns each variable that differs from its initial value.
struct Values {
    image: Vec<u8>,
    /// The bits of the image that belong to no variable.
    unsaid: Vec<u8>,
    /// The bytes of the variables whose values no literal has.
    is_raw: Vec<bool>,
    page: CodePage,
    text: String,
    path: String,
}

/// What a variable holds unless it is assigned.
#[derive(Clone, Copy)]
enum Start<'a> {
    Default,
    Value(&'a [u8]),
    Unknown,
}

impl Values {
    fn structure(&mut self, structure: &Structure, offset: u32) {
        let length = self.path.len();
        for member in &structure.members {
            _ = write!(self.path, "{}{}", if length == 0 { "" } else { "." }, spell(&member.name));
            let (runs, rest) = match &member.initial {
                Initial::Runs(runs) if initial_values(member, self.page).is_some() => {
                    (&runs[..], Start::Default)
                }
                Initial::Runs(_) => (&[][..], Start::Default),
                Initial::Unknown => (&[][..], Start::Unknown),
            };
            let stated = runs.iter().flat_map(|(count, bytes)| {
                std::iter::repeat_n(Start::Value(bytes), (*count).into())
            });
            self.part(
                member.stored(),
                offset + member.offset,
                &mut stated.chain(std::iter::repeat(rest)),
            );
            self.path.truncate(length);
        }
    }

    fn part(&mut self, shape: &Shape, offset: u32, starts: &mut dyn Iterator<Item = Start>) {
        match shape {
            _ if shape.bits() == 0 => {}
            Shape::Simple(ty) => {
                self.value(*ty, offset, shape.bits(), starts.next().unwrap_or(Start::Unknown))
            }
            Shape::Struct(structure) | Shape::Instance { data: structure, .. } => {
                self.structure(structure, offset)
            }
            Shape::Array(bounds, element) => {
                self.path.push('[');
                self.elements(bounds, &strides(bounds, element), element, offset, starts);
            }
        }
    }

    fn elements(
        &mut self,
        bounds: &[Bounds],
        strides: &[u32],
        element: &Shape,
        offset: u32,
        starts: &mut dyn Iterator<Item = Start>,
    ) {
        let length = self.path.len();
        for (position, index) in (0..).zip(bounds[0].low..=bounds[0].high) {
            let offset = offset + position * strides[0];
            if bounds.len() == 1 {
                _ = write!(self.path, "{index}]");
                self.part(element, offset, starts);
            } else {
                _ = write!(self.path, "{index}, ");
                self.elements(&bounds[1..], &strides[1..], element, offset, starts);
            }
            self.path.truncate(length);
        }
    }

    fn value(&mut self, ty: Type, offset: u32, bits: u32, start: Start) {
        let range = offset as usize / 8..(offset + bits).div_ceil(8) as usize;
        let level = [self.image[range.start] >> (offset % 8) & 1];
        let actual =
            if ty.width() == Some(Width::Bit) { &level } else { &self.image[range.clone()] };
        let is_at_start = match (start, ty) {
            (Start::Value(initial), _) => actual == initial,
            (Start::Unknown, Type::Pointer | Type::Any) => actual.iter().all(|&byte| byte == 0),
            (Start::Unknown, _) | (_, Type::DateAndTime) => false,
            (_, Type::String(capacity)) => {
                actual[0] == capacity && actual[1..].iter().all(|&byte| byte == 0)
            }
            _ => actual.iter().all(|&byte| byte == 0),
        };
        if !is_at_start {
            match literals::of_type(ty, actual, self.page) {
                Some(literal) => _ = writeln!(self.text, "  {} := {literal};", self.path),
                None => self.is_raw[range.clone()].fill(true),
            }
        }
        match ty.width() {
            Some(Width::Bit) => self.unsaid[range.start] &= !(1 << (offset % 8)),
            _ => self.unsaid[range].fill(0),
        }
    }

    /// Each is the address of a byte, and the bytes from there in hex.
    fn raw_bytes(&self) -> Vec<String> {
        let raw: Vec<usize> =
            (0..self.image.len()).filter(|&at| self.is_raw[at] || self.unsaid[at] != 0).collect();
        let runs =
            raw.chunk_by(|one, next| one + 1 == *next).flat_map(|run| run.chunks(BYTES_PER_LINE));
        let write = |run: &[usize]| {
            let digits: String = run.iter().map(|&at| format!("{:02X}", self.image[at])).collect();
            format!("{}: {digits}", run[0])
        };
        runs.map(write).collect()
    }
}
