//! What happens on either side of a wrapped call.

use std::ffi::{c_int, c_long, c_void};

use super::Wrapper;
use crate::arch::Frame;
use crate::code;
use crate::entry::{Step, when_unwound};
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
pub(crate) extern "C" fn enter(frame: &Frame) {
    if code::is_known_safepoint(frame.return_address()) {
        Thread::current().block(frame);
    } else {
        enter_from_unknown_caller(frame);
    }
}

#[cold]
#[inline(never)]
fn enter_from_unknown_caller(frame: &Frame) {
    let return_address = if Wrapper::of(frame).is_variadic() {
        let slot = frame.caller_stack_pointer() + Frame::VARIADIC_RETURN_ADDRESS;
        // SAFETY: the caller is `variadic_stub`, which keeps it there.
        unsafe { std::ptr::with_exposed_provenance::<usize>(slot).read() }
    } else {
        frame.return_address()
    };
    if code::is_safepoint(return_address) {
        Thread::current().block(frame);
    }
}

pub(crate) extern "C" fn leave() {
    Thread::current().end_blocking_call();
}

pub(crate) extern "C" fn personality(
    _: c_int,
    actions: c_int,
    _: u64,
    _: *mut c_void,
    _: *mut c_void,
) -> c_int {
    when_unwound(actions, || leave())
}

/// What `blocking_stub` does, for a wrapper that has come through `entry_stub`.
pub(super) fn call_real(frame: &Frame) -> Step {
    block_if_running(frame);
    Step::Call { function: Wrapper::of(frame).real(), then: end_call }
}

pub(super) fn block_if_running(frame: &Frame) {
    let is_running = Thread::current().mode() == Mode::Running;
    frame.call.notes[0].set(is_running.into());
    if is_running {
        enter(frame);
    }
}

pub(super) fn end_call(frame: &Frame, result: Option<usize>) -> Step {
    if frame.call.notes[0].get() != 0 {
        leave();
    }
    Step::Return(result.unwrap_or(0))
}

/// Wraps `syscall`, through which C++ and Rust wait on futexes.
pub(super) fn syscall(frame: &Frame) -> Step {
    if NEVER_BLOCKED.contains(&(frame.arguments[0].get() as c_long)) {
        Step::Jump(Wrapper::of(frame).real())
    } else {
        call_real(frame)
    }
}
