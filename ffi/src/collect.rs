//! Collections, polls and statistics.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rootle_collector::{CollectionKind, Heap};
use rootle_runtime::stub::{EntryPoint, Step, StubFrame, export_entry};
use rootle_runtime::thread::Thread;
use rootle_runtime::{RUNTIME, Runtime, fatal};

use crate::arguments::insist_on;

export_entry! {
    fn rootle_collect() = EntryPoint::new(|frame| collect(frame, "rootle_collect", CollectionKind::Full));
    fn rootle_collect_minor() = EntryPoint::new(|frame| collect(frame, "rootle_collect_minor", CollectionKind::Minor));
    fn rootle_poll() = EntryPoint::new(poll);
    fn rootle_poll_slow() = EntryPoint::new(poll).preserving_most();
    fn rootle_write_heap_snapshot(path: *const c_char) -> c_int = EntryPoint::new(|frame| write(frame, "rootle_write_heap_snapshot", Runtime::write_snapshot));
    fn rootle_write_heap_profile(path: *const c_char) -> c_int = EntryPoint::new(|frame| write(frame, "rootle_write_heap_profile", Runtime::write_profile));
}

fn collect(frame: &StubFrame, function: &str, kind: CollectionKind) -> Step {
    let thread = Thread::current();
    let blocked_at = thread.unblock();
    RUNTIME.with_mutator(function, |mutator| mutator.collect(frame.top(), kind));
    // SAFETY: the blocking call is further out on this stack.
    unsafe { thread.block_again(blocked_at) };
    Step::ReturnNothing
}

fn write(
    frame: &StubFrame,
    function: &str,
    writer: fn(&Runtime, &StubFrame, &Path) -> bool,
) -> Step {
    let [path] = frame.leading();
    insist_on(path, function, "path");
    // SAFETY: the program gave a string.
    let path = unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(path)) };
    let is_written = writer(&RUNTIME, frame, OsStr::from_bytes(path.to_bytes()).as_ref());
    Step::Return(if is_written { 0 } else { usize::MAX })
}

fn poll(frame: &StubFrame) -> Step {
    RUNTIME.poll(frame);
    Step::ReturnNothing
}

#[unsafe(no_mangle)]
extern "C" fn rootle_no_collection_begin() {
    RUNTIME.with_mutator("rootle_no_collection_begin", |mutator| mutator.forbid_collection());
}

#[unsafe(no_mangle)]
extern "C" fn rootle_no_collection_end() {
    if !RUNTIME.with_mutator("rootle_no_collection_end", |mutator| mutator.allow_collection()) {
        RUNTIME.misuse(
            "rootle_no_collection_end has no rootle_no_collection_begin on this thread to match",
        );
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_stat(name: *const c_char) -> u64 {
    insist_on(name.addr(), "rootle_stat", "name");
    Thread::current().in_runtime(|| {
        // SAFETY: the program gave a string.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        if !Heap::stat_names().any(|known| known == name) {
            let known: Vec<_> = Heap::stat_names().collect();
            fatal::warn(format_args!("rootle_stat knows no {name:?}, only {}", known.join(", ")));
        }
        RUNTIME.heap().and_then(|heap| heap.stat(&name)).unwrap_or(0)
    })
}
