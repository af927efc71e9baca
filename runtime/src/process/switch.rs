//! Switching stacks. A switch goes through a stub, whose frame is then the top of the stack left.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::Runtime;
use crate::code::shadow::Head;
use crate::linux::stack::{self, MappedStack};
use crate::scan;
use crate::stub::{Step, StubFrame, pass_result};
use crate::thread::fiber::Fiber;
use crate::thread::handler::Handler;
use crate::thread::{BlockedAt, Mode, Thread};

/// What a stack needs in order to go on.
#[derive(Clone, Copy)]
struct Suspension {
    /// `None` if the stack is not registered.
    fiber: Option<&'static Fiber>,
    blocked_at: BlockedAt,
    /// The innermost signal handler that is open on it.
    handler: Option<Handler>,
}

impl Runtime {
    /// Has `stack` scanned whenever it is suspended. Returns false if it overlaps another.
    pub fn register_fiber(&self, stack: Range<usize>) -> bool {
        Thread::current().in_runtime(|| self.fibers.write().register(stack))
    }

    /// Returns false if no stack starts there.
    pub fn unregister_fiber(&self, start: usize) -> bool {
        let stack = Thread::current().in_runtime(|| self.fibers.write().unregister(start));
        stack.map(|stack| self.forget_aligned_notes(stack)).is_some()
    }

    /// Has the stub call `function`, which leaves this stack and returns when it is resumed.
    pub fn switch_stacks(&'static self, frame: &StubFrame, function: usize) -> Step {
        if !Thread::current().is_attached() {
            return frame.call(function, pass_result);
        }
        let suspension = self.suspend(frame);
        frame.call(function, move |frame, result| {
            self.resume(frame, suspension);
            pass_result(frame, result)
        })
    }

    fn suspend(&self, frame: &StubFrame) -> Suspension {
        let thread = Thread::current();
        let blocked_at = thread.unblock();
        if thread.mode() != Mode::Running
            && (!self.can_stop_here(thread) || thread.handlers.sheltered.get() != 0)
        {
            self.misuse(
                "a signal handler has interrupted managed code between safepoints, and is switching stacks: \
                 have it set a flag, and switch where the program tests that",
            );
        }
        let handler = thread.handlers.innermost();
        let fiber = self.with_mutator("rootle_fiber_switch", |_| {
            thread.handlers.set_innermost(None);
            thread.attachment().signal_stack.get_or_init(|| {
                let stack = stack::alternate().is_empty().then(MappedStack::new)?.ok();
                stack.inspect(MappedStack::lend_to_signals)
            });
            let fiber = self.stack_holding(thread, frame);
            match fiber {
                Some(fiber) => {
                    self.take_chains(thread, fiber);
                    fiber.suspend(frame.address(), &self.fibers);
                }
                None => self.refuse_if_it_has_roots(thread, frame),
            }
            fiber
        });
        thread.set_mode(Mode::Running);
        Suspension { fiber, blocked_at, handler }
    }

    /// This may be another thread than the one that suspended the stack.
    fn resume(&self, frame: &StubFrame, Suspension { fiber, blocked_at, handler }: Suspension) {
        let thread = Thread::current();
        if thread.mode() == Mode::Unsettled && thread.handlers.is_empty() {
            // After a jump out of a handler, the thread has landed here.
            thread.set_mode(Mode::Running);
        }
        if let Some(fiber) = fiber {
            self.with_mutator("a switch to a fiber", |_| {
                if fiber.top.load(Relaxed) != frame.address() {
                    self.misuse("a fiber was resumed after rootle_fiber_unregister, so its references are stale");
                }
                fiber.top.store(0, Relaxed);
                self.restore_chains(thread, fiber);
                thread.attachment().current_stack.set(Some(fiber));
            });
        }
        if handler.is_some() && thread.mode().is_running() {
            thread.uninterrupted(|| thread.handlers.set_innermost(handler));
            thread.set_mode(Mode::Unsettled);
        }
        // SAFETY: the blocking call is further out on this same stack.
        unsafe { thread.block_again(blocked_at) };
    }

    /// A jump has brought the thread to `address`. If that is in a suspended stack, the switch that
    /// suspended it will never return.
    pub(crate) fn note_landing(&self, thread: &Thread, address: usize) {
        let own = thread.attachment().own_stack.get().filter(|own| own.holds(address));
        if let Some(fiber) = self.fibers.read().containing(address).or(own) {
            fiber.top.store(0, Relaxed);
        }
    }

    /// Nobody will say when an unregistered stack is freed, so it cannot be scanned. That is harmless
    /// for the private coroutines of a foreign library.
    fn refuse_if_it_has_roots(&self, thread: &Thread, frame: &StubFrame) {
        let heap = self.heap_for("rootle_fiber_switch");
        if scan::has_exact_roots(heap, &self.code().read(), frame, thread.address()) {
            self.misuse(
                "a stack that holds references is being suspended, and is not registered: \
                 call rootle_fiber_register on it before it runs",
            );
        }
    }

    fn stack_holding(&self, thread: &Thread, frame: &StubFrame) -> Option<&'static Fiber> {
        let (attachment, address) = (thread.attachment(), frame.address());
        let current = attachment.current_stack.take().filter(|fiber| fiber.holds(address));
        current.or_else(|| self.fibers.read().containing(address)).or_else(|| {
            let record = || self.fibers.write().record(thread.own_stack(), true);
            let own = attachment.own_stack.get().unwrap_or_else(record);
            attachment.own_stack.set(Some(own));
            (own.holds(address) && own.top.load(Relaxed) == 0).then_some(own)
        })
    }

    /// Moves the thread's shadow stacks to the stack that it is leaving, which they lie in.
    fn take_chains(&self, thread: &Thread, fiber: &Fiber) {
        if self.has_shadow_stacks.load(Relaxed) {
            let (code, mut saved) = (self.code().read(), fiber.chains.lock());
            saved.clear();
            for &chain in &code.globals().chains {
                // SAFETY: the chain is registered, and the variable is this thread's.
                unsafe {
                    saved.push((chain, chain.head(thread.address())));
                    chain.set_head(thread.address(), Head::EMPTY);
                }
            }
        }
    }

    /// Undoes [`Self::take_chains`], on whichever thread resumes the stack.
    fn restore_chains(&self, thread: &Thread, fiber: &Fiber) {
        if self.has_shadow_stacks.load(Relaxed) {
            let (code, saved) = (self.code().read(), fiber.chains.lock());
            for &chain in &code.globals().chains {
                let head = saved
                    .iter()
                    .find(|(other, _)| *other == chain)
                    .map_or(Head::EMPTY, |&(_, head)| head);
                // SAFETY: the chain is registered, and the variable is this thread's.
                unsafe { chain.set_head(thread.address(), head) };
            }
        }
    }
}
