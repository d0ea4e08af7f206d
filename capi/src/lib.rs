//! The runtime for C. `stlc.h` is generated from these files, comments included.
//!
//! A null program or CPU is an error. Every other pointer must be valid for what its function says.

#![allow(unsafe_code)]

mod error;
pub mod memory;
pub mod settings;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use stlc_runtime::data::Micros;
use stlc_runtime::data::time::Moment;
use stlc_runtime::{Cpu, CpuConfig, Halt, HaltKind, Program, Restart};

use error::Error;

/// A loaded program, which any number of CPUs and threads can share.
pub struct StlcProgram(Program);

/// One CPU. Only one thread may use it at a time.
pub struct StlcCpu {
    cpu: Cpu,
    fault: Option<CString>,
}

impl StlcCpu {
    fn new(program: &Program, config: CpuConfig) -> Result<Box<Self>, Error> {
        Ok(Box::new(Self { cpu: Cpu::new(program, config)?, fault: None }))
    }
}

pub const STLC_OK: i32 = 0;
/// The call was wrong. See stlc_last_error.
pub const STLC_ERROR: i32 = 1;
/// A fault stopped the CPU. See stlc_last_fault.
pub const STLC_FAULT: i32 = 3;
/// The program stopped the CPU with SFC 46.
pub const STLC_STOPPED: i32 = 4;

const UNIX_MS_AT_1990: i64 = 631_152_000_000;

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Turns an error or a panic into `failed` and the thread's last error.
fn guard<T>(failed: T, call: impl FnOnce() -> Result<T, Error>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(Error::Panicked));
    outcome.unwrap_or_else(|reason| {
        LAST_ERROR.set(c_text(&reason.to_string()));
        failed
    })
}

fn given<T>(pointer: Option<T>) -> Result<T, Error> {
    // `ok_or` would build the error and drop it again, in every scan.
    let Some(given) = pointer else { return Err(Error::Null) };
    Ok(given)
}

/// # Safety
/// `start` is null, or points to `length` readable bytes.
unsafe fn bytes_at<'a>(start: *const u8, length: usize) -> Result<&'a [u8], Error> {
    // SAFETY: it is not null, and the caller promises the rest.
    given((!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, length) }))
}

/// # Safety
/// `start` is null, or points to a string that ends in a zero.
unsafe fn text_at<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: it is not null, and the caller promises the rest.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

fn run(cpu: Option<&mut StlcCpu>, program: impl FnOnce(&mut Cpu) -> Result<(), Halt>) -> i32 {
    guard(STLC_ERROR, || {
        let own = given(cpu)?;
        let Err(halt) = program(&mut own.cpu) else { return Ok(STLC_OK) };
        own.fault = Some(c_text(&halt.to_string()));
        Ok(if halt.kind == HaltKind::Stop { STLC_STOPPED } else { STLC_FAULT })
    })
}

/// Why this thread's last failed call failed. It is valid until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|text| text.as_ptr())
}

/// Loads the contents of a file that `stlc build` wrote. NULL on an error.
///
/// # Safety
/// `bytes` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_program_load(
    bytes: *const u8,
    length: usize,
) -> Option<Box<StlcProgram>> {
    guard(None, || {
        // SAFETY: the caller's promise.
        let program = Program::load(unsafe { bytes_at(bytes, length) }?);
        Ok(Some(Box::new(StlcProgram(program?))))
    })
}

/// The program of an object that is linked in. NULL on an error.
///
/// # Safety
/// The arguments are the two symbols of one object that `stlc build` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_program_linked(
    run: Option<unsafe extern "C" fn(*mut u8, u32) -> u32>,
    image: *const u8,
) -> Option<Box<StlcProgram>> {
    guard(None, || {
        let (run, image) = (given(run)?, given(Some(image).filter(|image| !image.is_null()))?);
        // SAFETY: the caller's promise.
        let program = unsafe { Program::linked(run, image) };
        Ok(Some(Box::new(StlcProgram(program?))))
    })
}

/// CPUs that were made from it go on working.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_program_destroy(program: Option<Box<StlcProgram>>) {
    drop(program);
}

