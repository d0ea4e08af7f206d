//! Tags, memory and terminals.

use std::ffi::c_char;

use stlc_runtime::data::{Address, Area, Offset, Value, Width};
use stlc_runtime::{Tag, TagPlace};

use crate::{Error, STLC_ERROR, STLC_OK, StlcCpu, bytes_at, given, guard, text_at};

/// A write to an input goes to its terminal too, and so stays.
pub const STLC_INPUTS: u16 = 0;
pub const STLC_OUTPUTS: u16 = 1;
pub const STLC_FLAGS: u16 = 2;
pub const STLC_DATA_BLOCK: u16 = 3;
pub const STLC_INPUT_TERMINALS: u16 = 4;
pub const STLC_OUTPUT_TERMINALS: u16 = 5;

/// By the constants above.
const AREAS: [(Area, bool); 6] = [
    (Area::Input, false),
    (Area::Output, false),
    (Area::Flag, false),
    (Area::Data, false),
    (Area::Peripheral, false),
    (Area::Peripheral, true),
];

/// Some bits of a CPU's memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct StlcTag {
    pub area: u16,
    pub data_block: u16,
    pub byte: u16,
    pub bit: u16,
    /// 1, 8, 16 or 32 for stlc_get and stlc_set. Any multiple of 8 for stlc_read and stlc_write.
    pub bits: u32,
}

impl StlcTag {
    fn address(self, width: Width) -> Result<Address, Error> {
        let &(area, is_output) = AREAS.get(usize::from(self.area)).ok_or(Error::NoSuchArea)?;
        let offset = Offset::of_byte(self.byte.into()) + Offset(u32::from(self.bit % 8));
        Ok(Address {
            area,
            is_output,
            db: (area == Area::Data).then_some(self.data_block),
            offset,
            width,
        })
    }

    fn value_address(self) -> Result<Address, Error> {
        let width = [Width::Bit, Width::Byte, Width::Word, Width::DWord]
            .into_iter()
            .find(|width| width.bits() == self.bits);
        self.address(width.ok_or(Error::NoSuchWidth)?)
    }
}

/// Finds anything in I, Q, M, P or a data block that STL can name, such as `"Recipe".speed[2]`.
///
/// # Safety
/// `name` is NULL, or a string in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_find_tag(
    cpu: Option<&StlcCpu>,
    name: *const c_char,
    found: Option<&mut StlcTag>,
) -> i32 {
    guard(STLC_ERROR, || {
        // SAFETY: the caller's promise.
        let name = given(unsafe { text_at(name) })?;
        let cpu = &given(cpu)?.cpu;
        let tag = cpu.program().image().tags.resolve(&name)?;
        let TagPlace::Memory(address) = cpu.read(&tag).and(Ok(tag.place))? else {
            return Err(Error::NotInMemory(name.into()));
        };
        *given(found)? = StlcTag {
            area: AREAS
                .iter()
                .position(|&area| {
                    area == (address.area, address.is_output && address.area == Area::Peripheral)
                })
                .unwrap_or(3) as u16,
            data_block: address.db.unwrap_or(0),
            byte: address.offset.byte() as u16,
            bit: address.offset.bit() as u16,
            bits: tag.ty.width().map_or(8 * tag.bytes, Width::bits),
        };
        Ok(STLC_OK)
    })
}

/// In the host's byte order. 0 on an error.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_get(cpu: Option<&StlcCpu>, tag: StlcTag) -> u32 {
    guard(0, || {
        let address = tag.value_address()?;
        given(cpu)?.cpu.read_bits(TagPlace::Memory(address)).ok_or(Error::Outside(address))
    })
}

/// Writes plain bits, whatever type is declared. They must fit the tag, signed or unsigned.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_set(cpu: Option<&mut StlcCpu>, tag: StlcTag, value: u32) -> i32 {
    guard(STLC_ERROR, || {
        let address = tag.value_address()?;
        let highest = address.width.mask();
        let is_negative = address.width != Width::Bit && !value <= highest / 2;
        if value > highest && !is_negative {
            return Err(Error::DoesNotFit(value, address));
        }
        given(cpu)?.cpu.write(&Tag::bits_at(address), &Value::Bits(value))?;
        Ok(STLC_OK)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn stlc_get_real(cpu: Option<&StlcCpu>, tag: StlcTag) -> f32 {
    f32::from_bits(stlc_get(cpu, tag))
}

/// Writes the bits of a REAL, whatever type is declared.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_set_real(cpu: Option<&mut StlcCpu>, tag: StlcTag, value: f32) -> i32 {
    stlc_set(cpu, tag, value.to_bits())
}

/// Copies the bytes as the CPU holds them, which is big-endian.
///
/// # Safety
/// `buffer` has room for `tag.bits / 8` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_read(cpu: Option<&StlcCpu>, tag: StlcTag, buffer: *mut u8) -> i32 {
    guard(STLC_ERROR, || {
        let (address, buffer) = (tag.address(Width::Byte)?, given(std::ptr::NonNull::new(buffer))?);
        let bytes =
            given(cpu)?.cpu.read_bytes(address, tag.bits / 8).ok_or(Error::Outside(address))?;
        // SAFETY: the caller promises the room, and can hold no pointer into the CPU's memory.
        unsafe { buffer.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(STLC_OK)
    })
}

/// # Safety
/// `bytes` points to `tag.bits / 8` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_write(
    cpu: Option<&mut StlcCpu>,
    tag: StlcTag,
    bytes: *const u8,
) -> i32 {
    guard(STLC_ERROR, || {
        // SAFETY: the caller's promise.
        let (address, bytes) =
            (tag.address(Width::Byte)?, unsafe { bytes_at(bytes, tag.bits as usize / 8) }?);
        given(cpu)?.cpu.write_bytes(address, bytes).map(|()| STLC_OK).ok_or(Error::Outside(address))
    })
}
