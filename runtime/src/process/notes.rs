//! Stores through plain pointers: the barrier in the heap, and notes elsewhere.
//!
//! An aligned word of a stack needs no note, since `rootle cc` makes each buffer whose address
//! escapes a root. A note there would only outlive its frame, and keep garbage alive.

use std::ops::Range;

use rootle_collector::{Address, Alignment, Heap};
use rootle_stackmap::unwind::{Frame, Start, Words};
use rootle_stackmap::{Root, RootVisitor};

use super::Runtime;
use crate::fatal;
use crate::linux::stack;
use crate::linux::task::Task;
use crate::thread::Thread;
use crate::thread::fiber::Fiber;

impl Runtime {
    /// The write barrier, for the `bytes` at `start` that have just been written.
    ///
    /// # Safety
    /// They must be readable, and the thread be running.
    #[inline]
    pub unsafe fn remember(&self, start: usize, bytes: usize) {
        let Some(heap) = self.heap() else { return };
        // SAFETY: the caller's promise.
        unsafe {
            if heap.contains(Address::new(start)) {
                // A stop between the barrier's two stores would lose one of them.
                Thread::current().uninterrupted(|| heap.remember(Address::new(start), bytes));
            } else {
                note(heap, start, bytes);
            }
        }
    }

    /// Finds where the calling thread's frames can be, by a walk from `start`. It must be in the runtime.
    pub(crate) fn find_own_frames(&self, thread: &Thread, start: &Start) {
        if thread.frames().is_empty() {
            let frames = match Task::current().is_first() {
                true => stack::surely_of_first_thread(start.stack_pointer().0),
                // glibc keeps a thread's variables in the same mapping, above its outermost frame.
                false => {
                    let own = thread.own_stack();
                    self.outermost_cfa(start)
                        .filter(|cfa| own.contains(cfa))
                        .map(|cfa| own.start..cfa)
                }
            };
            thread.set_frames(frames.unwrap_or_default());
        }
    }

    /// Drops the notes that other threads have made in the frames of `thread`.
    pub(crate) fn forget_notes_in_frames(&self, thread: &Thread) {
        self.forget_aligned_notes(thread.frames());
    }

    /// Drops the notes in the frames that a suspended `fiber` has left.
    pub(crate) fn forget_notes_below(&self, fiber: &Fiber, top: usize) {
        self.forget_aligned_notes(fiber.stack().start..top);
    }

    pub(super) fn forget_aligned_notes(&self, stack: Range<usize>) {
        if let Some(heap) = self.heap() {
            heap.notes().forget_aligned(Address::new(stack.start)..Address::new(stack.end));
        }
    }

    fn outermost_cfa(&self, start: &Start) -> Option<usize> {
        struct Outermost(Option<usize>);
        impl RootVisitor for Outermost {
            fn exact(&mut self, _: Root, _: &Frame) {}
            fn ambiguous(&mut self, _: Words, frame: &Frame) {
                self.0 = Some(frame.cfa.0);
            }
        }
        let (code, mut outermost) = (self.code().read(), Outermost(None));
        // SAFETY: these are the caller's own frames. A walk that fails only finds fewer.
        _ = unsafe { code.walker.session().walk(start, &mut outermost) };
        outermost.0
    }
}

/// # Safety
/// As for [`Runtime::remember`].
#[inline]
unsafe fn note(heap: &Heap, start: usize, bytes: usize) {
    let is_in_frame = Thread::current().frames().contains(&start);
    let wanted = if is_in_frame { Alignment::Unaligned } else { Alignment::Any };
    let start = Address::new(start);
    // SAFETY: the caller's promise.
    if let Err(error) = unsafe { heap.notes().note(start..start + bytes, wanted) } {
        fatal::abort(error);
    }
}
