//! The two ways in which a thread lets collections run: polls, and blocking calls.

use super::Runtime;
use crate::stub::{Step, StubFrame, pass_result};
use crate::thread::{Mode, Thread};

impl Runtime {
    /// Parks if a collection waits and the thread can be stopped here.
    #[inline]
    pub fn poll(&self, frame: &StubFrame) {
        let thread = Thread::current();
        if thread.mode() == Mode::Running
            || thread.mode() == Mode::Unsettled && self.can_stop_here(thread)
        {
            thread.in_runtime(|| thread.attachment().mutator.poll(frame.top()));
        }
    }

    /// Has a running thread count as blocked from `frame`, if it can be stopped here.
    #[inline(always)]
    pub(crate) fn begin_blocking_call(&self, frame: &StubFrame) {
        let thread = Thread::current();
        if thread.mode() == Mode::Running {
            thread.block(frame);
        } else {
            self.begin_unsettled_call(thread, frame);
        }
    }

    #[cold]
    #[inline(never)]
    fn begin_unsettled_call(&self, thread: &Thread, frame: &StubFrame) {
        if self.can_stop_here(thread) {
            thread.block(frame);
        } else {
            thread.set_mode(Mode::Waiting);
        }
    }
}

/// The time for which an entry point has a thread count as blocked, if it was running.
#[derive(Clone, Copy)]
pub struct Wait {
    was_running: bool,
}

impl Wait {
    /// Collections may then scan the stack from `frame`.
    pub fn begin(runtime: &Runtime, frame: &StubFrame) -> Self {
        let was_running = Thread::current().mode().is_running();
        if was_running {
            runtime.begin_blocking_call(frame);
        }
        Self { was_running }
    }

    /// Ends it, and returns the callee's result.
    pub fn end(self, frame: &StubFrame, result: Option<usize>) -> Step {
        if self.was_running {
            Thread::current().end_blocking_call();
        }
        pass_result(frame, result)
    }
}
