//! Wraps `pthread_once`. Waiting for another thread's routine counts as blocking. Running the
//! routine does not, since it may read the heap.

use super::Wrapper;
use super::blocking::{block_if_running, end_call};
use crate::arch::{Frame, thunk};
use crate::entry::{Entry, Step};
use crate::thread::{Mode, Thread};

/// The bit of a `pthread_once_t` that glibc sets when the routine has returned. It lets
/// `once_stub` step aside, so were it wrong, a wait would only hold up collections.
pub(crate) const DONE: u32 = 2;

static ROUTINE: Entry = Entry::new(run_routine);

#[unsafe(naked)]
unsafe extern "C" fn routine() {
    thunk!(entry_stub, ROUTINE)
}

pub(super) fn wait_or_run(frame: &Frame) -> Step {
    frame.call.notes[1].set(frame.arguments[1].get());
    block_if_running(frame);
    if Thread::current().mode() == Mode::Blocked {
        // A collection reads only the first argument.
        frame.arguments[1].set(routine as *const () as usize);
    }
    Step::Call { function: Wrapper::of(frame).real(), then: end_call }
}

/// What is left of the call afterwards does not wait, so the thread stays running.
fn run_routine(_: &Frame) -> Step {
    let call = Thread::current().unblock().expect("`wait_or_run` blocked the thread");
    // SAFETY: that is the frame of `wait_or_run`, further out on this stack.
    Step::Jump(unsafe { call.as_ref() }.call.notes[1].get())
}
