//! Which stack an address is in, for a scan that cannot step to the stack's end.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rootle_stackmap::unwind::{Start, Words};

use crate::linux::context::lowest_readable;
use crate::linux::memory::{SMALLEST_PAGE, is_readable, mapping_around};
use crate::thread::Thread;
use crate::thread::fiber::{Fiber, Fibers};

/// A stack that nobody has registered is taken to end within this distance.
const MAX_UNKNOWN_BYTES: usize = 8 << 20;

/// The stacks that a thread, or a suspended fiber, may have frames on.
pub struct Stacks<'a> {
    fibers: &'a Fibers,
    own: Range<usize>,
    alternate: Range<usize>,
    /// Whether `own` has frames that no other scan will see.
    is_own_active: bool,
}

impl<'a> Stacks<'a> {
    /// The thread must be attached, and be the caller or stopped.
    pub fn of_thread(thread: &Thread, fibers: &'a Fibers) -> Self {
        let alternate = thread.handlers.iter().find_map(|it| it.context().alternate_stack());
        let record = thread.attachment().own_stack.get();
        let is_own_active = record.is_none_or(|own| own.top.load(Relaxed) == 0);
        Self {
            fibers,
            own: thread.own_stack(),
            alternate: alternate.unwrap_or_default(),
            is_own_active,
        }
    }

    pub fn of_fiber(fiber: &Fiber, fibers: &'a Fibers) -> Self {
        Self { fibers, own: fiber.stack(), alternate: 0..0, is_own_active: false }
    }

    /// From `address` to the end of its stack.
    pub fn above(&self, address: usize) -> Range<usize> {
        // Each of the first two may be an array in the third.
        let fiber = self.fibers.containing(address).map(Fiber::stack).unwrap_or_default();
        let known =
            [&self.alternate, &fiber, &self.own].into_iter().find(|it| it.contains(&address));
        address..known.map_or_else(|| readable_end(address), |stack| stack.end)
    }

    /// Gives `start` the bounds within which a walk is safe, whatever the CFI says, and returns them.
    pub fn confine(&self, start: &mut Start) -> Range<usize> {
        let lowest = lowest_readable(start.stack_pointer().0);
        let above = self.above(lowest.max(start.stack_pointer().0));
        start.set_bounds(Words::between(lowest, above.end));
        lowest..above.end
    }

    /// All of the thread's own stack, if it was left without a word and none of `visited` is in it.
    pub fn overlooked(&self, mut visited: impl Iterator<Item = usize>) -> Option<Range<usize>> {
        let is_in_own = |address| {
            self.own.contains(&address)
                && !self.alternate.contains(&address)
                && self.fibers.containing(address).is_none()
        };
        if !self.is_own_active || self.own.is_empty() || visited.any(is_in_own) {
            return None;
        }
        let mapped = mapping_around(self.own.end - 1)
            .map_or_else(|| lowest_readable(self.own.start), |it| it.start);
        Some(self.own.start.max(mapped)..self.own.end)
    }
}

fn readable_end(address: usize) -> usize {
    if !is_readable(address) {
        return address;
    }
    let most = address.saturating_add(MAX_UNKNOWN_BYTES);
    let mut pages = (address.next_multiple_of(SMALLEST_PAGE)..most).step_by(SMALLEST_PAGE);
    let end = mapping_around(address).map(|mapping| mapping.end);
    end.or_else(|| pages.find(|&page| !is_readable(page))).map_or(most, |end| end.min(most))
}
