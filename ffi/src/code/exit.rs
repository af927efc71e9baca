//! Tells a unit's destructor at exit from one in `dlclose`.
//!
//! At exit other threads still run and collect, and nothing is unmapped, so units must stay.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::discovery::is_in_program;

/// Relaxed: the exiting thread sets it, and then runs the destructors that ask.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

extern "C" fn note_exit() {
    IS_EXITING.store(true, Relaxed);
}

/// The program's destructors run before any library's, and this runs before those of units.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = note_exit;

/// The destructors of `librootle.so` run after those of the libraries that need it: too late.
pub(crate) fn watch() {
    if !is_in_program(note_exit as *const () as usize) {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(note_exit) };
    }
}

/// Whether the unit registered under `key` is about to be unmapped.
pub(crate) fn is_being_unloaded(key: usize) -> bool {
    !IS_EXITING.load(Relaxed) && !is_in_program(key)
}
