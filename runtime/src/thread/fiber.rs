//! Suspended stacks. A switch goes through a stub, whose frame is then the top of the stack left.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustix_futex_sync::{Mutex, RwLock};

use super::settled::SettledFrames;
use crate::code::shadow;
use crate::stub::StubFrame;

/// A stack that may be suspended. Records are reused and never freed, since an abandoned stack
/// keeps the address of its own. Running threads write the fields, and stopping them orders that.
#[derive(Default)]
pub struct Fiber {
    start: AtomicUsize,
    end: AtomicUsize,
    is_thread_stack: AtomicBool,
    /// The stub's frame, or 0 while the stack runs.
    pub top: AtomicUsize,
    /// The shadow-stack chains, which LLVM keeps for each thread, as this stack left them.
    pub chains: Mutex<Vec<(shadow::Chain, shadow::Head)>>,
    pub settled: Mutex<SettledFrames>,
    /// Whether it has stayed suspended since a collection last looked at it.
    pub is_asleep: AtomicBool,
    /// Whether it is among the [`Fibers::unsettled`].
    is_listed: AtomicBool,
}

impl Fiber {
    /// # Safety
    /// The world must be stopped, with the [`Fibers`] locked.
    pub unsafe fn suspended_at(&self) -> Option<&StubFrame> {
        let top = self.top.load(Relaxed);
        // SAFETY: a registered stack is mapped, and its frame stays until it resumes.
        (top != 0).then(|| unsafe { StubFrame::at(top) })
    }

    /// Notes that the stack, which has run, is suspended at `top`.
    #[inline]
    pub fn suspend(&'static self, top: usize, fibers: &RwLock<Fibers>) {
        self.top.store(top, Relaxed);
        self.is_asleep.store(false, Relaxed);
        if !self.is_listed.load(Relaxed) {
            self.is_listed.store(true, Relaxed);
            fibers.read().unsettled.write().push(self);
        }
    }

    pub fn stack(&self) -> Range<usize> {
        self.start.load(Relaxed)..self.end.load(Relaxed)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.stack().contains(&address)
    }
}

/// A collection holds these for reading, so no stack goes away while its roots are being updated.
pub struct Fibers {
    /// Threads' own stacks are not here: a fiber's stack may be an array in one.
    by_start: BTreeMap<usize, &'static Fiber>,
    pub records: Vec<&'static Fiber>,
    /// Those that may hold young objects, which are all that a minor collection looks at.
    pub unsettled: RwLock<Vec<&'static Fiber>>,
    spare: Vec<&'static Fiber>,
}

impl Fibers {
    pub const fn new() -> Self {
        let unsettled = RwLock::new(Vec::new());
        Self { by_start: BTreeMap::new(), records: Vec::new(), unsettled, spare: Vec::new() }
    }

    /// Follows a collection that has promoted its survivors.
    pub fn settle(&self) {
        self.unsettled.write().retain(|fiber| {
            let stays = fiber.top.load(Relaxed) != 0 && !fiber.settled.lock().is_sealed();
            fiber.is_listed.store(stays, Relaxed);
            stays
        });
    }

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

    /// Returns the stack that starts there, if one does.
    pub fn unregister(&mut self, start: usize) -> Option<Range<usize>> {
        let fiber = self.by_start.remove(&start)?;
        let stack = fiber.stack();
        self.release(fiber);
        Some(stack)
    }

    /// In a forked child, glibc reuses the stacks of the threads that are gone.
    pub fn forget_other_threads(&mut self, own: Option<&Fiber>) {
        for fiber in self.records.clone() {
            if fiber.is_thread_stack.load(Relaxed)
                && !own.is_some_and(|own| std::ptr::eq(own, fiber))
            {
                self.release(fiber);
            }
        }
    }

    pub fn containing(&self, address: usize) -> Option<&'static Fiber> {
        let (_, &fiber) = self.by_start.range(..=address).next_back()?;
        fiber.holds(address).then_some(fiber)
    }

    pub fn record(&mut self, stack: Range<usize>, is_thread_stack: bool) -> &'static Fiber {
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

    pub fn release(&mut self, fiber: &'static Fiber) {
        fiber.top.store(0, Relaxed);
        fiber.end.store(0, Relaxed);
        fiber.is_thread_stack.store(false, Relaxed);
        fiber.chains.lock().clear();
        fiber.settled.lock().forget();
        self.spare.push(fiber);
    }
}
