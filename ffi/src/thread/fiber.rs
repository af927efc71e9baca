//! Suspended stacks. A switch goes through a stub, whose frame is then the top of the stack left.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustix_futex_sync::{Mutex, RwLock};

use super::spare_stack::{SpareStack, own_stack};
use super::{Mode, Thread};
use crate::arch::Frame;
use crate::entry::Step;
use crate::scan::{self, shadow};
use crate::wrappers::Wrapper;
use crate::{code, fatal};

/// A collection holds this for reading, so no stack goes away while its roots are being updated.
pub(crate) static FIBERS: RwLock<Fibers> =
    RwLock::new(Fibers { by_start: BTreeMap::new(), records: Vec::new(), spare: Vec::new() });

/// A stack that may be suspended. Records are reused and never freed, since an abandoned stack
/// keeps the address of its own. Running threads write the fields, and stopping them orders that.
#[derive(Default)]
pub(crate) struct Fiber {
    start: AtomicUsize,
    end: AtomicUsize,
    is_thread_stack: AtomicBool,
    /// The stub's frame, or 0 while the stack runs.
    top: AtomicUsize,
    /// The shadow-stack chains, which LLVM keeps for each thread, as this stack left them.
    pub chains: Mutex<Vec<(shadow::Chain, shadow::Head)>>,
}

impl Fiber {
    /// # Safety
    /// The world must be stopped, with [`FIBERS`] locked.
    pub unsafe fn suspended_at(&self) -> Option<&Frame> {
        let top = self.top.load(Relaxed);
        // SAFETY: a registered stack is mapped, and its frame stays until it resumes.
        (top != 0).then(|| unsafe { Frame::at(top) })
    }

    fn holds(&self, address: usize) -> bool {
        (self.start.load(Relaxed)..self.end.load(Relaxed)).contains(&address)
    }
}

pub(crate) struct Fibers {
    /// Threads' own stacks are not here: a fiber's stack may be an array in one.
    by_start: BTreeMap<usize, &'static Fiber>,
    pub records: Vec<&'static Fiber>,
    spare: Vec<&'static Fiber>,
}

impl Fibers {
    /// Returns false if the stack overlaps one that is registered.
    pub fn register(&mut self, stack: Range<usize>) -> bool {
        let below = self.by_start.range(..stack.end).next_back();
        if below.is_some_and(|(_, fiber)| fiber.end.load(Relaxed) > stack.start) {
            return false;
        }
        let fiber = self.record(stack.clone(), false);
        self.by_start.insert(stack.start, fiber);
        true
    }

    /// Returns false if no stack starts there.
    pub fn unregister(&mut self, start: usize) -> bool {
        self.by_start.remove(&start).map(|fiber| self.release(fiber)).is_some()
    }

    /// In a forked child, glibc reuses the stacks of the threads that are gone.
    pub(super) fn forget_other_threads(&mut self, own: Option<&Fiber>) {
        for fiber in self.records.clone() {
            if fiber.is_thread_stack.load(Relaxed)
                && !own.is_some_and(|own| std::ptr::eq(own, fiber))
            {
                self.release(fiber);
            }
        }
    }

    fn containing(&self, address: usize) -> Option<&'static Fiber> {
        let (_, &fiber) = self.by_start.range(..=address).next_back()?;
        fiber.holds(address).then_some(fiber)
    }

    fn record(&mut self, stack: Range<usize>, is_thread_stack: bool) -> &'static Fiber {
        let fiber = self.spare.pop().unwrap_or_else(|| {
            let fiber = &*Box::leak(Box::default());
            self.records.push(fiber);
            fiber
        });
        fiber.start.store(stack.start, Relaxed);
        fiber.end.store(stack.end, Relaxed);
        fiber.is_thread_stack.store(is_thread_stack, Relaxed);
        fiber
    }

    fn release(&mut self, fiber: &'static Fiber) {
        fiber.top.store(0, Relaxed);
        fiber.end.store(0, Relaxed);
        fiber.is_thread_stack.store(false, Relaxed);
        fiber.chains.lock().clear();
        self.spare.push(fiber);
    }
}

