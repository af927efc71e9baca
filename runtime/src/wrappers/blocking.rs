//! What happens on either side of a wrapped call.

use std::ffi::{c_int, c_long, c_void};

use crate::process::{RUNTIME, Wait};
use crate::signals::actions;
use crate::stub::{Step, StubFrame, pass_result, when_unwound};
use crate::thread::Thread;

/// System calls that return twice, or never, so that a thread cannot be blocked in them.
const NEVER_BLOCKED: &[c_long] = &[
    libc::SYS_clone,
    libc::SYS_clone3,
    libc::SYS_execve,
    libc::SYS_execveat,
    libc::SYS_exit,
    libc::SYS_rt_sigreturn,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_fork,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_vfork,
];

/// Called by `blocking_stub` on a running thread.
pub extern "C" fn enter(frame: &StubFrame) {
    RUNTIME.begin_blocking_call(frame);
}

pub extern "C" fn leave() {
    Thread::current().end_blocking_call();
}

#[unsafe(link_section = ".text.personality.blocking")]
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
    let wait = Wait::begin(&RUNTIME, frame);
    frame.call(real, move |frame, result| wait.end(frame, result))
}

/// Wraps `syscall`, through which C++ and Rust wait on futexes.
pub(super) fn syscall(frame: &StubFrame, real: usize) -> Step {
    match frame.arguments[0].get() as c_long {
        number if NEVER_BLOCKED.contains(&number) => Step::Jump(real),
        libc::SYS_rt_sigaction => frame.call(real, |frame, result| {
            actions::adopt(frame.arguments[1].get() as c_int);
            pass_result(frame, result)
        }),
        _ => call_real(frame, real),
    }
}

/// `pthread_mutex_trylock`, for the kinds of mutex on which a failed try changes nothing.
pub(super) unsafe extern "C" fn try_plain_mutex(mutex: *mut libc::pthread_mutex_t) -> c_int {
    /// Where the static initialisers of `<pthread.h>` put the kind, and the last that they use.
    const KIND_INDEX: usize = 4;
    const LAST_PLAIN_KIND: u32 = 3;
    // SAFETY: the program gave a mutex.
    unsafe {
        match mutex.cast::<u32>().add(KIND_INDEX).read() {
            0..=LAST_PLAIN_KIND => libc::pthread_mutex_trylock(mutex),
            _ => libc::EBUSY,
        }
    }
}
