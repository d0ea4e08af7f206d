//! CPUs with other settings than their program was built with.

use std::ffi::c_char;

use stlc_runtime::settings::{Document, HOST_KEYS, Overrides};
use stlc_runtime::{CpuConfig, Program};

use crate::{Error, StlcCpu, StlcProgram, given, guard, text_at};

fn overridden(program: &Program, text: &str) -> Result<CpuConfig, Error> {
    let mut document = Document::parse(text);
    let overrides = Overrides::take_from(&mut document);
    HOST_KEYS.into_iter().for_each(|key| document.skip(key));
    if let Some(error) = document.finish().into_iter().min_by_key(|error| error.span.start) {
        let line = text.bytes().take(error.span.start).filter(|&byte| byte == b'\n').count() + 1;
        return Err(Error::BadSetting { line, error });
    }
    let built = &program.image().settings;
    let mut settings = built.clone();
    overrides.apply(&mut settings);
    match settings.needing_compilation(built) {
        Some(setting) => Err(Error::BuiltAlready(setting.key)),
        None => Ok(settings.cpu),
    }
}

/// A CPU in STOP. `settings` is the text of an stlc.toml, such as "clock-byte = 100", which wins over what
/// the program was built with. A setting that would need compiling is refused. NULL on an error.
///
/// # Safety
/// `settings` is NULL, or a string in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_cpu_create_with(
    program: Option<&StlcProgram>,
    settings: *const c_char,
) -> Option<Box<StlcCpu>> {
    guard(None, || {
        let program = &given(program)?.0;
        // SAFETY: the caller's promise.
        let text = unsafe { text_at(settings) }.unwrap_or_default();
        StlcCpu::new(program, overridden(program, &text)?).map(Some)
    })
}
