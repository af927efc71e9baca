//! The exported functions and variables, in the order of `rootle.h`, which says what each does and
//! what it asks of its caller.

mod allocate;
mod code;
mod collect;
mod copy;
mod frames;
mod keep;
pub(crate) mod start;
mod store;
mod threads;
mod visit;
mod weak;

use std::ffi::c_void;

use rootle_collector::{Barrier, HeapBounds, StopFlag};

use crate::thread::Thread;

/// `rootle_ref`: an address, perhaps tagged, or an immediate.
type Ref = usize;

/// The function that `rootle_blocking` and its like call.
type Body = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

// Stable Rust cannot export a thread-local variable. This one is reached through `Thread::current`.
std::arch::global_asm!(
    ".pushsection .tbss.rootle_tlab, \"awT\", @nobits",
    ".globl rootle_tlab",
    ".type rootle_tlab, @tls_object",
    ".size rootle_tlab, {size}",
    ".balign {alignment}",
    "rootle_tlab: .zero {size}",
    ".popsection",
    size = const size_of::<Thread>(),
    alignment = const align_of::<Thread>(),
);

/// rustc lists this name in the shared library's version script, where it is a pattern that exports
/// the variable above. Given the plain name, rustc would also declare it as data that is not
/// thread-local, and GNU ld would refuse the link.
#[unsafe(export_name = "rootle_tla[b]")]
static TLAB_EXPORT: u8 = 0;

#[unsafe(no_mangle)]
static rootle_stop_requested: StopFlag = StopFlag::new();

#[unsafe(no_mangle)]
static rootle_barrier: Barrier = Barrier::new();

#[unsafe(no_mangle)]
static rootle_heap_bounds: HeapBounds = HeapBounds::new();

/// An array as C passes it: null will do if it is empty.
///
/// # Safety
/// `count` items must be readable while the result is used.
pub(crate) unsafe fn slice<'a, T>(items: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } }
}

/// Ends the process if `function` got a null pointer for `parameter`.
#[inline]
fn insist_on(pointer: usize, function: &str, parameter: &str) {
    if pointer == 0 {
        crate::fatal::misuse(format_args!("{function} was given NULL for its {parameter}"));
    }
}
