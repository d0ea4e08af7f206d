//! A function's parameters, and where their actuals lie, for a prover that models the block.

use super::LibraryBlock;
use super::call::{Any, Attempt, Call, Failure, Use};
use crate::abi::Extent;
use crate::data::{Pointer, Type, Width};
use crate::image::SiteIndex;
use crate::machine::Machine;

/// How a parameter is passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value(Width),
    /// A POINTER to so many bytes.
    Reference(u32),
    /// A POINTER to a STRING.
    Text,
    Any,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    /// From 1.
    pub number: u32,
    pub is_output: bool,
    pub passing: Passing,
}

fn passing_of(keyword: &str) -> Passing {
    match Type::from_keyword(keyword) {
        Some(Type::Elementary(ty)) => Passing::Value(ty.width()),
        Some(Type::DateAndTime) => Passing::Reference(8),
        Some(Type::Any) => Passing::Any,
        Some(Type::Pointer) => Passing::Reference(0),
        _ => Passing::Text,
    }
}

/// The structures here have only elementary members, with no gaps.
fn passings_in(section: &str) -> Vec<Passing> {
    let mut passings = Vec::new();
    let mut structure = None;
    for word in section.split([' ', ';']).filter(|word| !word.is_empty() && !word.ends_with(':')) {
        match (word, &mut structure) {
            ("STRUCT", _) => structure = Some(0),
            ("END_STRUCT", _) => passings.extend(structure.take().map(Passing::Reference)),
            (_, Some(bytes)) => {
                *bytes += Type::from_keyword(word).and_then(Type::width).map_or(0, Width::bytes)
            }
            (_, None) => passings.push(passing_of(word)),
        }
    }
    passings
}

impl LibraryBlock {
    /// Of an FC or an SFC, with RET_VAL.
    pub fn parameters(&self) -> Vec<Parameter> {
        let [inputs, outputs, in_outs, _] = self.sections.0;
        let returned = if self.returns == "VOID" { "" } else { self.returns };
        let sections = [(inputs, false), (returned, true), (outputs, true), (in_outs, true)];
        let all = sections.into_iter().flat_map(|(section, is_output)| {
            passings_in(section).into_iter().map(move |passing| (is_output, passing))
        });
        let numbered = (1..).zip(all);
        numbered
            .map(|(number, (is_output, passing))| Parameter { number, is_output, passing })
            .collect()
    }

    /// How many bytes of an SFB's or FB's instance hold its inputs.
    pub fn input_bytes(&self) -> u32 {
        let later = self.sections.0[1..].iter().find_map(|section| section.split_once(':'));
        let first = later.and_then(|(name, _)| self.variable(name));
        first.map_or(0, |variable| variable.offset.byte())
    }
}

/// The status that a block gives for a parameter that it cannot reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Refusal(pub u16);

/// Some bits of the arena.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reached {
    pub extent: Extent,
    pub pointer: Pointer,
}

pub struct Actuals<'a>(Call<'a>);

fn answer<T>(attempt: Attempt<T>) -> Result<T, Refusal> {
    attempt.map_err(|failure| match failure {
        Failure::Parameter(number, code) => Refusal(Failure::general_status(number, code)),
        Failure::Status(status) => Refusal(status),
        Failure::Halted => Refusal(0x8000),
    })
}

fn usage(parameter: Parameter) -> Use {
    if parameter.is_output { Use::Write } else { Use::Read }
}

impl<'a> Actuals<'a> {
    pub(crate) fn new(machine: &'a mut Machine, block: u16, arguments: [u32; 3]) -> Self {
        // Only a block that runs has a use for its site.
        Self(Call::new(machine, block, SiteIndex(0), arguments))
    }

    /// The value itself, or else the POINTER or the ANY.
    pub fn passed(&mut self, parameter: Parameter) -> Result<Reached, Refusal> {
        let (length, usage) = match parameter.passing {
            Passing::Value(width) => (width.bytes(), usage(parameter)),
            Passing::Reference(_) | Passing::Text => (6, Use::Read),
            Passing::Any => (10, Use::Read),
        };
        let (extent, pointer) = answer(self.0.actual(parameter.number, length, usage))?;
        Ok(Reached { extent, pointer })
    }

    /// So many bytes behind a POINTER, or behind the last six bytes of an ANY.
    pub fn behind(
        &mut self,
        parameter: Parameter,
        holder: [u8; 6],
        length: u32,
    ) -> Result<Reached, Refusal> {
        let db = Width::Word.read(&holder, 0) as u16;
        let pointer = Pointer(Width::DWord.read(&holder[2..], 0));
        let extent =
            answer(self.0.locate(parameter.number, db, pointer, length, usage(parameter)))?;
        Ok(Reached { extent, pointer })
    }

    /// The type of an ANY's data, and its size in bits if each STRING has this capacity.
    pub fn described(any: [u8; 10], capacity: u8) -> Option<(Type, u32)> {
        Any::parse(any).map(|any| (any.ty, any.bits(capacity)))
    }

    /// What a block move takes an ANY for. A STRING has this capacity.
    pub fn range(
        &mut self,
        parameter: Parameter,
        any: [u8; 10],
        capacity: u8,
        reaches_load_memory: bool,
    ) -> Result<(Type, Extent), Refusal> {
        let usage = if reaches_load_memory { Use::ReadLoadMemory } else { usage(parameter) };
        if let Some(header) = self.string_header(parameter, any) {
            self.0.machine.memory[header as usize] = capacity;
        }
        answer(self.0.bytes_of(parameter.number, Any::parse(any), usage))
    }

    /// Where the capacity lies, if the ANY points to a STRING.
    pub fn string_header(&mut self, parameter: Parameter, any: [u8; 10]) -> Option<u32> {
        let any = Any::parse(any).filter(|any| matches!(any.ty, Type::String(_)))?;
        Some(self.0.start_of(parameter.number, any, 2, Use::ReadLoadMemory).ok()?.start)
    }
}
