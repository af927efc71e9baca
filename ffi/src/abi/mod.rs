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
use std::mem::MaybeUninit;

use rootle_collector::{Barrier, StopFlag};

use crate::thread::Thread;

/// `rootle_ref`: an address, perhaps tagged, or an immediate.
type Ref = usize;

/// The function that `rootle_blocking` and its like call.
type Body = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// The section makes it thread-local, so it is reached only through [`Thread::current`].
#[unsafe(no_mangle)]
#[unsafe(link_section = ".tbss")]
pub(crate) static mut rootle_tlab: MaybeUninit<Thread> = MaybeUninit::zeroed();

#[unsafe(no_mangle)]
static rootle_stop_requested: StopFlag = StopFlag::new();

#[unsafe(no_mangle)]
static rootle_barrier: Barrier = Barrier::new();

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
