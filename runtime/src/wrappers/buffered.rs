//! Serves stdio's smallest calls from the stream's buffer, which costs less than counting as blocked.
//!
//! These are the "try" functions of `lock_stub`. Each does all that its libc function would, or
//! does nothing and returns `EBUSY`, which it also does if the true result is that number.

use std::ffi::c_int;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

const BUSY: usize = libc::EBUSY as usize;
/// A longer copy would hold up a collection, and hides the cost of blocking anyway.
const MAX_BYTES: usize = 1024;

/// The start of glibc's `FILE`, which its inline `getc_unlocked` and `putc_unlocked` make ABI.
/// Relaxed: the stream's lock orders every access that is acted on.
#[repr(C)]
pub(super) struct Stream {
    _flags: c_int,
    unread: Window,
    _bases: [usize; 2],
    /// Empty unless the stream is fully buffered.
    unwritten: Window,
}

#[repr(C)]
struct Window {
    next: AtomicPtr<u8>,
    end: AtomicPtr<u8>,
}

unsafe extern "C" {
    pub(super) fn ftrylockfile(stream: &Stream) -> c_int;
    fn funlockfile(stream: &Stream);
    static mut stdin: &'static Stream;
    static mut stdout: &'static Stream;
}

impl Stream {
    /// Gives `copy` the window's next `bytes`, and passes over them unless it returns [`BUSY`].
    #[inline(always)]
    fn transfer(
        &self,
        window: &Window,
        bytes: usize,
        copy: impl FnOnce(*mut u8) -> usize,
    ) -> usize {
        let has_room = || window.next.load(Relaxed).wrapping_add(bytes) <= window.end.load(Relaxed);
        // SAFETY: this is an open stream.
        if !(1..=MAX_BYTES).contains(&bytes) || !has_room() || unsafe { ftrylockfile(self) } != 0 {
            return BUSY;
        }
        let next = window.next.load(Relaxed);
        let result = if has_room() { copy(next) } else { BUSY };
        if result != BUSY {
            window.next.store(next.wrapping_add(bytes), Relaxed);
        }
        // SAFETY: it was locked above.
        unsafe { funlockfile(self) };
        result
    }
}

pub(super) extern "C" fn getc(stream: &Stream) -> usize {
    // SAFETY: the byte is in the buffer.
    stream.transfer(&stream.unread, 1, |next| unsafe { next.read() }.into())
}

pub(super) extern "C" fn putc(byte: c_int, stream: &Stream) -> usize {
    stream.transfer(&stream.unwritten, 1, |next| {
        // SAFETY: the byte is in the buffer's free part.
        unsafe { next.write(byte as u8) };
        (byte as u8).into()
    })
}

pub(super) extern "C" fn getchar() -> usize {
    // SAFETY: libc's own function reads it so.
    getc(unsafe { stdin })
}

pub(super) extern "C" fn putchar(byte: c_int) -> usize {
    // SAFETY: libc's own function reads it so.
    putc(byte, unsafe { stdout })
}

pub(super) unsafe extern "C" fn fread(
    to: *mut u8,
    size: usize,
    count: usize,
    stream: &Stream,
) -> usize {
    let bytes = size.saturating_mul(count);
    stream.transfer(&stream.unread, bytes, |next| {
        // SAFETY: the buffer holds the bytes, and the program gave room for them.
        unsafe { to.copy_from_nonoverlapping(next, bytes) };
        count
    })
}

pub(super) unsafe extern "C" fn fwrite(
    from: *const u8,
    size: usize,
    count: usize,
    stream: &Stream,
) -> usize {
    let bytes = size.saturating_mul(count);
    stream.transfer(&stream.unwritten, bytes, |next| {
        // SAFETY: the program gave the bytes, and the buffer has room for them.
        unsafe { from.copy_to_nonoverlapping(next, bytes) };
        count
    })
}
