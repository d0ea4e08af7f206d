//! Variables as STL declares them. The compiler must lay them out where STEP 7 did.

use std::fmt::Write;

use stlc_runtime::data::{BlockKind, CodePage, Section, Type};

use super::literals;
use super::remarks::one_line;
use crate::interface::{Initial, Interface, Member, Shape, Structure, spell};

const SECTIONS: [&str; 5] = ["VAR_INPUT", "VAR_OUTPUT", "VAR_IN_OUT", "VAR", "VAR_TEMP"];

pub(super) fn simple_type(ty: Type) -> String {
    match ty {
        Type::String(length) => format!("STRING[{length}]"),
        _ => ty.keyword().to_owned(),
    }
}

/// The type that a function's header states.
pub(super) fn returned(data: &Structure) -> Option<Type> {
    let first = data.members.iter().find(|member| member.section == Section::Output)?;
    match first.shape {
        Shape::Simple(ty) if first.is_returned => Some(ty),
        _ => None,
    }
}

/// `None` if it has none, or if STL cannot write them.
pub(super) fn initial_values(member: &Member, page: CodePage) -> Option<String> {
    let Initial::Runs(runs) = &member.initial else { return None };
    let (ty, room) = match &member.shape {
        Shape::Simple(ty) => (*ty, 1),
        Shape::Array(bounds, element) if let Shape::Simple(ty) = **element => {
            (ty, bounds.iter().map(|bounds| bounds.count()).product())
        }
        _ => return None,
    };
    let total: u64 = runs.iter().map(|(count, _)| u64::from(*count)).sum();
    let write = |(count, bytes): &(u16, Vec<u8>)| {
        let literal = literals::of_type(ty, bytes, page)?;
        Some(if *count == 1 { literal } else { format!("{count} ({literal})") })
    };
    let texts: Vec<String> =
        runs.iter().filter(|(count, _)| *count > 0).map(write).collect::<Option<_>>()?;
    (1..=room).contains(&total).then(|| texts.join(", "))
}

pub(super) struct Writer<'a> {
    pub text: &'a mut String,
    pub page: CodePage,
    pub has_values: bool,
}

impl Writer<'_> {
    pub fn sections(&mut self, kind: BlockKind, interface: &Interface) {
        if interface.has_lost_initial_values && kind == BlockKind::Fb {
            self.text.push_str("// Its initial values could not be read.\n");
        }
        let has_returned = kind == BlockKind::Fc && returned(&interface.data).is_some();
        let members = interface.data.members.iter().chain(&interface.temporaries.members);
        let members: Vec<&Member> =
            members.filter(|member| !(has_returned && member.is_returned)).collect();
        for section in members.chunk_by(|one, next| one.section == next.section) {
            _ = writeln!(self.text, "{}", SECTIONS[section[0].section as usize]);
            for member in section {
                self.has_values = kind == BlockKind::Fb
                    && member.section != Section::Temp
                    && !member.is_reference;
                self.member(member, &member.shape, 1, true);
            }
            self.text.push_str("END_VAR\n");
        }
    }

    /// An instance becomes a plain structure here, so an empty one must start each new section.
    pub fn structure(&mut self, structure: &Structure, depth: usize) {
        self.text.push_str("STRUCT\n");
        let mut end = 0_u32;
        for member in &structure.members {
            if member.offset > end.next_multiple_of(member.stored().alignment()) {
                _ = writeln!(
                    self.text,
                    "{:1$}\"gap {end}\" : STRUCT END_STRUCT;",
                    "",
                    2 * depth + 2
                );
            }
            self.member(member, member.stored(), depth + 1, false);
            end = member.offset + member.stored().bits();
        }
        _ = write!(self.text, "{:1$}END_STRUCT", "", 2 * depth);
    }

    fn member(&mut self, member: &Member, shape: &Shape, depth: usize, is_in_section: bool) {
        _ = write!(self.text, "{:1$}{2} : ", "", 2 * depth, spell(&member.name));
        match shape {
            Shape::Instance { of, is_current: true, .. } if is_in_section => {
                _ = write!(self.text, "{of}")
            }
            Shape::Simple(ty @ Type::Number(_))
                if is_in_section && member.section == Section::Input =>
            {
                self.text.push_str(ty.keyword())
            }
            _ => self.shape(shape, depth),
        }
        if let Some(values) =
            initial_values(member, self.page).filter(|_| self.has_values && !member.is_reference)
        {
            _ = write!(self.text, " := {values}");
        }
        self.text.push(';');
        if !member.comment.is_empty() {
            _ = write!(self.text, " // {}", one_line(&member.comment));
        }
        self.text.push('\n');
    }

    fn shape(&mut self, shape: &Shape, depth: usize) {
        match shape {
            // Only an input can be a timer, a counter or a block.
            Shape::Simple(Type::Number(_)) => self.text.push_str("WORD"),
            Shape::Simple(ty) => self.text.push_str(&simple_type(*ty)),
            Shape::Array(bounds, element) => {
                let bounds: Vec<_> = bounds
                    .iter()
                    .map(|bounds| format!("{}..{}", bounds.low, bounds.high))
                    .collect();
                _ = write!(self.text, "ARRAY[{}] OF ", bounds.join(", "));
                self.shape(element, depth);
            }
            Shape::Struct(structure) | Shape::Instance { data: structure, .. } => {
                self.structure(structure, depth)
            }
        }
    }
}
