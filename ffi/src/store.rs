//! The write barrier, for foreign code.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::Release};

use rootle_runtime::RUNTIME;

use crate::arguments::Ref;
use crate::copy;

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_store(slot: *mut Ref, value: Ref) {
    RUNTIME.insist_on_running("rootle_store");
    // SAFETY: the program gave a slot. Release, so that a thread that finds the value finds its header.
    unsafe { AtomicUsize::from_ptr(slot) }.store(value, Release);
    // SAFETY: as above.
    unsafe { RUNTIME.remember(slot.expose_provenance(), size_of::<Ref>()) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_store_range(slots: *mut Ref, values: *const Ref, count: usize) {
    RUNTIME.insist_on_running("rootle_store_range");
    // SAFETY: the program gave two arrays of that length.
    unsafe { copy::elements(slots, values, count) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_remember_range(start: *mut c_void, bytes: usize) {
    // SAFETY: the program has just written that memory.
    unsafe { RUNTIME.remember(start.expose_provenance(), bytes) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_update_begin() {
    RUNTIME.begin_update();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_update_end(owner: Ref) {
    // SAFETY: the program gave a reference.
    unsafe { RUNTIME.end_update(owner) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_note_end(pointer: Ref) {
    if pointer == 0 {
        RUNTIME.are_ends_anywhere.store(true, Relaxed);
    } else if let Some(heap) = RUNTIME.heap() {
        heap.note_end(pointer);
    }
}
