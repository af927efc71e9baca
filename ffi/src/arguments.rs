//! The types of arguments, and their checks.

use std::ffi::c_void;

use rootle_collector::Object;
use rootle_runtime::RUNTIME;

/// `rootle_ref`: an address, perhaps tagged, or an immediate.
pub type Ref = usize;

/// The function that `rootle_blocking` and its like call.
pub type Body = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// An array as C passes it: null will do if it is empty.
///
/// # Safety
/// `count` items must be readable while the result is used.
pub unsafe fn slice<'a, T>(items: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } }
}

/// Ends the process if `function` got a null pointer for `parameter`.
#[inline]
pub fn insist_on(pointer: usize, function: &str, parameter: &str) {
    if pointer == 0 {
        RUNTIME.misuse(format_args!("{function} was given NULL for its {parameter}"));
    }
}

/// The object that the exported `function` was given.
///
/// # Safety
/// A word that points into the heap must point at the start of a live object.
pub unsafe fn object(function: &str, word: Ref) -> Object {
    RUNTIME.insist_on_running(function);
    // SAFETY: the caller's promise.
    let object = unsafe { RUNTIME.heap_for(function).object(word) };
    object.unwrap_or_else(|| {
        RUNTIME.misuse(format_args!(
            "{function} was given {word:#x}, which is not an object in the heap"
        ))
    })
}
