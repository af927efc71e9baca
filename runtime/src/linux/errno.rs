//! The calling thread's `errno`.

/// A safepoint may fall between a failed call and the reading of its `errno`.
#[inline]
pub fn keeping_errno<R>(action: impl FnOnce() -> R) -> R {
    // SAFETY: the location is this thread's, for as long as it lives.
    unsafe {
        let errno = libc::__errno_location();
        let saved = errno.read();
        let result = action();
        errno.write(saved);
        result
    }
}

pub fn set_errno(error: libc::c_int) {
    // SAFETY: as above.
    unsafe { libc::__errno_location().write(error) };
}
