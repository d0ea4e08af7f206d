//! How an expansion copies one value, or builds one pointer.

use stlc_runtime::data::{
    Address, Area, BlockKind, Elementary, Offset, Pointer, Section, Type, Value, Width,
};

use super::Matcher;
use crate::interface::{Member, Shape, spell};
use crate::listing::literals;
use crate::listing::operands::{IsWanted, spell_address, suits};
use crate::mc7::{Operand, Register};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Place {
    Constant(u32),
    Address(Address),
    /// One of the calling FC's.
    Parameter(usize),
    /// In the calling FB's instance.
    Own(Offset),
}

impl Place {
    /// To anything else, a function gets a pointer.
    pub fn needs_copy(&self) -> bool {
        !matches!(self, Self::Address(Address { db: None, .. }))
    }
}

/// Where a POINTER or an ANY leads.
enum Target {
    Constant { db: u16, pointer: Pointer },
    Own(Offset),
}

/// The operand for the part of a pointer's copy that starts at this byte.
type Slots<'a> = &'a dyn Fn(u32, Width) -> Operand;

impl Matcher<'_> {
    /// The call of an FB reaches other data blocks through DI.
    pub(super) fn follow_opens(&mut self) {
        while self.instance.is_some()
            && let Some(opened) = self.take("OPNDI")
        {
            self.open_instance = Some(opened);
        }
    }

    pub(super) fn reopen_instance(&mut self) -> Option<()> {
        self.follow_opens();
        (self.open_instance == self.instance).then_some(())
    }

    /// The actual that the next instruction names, after what opens its data block.
    fn place(&mut self, mnemonic: &str, width: Width) -> Option<Place> {
        let calls_function = self.instance.is_none();
        let own_area = if calls_function { Area::Instance } else { Area::Data };
        self.follow_opens();
        let opened = if calls_function { self.take("OPN") } else { self.open_instance };
        let place = match (self.take(mnemonic)?, opened) {
            (Operand::Address(address), Some(Operand::Numbered(db)))
                if address.area.is_data_block() =>
            {
                let room = self.scope.directory.data_of(db)?.bits;
                let is_there = address.area != own_area && address.offset.0 + width.bits() <= room;
                Place::Address(
                    is_there.then(|| Address::in_db(db.number, address.offset, address.width))?,
                )
            }
            (_, Some(_)) if calls_function => return None,
            (Operand::Address(address), _) if !address.area.is_data_block() => {
                Place::Address(address)
            }
            (Operand::Constant(bits, ..), _) if bits <= width.mask() => Place::Constant(bits),
            (Operand::Parameter(position), _) => Place::Parameter(position),
            (
                Operand::RegisterIndirect { area, width: own, register: Register::Ar2, offset },
                _,
            ) if area == Some(own_area) && own == width => Place::Own(offset),
            _ => return None,
        };
        Some(place)
            .filter(|place| !matches!(place, Place::Address(address) if address.width != width))
    }

    fn store(&mut self, slot: Operand, width: Width) -> Option<()> {
        self.reopen_instance()?;
        self.expect(if width == Width::Bit { "=" } else { "T" }, slot)
    }

    pub(super) fn copy_in(&mut self, slot: Operand, width: Width) -> Option<Place> {
        self.follow_opens();
        let read = match width {
            Width::Bit if self.take("SET").is_some() => Place::Constant(1),
            Width::Bit if self.take("CLR").is_some() => Place::Constant(0),
            Width::Bit => self.place("A", width)?,
            _ => self.place("L", width)?,
        };
        self.store(slot, width).and(Some(read))
    }

    pub(super) fn copy_out(&mut self, slot: Operand, width: Width) -> Option<Place> {
        let [read, write] = if width == Width::Bit { ["A", "="] } else { ["L", "T"] };
        self.reopen_instance()?;
        self.expect(read, slot)?;
        self.place(write, width)
    }

    /// As the actual of an elementary parameter, a timer, a counter or a block.
    pub(super) fn name(&self, place: Place, formal: &Member) -> Option<String> {
        let scope = self.scope;
        let is_wanted: IsWanted = &|shape| match formal.shape.elementary() {
            Some(ty) => suits(shape, ty),
            None => shape.is_like(&formal.shape),
        };
        match (place, &formal.shape) {
            (Place::Constant(_), _) if formal.section != Section::Input => None,
            (Place::Constant(number), Shape::Simple(Type::Number(kind))) => {
                Some(scope.block(kind.numbered(number as u16)))
            }
            (Place::Constant(bits), shape) => literals::of_value(
                shape.elementary()?.into(),
                &Value::Bits(bits),
                scope.directory.symbols.code_page,
            ),
            (Place::Address(address), shape) => {
                let is_one_way =
                    address.area != Area::Peripheral || formal.section != Section::InOut;
                let has_bits = address.area != Area::Peripheral || address.width != Width::Bit;
                shape.elementary().filter(|_| is_one_way && has_bits)?;
                Some(scope.variable(address, is_wanted).unwrap_or_else(|| spell_address(address)))
            }
            (Place::Parameter(position), shape) => {
                let own = Some(scope.parameter(position))
                    .filter(|own| shape.elementary().is_some() && is_wanted(&own.shape));
                own.map(|own| format!("#{}", spell(&own.name)))
            }
            // Only an input of the FB itself is declared as a timer, a counter or a block.
            (Place::Own(offset), shape) => scope
                .own_variable(offset, is_wanted)
                .filter(|name| shape.elementary().is_some() || !name.contains('.')),
        }
    }

    fn constant(&mut self, slot: Operand, width: Width) -> Option<u32> {
        if let Place::Constant(bits) = self.copy_in(slot, width)? { Some(bits) } else { None }
    }

    /// The six bytes of a POINTER, from byte `first` of the copy.
    fn target(&mut self, at: Slots, first: u32) -> Option<Target> {
        let (db_slot, pointer_slot) = (at(first, Width::Word), at(first + 2, Width::DWord));
        let own_number = Operand::Word(if self.instance.is_none() { "DINO" } else { "DBNO" });
        if self.expect("L", own_number).is_none() {
            let db = self.constant(db_slot, Width::Word)? as u16;
            return Some(Target::Constant {
                db,
                pointer: Pointer(self.constant(pointer_slot, Width::DWord)?),
            });
        }
        self.store(db_slot, Width::Word)?;
        let Operand::Constant(offset @ ..0x8000, ..) = self.take("+AR2")? else { return None };
        self.expect("TAR2", Operand::None)?;
        self.restore_ar2()?;
        self.store(pointer_slot, Width::DWord).and(Some(Target::Own(Offset(offset))))
    }

    /// The actual of a POINTER, an ANY, or a parameter that is passed by reference.
    pub(super) fn reference(&mut self, formal: &Member, at: Slots) -> Option<String> {
        let is_any = matches!(formal.shape, Shape::Simple(Type::Any));
        let header = match is_any {
            true => Some((
                self.constant(at(0, Width::Word), Width::Word)?,
                self.constant(at(2, Width::Word), Width::Word)?,
            )),
            false => None,
        };
        let target = self.target(at, if is_any { 4 } else { 0 })?;
        let is_wanted: IsWanted = &|shape| match (header, &formal.shape, shape) {
            (
                _,
                _,
                Shape::Instance { .. } | Shape::Simple(Type::Pointer | Type::Any | Type::Number(_)),
            ) => false,
            (Some(header), ..) => any_header(shape) == Some(header),
            (_, Shape::Simple(Type::Pointer), _)
            | (_, Shape::Simple(Type::String(_)), Shape::Simple(Type::String(_))) => true,
            _ => shape.is_like(&formal.shape),
        };
        let (db, pointer) = match target {
            Target::Own(offset) => return self.scope.own_variable(offset, is_wanted),
            Target::Constant { db: 0, pointer: Pointer(0) } if !formal.shape.is_complex() => {
                return header.is_none_or(|header| header == (0x1000, 0)).then(|| "NIL".to_owned());
            }
            Target::Constant { db, pointer } => (db, pointer),
        };
        let area = match (pointer.area(), db) {
            _ if Pointer::new(pointer.area(), pointer.offset()) != pointer => return None,
            (Area::CallerLocal, 0) => Area::Local,
            (Area::Data, _) | (Area::Input | Area::Output | Area::Flag | Area::Peripheral, 0) => {
                pointer.area()
            }
            _ => return None,
        };
        let address = Address {
            db: Some(db).filter(|&db| db > 0),
            ..Address::new(area, pointer.offset(), Width::Bit)
        };
        let has_variables = area == Area::Local || address.db.is_some();
        let variable = has_variables.then(|| self.scope.variable(address, is_wanted)).flatten();
        variable.or_else(|| match formal.shape.is_complex() {
            true => self.whole_block(address, formal),
            false => pointer_constant(address, header),
        })
    }

    fn whole_block(&self, address: Address, formal: &Member) -> Option<String> {
        let id = BlockKind::Db.numbered(address.db.filter(|_| address.offset == Offset(0))?);
        let has_no_gap = |data: &&crate::interface::Structure| data.parameters().next().is_none();
        let data = self.scope.directory.data_of(id).filter(has_no_gap)?;
        data.is_like(formal.shape.structure()?).then(|| self.scope.block(id))
    }
}

/// The first two words of an ANY to a variable. A structure counts as bytes.
fn any_header(shape: &Shape) -> Option<(u32, u32)> {
    let (ty, count) = match shape {
        Shape::Simple(ty) => (*ty, 1),
        Shape::Array(bounds, element)
            if let (Some(ty), [bounds]) = (element.elementary(), &bounds[..]) =>
        {
            (ty.into(), bounds.count() as u32)
        }
        Shape::Struct(structure) => (Elementary::Byte.into(), structure.bits / 8),
        _ => return None,
    };
    Some((0x1000 | u32::from(ty.any_code()?), count))
}

fn pointer_constant(address: Address, header: Option<(u32, u32)>) -> Option<String> {
    let start = match address.area {
        Area::Peripheral => format!("P#P {}", address.offset),
        _ => format!("P#{}", spell_address(address)),
    };
    let Some((code, count)) = header else { return Some(start) };
    let ty = Type::from_any_code(code as u8)
        .filter(|ty| code >> 8 == 0x10 && !matches!(ty, Type::Number(_)))?;
    Some(format!("{start} {} {count}", ty.keyword()))
}
