//! The in-process loader and the call boundary. All of the runtime's `unsafe` is here.
//!
//! The compiler resolves calls inside the text section, so code is only copied into executable
//! memory. The unwind data that follows it there is all that needs relocating.

#![allow(unsafe_code)]

mod executable;
mod mark;
mod module;
mod unwinder;

use object::{Architecture, BinaryFormat, FileKind, Object, ObjectSection, ObjectSymbol};

use crate::image::{self, Image};
use crate::machine::{Halted, Machine};
use crate::program::Code;
use crate::{LoadError, Program, abi};
use mark::MARK_BYTES;
pub use mark::Mark;
pub(crate) use mark::MarkLease;
use module::Module;
use unwinder::Registered;

type Entry = unsafe extern "C" fn(context: *mut u8, function: u32) -> u32;
type Request =
    unsafe extern "C" fn(machine: *mut Machine, site: u32, a: u32, b: u32, c: u32) -> i64;

/// Machine code in executable memory.
#[derive(Debug)]
pub(crate) struct Text {
    entry: Entry,
    _mapping: Option<Registered>,
}

pub(crate) fn is_object(bytes: &[u8]) -> bool {
    matches!(FileKind::parse(bytes), Ok(FileKind::Elf64 | FileKind::MachO64 | FileKind::Coff))
}

/// The architecture and the object format that mean this host's instructions and calling convention.
fn host() -> Option<(Architecture, BinaryFormat)> {
    #[cfg(target_arch = "x86_64")]
    if !(is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")) {
        return None;
    }
    Some(match (std::env::consts::ARCH, std::env::consts::OS) {
        ("x86_64", "linux") => (Architecture::X86_64, BinaryFormat::Elf),
        ("x86_64", "macos") => (Architecture::X86_64, BinaryFormat::MachO),
        ("x86_64", "windows") => (Architecture::X86_64, BinaryFormat::Coff),
        ("aarch64", "linux") => (Architecture::Aarch64, BinaryFormat::Elf),
        ("aarch64", "macos") => (Architecture::Aarch64, BinaryFormat::MachO),
        _ => return None,
    })
}

/// AVX2, and the BMI instructions that came with it.
pub fn host_has_avx2() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
        }
        _ => false,
    }
}

fn require_instructions(image: &Image) -> Result<(), LoadError> {
    if image.needs_avx2 && !host_has_avx2() {
        return Err(LoadError::OtherMachine("a CPU with AVX2".to_owned()));
    }
    Ok(())
}

pub(crate) fn host_is_supported() -> bool {
    host().is_some()
}

/// The bytes from an exported symbol to the end of its section.
fn bytes_at<'a>(file: &object::File<'a>, suffix: &str) -> Option<&'a [u8]> {
    let symbol = file.symbols().find(|symbol| {
        symbol.is_global() && symbol.name().is_ok_and(|name| name.ends_with(suffix))
    })?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    section.data().ok()?.get(symbol.address().checked_sub(section.address())? as usize..)
}

pub(crate) fn image(bytes: &[u8]) -> Result<Image, LoadError> {
    let file = object::File::parse(bytes).or(Err(LoadError::NotAProgram))?;
    image::unseal(image::MAGIC, bytes_at(&file, abi::IMAGE_SUFFIX).ok_or(LoadError::NotAProgram)?)
}

impl Program {
    /// The program of an object that the system's linker has linked in.
    ///
    /// # Safety
    /// `entry` and `image` are the two symbols of one object that the compiler wrote.
    pub unsafe fn linked(entry: Entry, image: *const u8) -> Result<Self, LoadError> {
        // SAFETY: an image starts with its header, whose third cell is the length of what follows.
        let sealed = unsafe {
            let length = u32::from_le_bytes(image.add(8).cast::<[u8; 4]>().read());
            std::slice::from_raw_parts(image, image::HEADER_BYTES + length as usize)
        };
        let image: Image = image::unseal(image::MAGIC, sealed)?;
        image.verify().map_err(LoadError::Damaged)?;
        require_instructions(&image)?;
        Ok(Self::new(image, Code::Native(Text { entry, _mapping: None }), image::checksum(sealed)))
    }
}

pub(crate) fn load(bytes: &[u8], image: &Image) -> Result<Text, LoadError> {
    let file = object::File::parse(bytes).or(Err(LoadError::NotAProgram))?;
    let (target, checksum) = image.native.clone().ok_or(LoadError::NotAProgram)?;
    if host() != Some((file.architecture(), file.format())) {
        return Err(LoadError::OtherMachine(target));
    }
    require_instructions(image)?;
    let module = bytes_at(&file, abi::ENTRY_SUFFIX)
        .and_then(|code| Module::link(&file, code))
        .filter(|module| module.checksum == checksum)
        .ok_or(LoadError::Damaged("machine code"))?;
    let mapping = executable::map(&module.bytes)
        .map_err(|error| LoadError::NoExecutableMemory(error.to_string()))?;
    // SAFETY: the mapping starts with the entry point, which the compiler generated with this
    // signature for this host, and it lives as long as the pointer does.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(mapping.as_ptr()) };
    // SAFETY: the compiler wrote the table for this host, and `link` has relocated it.
    let mapping = unsafe { Registered::new(mapping, module.unwind_table) };
    Ok(Text { entry, _mapping: Some(mapping) })
}

impl Text {
    pub(crate) fn run(&self, function: u32, machine: &mut Machine) -> Result<(), Halted> {
        machine.memory.reserve_exact(MARK_BYTES);
        let context = machine.memory.as_mut_ptr();
        // SAFETY: the code touches only the arena of the image that came with it, and the mark. They
        // are the machine's, which never reallocates them while code runs. Every arena starts with room for the two pointers,
        // and nothing else uses the machine meanwhile.
        let has_halted = unsafe {
            context.add(abi::REQUEST_OFFSET as usize).cast::<Request>().write_unaligned(request);
            context.add(abi::HOST_OFFSET as usize).cast::<*mut Machine>().write_unaligned(machine);
            (self.entry)(context, function)
        };
        if has_halted == 0 { Ok(()) } else { Err(Halted) }
    }
}

unsafe extern "C" fn request(machine: *mut Machine, site: u32, a: u32, b: u32, c: u32) -> i64 {
    // SAFETY: `run` stored this pointer from an exclusive borrow that lasts until the code returns,
    // and the code is waiting for this call.
    let machine = unsafe { &mut *machine };
    machine.request(site, [a, b, c]).map_or(-1, i64::from)
}