pub(super) fn forget(thread_stack: &'static Fiber) {
    FIBERS.write().release(thread_stack);
}

/// Wraps `swapcontext`.
pub(crate) fn swap_context(frame: &Frame) -> Step {
    suspend(frame);
    Step::Call { function: Wrapper::of(frame).real(), then: resume }
}

/// `rootle_fiber_switch`.
pub(crate) fn switch(frame: &Frame) -> Step {
    if Thread::current().is_attached() {
        suspend(frame);
        frame.call_argument(resume)
    } else {
        frame.call_argument(|_, result| Step::Return(result.unwrap_or(0)))
    }
}

fn suspend(frame: &Frame) {
    let thread = Thread::current();
    let [record, blocked_at, mode, _] = &frame.call.notes;
    blocked_at.set(thread.unblock().map_or(0, |frame| frame.as_ptr().expose_provenance()));
    mode.set(thread.mode() as usize);
    thread.with_mutator("rootle_fiber_switch", |_| {
        thread.attachment().spare_stack.get_or_init(SpareStack::new);
        let fiber = thread.stack_holding(frame);
        match fiber {
            Some(fiber) => {
                shadow::take_chains(thread, &fiber.chains);
                fiber.top.store(frame.address(), Relaxed);
            }
            None => refuse_if_it_has_roots(thread, frame),
        }
        record.set(fiber.map_or(0, |fiber| std::ptr::from_ref(fiber).expose_provenance()));
    });
    thread.set_mode(Mode::Running);
}

/// This may be another thread than the one that suspended the stack.
fn resume(frame: &Frame, result: Option<usize>) -> Step {
    let thread = Thread::current();
    let [record, blocked_at, mode, _] = frame.call.notes.each_ref().map(|note| note.get());
    // SAFETY: `suspend` noted null or a record, and records are never freed.
    if let Some(fiber) = unsafe { std::ptr::with_exposed_provenance::<Fiber>(record).as_ref() } {
        thread.with_mutator("a switch to a fiber", |_| {
            if fiber.top.load(Relaxed) != frame.address() {
                fatal::misuse("a fiber was resumed after rootle_fiber_unregister, so its references are stale");
            }
            fiber.top.store(0, Relaxed);
            shadow::restore_chains(thread, &fiber.chains);
            thread.attachment().current_stack.set(Some(fiber));
        });
    }
    if thread.mode() == Mode::Running {
        thread.set_mode(Mode::from_word(mode));
    }
    // SAFETY: the blocking call is further out on this same stack.
    unsafe {
        thread
            .block_again(std::ptr::NonNull::new(std::ptr::with_exposed_provenance_mut(blocked_at)))
    };
    Step::Return(result.unwrap_or(0))
}

/// Nobody will say when an unregistered stack is freed, so it cannot be scanned. That is harmless
/// for the private coroutines of a foreign library.
fn refuse_if_it_has_roots(thread: &Thread, frame: &Frame) {
    if scan::has_exact_roots(&code::read(), frame, thread) {
        fatal::misuse(
            "a stack that holds references is being suspended, and is not registered: \
             call rootle_fiber_register on it before it runs",
        );
    }
}

impl Thread {
    fn stack_holding(&self, frame: &Frame) -> Option<&'static Fiber> {
        let (attachment, address) = (self.attachment(), frame.address());
        let current = attachment.current_stack.take().filter(|fiber| fiber.holds(address));
        current.or_else(|| FIBERS.read().containing(address)).or_else(|| {
            let own = attachment
                .own_stack
                .get()
                .unwrap_or_else(|| FIBERS.write().record(own_stack(), true));
            attachment.own_stack.set(Some(own));
            (own.holds(address) && own.top.load(Relaxed) == 0).then_some(own)
        })
    }
}
