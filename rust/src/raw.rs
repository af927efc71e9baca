//! The C ABI, as `rootle.h` declares it. That header and the manual have the rules.
//!
//! Rust is foreign code. A reference in a local variable keeps and pins its object. One in an object
//! is stored with [`rootle_store`], and one anywhere else needs a handle, a pin or a root.
//!
//! ```
//! use rootle_gc::raw::*;
//!
//! unsafe {
//!     assert_eq!(rootle_init(std::ptr::null()), 0);
//!     let pair = rootle_alloc(16, 0b11).cast::<rootle_ref>();
//!     let number = rootle_alloc(8, 0);
//!     number.cast::<u64>().write(42);
//!     rootle_store(pair, number);
//!     rootle_collect();
//!     assert_eq!(pair.read().cast::<u64>().read(), 42);
//! }
//! ```
#![allow(
    non_camel_case_types,
    missing_docs,
    reason = "the names and their meanings are rootle.h's"
)]

use std::ffi::{c_char, c_int, c_void};

pub type rootle_ref = *mut c_void;
pub type rootle_layout = *const rootle_layout_s;
pub type rootle_handle = *mut rootle_handle_s;
pub type rootle_code = *mut rootle_code_s;
pub type rootle_stack = *const rootle_stack_s;

pub type rootle_collection_hook = unsafe extern "C" fn(*const rootle_collection, *mut c_void);
pub type rootle_trace_fn = unsafe extern "C" fn(*mut c_void, usize, rootle_visit_fn, *mut c_void);
pub type rootle_visit_fn = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub type rootle_body_fn = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
pub type rootle_root_visitor = unsafe extern "C" fn(*mut c_void, *mut c_void) -> *mut c_void;

pub const ROOTLE_ANY_SIZE: usize = usize::MAX;
pub const ROOTLE_CODE_HAS_BARRIERS: u64 = 1;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}

opaque!(rootle_layout_s, rootle_handle_s, rootle_code_s, rootle_stack_s);

/// `rootle_tagging`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_tagging {
    pub address_mask: u64,
    pub test_mask: u64,
    pub test_bits: u64,
    pub immediate_low_tags: u64,
}

/// `rootle_collection`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_collection {
    pub number: u64,
    pub full: u64,
    pub pause_ns: u64,
}

/// `rootle_config`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_config {
    pub max_heap_bytes: usize,
    pub workers: usize,
    pub tagging: rootle_tagging,
    pub out_of_memory: Option<unsafe extern "C" fn(usize)>,
    pub before_collection: Option<rootle_collection_hook>,
    pub after_collection: Option<rootle_collection_hook>,
    pub hook_data: *mut c_void,
    pub stall_report_ms: u64,
    pub always_full: u64,
    pub profile: *const c_char,
    pub profile_period: usize,
    pub heap_growth: usize,
    pub max_pause_us: u64,
    pub reserved: [u64; 3],
}

/// `rootle_fields`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_fields {
    pub bytes: usize,
    pub refs: *const usize,
    pub ref_count: usize,
    pub interior_refs: *const usize,
    pub interior_ref_count: usize,
    pub trace: Option<rootle_trace_fn>,
}

/// `rootle_layout_spec`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_layout_spec {
    pub prefix: rootle_fields,
    pub element: rootle_fields,
    pub alignment: usize,
}

/// `rootle_code_spec`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_code_spec {
    pub stack_maps: *const c_void,
    pub stack_maps_bytes: usize,
    pub eh_frame: *const c_void,
    pub eh_frame_bytes: usize,
    pub flags: u64,
}

/// `rootle_root`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_root {
    pub slot: *mut *mut c_void,
    pub base: *mut c_void,
}

/// `rootle_frame`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct rootle_frame {
    pub return_address: *const c_void,
    pub cfa: *const c_void,
    pub managed: u64,
    pub id: u64,
    pub roots: *const rootle_root,
    pub root_count: usize,
    pub deopt_values: *const u64,
    pub deopt_count: usize,
}