/// A CPU in STOP, with the settings that the program was built with. A cycle time other than 0
/// replaces theirs. NULL on an error.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_cpu_create(
    program: Option<&StlcProgram>,
    cycle_time_us: u64,
) -> Option<Box<StlcCpu>> {
    guard(None, || {
        let program = &given(program)?.0;
        let mut config = program.image().settings.cpu.clone();
        if cycle_time_us != 0 {
            config.cycle_time = Micros(cycle_time_us);
        }
        StlcCpu::new(program, config).map(Some)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn stlc_cpu_destroy(cpu: Option<Box<StlcCpu>>) {
    drop(cpu);
}

/// Goes to RUN, with the kind of restart that the settings name.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_start(cpu: Option<&mut StlcCpu>) -> i32 {
    run(cpu, Cpu::start)
}

/// Runs the startup OB, and goes to RUN.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_restart(cpu: Option<&mut StlcCpu>, is_cold: bool) -> i32 {
    run(cpu, |cpu| cpu.restart(if is_cold { Restart::Cold } else { Restart::Warm }))
}

/// One scan in virtual time. In STOP only the clock moves.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_scan(cpu: Option<&mut StlcCpu>) -> i32 {
    run(cpu, Cpu::scan)
}

/// Runs the interrupts that are due before a time of your own clock. Call it before you write that
/// time's inputs and call stlc_scan_at, so that no earlier interrupt sees them.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_advance_to(cpu: Option<&mut StlcCpu>, time_us: u64) -> i32 {
    run(cpu, |cpu| cpu.advance_to(Micros(time_us), || true).map(drop))
}

/// One scan at a time of your own clock, counted from the CPU's creation. The CPU's clock never goes back.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_scan_at(cpu: Option<&mut StlcCpu>, time_us: u64) -> i32 {
    run(cpu, |cpu| cpu.scan_at(Micros(time_us)))
}

/// Sets what SFC 1 reads, in milliseconds since 1970.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_set_date(cpu: Option<&mut StlcCpu>, unix_ms: i64) -> i32 {
    guard(STLC_ERROR, || {
        let moment = Some(Moment(unix_ms.saturating_sub(UNIX_MS_AT_1990)))
            .filter(|moment| moment.fits_date_and_time());
        given(cpu)?.cpu.set_date_and_time(moment.ok_or(Error::DateOutOfRange)?);
        Ok(STLC_OK)
    })
}

/// Why and where the CPU last stopped, or NULL. It is valid until the CPU next runs or is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_last_fault(cpu: Option<&StlcCpu>) -> *const c_char {
    cpu.and_then(|own| own.fault.as_ref()).map_or(std::ptr::null(), |text| text.as_ptr())
}

/// How many errors the error OBs have taken.
#[unsafe(no_mangle)]
pub extern "C" fn stlc_survived_errors(cpu: Option<&StlcCpu>) -> u64 {
    cpu.map_or(0, |own| own.cpu.error_tally().0)
}

/// Gives the size of the CPU's whole state, and writes it if it fits. 0 on an error.
///
/// # Safety
/// `buffer` is NULL, or has room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_save(
    cpu: Option<&StlcCpu>,
    buffer: *mut u8,
    capacity: usize,
) -> usize {
    guard(0, || {
        let state = given(cpu)?.cpu.save();
        if !buffer.is_null() && state.len() <= capacity {
            // SAFETY: the caller promises the room, and `state` is our own allocation.
            unsafe { buffer.copy_from_nonoverlapping(state.as_ptr(), state.len()) };
        }
        Ok(state.len())
    })
}

/// Takes what stlc_save wrote for a CPU of the same built program.
///
/// # Safety
/// `state` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stlc_restore(
    cpu: Option<&mut StlcCpu>,
    state: *const u8,
    length: usize,
) -> i32 {
    guard(STLC_ERROR, || {
        // SAFETY: the caller's promise.
        let state = unsafe { bytes_at(state, length) }?;
        given(cpu)?.cpu.restore(state)?;
        Ok(STLC_OK)
    })
}
