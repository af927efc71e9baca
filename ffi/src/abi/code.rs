//! Registering code: units from `rootle cc`, and what a JIT makes.

use std::ffi::c_void;
use std::ops::Range;

use super::insist_on;
use crate::code::unit::{ABI_VERSION, Unit, UnitSpec};
use crate::code::{self, JitCode};
use crate::entry::keeping_errno;
use crate::fatal;
use crate::thread::Thread;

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
        fatal::misuse(format_args!(
            "an object was compiled for version {} of the runtime's ABI, and this is version {ABI_VERSION}: compile it again",
            unit.abi
        ));
    }
    // C promises that errno is zero when `main` begins.
    keeping_errno(|| {
        Thread::current().in_runtime(|| {
            // SAFETY: the unit's destructor removes it before its module is unmapped.
            unsafe { code::write().add_unit(key.addr(), Unit::copy(unit)) };
            code::find_new_modules();
        });
    });
}

#[unsafe(no_mangle)]
extern "C" fn rootle_unregister_unit(key: *const c_void) {
    if code::exit::is_being_unloaded(key.addr()) {
        Thread::current().in_runtime(|| code::write().remove_unit(key.addr()));
    }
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
    Thread::current().in_runtime(|| unsafe { code::write().add_jit(code) }).unwrap_or_else(|flaw| {
        fatal::warn(format_args!("rootle_register_code refuses the code: {flaw}"));
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn rootle_unregister_code(code: RawCode) {
    if code != 0 && !Thread::current().in_runtime(|| code::write().remove_jit(code)) {
        fatal::misuse("rootle_unregister_code was given code that is not registered");
    }
}

fn addresses(start: *const c_void, bytes: usize) -> Range<usize> {
    if start.is_null() {
        0..0
    } else {
        start.expose_provenance()..start.addr().saturating_add(bytes)
    }
}
