//! The machines that objects can be built for.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use target_lexicon::{Architecture, DeploymentTarget, OperatingSystem, Triple};

use crate::{Options, Target};

/// Each triple, and the CPU that its objects assume.
pub const TARGETS: [(&str, &str); 6] = [
    ("x86_64-unknown-linux-gnu", "x86-64-v2"),
    ("x86_64-pc-windows-msvc", "x86-64-v2"),
    ("x86_64-apple-darwin", "x86-64-v2"),
    ("aarch64-unknown-linux-gnu", "Armv8.0-A"),
    ("aarch64-apple-darwin", "Armv8.0-A"),
    ("riscv64gc-unknown-linux-gnu", "RV64GC"),
];

/// Apple's linker wants to know the oldest system that an object runs on.
pub(super) const OLDEST_MACOS: u16 = 11;

pub fn triple(target: &Target) -> Result<Triple, String> {
    let mut triple = match target {
        Target::Named(name) => name.parse().unwrap_or_else(|_| Triple::unknown()),
        _ => Triple::host(),
    };
    let is_apple = triple.operating_system.is_like_darwin();
    let is_supported = match triple.architecture {
        Architecture::X86_64 if triple.operating_system == OperatingSystem::Windows => true,
        Architecture::X86_64 | Architecture::Aarch64(_) if is_apple => true,
        Architecture::X86_64 | Architecture::Aarch64(_) | Architecture::Riscv64(_) => {
            triple.operating_system == OperatingSystem::Linux
        }
        _ => false,
    };
    if !is_supported
        || triple.endianness() != Ok(target_lexicon::Endianness::Little)
        || triple.pointer_width().map(|width| width.bits()) != Ok(64)
    {
        let name = if let Target::Named(name) = target { name.clone() } else { triple.to_string() };
        return Err(format!(
            "there is no native code for `{name}`; the targets are bytecode, {}",
            TARGETS.map(|(triple, _)| triple).join(", ")
        ));
    }
    if is_apple {
        let oldest = DeploymentTarget { major: OLDEST_MACOS, minor: 0, patch: 0 };
        triple.operating_system = OperatingSystem::MacOSX(Some(oldest));
    }
    Ok(triple)
}

/// A named target assumes only its baseline CPU.
pub fn uses_avx2(target: &Target) -> bool {
    *target == Target::Host && stlc_runtime::host_has_avx2()
}

pub(super) fn isa(options: &Options) -> Result<OwnedTargetIsa, String> {
    let triple = triple(&options.target)?;
    let mut flags = settings::builder();
    let values = [
        // After our own passes, Cranelift's make the code slower. ARCHITECTURE.md says why.
        ("opt_level", "none"),
        ("enable_verifier", if options.verify { "true" } else { "false" }),
        ("is_pic", "true"),
        ("unwind_info", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    values
        .into_iter()
        .try_for_each(|(name, value)| flags.set(name, value))
        .map_err(|error| error.to_string())?;
    let is_x86 = triple.architecture == Architecture::X86_64;
    let mut builder = isa::lookup(triple).map_err(|error| error.to_string())?;
    if is_x86 {
        // Without SSE4.1, rounding would call the C library.
        builder.enable("x86-64-v2").map_err(|error| error.to_string())?;
    }
    if uses_avx2(&options.target) {
        for feature in ["has_avx", "has_avx2", "has_bmi1", "has_bmi2"] {
            builder.enable(feature).map_err(|error| error.to_string())?;
        }
    }
    builder.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}
