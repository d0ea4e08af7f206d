//! Operands in words. An address gets its name wherever that name means exactly the address.

use stlc_runtime::data::{Address, Area, BlockId, BlockKind, Elementary, Offset, Type, Width};

use super::directory::Directory;
use super::literals;
use crate::interface::{Interface, Member, Shape, spell};
use crate::mc7::{Operand, Register};

pub(super) type IsWanted<'a> = &'a dyn Fn(&Shape) -> bool;

/// The block whose code is being listed.
pub(super) struct Scope<'a> {
    pub directory: &'a Directory<'a>,
    pub kind: BlockKind,
    pub is_code_version_1: bool,
    pub interface: &'a Interface,
}

fn letters(area: Option<Area>, width: Width, is_output: bool) -> String {
    let prefix = match area {
        Some(Area::Peripheral) if is_output => "PQ",
        Some(Area::Peripheral) => "PI",
        area => area.map_or("", Area::letters),
    };
    let bit_letter = if area.is_some_and(Area::is_data_block) { "X" } else { "" };
    format!("{prefix}{}", [bit_letter, "B", "W", "D"][width as usize])
}

pub(super) fn spell_address(address: Address) -> String {
    let db = address.db.map_or(String::new(), |number| format!("DB{number}."));
    let letters = letters(Some(address.area), address.width, address.is_output);
    match address.width {
        Width::Bit => format!("{db}{letters} {}", address.offset),
        _ => format!("{db}{letters} {}", address.offset.byte()),
    }
}

pub(super) fn of_width(width: Width) -> impl Fn(&Shape) -> bool {
    move |shape| shape.elementary().is_some_and(|ty| ty.width() == width)
}

impl Scope<'_> {
    pub fn parameter(&self, position: usize) -> &Member {
        &self.interface.data.members[position]
    }

    pub fn block(&self, id: BlockId) -> String {
        self.directory.symbols.of_block(id).map_or(id.to_string(), |symbol| format!("\"{symbol}\""))
    }

    /// One of the FB's own, at this offset from AR2.
    pub fn own_variable(&self, offset: Offset, is_wanted: IsWanted) -> Option<String> {
        let data = Some(&self.interface.data).filter(|_| self.kind == BlockKind::Fb)?;
        Some(format!("#{}", data.find(offset.0, is_wanted)?))
    }

    pub fn variable(&self, address: Address, is_wanted: IsWanted) -> Option<String> {
        match (address.area, address.db) {
            (_, Some(number)) => {
                let id = BlockKind::Db.numbered(number);
                let path = self.directory.data_of(id)?.find(address.offset.0, is_wanted)?;
                let symbol = self.directory.symbols.of_block(id);
                Some(
                    symbol.map_or(format!("DB{number}.{path}"), |symbol| {
                        format!("\"{symbol}\".{path}")
                    }),
                )
            }
            (Area::Local, _) => {
                Some(format!("#{}", self.interface.temporaries.find(address.offset.0, is_wanted)?))
            }
            (Area::Instance, _) if self.is_code_version_1 => {
                self.own_variable(address.offset, is_wanted)
            }
            _ => {
                let (symbol, ty) = self.directory.symbols.of_address(address)?;
                is_wanted(&Shape::Simple(ty.into())).then(|| format!("\"{symbol}\""))
            }
        }
    }

    pub fn address(&self, address: Address) -> String {
        self.variable(address, &of_width(address.width)).unwrap_or_else(|| spell_address(address))
    }

    /// Between the brackets of a call, DI and AR2 may be the callee's, and a name would mislead.
    pub fn operand(&self, mnemonic: &str, operand: Operand, has_own_instance: bool) -> String {
        let opens_instance = mnemonic == "OPNDI";
        match operand {
            Operand::None | Operand::Jump(_) => String::new(),
            Operand::Word(word) => word.to_owned(),
            Operand::Constant(bits, width, style) => {
                literals::operand(bits, width, style, self.directory.symbols.code_page)
            }
            Operand::Address(address) if address.area == Area::Instance && !has_own_instance => {
                spell_address(address)
            }
            Operand::Address(address) => self.address(address),
            Operand::MemoryIndirect { access, pointer } => {
                format!(
                    "{} [{}]",
                    letters(Some(access.area), access.width, access.is_output),
                    self.address(pointer)
                )
            }
            Operand::RegisterIndirect { area, width, register, offset } => {
                let is_own = area == Some(Area::Instance)
                    && register == Register::Ar2
                    && !self.is_code_version_1;
                let name = (is_own && has_own_instance)
                    .then(|| self.own_variable(offset, &of_width(width)));
                name.flatten().unwrap_or_else(|| {
                    let letters = letters(area, width, mnemonic == "T");
                    format!("{letters} [AR{},P#{offset}]", register as u8).trim_start().to_owned()
                })
            }
            Operand::Numbered(id) if opens_instance => format!("DI {}", id.number),
            Operand::Numbered(id) => self.block(id),
            Operand::Computed(_, holder) if opens_instance => {
                format!("DI [{}]", self.address(holder))
            }
            Operand::Computed(kind, holder) => format!("{kind} [{}]", self.address(holder)),
            Operand::Parameter(position) => format!("#{}", spell(&self.parameter(position).name)),
            Operand::ParameterPointer(position) => {
                format!("P##{}", spell(&self.parameter(position).name))
            }
        }
    }

    /// One entry of a function's parameter list.
    pub fn list_entry(&self, pointer: u32, formal: Option<&Member>) -> String {
        match formal.map(|formal| &formal.shape) {
            Some(Shape::Simple(Type::Number(kind))) if pointer & 0xFFFF == 0 => {
                self.block(kind.numbered((pointer >> 16) as u16))
            }
            _ => literals::pointer(pointer)
                .filter(|_| pointer >> 31 == 1)
                .unwrap_or_else(|| literals::hex(pointer, Width::DWord)),
        }
    }
}

/// Whether the compiler takes a variable of one type for a parameter of another.
pub(super) fn suits(shape: &Shape, formal: Elementary) -> bool {
    use Elementary::{DWord, Real, S5Time, Word};
    shape.elementary().is_some_and(|own| {
        let types = [own, formal];
        let is_raw = types.iter().any(|ty| matches!(ty, Word | DWord));
        own.width() == formal.width()
            && (own == formal || is_raw || !types.iter().any(|ty| matches!(ty, Real | S5Time)))
    })
}
