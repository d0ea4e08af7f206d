//! What a program does with its words and double words. STL has no types there, so this tells
//! whether a number that a user gives one could be misread.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use stlc_runtime::data::{Address, Area, Elementary, StructType, Type, Width};
use stlc_runtime::library::LIBRARY;
use stlc_runtime::{SymbolTarget, Usage};

use super::{Callee, CodeBlock, Location, Operand, Place, Program, Statement};
use crate::syntax::opcode::{NumberType, Opcode};
use stlc_runtime::abi::Relation;

/// How an instruction takes the accumulators, or what it leaves in ACCU1.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Reading {
    Number(NumberType),
    Bits,
}

impl Reading {
    fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::Elementary(Elementary::Int) => Some(Self::Number(NumberType::Int)),
            Type::Elementary(Elementary::DInt) => Some(Self::Number(NumberType::DInt)),
            Type::Elementary(Elementary::Real) => Some(Self::Number(NumberType::Real)),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
enum Accu {
    #[default]
    Unknown,
    Loaded(Address),
    Computed(Reading),
}

/// How many accumulators it reads and how, and its result if it has one.
fn signature(statement: &Statement) -> Option<(usize, Reading, Option<Reading>)> {
    use NumberType::{DInt, Int, Real};
    use Reading::{Bits, Number};
    let unary = |from, to| Some((1, from, Some(to)));
    match (statement.opcode, &statement.operand) {
        (Opcode::Compare(_, ty), _) => Some((2, Number(ty), None)),
        (Opcode::Compute(_, ty), _) => Some((2, Number(ty), Some(Number(ty)))),
        (Opcode::Modulo, _) => Some((2, Number(DInt), Some(Number(DInt)))),
        (Opcode::Negate(ty), _) => unary(Number(ty), Number(ty)),
        (Opcode::AddConstant, Operand::Constant(_, Width::DWord)) => {
            unary(Number(DInt), Number(DInt))
        }
        (Opcode::AddConstant, _) => unary(Number(Int), Number(Int)),
        (Opcode::Absolute | Opcode::Square | Opcode::SquareRoot | Opcode::Math(_), _) => {
            unary(Number(Real), Number(Real))
        }
        (Opcode::IntToDInt, _) => unary(Number(Int), Number(DInt)),
        (Opcode::DIntToReal, _) => unary(Number(DInt), Number(Real)),
        (Opcode::Round(_), _) => unary(Number(Real), Number(DInt)),
        (Opcode::WordLogic(..), Operand::None) => Some((2, Bits, Some(Bits))),
        (Opcode::WordLogic(..) | Opcode::Shift(..) | Opcode::FromBcd(_) | Opcode::ToBcd(_), _) => {
            unary(Bits, Bits)
        }
        _ => None,
    }
}

/// Of a word or a double word that lies at one fixed place.
pub(super) fn address_of(place: &Place, is_written: bool) -> Option<Address> {
    let Location::Absolute { area, db, offset } = place.location else { return None };
    let is_global = db.is_some() || area <= Area::Flag;
    let is_output = is_written && area == Area::Peripheral;
    let address = Address { area, db, is_output, offset, width: place.width };
    (is_global && place.width >= Width::Word).then_some(address)
}

#[derive(Default)]
struct Usages(FxHashMap<Address, Usage>);

impl Usages {
    fn note(&mut self, address: Option<Address>, reading: Option<Reading>) {
        let Some(address) = address else { return };
        let usage = match (reading, address.width) {
            (None, _) => Usage::Unclear,
            (Some(Reading::Number(NumberType::Real)), Width::DWord) => Usage::Real,
            (Some(Reading::Number(NumberType::DInt)), Width::DWord)
            | (Some(Reading::Number(NumberType::Int)), Width::Word) => Usage::Integer,
            _ => Usage::NeverReal,
        };
        let known = self.0.entry(address).or_insert(usage);
        *known = usage.max(*known);
    }

    /// Follows the accumulators from one label to the next.
    fn add_block(&mut self, block: &CodeBlock) {
        let mut accus = [Accu::Unknown; 2];
        for (statement, is_target) in block.statements.iter().zip(block.jump_targets()) {
            if is_target {
                accus = [Accu::Unknown; 2];
            }
            accus = self.step(statement, accus);
        }
    }

