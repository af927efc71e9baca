//! What happens on either side of a signal handler.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::Relaxed;

use super::postpone;
use crate::linux::signal::{self, Info};
use crate::process::RUNTIME;
use crate::stub::{Step, StubFrame};
use crate::thread::handler::{Handler, Interruption, Standing};
use crate::thread::{Mode, Thread};

/// The kernel has called `trampoline`, which stands for the program's `function`.
pub fn begin(frame: &StubFrame, trampoline: usize, function: usize) -> Step {
    let Some(handler) = Handler::of(frame) else { return Step::Jump(function) };
    let (thread, context) = (Thread::current(), handler.context());
    // SAFETY: the kernel passed it, since a trampoline is installed with SA_SIGINFO.
    let info: &mut Info = unsafe { &mut *with_exposed_provenance_mut(frame.arguments[1].get()) };
    if is_stale_reference(frame, info) {
        return Step::ReturnNothing;
    }
    if thread.mode() == Mode::Runtime {
        if signal::is_single_step(info) {
            // To the program, a stretch of the runtime is one instruction.
            context.stop_stepping();
            thread.defer_stepping();
            return Step::ReturnNothing;
        }
        if signal::is_fault(info) || info.si_signo == libc::SIGABRT {
            return Step::Jump(function);
        }
        postpone::put_off(thread, info, context, trampoline);
        return Step::ReturnNothing;
    }
    if !signal::is_fault(info) || signal::is_single_step(info) {
        context.finish_word_of_copy();
    }
    postpone::restore_order(thread, info);
    open(thread, handler, function, |frame, result| {
        close(frame, result.is_some());
        Step::ReturnNothing
    })
}

/// Has the stub call `function` as the thread's innermost handler. `then` must call [`close`].
pub fn open(
    thread: &Thread,
    handler: Handler,
    function: usize,
    then: impl FnOnce(&StubFrame, Option<usize>) -> Step + Copy + 'static,
) -> Step {
    let (mode, context) = (thread.mode(), handler.context());
    thread.set_mode(Mode::Runtime);
    RUNTIME.forget_left_handlers(thread, context.stack_pointer());
    // The handler may jump into managed code, so the thread must not go on counting as blocked.
    let blocked_at = if mode == Mode::Blocked { thread.leave_blocking() } else { None };
    let interruption = Interruption {
        outer: thread.handlers.innermost(),
        blocked_at,
        cursor: thread.tlab.cursor(),
        room: thread.tlab.room().try_into().unwrap_or(0),
        resumes_at: context.program_counter() as u32,
        mode,
        standing: Standing::Unjudged,
    };
    // An allocation may be half done, so the handler's own, and any after a jump, take the slow path.
    thread.tlab.close();
    let step = handler.frame().call_noting(function, interruption, then);
    thread.handlers.set_innermost(Some(handler));
    thread.set_mode(if mode == Mode::Unattached { mode } else { Mode::Unsettled });
    step
}

/// Puts the thread back as [`open`] found it, or as it must be if the interrupted code is left.
pub fn close(frame: &StubFrame, has_returned: bool) {
    let thread = Thread::current();
    let handler = Handler::of(frame).expect("`open` was given this frame");
    let Interruption { outer, blocked_at, cursor, room, resumes_at, mode: before, standing } =
        handler.interruption();
    let goes_on = has_returned && resumes_at == handler.context().program_counter() as u32;
    thread.unblock();
    thread.set_mode(Mode::Runtime);
    thread.end_shelter(handler);
    thread.handlers.set_innermost(outer);
    if !thread.is_attached() {
        return thread.set_mode(Mode::Unattached);
    }
    if !goes_on {
        RUNTIME.has_missed_barriers.store(true, Relaxed);
        return thread.set_mode(Mode::Unsettled);
    }
    if standing != Standing::Sheltered {
        // SAFETY: `open` noted both.
        unsafe { thread.tlab.reopen(cursor, room.into()) };
    }
    match (before, blocked_at) {
        // SAFETY: the signal interrupted that blocking call, which goes on now.
        (_, Some(call)) => thread.block(unsafe { call.as_ref() }),
        (Mode::Unattached, _) => thread.set_mode(thread.running_mode()),
        _ => thread.set_mode(before),
    }
}

/// Under stress, explains a fault that a stale reference caused. The process then ends.
fn is_stale_reference(frame: &StubFrame, info: &Info) -> bool {
    let Some(started) = RUNTIME.started.get().filter(|_| signal::is_fault(info)) else {
        return false;
    };
    started.observers.stale.as_ref().is_some_and(|trap| {
        let with_walker = |report: &mut dyn FnMut(&_)| RUNTIME.with_any_walker(report);
        // SAFETY: the kernel has called the handler.
        unsafe { trap.explain(started.heap, &RUNTIME.loader, with_walker, frame) }
    })
}
