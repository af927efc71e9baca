//! Wraps the dynamic loader.
//!
//! A thread may stop in a constructor with the loader's lock held, so waiting for that lock counts
//! as blocking. New modules are also found here. But `dlopen` and `dlsym` look at their return
//! address to learn who asks, so a call whose answer depends on that is passed on untouched.

use std::ffi::CStr;

use super::blocking::{block_if_running, end_call};
use super::{Wrapper, rebind};
use crate::arch::Frame;
use crate::code;
use crate::entry::Step;
use crate::thread::Thread;

/// Wraps `dlopen`.
pub(super) fn open(frame: &Frame) -> Step {
    // A bare name is sought along the caller's run path, and $ORIGIN is the caller's folder.
    let means_the_same =
        text_argument(frame, 0).is_none_or(|path| path.contains(&b'/') && !path.contains(&b'$'));
    if means_the_same || code::is_in_own_module(frame.return_address()) {
        close(frame)
    } else {
        Step::Jump(Wrapper::of(frame).real())
    }
}

/// Wraps `dlclose`.
pub(super) fn close(frame: &Frame) -> Step {
    fn then(frame: &Frame, result: Option<usize>) -> Step {
        Thread::current().in_runtime(code::find_new_modules);
        end_call(frame, result)
    }
    block_if_running(frame);
    Step::Call { function: Wrapper::of(frame).real(), then }
}

/// Wraps `dlsym`. It gives the wrapper in place of a wrapped function, for the sake of JITs.
pub(super) fn look_up(frame: &Frame) -> Step {
    fn then(frame: &Frame, result: Option<usize>) -> Step {
        let wrapper = text_argument(frame, 1).and_then(rebind::wrapper_named);
        let wrapper =
            wrapper.filter(|wrapper| result == Some(wrapper.real()) && wrapper.real() != 0);
        end_call(frame, wrapper.map(|wrapper| wrapper.thunk as usize).or(result))
    }
    // In case the library came through a `dlopen` that was passed on.
    Thread::current().in_runtime(code::find_new_modules);

    let handle = frame.arguments[0].get();
    let means_the_same = if handle == libc::RTLD_DEFAULT.addr() {
        text_argument(frame, 1).and_then(rebind::wrapper_named).is_some()
            || code::is_in_own_module(frame.return_address())
    } else {
        handle != libc::RTLD_NEXT.addr()
    };
    if !means_the_same {
        return Step::Jump(Wrapper::of(frame).real());
    }
    block_if_running(frame);
    Step::Call { function: Wrapper::of(frame).real(), then }
}

fn text_argument(frame: &Frame, index: usize) -> Option<&[u8]> {
    let text = std::ptr::with_exposed_provenance::<libc::c_char>(frame.arguments[index].get());
    // SAFETY: the wrapped function takes a string there, and the frame pins it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}
