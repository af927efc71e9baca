//! Updates: short stretches in which a thread changes memory that a trace function reads.
//!
//! The thread counts as in the runtime meanwhile, so a collection waits for it. A region without
//! collection would instead put collections off, for ever if many threads took turns.

use rootle_collector::Address;

use super::Runtime;
use crate::thread::{Mode, Thread};

impl Runtime {
    /// Starts an update on the calling thread. They nest.
    #[inline]
    pub fn begin_update(&self) {
        let thread = Thread::current();
        if !thread.is_updating() {
            self.insist_on_running("rootle_update_begin");
            thread.set_mode(Mode::Runtime);
        }
        thread.updates.set(thread.updates.get() + 1);
    }

    /// Ends the innermost update, with the barrier for `owner` unless that is no object.
    ///
    /// # Safety
    /// If `owner` points into the heap, it must point at the start of a live object.
    #[inline]
    pub unsafe fn end_update(&self, owner: usize) {
        let (thread, heap) = (Thread::current(), self.heap_for("rootle_update_end"));
        let Some(depth) = thread.updates.get().checked_sub(1) else {
            self.misuse("rootle_update_end has no rootle_update_begin on this thread to match")
        };
        // SAFETY: the caller's promise. The thread is attached, and no collection can start.
        unsafe {
            if let Some(owner) = heap.object(owner) {
                heap.remember(owner.address(), size_of::<Address>());
            }
        }
        thread.updates.set(depth);
        if depth == 0 {
            thread.set_mode(thread.running_mode());
        }
    }
}

impl Thread {
    /// Whether it is between [`Runtime::begin_update`] and [`Runtime::end_update`].
    #[inline]
    pub fn is_updating(&self) -> bool {
        self.updates.get() > 0
    }
}
