//! Collections, polls and statistics.

use std::ffi::{CStr, c_char};

use rootle_collector::{CollectionKind, Heap};

use super::insist_on;
use crate::arch::Frame;
use crate::entry::{Entry, Step, export_entry};
use crate::thread::Thread;
use crate::{fatal, host};

export_entry! {
    fn rootle_collect() = Entry::new(|frame| collect(frame, "rootle_collect", CollectionKind::Full));
    fn rootle_collect_minor() = Entry::new(|frame| collect(frame, "rootle_collect_minor", CollectionKind::Minor));
    fn rootle_poll() = Entry::new(poll);
    fn rootle_poll_slow() = Entry::new(poll).preserving_most();
}

fn collect(frame: &Frame, function: &str, kind: CollectionKind) -> Step {
    let thread = Thread::current();
    let blocked_at = thread.unblock();
    thread.with_mutator(function, |mutator| mutator.collect(frame.top(), kind));
    // SAFETY: the blocking call is further out on this stack.
    unsafe { thread.block_again(blocked_at) };
    Step::ReturnNothing
}

fn poll(frame: &Frame) -> Step {
    Thread::current().poll(frame);
    Step::ReturnNothing
}

#[unsafe(no_mangle)]
extern "C" fn rootle_no_collection_begin() {
    Thread::current()
        .with_mutator("rootle_no_collection_begin", |mutator| mutator.forbid_collection());
}

#[unsafe(no_mangle)]
extern "C" fn rootle_no_collection_end() {
    if !Thread::current()
        .with_mutator("rootle_no_collection_end", |mutator| mutator.allow_collection())
    {
        fatal::misuse(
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
        host::heap().and_then(|heap| heap.stat(&name)).unwrap_or(0)
    })
}
