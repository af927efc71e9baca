//! Wraps the functions that leave a handler or a blocking call without passing its stub.

use super::actions;
use crate::linux::signal::Mask;
use crate::process::RUNTIME;
use crate::stub::{Step, StubFrame};
use crate::thread::{Mode, Thread};

/// Wraps `longjmp`.
pub fn long_jump(frame: &StubFrame, real: usize) -> Step {
    let thread = Thread::current();
    // SAFETY: the program gave a `jmp_buf`.
    let saved = unsafe { Mask::saved_in(frame.arguments[0].get()) };
    if thread.is_in_hook.take() {
        RUNTIME.misuse(
            "a collection hook has called longjmp, which would leave the collection unfinished",
        );
    }
    match thread.mode() {
        Mode::Unattached | Mode::Runtime => {}
        Mode::Blocked | Mode::Waiting | Mode::Unsettled => {
            leave(thread, !thread.handlers.is_empty())
        }
        // This may be a handler that was installed past the wrappers.
        Mode::Running if saved.is_some_and(|saved| saved != Mask::current()) => {
            thread.tlab.close();
            actions::adopt_all();
            leave(thread, true);
        }
        Mode::Running => {}
    }
    Step::Jump(real)
}

/// Wraps `setcontext`.
pub fn set_context(_: &StubFrame, real: usize) -> Step {
    let thread = Thread::current();
    leave(thread, !thread.handlers.is_empty());
    Step::Jump(real)
}

/// The target cannot be read from the buffer, so the jump is taken to leave everything.
fn leave(thread: &Thread, leaves_handler: bool) {
    thread.unblock();
    thread.forget_blocking_calls();
    if leaves_handler {
        thread.uninterrupted(|| RUNTIME.abandon_interrupted_code(thread));
        thread.set_mode(Mode::Unsettled);
    }
}
