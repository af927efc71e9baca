//! A stack for the runtime's own work on a thread whose stack is small, or that runs fibers.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

use crate::arch::call_on_stack;
use crate::fatal;

/// Enough to read debug information for a message. Only the pages that are touched cost memory.
const BYTES: usize = 1 << 20;
/// A whole number of pages, whatever their size.
const GUARD_BYTES: usize = 64 << 10;
/// A collection takes tens of kilobytes, which a smaller stack than this may not have to spare.
const ROOMY_STACK: usize = 256 << 10;

pub(super) struct SpareStack(*mut c_void);

impl SpareStack {
    pub fn new() -> Self {
        Self::map().unwrap_or_else(|error| {
            fatal::abort(format_args!("cannot map a stack for the runtime: {error}"))
        })
    }

    /// One for the calling thread, if its own stack is small and there is address space.
    pub fn if_wanted() -> Option<Self> {
        // The first thread's grows, and finding it would read a file.
        let is_first = rustix::thread::gettid().as_raw_pid() == std::process::id() as i32;
        (!is_first && own_stack().len() < ROOMY_STACK).then(Self::map)?.ok()
    }

    fn map() -> rustix::io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::STACK | MapFlags::NORESERVE;
        // SAFETY: the kernel picks the address, and the guard is the start of that mapping.
        unsafe {
            let stack =
                Self(mmap_anonymous(null_mut(), BYTES, ProtFlags::READ | ProtFlags::WRITE, flags)?);
            mprotect(stack.0, GUARD_BYTES, MprotectFlags::empty())?;
            Ok(stack)
        }
    }

    /// # Safety
    /// Nothing else may be running on this stack.
    #[inline(never)]
    pub unsafe fn run(&self, mut action: &mut dyn FnMut()) {
        extern "C" fn call(action: &mut &mut dyn FnMut()) {
            action();
        }
        // SAFETY: the mapping is aligned, and the caller promises that it is free.
        unsafe { call_on_stack(&mut action, call, self.0.byte_add(BYTES)) }
    }
}

impl Drop for SpareStack {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own. A failure only leaks it.
        let _ = unsafe { munmap(self.0, BYTES) };
    }
}

pub(super) fn own_stack() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            fatal::misuse("cannot find this thread's stack: is /proc mounted?");
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    start.addr()..start.addr() + bytes
}
