//! Leads from a place in one version's arena to its address, its name, and its place in another version.

use std::collections::{BTreeMap, BTreeSet};

use stlc_runtime::abi::Extent;
use stlc_runtime::data::{Address, Area, BlockKind, Offset, Width};
use stlc_runtime::image::Image;
use stlc_runtime::{Cpu, SymbolTarget, Tag, TagPlace};

/// Addresses of single bits. An input or an output is in the process image, if that reaches so far.
pub(crate) type BitSet = BTreeSet<Address>;

pub(super) fn bits_from(first: Address, count: u32) -> impl Iterator<Item = Address> + Clone {
    (0..count).map(move |bit| Address {
        offset: first.offset + Offset(bit),
        width: Width::Bit,
        ..first
    })
}

pub(super) fn bits_of(address: Address) -> impl Iterator<Item = Address> + Clone {
    bits_from(address, address.width.bits())
}

pub(crate) struct Atlas<'a> {
    pub cpu: &'a Cpu,
    image: &'a Image,
    /// By where each starts in the arena, with its first bit.
    regions: BTreeMap<u32, (Extent, Address)>,
    symbols: BTreeMap<Address, &'a str>,
    block_symbols: BTreeMap<u16, &'a str>,
    /// A checksum of each data block's.
    declarations: BTreeMap<u16, u64>,
}

impl<'a> Atlas<'a> {
    pub fn new(cpu: &'a Cpu) -> Self {
        let image = cpu.program().image();
        let (layout, first) = (&image.layout, |area| Address::new(area, Offset(0), Width::Bit));
        let areas = [
            (layout.inputs, first(Area::Input)),
            (layout.outputs, first(Area::Output)),
            (layout.flags, first(Area::Flag)),
            (layout.input_terminals, first(Area::Peripheral)),
            (layout.output_terminals, Address { is_output: true, ..first(Area::Peripheral) }),
        ];
        let linked = image.data_blocks.iter().filter(|block| !block.attributes.unlinked);
        let blocks = linked
            .map(|block| (block.extent(), Address::in_db(block.number, Offset(0), Width::Bit)));
        let regions = areas.into_iter().chain(blocks).filter(|(extent, _)| extent.length > 0);
        let regions = regions.map(|region| (region.0.start, region)).collect();
        let (mut symbols, mut block_symbols) = (BTreeMap::new(), BTreeMap::new());
        for symbol in image.tags.symbols.values() {
            match symbol.target {
                SymbolTarget::Memory(address, _) => _ = symbols.insert(address, &*symbol.name),
                SymbolTarget::Block(id) if id.kind == BlockKind::Db => {
                    _ = block_symbols.insert(id.number, &*symbol.name)
                }
                _ => {}
            }
        }
        let blocks = image.tags.data_block_types.iter();
        let declarations =
            blocks.map(|(&number, &ty)| (number, image.tags.types.checksum(ty))).collect();
        Self { cpu, image, regions, symbols, block_symbols, declarations }
    }

    /// A terminal stays one.
    pub fn address_of(&self, place: u32, bit: u32) -> Option<Address> {
        let (_, &(extent, first)) = self.regions.range(..=place).next_back()?;
        extent.contains(place).then(|| Address {
            offset: Offset::of_byte(place - extent.start) + Offset(bit),
            ..first
        })
    }

    pub fn place_of(&self, address: Address) -> Option<(u32, u32)> {
        Some((self.cpu.locate(address, address.width.bytes())?.start, address.offset.bit()))
    }

    pub(super) fn in_image(&self, address: Address) -> Address {
        let twin = address
            .twin()
            .filter(|&twin| address.area == Area::Peripheral && self.place_of(twin).is_some());
        twin.map_or(address, |twin| Address { is_output: false, ..twin })
    }

