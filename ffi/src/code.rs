//! Registering code: units from `rootle cc`, and what a JIT makes.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;

use rootle_contract::ABI_VERSION;
use rootle_contract::run::RunSpec;
use rootle_contract::unit::UnitSpec;
use rootle_runtime::code::JitCode;
use rootle_runtime::{RUNTIME, fatal};

use crate::arguments::{insist_on, slice};

const HAS_BARRIERS: u64 = 1;

/// `rootle_code`.
type RawCode = usize;

/// `rootle_code_spec`.
#[repr(C)]
struct CodeSpec {
    stack_maps: *const c_void,
    stack_maps_bytes: usize,
    eh_frame: *const c_void,
    eh_frame_bytes: usize,
    flags: u64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_register_unit(key: *const c_void, unit: &UnitSpec) {
    if unit.abi != ABI_VERSION {
        RUNTIME.misuse(format_args!(
            "an object was compiled for version {} of the runtime's ABI, and this is version {ABI_VERSION}: compile it again",
            unit.abi
        ));
    }
    // SAFETY: the unit's destructor removes it before its module is unmapped.
    unsafe { RUNTIME.register_unit(key.addr(), unit, slice(unit.roots, unit.root_count)) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_unregister_unit(key: *const c_void) {
    RUNTIME.unregister_unit(key.addr());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_register_thread_roots(
    unit_key: *const c_void,
    runs: *const RunSpec,
    count: usize,
) {
    // SAFETY: compiled code gave that many runs, in its unit's thread-local variables.
    unsafe { RUNTIME.register_thread_roots(unit_key.addr(), slice(runs, count)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_register_code(spec: *const CodeSpec) -> RawCode {
    insist_on(spec.addr(), "rootle_register_code", "spec");
    // SAFETY: the program gave a description.
    let spec = unsafe { &*spec };
    let code = JitCode {
        stack_maps: addresses(spec.stack_maps, spec.stack_maps_bytes),
        eh_frame: addresses(spec.eh_frame, spec.eh_frame_bytes),
        has_barriers: spec.flags & HAS_BARRIERS != 0,
    };
    // SAFETY: the program keeps both sections until it unregisters them.
    unsafe { RUNTIME.register_jit_code(code) }.unwrap_or_else(|flaw| {
        fatal::warn(format_args!("rootle_register_code refuses the code: {flaw}"));
        0
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_name_code(code: RawCode, object: *const u8, bytes: usize) {
    insist_on(object.addr(), "rootle_name_code", "object");
    // SAFETY: the program gave that many bytes.
    if let Err(flaw) = RUNTIME.name_jit_code(code, unsafe { slice(object, bytes) }) {
        fatal::warn(format_args!("rootle_name_code gives no names: {flaw}"));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_find_symbol(name: *const c_char) -> *mut c_void {
    insist_on(name.addr(), "rootle_find_symbol", "name");
    // SAFETY: the program gave a string.
    std::ptr::with_exposed_provenance_mut(RUNTIME.find_symbol(unsafe { CStr::from_ptr(name) }))
}

#[unsafe(no_mangle)]
extern "C" fn rootle_unregister_code(code: RawCode) {
    if code != 0 && !RUNTIME.unregister_jit_code(code) {
        RUNTIME.misuse("rootle_unregister_code was given code that is not registered");
    }
}

fn addresses(start: *const c_void, bytes: usize) -> Range<usize> {
    if start.is_null() {
        0..0
    } else {
        start.expose_provenance()..start.addr().saturating_add(bytes)
    }
}