    fn step(&mut self, statement: &Statement, accus: [Accu; 2]) -> [Accu; 2] {
        let named = |is_written| match &statement.operand {
            Operand::Place(place) => address_of(place, is_written),
            _ => None,
        };
        // Looking for a change works on any type.
        if let Opcode::Compare(Relation::Equal | Relation::NotEqual, NumberType::DInt) =
            statement.opcode
            && let [Accu::Loaded(_), Accu::Loaded(_)] = accus
        {
            return accus;
        }
        if let Some((count, reading, result)) = signature(statement) {
            for accu in &accus[..count] {
                if let Accu::Loaded(address) = *accu {
                    self.note(Some(address), Some(reading));
                }
            }
            return result.map_or(accus, |result| [Accu::Computed(result), Accu::Unknown]);
        }
        match statement.opcode {
            Opcode::Load | Opcode::LoadBcd => {
                self.note(named(false), None);
                [named(false).map_or(Accu::Unknown, Accu::Loaded), accus[0]]
            }
            Opcode::Transfer => {
                let reading =
                    if let Accu::Computed(reading) = accus[0] { Some(reading) } else { None };
                self.note(named(true), reading);
                accus
            }
            Opcode::SwapAccus => [accus[1], accus[0]],
            Opcode::Check(_) | Opcode::Nest(_) | Opcode::Unnest | Opcode::Nothing => accus,
            Opcode::Assign | Opcode::Set | Opcode::Reset | Opcode::OpenDataBlock => accus,
            _ => {
                for actual in statement.call().iter().flat_map(|call| &call.actuals) {
                    let address =
                        actual.place().and_then(|place| address_of(place, actual.is_written));
                    self.note(address, actual.formal_type.and_then(Reading::of));
                }
                [Accu::Unknown; 2]
            }
        }
    }
}

pub fn usages(program: &Program) -> BTreeMap<Address, Usage> {
    let mut usages = Usages::default();
    program.blocks.iter().for_each(|block| usages.add_block(block));
    usages.0.into_iter().collect()
}

/// The areas in which the program may reach a double word without naming it.
pub fn indirect_areas(program: &Program) -> BTreeSet<Area> {
    let mut areas = BTreeSet::new();
    for statement in program.blocks.iter().flat_map(|block| &block.statements) {
        for used in statement.uses() {
            let is_pointed_at =
                used.bytes.is_some() || matches!(used.formal_type, Some(Type::Any | Type::Pointer));
            let Some(place) =
                used.place().filter(|place| is_pointed_at || place.width == Width::DWord)
            else {
                continue;
            };
            match place.location {
                Location::RegisterIndirect { area: None, .. } => areas.extend(Area::ALL),
                // A pointer that the program has built itself.
                Location::Absolute { area: Area::Local, .. }
                    if used.formal_type == Some(Type::Any) =>
                {
                    areas.extend(Area::ALL)
                }
                Location::Absolute { area: Area::Instance, .. } | Location::Instance(_) => {
                    _ = areas.insert(Area::Data)
                }
                Location::Absolute { area, .. }
                    if is_pointed_at || address_of(place, false).is_none() =>
                {
                    _ = areas.insert(area)
                }
                Location::RegisterIndirect { area: Some(area), .. }
                | Location::MemoryIndirect { area, .. } => {
                    _ = areas.insert(if area == Area::Instance { Area::Data } else { area })
                }
                _ => {}
            }
        }
    }
    areas
}

pub fn has_reals(program: &Program) -> bool {
    const REAL: Type = Type::Elementary(Elementary::Real);
    let types = &program.tags.types;
    let declares = |structure: &StructType| structure.fields.iter().any(|field| field.ty == REAL);
    let computes = |statement: &Statement| {
        let real = Reading::Number(NumberType::Real);
        signature(statement).is_some_and(|(_, from, to)| from == real || to == Some(real))
    };
    let passes = |statement: &Statement| match statement.call().map(|call| &call.callee) {
        Some(&Callee::Library(index)) => LIBRARY[usize::from(index)].has_real_parameter(),
        Some(Callee::Stub(_)) => true,
        _ => false,
    };
    let is_in_block = |block: &CodeBlock| {
        declares(&block.interface)
            || declares(&block.temporaries)
            || block.statements.iter().any(|statement| computes(statement) || passes(statement))
    };
    types.structs.iter().any(declares)
        || types.arrays.iter().any(|array| array.element == REAL)
        || program.tags.declared.values().any(|&ty| ty == Elementary::Real)
        || program.blocks.iter().any(is_in_block)
}

/// The type of each address on which the symbols agree.
pub(super) fn declared(program: &Program) -> BTreeMap<Address, Elementary> {
    let mut types: BTreeMap<Address, Option<Elementary>> = BTreeMap::new();
    for symbol in program.tags.symbols.values().filter(|symbol| symbol.states_type) {
        if let SymbolTarget::Memory(address, ty) = symbol.target {
            types.entry(address).or_insert(Some(ty)).take_if(|known| *known != ty);
        }
    }
    types.into_iter().filter_map(|(address, ty)| Some((address, ty?))).collect()
}
