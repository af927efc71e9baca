//! The write barrier, for foreign code.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Release};

use rootle_collector::{Address, Alignment};

use super::{Ref, copy};
use crate::host;
use crate::thread::Thread;

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_store(slot: *mut Ref, value: Ref) {
    Thread::current().insist_on_running("rootle_store");
    // SAFETY: the program gave a slot. Release, so that a thread that finds the value finds its header.
    unsafe { AtomicUsize::from_ptr(slot) }.store(value, Release);
    rootle_remember_range(slot.cast(), size_of::<Ref>());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_store_range(slots: *mut Ref, values: *const Ref, count: usize) {
    Thread::current().insist_on_running("rootle_store_range");
    // SAFETY: the program gave two arrays of that length.
    unsafe { copy::elements(slots, values, count) };
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn rootle_remember_range(start: *mut c_void, bytes: usize) {
    if let Some(heap) = host::heap() {
        let start = Address::new(start.expose_provenance());
        if heap.contains(start) {
            return heap.remember(start, bytes);
        }
        // SAFETY: the program has just written that memory.
        let noted = unsafe { heap.notes().note(start..start + bytes, Alignment::Any) };
        noted.unwrap_or_else(|error| crate::fatal::abort(error));
    }
}
