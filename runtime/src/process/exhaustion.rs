//! Knows when an allocation comes from the program's handler for running out of memory.
//!
//! The handler may leave by `longjmp`, unseen. So the stack is asked: the handler runs for as long
//! as an outer frame still waits at the call that failed.

use rootle_stackmap::unwind::{CodeAddress, ReturnAddress};

use super::Runtime;
use crate::stub::StubFrame;
use crate::thread::Thread;

impl Runtime {
    /// The handler is about to be called for the allocation in `frame`.
    pub fn enter_exhaustion_handler(&self, frame: &StubFrame) {
        Thread::current()
            .attachment()
            .failed_allocation
            .set(Some(ReturnAddress(frame.return_address())));
    }

    /// Whether the allocation in `frame` is the handler's. The thread must be attached, and in the runtime.
    #[inline]
    pub fn is_in_exhaustion_handler(&self, frame: &StubFrame) -> bool {
        Thread::current().attachment().failed_allocation.get().is_some()
            && self.is_failed_call_on_stack(frame)
    }

    #[cold]
    fn is_failed_call_on_stack(&self, frame: &StubFrame) -> bool {
        let failed = &Thread::current().attachment().failed_allocation;
        // SAFETY: these are the caller's own frames.
        let frames = unsafe { self.code().read().walker.session().backtrace(&frame.start()) };
        failed.set(
            failed
                .get()
                .filter(|&call| frames.iter().skip(1).any(|&it| it == CodeAddress::Return(call))),
        );
        failed.get().is_some()
    }
}
