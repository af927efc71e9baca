//! Root slots, handles and pins. Letting go of one needs no attached thread.

use std::ffi::c_void;

use rootle_collector::{Address, Handle, Heap, Slot};
use rootle_runtime::RUNTIME;
use rootle_runtime::thread::Thread;

use crate::arguments::{Ref, insist_on};

/// `rootle_handle`.
type RawHandle = usize;

/// The heap's tables have a lock, which collections hold.
fn with_tables<R>(function: &str, action: impl FnOnce(&Heap) -> R) -> R {
    Thread::current().in_runtime(|| action(RUNTIME.heap_for(function)))
}

unsafe fn root_slot(function: &str, slot: *mut Ref) -> Slot {
    insist_on(slot.addr(), function, "slot");
    let address = Address::new(slot.expose_provenance());
    if !slot.is_aligned() || RUNTIME.heap_for(function).contains(address) {
        RUNTIME.misuse(format_args!(
            "{function}: the slot at {slot:p} must be aligned to 8 bytes, and lie outside the heap"
        ));
    }
    // SAFETY: the program keeps the slot until it removes it.
    unsafe { Slot::new(address) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_add_root(slot: *mut Ref) {
    let function = "rootle_add_root";
    // SAFETY: as `root_slot` asks.
    with_tables(function, |heap| heap.add_root(unsafe { root_slot(function, slot) }));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_remove_root(slot: *mut Ref) {
    let function = "rootle_remove_root";
    // SAFETY: the slot is only compared.
    if !with_tables(function, |heap| heap.remove_root(unsafe { root_slot(function, slot) })) {
        RUNTIME.misuse(format_args!("{function}: the slot at {slot:p} is not a root"));
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_handle_new(object: Ref) -> RawHandle {
    let function = "rootle_handle_new";
    RUNTIME.with_mutator(function, |_| RUNTIME.heap_for(function).new_handle(object).into_raw())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_handle_get(handle: RawHandle) -> Ref {
    RUNTIME.insist_on_running("rootle_handle_get");
    insist_on(handle, "rootle_handle_get", "handle");
    // SAFETY: it came from `rootle_handle_new`, and the heap is never dropped.
    let object = unsafe { Handle::from_raw(handle) }.get();
    object.unwrap_or_else(|| {
        RUNTIME.misuse("rootle_handle_get was given a handle that has been freed")
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_handle_free(handle: RawHandle) {
    if handle != 0
        && !with_tables("rootle_handle_free", |heap| {
            // SAFETY: as above.
            heap.free_handle(unsafe { Handle::from_raw(handle) })
        })
    {
        RUNTIME.misuse("rootle_handle_free was given a handle that has been freed already");
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_pin(object: Ref) -> *mut c_void {
    RUNTIME.with_mutator("rootle_pin", |_| RUNTIME.heap_for("rootle_pin").pin(object).as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn rootle_unpin(object: Ref) {
    if !with_tables("rootle_unpin", |heap| heap.unpin(object)) {
        RUNTIME.misuse(format_args!("rootle_unpin: {object:#x} is not pinned"));
    }
}

/// Being passed here is all that the object needs.
#[unsafe(no_mangle)]
extern "C" fn rootle_keep_alive(_object: Ref) {}
