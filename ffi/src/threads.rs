//! Threads, blocking calls, callbacks and fibers.

use std::ffi::{c_int, c_void};

use rootle_runtime::stub::{EntryPoint, Step, StubFrame, export_entry};
use rootle_runtime::thread::{BlockedAt, Thread};
use rootle_runtime::{RUNTIME, Wait, fatal};

use crate::arguments::{Body, insist_on};

export_entry! {
    fn rootle_blocking(body: Body, argument: *mut c_void) -> *mut c_void = EntryPoint::new(blocking).pinning(2);
    fn rootle_callback(body: Body, argument: *mut c_void) -> *mut c_void = EntryPoint::new(callback);
    fn rootle_fiber_switch(body: Body, argument: *mut c_void) -> *mut c_void = EntryPoint::new(switch).pinning(2);
}

#[unsafe(no_mangle)]
extern "C" fn rootle_thread_attach() -> c_int {
    let Some(heap) = RUNTIME.heap() else {
        fatal::warn(RUNTIME.too_early("rootle_thread_attach"));
        return -1;
    };
    RUNTIME.attach(heap);
    0
}

#[unsafe(no_mangle)]
extern "C" fn rootle_thread_detach() {
    RUNTIME.detach("rootle_thread_detach");
}

fn blocking(frame: &StubFrame) -> Step {
    insist_on(frame.arguments[0].get(), "rootle_blocking", "function");
    let [function, argument] = frame.leading();
    // Collections read the arguments from here on.
    frame.arguments[0].set(argument);
    let wait = Wait::begin(&RUNTIME, frame);
    frame.call(function, move |frame, result| wait.end(frame, result))
}

fn callback(frame: &StubFrame) -> Step {
    insist_on(frame.arguments[0].get(), "rootle_callback", "function");
    RUNTIME.attach(RUNTIME.heap_for("rootle_callback"));
    frame.call_argument(|_, result| {
        RUNTIME.detach("rootle_callback");
        Step::Return(result.unwrap_or(0))
    })
}

fn switch(frame: &StubFrame) -> Step {
    let [function, argument] = frame.leading();
    insist_on(function, "rootle_fiber_switch", "function");
    frame.arguments[0].set(argument);
    RUNTIME.switch_stacks(frame, function)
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
    if stack.is_empty() || !RUNTIME.register_fiber(stack.clone()) {
        RUNTIME.misuse(format_args!(
            "rootle_fiber_register: the {bytes} bytes at {:#x} are no stack, or overlap one that is still registered",
            stack.start
        ));
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_fiber_unregister(stack: *mut c_void) {
    if !RUNTIME.unregister_fiber(stack.addr()) {
        RUNTIME.misuse(format_args!(
            "rootle_fiber_unregister: no registered stack starts at {stack:p}"
        ));
    }
}
