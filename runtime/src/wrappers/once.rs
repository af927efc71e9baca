//! Wraps `pthread_once`. Waiting for another thread's routine counts as blocking. Running the
//! routine does not, since it may read the heap.

use crate::process::{RUNTIME, Wait};
use crate::stub::{EntryPoint, Step, StubFrame, entry_stub, thunk};
use crate::thread::{Mode, Thread};

/// The bit of a `pthread_once_t` that glibc sets when the routine has returned. It lets
/// `once_stub` step aside, so were it wrong, a waiting thread would only need a signal to stop.
pub const DONE: u32 = 2;

static ROUTINE: EntryPoint = EntryPoint::new(run_routine);

#[unsafe(naked)]
unsafe extern "C" fn routine() {
    thunk!(entry_stub, ROUTINE)
}

/// The program's own routine.
#[derive(Clone, Copy)]
struct Routine(usize);

pub(super) fn wait_or_run(frame: &StubFrame, real: usize) -> Step {
    let (own, wait) = (Routine(frame.arguments[1].get()), Wait::begin(&RUNTIME, frame));
    if Thread::current().mode() == Mode::Blocked {
        // A collection reads only the first argument.
        frame.arguments[1].set(routine as *const () as usize);
    }
    frame.call_noting(real, own, move |frame, result| wait.end(frame, result))
}

/// What is left of the call afterwards does not wait, so the thread stays running.
fn run_routine(_: &StubFrame) -> Step {
    let call = Thread::current().unblock().expect("`wait_or_run` blocked the thread");
    // SAFETY: that is the frame of `wait_or_run`, further out on this stack.
    Step::Jump(unsafe { call.as_ref().notes::<Routine>() }.0)
}