    pub fn bits_of_tag(&self, tag: &Tag) -> Vec<Address> {
        let count = tag.ty.width().map_or(8 * tag.bytes, Width::bits);
        let bits = tag.place.address().into_iter().flat_map(|first| bits_from(first, count));
        bits.map(|bit| self.in_image(bit)).collect()
    }

    pub(super) fn is_read_only(&self, address: Address) -> bool {
        let block =
            self.image.data_blocks.binary_search_by_key(&address.db, |block| Some(block.number));
        block.is_ok_and(|index| self.image.data_blocks[index].attributes.read_only)
    }

    /// The elementary variable of a data block that a bit is in.
    pub(super) fn variable_around(&self, bit: Address) -> Option<Address> {
        let (_, ty, rest) = self.image.tags.member_around(bit)?;
        Some(Address { offset: Offset(bit.offset.0 - rest.0), width: ty.width()?, ..bit })
    }

    /// The data block, and the name of the outermost array that a bit is in.
    pub(super) fn array_around(&self, bit: Address) -> Option<(u16, String)> {
        let (mut name, ..) = self.image.tags.member_around(bit)?;
        name.truncate(name.find('[')?);
        Some((bit.db?, name))
    }

    /// It lies between the variables of a data block.
    pub(super) fn is_padding(&self, bit: Address) -> bool {
        let is_declared = |number| {
            self.image
                .tags
                .data_block_types
                .get(&number)
                .is_some_and(|&ty| self.image.tags.types.bits(ty) > bit.offset.0)
        };
        bit.db.is_some_and(is_declared) && self.image.tags.member_around(bit).is_none()
    }

    /// With the name that a test would write.
    pub(super) fn named(&self, address: Address) -> (String, Tag) {
        let tags = &self.image.tags;
        let symbol = [Some(address), address.twin()]
            .into_iter()
            .flatten()
            .find_map(|own| self.symbols.get(&own));
        let member = || {
            let number = address.db?;
            let block = self
                .block_symbols
                .get(&number)
                .map_or(format!("DB{number}"), |symbol| format!("\"{symbol}\""));
            Some(format!("{block}.{}", tags.member_at(address)?))
        };
        let resolved = |name: String| {
            let tag = tags
                .resolve(&name)
                .ok()
                .filter(|tag| tag.place.address().map(|own| self.in_image(own)) == Some(address))?;
            Some((name, tag))
        };
        symbol
            .map(|symbol| format!("\"{symbol}\""))
            .or_else(member)
            .and_then(resolved)
            .unwrap_or_else(|| {
                let is_named = |address: &Address| tags.named_io.binary_search(address).is_ok();
                let terminal = address
                    .twin()
                    .filter(|twin| twin.is_output && is_named(twin) && !is_named(&address));
                let tag = tags.tag_at(terminal.unwrap_or(address));
                (tag.name.clone(), tag)
            })
    }

    /// A member of a data block goes by its name, if the other version has that name. All else goes by its address.
    pub fn counterpart(&self, address: Address, other: &Self) -> Option<Address> {
        if address.db.is_some_and(|number| self.is_declared_alike(number, other)) {
            return other.place_of(address).map(|_| address);
        }
        let is_taken = || other.namesake(address, self).is_some();
        let found = self.namesake(address, other).or_else(|| (!is_taken()).then_some(address))?;
        other.place_of(found).map(|_| found)
    }

    fn is_declared_alike(&self, block: u16, other: &Self) -> bool {
        self.declarations.get(&block) == other.declarations.get(&block)
    }

    fn namesake(&self, address: Address, other: &Self) -> Option<Address> {
        let (name, ty, rest) = self.image.tags.member_around(address)?;
        let tag = other.image.tags.resolve(&format!("%DB{}.{name}", address.db?)).ok()?;
        let TagPlace::Memory(first) = tag.place else { return None };
        let are_alike = self.image.tags.types.bits(ty) == other.image.tags.types.bits(tag.ty);
        are_alike.then_some(Address { offset: first.offset + rest, ..address })
    }
}
