//! The functions of `rootle_jit.h`: IR in, function pointers out.
//!
//! It depends on `rootle-compiler`, and reaches the runtime only through `rootle.h`, so it uses
//! whichever copy the host has. `docs/jit.md` has an example that runs.
//!
//! | module | job |
//! |---|---|
//! | `jit` | one module's way from IR to running code, and out again |
//! | `compiler_process` | the `rootle` command that compiles, where LLVM may crash |
//! | `object_file`, `static_tls` | reading and editing what that gives |
//! | `modules`, `process_symbols` | what each name means, and which module needs which |
//! | `started`, `thread_locals` | the loader's work that ORC leaves undone |
//! | `debugger`, `perf_map` | names for gdb and perf |

mod compiler_process;
mod debugger;
mod jit;
mod last_error;
mod modules;
mod object_file;
mod perf_map;
mod process_symbols;
mod runtime;
mod started;
mod static_tls;
mod thread_locals;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance_mut, without_provenance_mut};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use self::jit::Jit;
use self::last_error::LastError;
use self::modules::Ticket;

/// Why `rootle_jit_new` returned null.
static WITHOUT_JIT: LastError = LastError::new();

/// A `rootle_jit_module *` is its ticket, so one that is stale does no harm.
type RawModule = *mut c_void;

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_new(flags: *const *const c_char) -> *const Jit {
    // SAFETY: the program gave null, or strings that end with a null.
    let flag = |index| unsafe { text(flags.wrapping_add(index).as_ref().copied()?, "").ok() };
    let flags = (0..).map_while(flag).map(CStr::to_owned).collect();
    WITHOUT_JIT.keep(Jit::new(flags)).map_or(null(), Arc::into_raw)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_add(jit: Option<&Jit>, ir: *const u8, bytes: usize) -> RawModule {
    // SAFETY: the program gave that many bytes.
    raw(attempt(jit, |jit| jit.add(unsafe { source(ir, bytes) }?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_compile(
    jit: Option<&Jit>,
    ir: *const u8,
    bytes: usize,
    start: *const c_char,
    object: *mut *const u8,
    object_bytes: *mut usize,
) -> RawModule {
    raw(attempt(jit, |jit| {
        ensure!(!object.is_null() && !object_bytes.is_null(), "there is nowhere to put the object");
        // SAFETY: the program gave that many bytes, a string, and two variables.
        unsafe {
            let start = text(start, "the start function's name")?.to_str()?;
            let (ticket, compiled) = jit.compile_for_host(source(ir, bytes)?, start)?;
            object.write(compiled.cast());
            object_bytes.write(compiled.len());
            Ok(ticket)
        }
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_define(jit: Option<&Jit>, name: *const c_char, to: *mut c_void) {
    // SAFETY: the program gave a string.
    attempt(jit, |jit| jit.define(unsafe { text(name, "the name") }?, to.expose_provenance()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_lookup(jit: Option<&Jit>, name: *const c_char) -> *mut c_void {
    // SAFETY: the program gave a string.
    let address = attempt(jit, |jit| jit.look_up(unsafe { text(name, "the name") }?));
    address.map_or(null_mut(), with_exposed_provenance_mut)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_remove(module: RawModule) {
    // SAFETY: the program has done with the module's code.
    unsafe { jit::remove(Ticket(module.addr() as u64)) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_jit_error(jit: Option<&Jit>) -> *const c_char {
    jit.map_or(&WITHOUT_JIT, |jit| &jit.last_error).message()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_jit_free(jit: *const Jit) {
    if !jit.is_null() {
        // SAFETY: it came from `rootle_jit_new`, and the program has done with it and its code.
        unsafe { Arc::from_raw(jit).end() };
    }
}

/// With no JIT, the error that `rootle_jit_new` left stays the one to read.
fn attempt<T>(jit: Option<&Jit>, action: impl FnOnce(&Jit) -> Result<T>) -> Option<T> {
    jit.and_then(|jit| jit.last_error.keep(action(jit)))
}

fn raw(ticket: Option<Ticket>) -> RawModule {
    ticket.map_or(null_mut(), |ticket| without_provenance_mut(ticket.0 as usize))
}

/// # Safety
/// `start` must be null, or a string that outlives the result.
unsafe fn text<'a>(start: *const c_char, what: &str) -> Result<&'a CStr> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }).context(format!("{what} is NULL"))
}

/// # Safety
/// `start` must be null, or lead to that many bytes that outlive the result.
unsafe fn source<'a>(start: *const u8, bytes: usize) -> Result<&'a [u8]> {
    ensure!(!start.is_null(), "the IR is NULL");
    ensure!(isize::try_from(bytes).is_ok(), "the IR cannot be {bytes} bytes long");
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(start, bytes) })
}
