//! A stack for the runtime's own work on a thread that runs fibers, since theirs may be tiny.

use std::ffi::c_void;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

use crate::arch::call_on_stack;

/// Enough to read debug information for a message. Only the pages that are touched cost memory.
const BYTES: usize = 1 << 20;
/// A whole number of pages, whatever their size.
const GUARD_BYTES: usize = 64 << 10;

pub(super) struct SpareStack(*mut c_void);

impl SpareStack {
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
