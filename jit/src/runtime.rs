//! What the JIT asks of the runtime, through `rootle.h`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::{NonNull, null_mut};
use std::sync::{Mutex, PoisonError};

const PTHREAD_CANCEL_DISABLE: c_int = 1;

/// `rootle_code_spec`.
#[repr(C)]
#[derive(Default)]
struct CodeSpec {
    stack_maps: usize,
    stack_maps_bytes: usize,
    eh_frame: usize,
    eh_frame_bytes: usize,
    flags: u64,
}

unsafe extern "C" {
    fn rootle_blocking(body: extern "C" fn(*mut c_void) -> usize, argument: *mut c_void) -> usize;
    fn rootle_find_symbol(name: *const c_char) -> usize;
    fn rootle_register_code(spec: &CodeSpec) -> Option<NonNull<c_void>>;
    fn rootle_name_code(code: NonNull<c_void>, object: *const u8, bytes: usize);
    fn rootle_unregister_code(code: NonNull<c_void>);
    pub fn rootle_register_unit(key: usize, unit: usize);
    pub fn rootle_unregister_unit(key: usize);
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}

/// Runs `action` while collections may run too. It must not run the program's code.
/// The host's `errno` stays as it was.
pub fn blocking<T>(action: impl FnOnce() -> T) -> T {
    extern "C" fn call(body: *mut c_void) -> usize {
        // SAFETY: it is the argument below, whose owner waits.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() };
        0
    }
    let (mut action, mut result, mut state) = (Some(action), None, 0);
    let mut body: &mut dyn FnMut() = &mut || result = action.take().map(|action| action());
    // SAFETY: `call` gets the argument that it expects. Cancellation would unwind Rust's frames.
    unsafe {
        let errno = libc::__errno_location().read();
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &raw mut state);
        rootle_blocking(call, (&raw mut body).cast());
        pthread_setcancelstate(state, null_mut());
        libc::__errno_location().write(errno);
    }
    result.expect("the runtime calls the body")
}

/// A mutex that is held only while blocking, so its holder never waits for a collection.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        blocking(|| action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Unlike the standard library's, it is used again once its thread has ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadId(libc::pthread_t);

impl ThreadId {
    pub fn current() -> Self {
        // SAFETY: it takes nothing, and cannot fail.
        Self(unsafe { libc::pthread_self() })
    }
}

/// A symbol of the process, or the runtime's wrapper for it.
pub fn find_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the name ends in NUL.
    Some(unsafe { rootle_find_symbol(name.as_ptr()) }).filter(|&address| address != 0)
}

/// CFI that the runtime knows, until this is dropped.
pub struct RegisteredCode(NonNull<c_void>);

// SAFETY: any thread may unregister code.
unsafe impl Send for RegisteredCode {}

impl RegisteredCode {
    /// `placed` is the object, with the addresses of its sections filled in.
    ///
    /// # Safety
    /// The section and its code must outlive the result.
    pub unsafe fn new(eh_frame: Range<usize>, placed: &[u8]) -> Option<Self> {
        let spec = CodeSpec {
            eh_frame: eh_frame.start,
            eh_frame_bytes: eh_frame.len(),
            ..CodeSpec::default()
        };
        // SAFETY: the caller's promise, and the runtime copies the object.
        unsafe {
            let code = rootle_register_code(&spec)?;
            rootle_name_code(code, placed.as_ptr(), placed.len());
            Some(Self(code))
        }
    }
}

impl Drop for RegisteredCode {
    fn drop(&mut self) {
        // SAFETY: this value owns the registration.
        unsafe { rootle_unregister_code(self.0) };
    }
}
