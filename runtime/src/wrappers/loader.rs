//! Wraps the dynamic loader.
//!
//! A thread may stop in a constructor with the loader's lock held, so waiting for that lock counts
//! as blocking. New modules are also found here. But `dlopen` and `dlsym` look at their return
//! address to learn who asks, so a call whose answer depends on that is passed on untouched.

use std::ffi::CStr;

use crate::process::{RUNTIME, Wait};
use crate::stub::{Step, StubFrame};
use crate::thread::Thread;

/// Wraps `dlopen`.
pub(super) fn open(frame: &StubFrame, real: usize) -> Step {
    // A bare name is sought along the caller's run path, and $ORIGIN is the caller's folder.
    let means_the_same =
        text_argument(frame, 0).is_none_or(|path| path.contains(&b'/') && !path.contains(&b'$'));
    if means_the_same || is_from_own_module(frame) { call(frame, real) } else { Step::Jump(real) }
}

/// Wraps `dlclose`.
pub(super) fn close(frame: &StubFrame, real: usize) -> Step {
    if let Some(profiler) = RUNTIME.profiler() {
        Thread::current().in_runtime(|| profiler.before_unloading());
    }
    call(frame, real)
}

fn call(frame: &StubFrame, real: usize) -> Step {
    let wait = Wait::begin(&RUNTIME, frame);
    frame.call(real, move |frame, result| {
        Thread::current().in_runtime(|| RUNTIME.find_new_modules());
        wait.end(frame, result)
    })
}

/// Wraps `dlsym`. It gives the wrapper in place of a wrapped function, for the sake of JITs.
pub(super) fn look_up(frame: &StubFrame, real: usize) -> Step {
    // In case the library came through a `dlopen` that was passed on.
    Thread::current().in_runtime(|| RUNTIME.find_new_modules());

    let handle = frame.arguments[0].get();
    let means_the_same = if handle == libc::RTLD_DEFAULT.addr() {
        text_argument(frame, 1).is_some_and(|name| RUNTIME.bindings().replaces(name))
            || is_from_own_module(frame)
    } else {
        handle != libc::RTLD_NEXT.addr()
    };
    if !means_the_same {
        return Step::Jump(real);
    }
    let wait = Wait::begin(&RUNTIME, frame);
    frame.call(real, move |frame, result| {
        let found = text_argument(frame, 1).zip(result);
        let wrapper =
            found.and_then(|(name, function)| RUNTIME.bindings().replacement_for(name, function));
        wait.end(frame, wrapper.or(result))
    })
}

fn is_from_own_module(frame: &StubFrame) -> bool {
    RUNTIME.loader.landmarks().own.contains(&frame.return_address())
}

fn text_argument(frame: &StubFrame, index: usize) -> Option<&[u8]> {
    let text = std::ptr::with_exposed_provenance::<libc::c_char>(frame.arguments[index].get());
    // SAFETY: the wrapped function takes a string there, and the frame pins it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}
