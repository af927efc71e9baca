//! Tells a unit's destructor at exit from one in `dlclose`.
//!
//! At exit other threads still run and collect, and nothing is unmapped, so units must stay.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A destructor takes no argument, so this is a static. Relaxed: the exiting thread sets it, and then runs the destructors that ask.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

extern "C" fn note_exit() {
    IS_EXITING.store(true, Relaxed);
}

/// The program's destructors run before any library's, and this runs before those of units.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = note_exit;

/// For `librootle.so`, whose destructors run after those of the libraries that need it: too late.
pub fn watch_from_library() {
    run_at(note_exit);
}

pub fn run_at(function: extern "C" fn()) {
    // SAFETY: the runtime is never unloaded.
    unsafe { libc::atexit(function) };
}

pub fn is_under_way() -> bool {
    IS_EXITING.load(Relaxed)
}

/// Ends the process at once, with no destructors.
pub fn now(status: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(status) }
}
