//! Threads' stacks, and stacks of the runtime's own.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use rustix::process::{Resource, getrlimit};

use super::task::Task;

/// Enough to read debug information for a message. Only the pages that are touched cost memory.
const BYTES: usize = 1 << 20;
/// A whole number of pages, whatever their size.
const GUARD_BYTES: usize = 64 << 10;

pub struct MappedStack(*mut c_void);

// SAFETY: the mapping belongs to the value, not to a thread.
unsafe impl Send for MappedStack {}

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

    /// Makes it the calling thread's alternate signal stack.
    pub fn lend_to_signals(&self) {
        let stack = libc::stack_t {
            ss_sp: self.0.wrapping_byte_add(GUARD_BYTES),
            ss_flags: 0,
            ss_size: BYTES - GUARD_BYTES,
        };
        // SAFETY: the owner calls `take_from_signals` before it drops the mapping.
        unsafe { libc::sigaltstack(&raw const stack, null_mut()) };
    }

    /// Undoes [`Self::lend_to_signals`], unless the program has. Returns false if it is in use.
    pub fn take_from_signals(&self) -> bool {
        let none = libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: having no alternate stack is always valid.
        alternate().end != self.top().addr()
            || unsafe { libc::sigaltstack(&raw const none, null_mut()) } == 0
    }
}

impl Drop for MappedStack {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own. A failure only leaks it.
        let _ = unsafe { munmap(self.0, BYTES) };
    }
}

/// The calling thread's alternate signal stack, which may be empty.
pub fn alternate() -> Range<usize> {
    let mut stack = libc::stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: it only fills in the record.
    unsafe { libc::sigaltstack(std::ptr::null(), &raw mut stack) };
    stack.ss_sp.addr()..stack.ss_sp.addr() + stack.ss_size
}

/// The calling thread's stack. Of the first thread's, the low end may not be mapped yet.
pub fn own() -> Option<Range<usize>> {
    let here = 0u8;
    let first = Task::current().is_first().then(first_stack);
    first.filter(|stack| stack.contains(&(&raw const here).addr())).or_else(ask_glibc)
}

/// glibc would read a file to find this.
fn first_stack() -> Range<usize> {
    /// Where there is no limit, this much is taken for the stack.
    const MOST_BYTES: u64 = 1 << 32;
    unsafe extern "C" {
        /// The address of `argc`.
        safe static __libc_stack_end: usize;
    }
    let limit =
        getrlimit(Resource::Stack).current.map_or(MOST_BYTES, |bytes| bytes.min(MOST_BYTES));
    __libc_stack_end.saturating_sub(limit as usize)..__libc_stack_end + size_of::<usize>()
}

fn ask_glibc() -> Option<Range<usize>> {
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

/// A part of the first thread's stack that holds its outermost frames, if the caller's own `frame` is there.
pub fn surely_of_first_thread(frame: usize) -> Option<Range<usize>> {
    /// The kernel maps nothing else within twice this of the stack's top.
    const LEAST_GAP: usize = 64 << 20;
    // Arguments and the environment lie above the stack's end, and take up to a quarter of the limit.
    let whole = first_stack();
    let limit = LEAST_GAP.min(whole.len() / 2);
    let stack = whole.end - limit..whole.end;
    // The only thread of a forked child counts as the first, whichever it was.
    stack.contains(&frame).then_some(stack)
}
