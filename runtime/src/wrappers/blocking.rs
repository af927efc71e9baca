//! What happens on either side of a wrapped call.

use std::ffi::{c_int, c_long, c_void};

use super::{Wrapper, safepoints};
use crate::stub::{Step, StubFrame, pass_result, when_unwound};
use crate::thread::{Mode, Thread};

/// System calls that return twice, or never, so that a thread cannot be blocked in them.
const NEVER_BLOCKED: &[c_long] = &[
    libc::SYS_clone,
    libc::SYS_clone3,
    libc::SYS_exit,
    libc::SYS_rt_sigreturn,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_fork,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_vfork,
];

/// Called by `blocking_stub` on a running thread.
///
/// LLVM gives no statepoint to a call that it knows as libc's, unless told otherwise. A thread in
/// such a call has unknown roots, so collections must wait for it.
pub extern "C" fn enter(frame: &StubFrame) {
    if safepoints::is_known_safepoint(frame.return_address()) {
        Thread::current().block(frame);
    } else {
        enter_from_unknown_caller(frame);
    }
}

#[cold]
#[inline(never)]
fn enter_from_unknown_caller(frame: &StubFrame) {
    let return_address = if Wrapper::of(frame).is_variadic() {
        let slot = frame.caller_stack_pointer() + StubFrame::VARIADIC_RETURN_ADDRESS;
        // SAFETY: the caller is `variadic_stub`, which keeps it there.
        unsafe { std::ptr::with_exposed_provenance::<usize>(slot).read() }
    } else {
        frame.return_address()
    };
    if safepoints::is_safepoint(return_address) {
        Thread::current().block(frame);
    }
}

pub extern "C" fn leave() {
    Thread::current().end_blocking_call();
}

pub extern "C" fn personality(
    _: c_int,
    actions: c_int,
    _: u64,
    _: *mut c_void,
    _: *mut c_void,
) -> c_int {
    when_unwound(actions, || leave())
}

/// What `blocking_stub` does, for a wrapper that has come through `entry_stub`.
pub(super) fn call_real(frame: &StubFrame, real: usize) -> Step {
    let wait = Wait::begin(frame);
    frame.call(real, move |frame, result| wait.end(frame, result))
}

/// The time for which a wrapper has a thread count as blocked, if it was running.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    was_running: bool,
}

impl Wait {
    pub fn begin(frame: &StubFrame) -> Self {
        let was_running = Thread::current().mode() == Mode::Running;
        if was_running {
            enter(frame);
        }
        Self { was_running }
    }

    pub fn end(self, frame: &StubFrame, result: Option<usize>) -> Step {
        if self.was_running {
            leave();
        }
        pass_result(frame, result)
    }
}

/// Wraps `syscall`, through which C++ and Rust wait on futexes.
pub(super) fn syscall(frame: &StubFrame, real: usize) -> Step {
    if NEVER_BLOCKED.contains(&(frame.arguments[0].get() as c_long)) {
        Step::Jump(real)
    } else {
        call_real(frame, real)
    }
}
