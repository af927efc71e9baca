//! What a thread has only while it is attached.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

use rootle_collector::Mutator;
use rootle_stackmap::unwind::ReturnAddress;

use super::fiber::Fiber;
use super::{BlockedAt, Thread};
use crate::linux::stack::{self, MappedStack};
use crate::linux::task::Task;

/// A collection takes tens of kilobytes, which a smaller stack than this may not have to spare.
const ROOMY_STACK: usize = 256 << 10;

pub(crate) struct Attachment {
    pub mutator: Mutator<'static>,
    pub task: Cell<Task>,
    /// For each attach beyond the first, where the thread was blocked before it.
    pub nested: RefCell<Vec<BlockedAt>>,
    /// The thread's own stack, once it has been suspended.
    pub own_stack: Cell<Option<&'static Fiber>>,
    /// The stack that the thread runs on, if that is known.
    pub current_stack: Cell<Option<&'static Fiber>>,
    /// Made at once if its own is small, or else when the thread first switches stacks.
    pub spare_stack: OnceCell<MappedStack>,
    /// The call for which the handler for running out of memory may still be running.
    pub failed_allocation: Cell<Option<ReturnAddress>>,
}

impl Attachment {
    pub fn new(mutator: Mutator<'static>) -> Self {
        let task = Task::current();
        // The first thread's stack grows, and finding it would read a file.
        let is_small = !task.is_first() && stack::own().is_none_or(|own| own.len() < ROOMY_STACK);
        let spare_stack = is_small.then(MappedStack::new).and_then(Result::ok);
        Self {
            mutator,
            task: Cell::new(task),
            nested: RefCell::default(),
            own_stack: Cell::default(),
            failed_allocation: Cell::default(),
            current_stack: Cell::default(),
            spare_stack: spare_stack.map_or_else(OnceCell::new, OnceCell::from),
        }
    }
}

impl Thread {
    /// Whether it may use the heap.
    #[inline]
    pub fn is_attached(&self) -> bool {
        self.attachment.get().is_some()
    }

    #[inline(always)]
    pub(crate) fn attachment(&self) -> &Attachment {
        // SAFETY: callers have seen a mode that only attached threads have.
        unsafe { self.attachment.get().unwrap_unchecked().as_ref() }
    }

    pub(crate) fn set_attachment(&self, attachment: Attachment) {
        self.attachment.set(Some(NonNull::from(Box::leak(Box::new(attachment)))));
    }

    /// # Safety
    /// Nothing may borrow the attachment.
    pub(crate) unsafe fn drop_attachment(&self) {
        // SAFETY: the box was leaked above. It leaves the block only once no collection can ask for it.
        drop(self.attachment.get().map(|attachment| unsafe { Box::from_raw(attachment.as_ptr()) }));
        self.attachment.set(None);
    }

    #[inline]
    pub(super) fn spare_stack(&self) -> Option<&MappedStack> {
        self.is_attached().then(|| self.attachment().spare_stack.get())?
    }

    /// Keeps a later detach from going back into a blocking call that has ended.
    #[cold]
    pub(crate) fn forget_blocking_calls(&self) {
        if self.is_attached() {
            self.attachment().nested.borrow_mut().fill(None);
        }
    }
}
