//! What a pause sees of an attached thread.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::address::{Address, Slot, Span};
use crate::fast_path::Tlab;
use crate::host::{StackTop, ThreadContext};
use crate::trace::{Origin, Roots};

/// Stopping the thread orders the relaxed fields.
pub(crate) struct ThreadRecord {
    pub context: ThreadContext,
    pub tlab: &'static Tlab,
    pub top: AtomicUsize,
    /// The buffer's limit, while a blocking call keeps it closed.
    pub saved_limit: AtomicUsize,
    /// The same for the gap between bare objects.
    pub saved_gap: AtomicUsize,
    /// References that must survive the allocation of the weak object that will hold them.
    pub held: [AtomicUsize; 2],
    /// Whether the thread has allocated since the last collection. If not, its nursery is void.
    pub has_memory: AtomicBool,
    /// What it has taken for small objects since then.
    pub taken_bytes: AtomicUsize,
}

impl ThreadRecord {
    pub fn top(&self) -> StackTop {
        StackTop(Address::new(self.top.load(Relaxed)))
    }

    pub fn report_held(&self, roots: &mut Roots) {
        roots.set_origin(Origin::Named("an argument of a new weak reference"));
        for word in &self.held {
            // SAFETY: the word outlives the pause, since the roster keeps the thread.
            let slot = unsafe { Slot::new(Address::new(word.as_ptr().expose_provenance())) };
            roots.exact(slot, slot.load());
        }
    }

    /// Empties the thread's buffers and stashes. Returns the bytes that it had taken.
    pub fn give_up_memory(&self) -> usize {
        self.tlab.headed.set(Span::default());
        self.saved_limit.store(0, Relaxed);
        if self.has_memory.swap(false, Relaxed) {
            self.tlab.empty_bare_buffers();
        }
        self.taken_bytes.swap(0, Relaxed)
    }
}