// An out-of-memory handler, a finalizer or a body may throw.
unsafe extern "C-unwind" {
    pub fn rootle_init(config: *const rootle_config) -> c_int;
    pub fn rootle_set_max_heap(bytes: usize) -> c_int;
    pub fn rootle_set_heap_growth(percent: usize) -> c_int;

    pub fn rootle_alloc(bytes: usize, ref_words: u64) -> rootle_ref;
    pub fn rootle_alloc_array(
        prefix_bytes: usize,
        prefix_ref_words: u64,
        count: usize,
    ) -> rootle_ref;
    pub fn rootle_alloc_ambiguous(bytes: usize) -> rootle_ref;
    pub fn rootle_layout_new(spec: *const rootle_layout_spec) -> rootle_layout;
    pub fn rootle_layout_with_ambiguous(
        layout: rootle_layout,
        offsets: *const usize,
        count: usize,
    ) -> rootle_layout;
    pub fn rootle_layout_owning(
        layout: rootle_layout,
        release: unsafe extern "C" fn(*mut c_void),
    ) -> rootle_layout;
    pub fn rootle_alloc_layout(layout: rootle_layout, element_count: usize) -> rootle_ref;
    pub fn rootle_set_outside_bytes(object: rootle_ref, bytes: usize);

    pub fn rootle_collect();
    pub fn rootle_collect_minor();
    pub fn rootle_poll();
    pub fn rootle_no_collection_begin();
    pub fn rootle_no_collection_end();
    pub fn rootle_stat(name: *const c_char) -> u64;
    pub fn rootle_write_heap_snapshot(path: *const c_char) -> c_int;
    pub fn rootle_write_heap_profile(path: *const c_char) -> c_int;

    pub fn rootle_name_objects(bytes: usize, ref_words: u64, name: *const c_char);
    pub fn rootle_name_arrays(prefix_bytes: usize, prefix_ref_words: u64, name: *const c_char);
    pub fn rootle_name_layout(layout: rootle_layout, name: *const c_char);
    pub fn rootle_name_tagged(mask: u64, tag: u64, name: *const c_char);

    pub fn rootle_store(slot: *mut rootle_ref, value: rootle_ref);
    pub fn rootle_store_range(slots: *mut rootle_ref, values: *const rootle_ref, count: usize);
    pub fn rootle_remember_range(start: *mut c_void, bytes: usize);
    pub fn rootle_note_end(end: rootle_ref);
    pub fn rootle_update_begin();
    pub fn rootle_update_end(owner: rootle_ref);

    pub fn rootle_thread_attach() -> c_int;
    pub fn rootle_thread_detach();
    pub fn rootle_blocking(body: rootle_body_fn, argument: *mut c_void) -> *mut c_void;
    pub fn rootle_callback(body: rootle_body_fn, argument: *mut c_void) -> *mut c_void;
    pub fn rootle_fiber_register(stack: *mut c_void, bytes: usize);
    pub fn rootle_fiber_unregister(stack: *mut c_void);
    pub fn rootle_fiber_switch(body: rootle_body_fn, argument: *mut c_void) -> *mut c_void;

    pub fn rootle_add_root(slot: *mut rootle_ref);
    pub fn rootle_remove_root(slot: *mut rootle_ref);
    pub fn rootle_handle_new(object: rootle_ref) -> rootle_handle;
    pub fn rootle_handle_get(handle: rootle_handle) -> rootle_ref;
    pub fn rootle_handle_free(handle: rootle_handle);
    pub fn rootle_pin(object: rootle_ref) -> *mut c_void;
    pub fn rootle_unpin(object: rootle_ref);
    pub fn rootle_keep_alive(object: rootle_ref);

    pub fn rootle_hash(object: rootle_ref) -> u64;
    pub fn rootle_weak_new(target: rootle_ref) -> rootle_ref;
    pub fn rootle_weak_get(weak: rootle_ref) -> rootle_ref;
    pub fn rootle_ephemeron_new(key: rootle_ref, value: rootle_ref) -> rootle_ref;
    pub fn rootle_ephemeron_key(ephemeron: rootle_ref) -> rootle_ref;
    pub fn rootle_ephemeron_value(ephemeron: rootle_ref) -> rootle_ref;
    pub fn rootle_finalize(object: rootle_ref, finalizer: Option<unsafe extern "C" fn(rootle_ref)>);
    pub fn rootle_run_finalizers() -> usize;

    pub fn rootle_register_code(spec: *const rootle_code_spec) -> rootle_code;
    pub fn rootle_unregister_code(code: rootle_code);
    pub fn rootle_name_code(code: rootle_code, object: *const c_void, bytes: usize);
    pub fn rootle_find_symbol(name: *const c_char) -> *mut c_void;

    pub fn rootle_with_stack(
        body: unsafe extern "C" fn(rootle_stack, *mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> *mut c_void;
    pub fn rootle_visit_roots(stack: rootle_stack, visit: rootle_root_visitor, data: *mut c_void);
    pub fn rootle_visit_global_roots(visit: rootle_root_visitor, data: *mut c_void);
    pub fn rootle_visit_ambiguous_roots(
        stack: rootle_stack,
        visit: rootle_visit_fn,
        data: *mut c_void,
    );
    pub fn rootle_visit_shadow_roots(
        stack: rootle_stack,
        visit: unsafe extern "C" fn(*mut *mut c_void, *const c_void, *mut c_void),
        data: *mut c_void,
    );
    pub fn rootle_visit_frames(
        stack: rootle_stack,
        visit: unsafe extern "C" fn(*const rootle_frame, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn rootle_print_backtrace();
}
