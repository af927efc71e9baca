//! Names for objects, which profiles, snapshots and messages show.

use std::ffi::{CStr, c_char};

use rootle_collector::{Form, Layout, Pattern};
use rootle_runtime::RUNTIME;
use rootle_runtime::thread::Thread;

use crate::arguments::insist_on;

/// `ROOTLE_ANY_SIZE`.
const ANY_SIZE: usize = usize::MAX;

unsafe fn give(function: &str, pattern: Pattern, name: *const c_char) {
    insist_on(name.addr(), function, "name");
    let heap = RUNTIME.heap_for(function);
    // SAFETY: the program gave a string.
    let name = unsafe { CStr::from_ptr(name) };
    Thread::current().in_runtime(|| heap.name(pattern, &name.to_string_lossy()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_name_objects(bytes: usize, ref_words: u64, name: *const c_char) {
    let pattern = match bytes {
        ANY_SIZE => Pattern::AnySize(ref_words),
        _ => Pattern::Form(Form::plain(bytes, ref_words)),
    };
    // SAFETY: the program gave a string.
    unsafe { give("rootle_name_objects", pattern, name) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_name_arrays(prefix_bytes: usize, ref_words: u64, name: *const c_char) {
    // SAFETY: the program gave a string.
    unsafe {
        give("rootle_name_arrays", Pattern::Form(Form::array(prefix_bytes, ref_words)), name)
    };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_name_layout(layout: *const Layout, name: *const c_char) {
    insist_on(layout.addr(), "rootle_name_layout", "layout");
    // SAFETY: the program gave a string, and a layout, which is never freed.
    unsafe { give("rootle_name_layout", Pattern::Form(Form::of_layout(&*layout)), name) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_name_tagged(mask: u64, tag: u64, name: *const c_char) {
    if tag & !mask != 0 {
        RUNTIME.misuse(format_args!(
            "rootle_name_tagged was given the tag {tag:#x}, which has bits outside its mask {mask:#x}"
        ));
    }
    // SAFETY: the program gave a string.
    unsafe { give("rootle_name_tagged", Pattern::Tag { mask, tag }, name) };
}
