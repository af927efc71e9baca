//! Threads, blocking calls, callbacks and fibers.

use std::ffi::{c_int, c_void};

use super::{Body, insist_on, start};
use crate::arch::Frame;
use crate::entry::{Entry, Step, export_entry};
use crate::thread::fiber::{self, FIBERS};
use crate::thread::{BlockedAt, Mode, Thread};
use crate::{fatal, host};

export_entry! {
    fn rootle_blocking(body: Body, argument: *mut c_void) -> *mut c_void = Entry::new(blocking).pinning(2);
    fn rootle_callback(body: Body, argument: *mut c_void) -> *mut c_void = Entry::new(callback);
    fn rootle_fiber_switch(body: Body, argument: *mut c_void) -> *mut c_void = Entry::new(fiber::switch).pinning(2);
}

#[unsafe(no_mangle)]
extern "C" fn rootle_thread_attach() -> c_int {
    let Some(heap) = host::heap() else {
        fatal::warn(start::too_early("rootle_thread_attach"));
        return -1;
    };
    Thread::current().attach(heap);
    0
}

#[unsafe(no_mangle)]
extern "C" fn rootle_thread_detach() {
    Thread::current().detach("rootle_thread_detach");
}

fn blocking(frame: &Frame) -> Step {
    insist_on(frame.arguments[0].get(), "rootle_blocking", "function");
    let thread = Thread::current();
    if thread.mode() != Mode::Running {
        return frame.call_argument(|_, result| Step::Return(result.unwrap_or(0)));
    }
    let step = frame.call_argument(|_, result| {
        Thread::current().end_blocking_call();
        Step::Return(result.unwrap_or(0))
    });
    thread.block(frame);
    step
}

fn callback(frame: &Frame) -> Step {
    insist_on(frame.arguments[0].get(), "rootle_callback", "function");
    Thread::current().attach(host::heap_for("rootle_callback"));
    frame.call_argument(|_, result| {
        Thread::current().detach("rootle_callback");
        Step::Return(result.unwrap_or(0))
    })
}

/// Compiled code calls this pair around a managed function that a blocked thread has entered.
#[unsafe(no_mangle)]
extern "C" fn rootle_enter_managed() -> BlockedAt {
    Thread::current().unblock()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_leave_managed(blocked_at: BlockedAt) {
    // SAFETY: the blocking call is further out on this stack.
    unsafe { Thread::current().block_again(blocked_at) };
}

#[unsafe(no_mangle)]
extern "C" fn rootle_fiber_register(stack: *mut c_void, bytes: usize) {
    insist_on(stack.addr(), "rootle_fiber_register", "stack");
    let stack = stack.addr()..stack.addr().saturating_add(bytes);
    if stack.is_empty() || !Thread::current().in_runtime(|| FIBERS.write().register(stack.clone()))
    {
        fatal::misuse(format_args!(
            "rootle_fiber_register: the {bytes} bytes at {:#x} are no stack, or overlap one that is still registered",
            stack.start
        ));
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_fiber_unregister(stack: *mut c_void) {
    if !Thread::current().in_runtime(|| FIBERS.write().unregister(stack.addr())) {
        fatal::misuse(format_args!(
            "rootle_fiber_unregister: no registered stack starts at {stack:p}"
        ));
    }
}
