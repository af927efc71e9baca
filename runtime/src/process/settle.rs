//! Finds out where an [unsettled](Mode::Unsettled) thread is, and whether it can be stopped there.
//!
//! A handler that has cut into managed code cannot be: under it an allocation or a barrier may be
//! half done. If it uses the heap all the same it is *sheltered*: no collection starts until it ends.

use std::sync::atomic::Ordering::Relaxed;

use rootle_contract::stack_maps::{LEAF_FUNCTION_PREFIX, MANAGED_FUNCTION_PREFIX};
use rootle_stackmap::{Situation, Unmapped};

use super::Runtime;
use crate::linux::context::Context;
use crate::linux::memory::has_bytes;
use crate::scan::stacks::Stacks;
use crate::thread::handler::{Handler, Standing};
use crate::thread::{Mode, Thread};

impl Runtime {
    /// For a running thread at a safepoint.
    #[cold]
    pub(crate) fn can_stop_here(&self, thread: &Thread) -> bool {
        self.settle(thread);
        thread.handlers.is_empty() || thread.in_runtime(|| self.can_stop_under_handlers(thread))
    }

    #[cold]
    pub(super) fn let_handler_use_heap(&self, thread: &Thread) {
        thread.set_mode(Mode::Unsettled);
        if !self.can_stop_here(thread) || thread.handlers.sheltered.get() != 0 {
            thread.uninterrupted(|| thread.shelter_handler());
        }
    }

    /// Notices if the thread has left its handlers, and where it has landed.
    fn settle(&self, thread: &Thread) {
        let here = (&raw const thread).addr();
        thread.uninterrupted(|| self.forget_left_handlers(thread, here));
        if thread.handlers.is_empty() {
            if thread.attachment().own_stack.get().is_some() {
                thread.in_runtime(|| self.note_landing(thread, here));
            }
            thread.set_mode(Mode::Running);
        }
    }

    /// The thread must be in the runtime, and have been running at `stack_pointer`.
    pub(crate) fn forget_left_handlers(&self, thread: &Thread, stack_pointer: usize) {
        if !thread.handlers.are_still_open(stack_pointer) {
            self.abandon_interrupted_code(thread);
        }
    }

    /// The code under all the thread's handlers will never go on. The thread must be in the runtime.
    pub(crate) fn abandon_interrupted_code(&self, thread: &Thread) {
        thread.handlers.set_innermost(None);
        let sheltered = thread.handlers.sheltered.take();
        if thread.is_attached() {
            self.has_missed_barriers.store(true, Relaxed);
            (0..sheltered).for_each(|_| _ = thread.attachment().mutator.allow_collection());
        }
    }

    /// Whether a pause may begin, as far as the open handlers go. The thread must be in the runtime.
    pub(crate) fn can_stop_under_handlers(&self, thread: &Thread) -> bool {
        // Those outside a blocking call were judged when it began.
        let mut open =
            thread.handlers.iter().take_while(|it| it.interruption().blocked_at.is_none());
        // A pause that begins under a shelter collects nothing.
        thread.handlers.sheltered.get() != 0 || open.all(|handler| self.judge(thread, handler))
    }

    fn judge(&self, thread: &Thread, handler: Handler) -> bool {
        if handler.standing() == Standing::Unjudged {
            let can_stop = match self.situation(thread, handler.context()) {
                Situation::Foreign => true,
                Situation::Unknown | Situation::UnderLeafCall => {
                    handler.context().is_at_system_call()
                }
                Situation::Managed => false,
            };
            handler.set_standing(if can_stop {
                Standing::Stoppable
            } else {
                Standing::Unstoppable
            });
        }
        handler.standing() == Standing::Stoppable
    }

    /// What a signal has interrupted. The thread must be in the runtime.
    pub(crate) fn situation(&self, thread: &Thread, context: Context) -> Situation {
        let (code, mut start) = (self.code().read(), context.start());
        Stacks::of_thread(thread, &self.fibers.read()).confine(&mut start);
        let classify = |function: usize| {
            let follows =
                |prefix: &[u8; 16]| has_bytes(function.wrapping_sub(prefix.len()), prefix);
            if follows(&LEAF_FUNCTION_PREFIX) {
                Unmapped::Leaf
            } else if follows(&MANAGED_FUNCTION_PREFIX)
                || self.started.get().is_some_and(|it| it.inline_allocator == function)
            {
                Unmapped::Managed
            } else {
                Unmapped::Foreign
            }
        };
        // SAFETY: the bounds have just been set.
        unsafe { code.walker.session().survey(&start, &classify) }.situation
    }
}
