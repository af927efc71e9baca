//! Threads' stacks, and stacks of the runtime's own.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use rustix::process::{Resource, getrlimit};

/// Enough to read debug information for a message. Only the pages that are touched cost memory.
const BYTES: usize = 1 << 20;
/// A whole number of pages, whatever their size.
const GUARD_BYTES: usize = 64 << 10;

pub struct MappedStack(*mut c_void);

impl MappedStack {
    pub fn new() -> rustix::io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::STACK | MapFlags::NORESERVE;
        // SAFETY: the kernel picks the address, and the guard is the start of that mapping.
        unsafe {
            let stack =
                Self(mmap_anonymous(null_mut(), BYTES, ProtFlags::READ | ProtFlags::WRITE, flags)?);
            mprotect(stack.0, GUARD_BYTES, MprotectFlags::empty())?;
            Ok(stack)
        }
    }

    #[inline]
    pub fn top(&self) -> *mut c_void {
        self.0.wrapping_byte_add(BYTES)
    }
}

impl Drop for MappedStack {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own. A failure only leaks it.
        let _ = unsafe { munmap(self.0, BYTES) };
    }
}

/// The calling thread's stack. The first thread's is found through `/proc`.
pub fn own() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut bytes) = (null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start.addr()..start.addr() + bytes)
}

/// A part of the first thread's stack that holds its outermost frames, found without `/proc`.
pub fn surely_of_first_thread() -> Option<Range<usize>> {
    /// The kernel maps nothing else within twice this of the stack's top.
    const LEAST_GAP: u64 = 64 << 20;
    unsafe extern "C" {
        safe static __libc_stack_end: usize;
    }
    // Arguments and the environment lie above that end, and take up to a quarter of the limit.
    let limit =
        getrlimit(Resource::Stack).current.map_or(LEAST_GAP, |bytes| LEAST_GAP.min(bytes / 2));
    let stack = __libc_stack_end.checked_sub(limit as usize)?..__libc_stack_end;
    // The only thread of a forked child counts as the first, whichever it was.
    stack.contains(&(&raw const limit).addr()).then_some(stack)
}
