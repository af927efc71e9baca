//! What a thread has only while it is attached.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

use rootle_collector::Mutator;
use rootle_stackmap::unwind::ReturnAddress;
use rustix_futex_sync::Mutex;

use super::fiber::Fiber;
use super::settled::SettledFrames;
use super::{BlockedAt, Mode, Thread};
use crate::linux::stack::{self, MappedStack};
use crate::linux::task::Task;

pub(crate) struct Attachment {
    pub mutator: Mutator<'static>,
    /// For each attach beyond the first, where the thread was blocked before it.
    pub nested: RefCell<Vec<BlockedAt>>,
    /// The thread's own stack, once it has been suspended.
    pub own_stack: Cell<Option<&'static Fiber>>,
    /// The stack that the thread runs on, if that is known.
    pub current_stack: Cell<Option<&'static Fiber>>,
    /// What collections know of its own stack, until that has a record as a fiber.
    pub settled: Mutex<SettledFrames>,
    /// For the runtime's own work. `None` if there was no address space for it.
    runtime_stack: Option<MappedStack>,
    /// Set when the thread first switches stacks, to a stack for signals if it had none. A fiber's
    /// may have no room for the signal that stops a thread.
    pub signal_stack: OnceCell<Option<MappedStack>>,
    /// The call for which the handler for running out of memory may still be running.
    pub failed_allocation: Cell<Option<ReturnAddress>>,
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

    /// Finding the stack may call `malloc`, so this comes before collections wait for the thread.
    pub(crate) fn identify(&self) {
        self.task.set(Task::current());
        if self.own_stack().is_empty() {
            self.own_stack.set(stack::own().map_or((0, 0), |own| (own.start, own.end)));
        }
    }

    pub(crate) fn set_attachment(
        &self,
        mutator: Mutator<'static>,
        runtime_stack: Option<MappedStack>,
    ) {
        let (nested, own_stack, current_stack, signal_stack, failed_allocation) =
            Default::default();
        let attachment = Attachment {
            mutator,
            nested,
            own_stack,
            current_stack,
            settled: Mutex::default(),
            runtime_stack,
            signal_stack,
            failed_allocation,
        };
        self.attachment.set(Some(NonNull::from(Box::leak(Box::new(attachment)))));
    }

    /// Returns the runtime's stack.
    ///
    /// # Safety
    /// The thread must be attached, and nothing may borrow the attachment.
    pub(crate) unsafe fn drop_attachment(&self) -> Option<MappedStack> {
        // SAFETY: the box was leaked above. Collections read it only while the thread is stopped.
        let attachment = unsafe { Box::from_raw(self.attachment.take()?.as_ptr()) };
        if let Some(stack) = attachment.signal_stack.into_inner().flatten()
            && !stack.take_from_signals()
        {
            std::mem::forget(stack);
        }
        attachment.runtime_stack
    }

    #[inline]
    pub(super) fn runtime_stack(&self) -> Option<&MappedStack> {
        self.is_attached().then(|| self.attachment().runtime_stack.as_ref())?
    }

    /// For blocking calls that have ended with the thread not blocked. A later detach must not go
    /// back into them.
    #[cold]
    pub(crate) fn forget_blocking_calls(&self) {
        if self.is_attached() {
            self.uninterrupted(|| self.attachment().nested.borrow_mut().fill(None));
        }
        if self.mode() == Mode::Waiting {
            self.set_mode(self.running_mode());
        }
    }
}
