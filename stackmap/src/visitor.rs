//! What a collector implements.

use std::ops::ControlFlow;

use rootle_unwind::{Frame, Slot, Words};

use crate::FrameView;

/// A slot that holds a reference, or a pointer derived from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    /// In the frame, or where a later frame saved a register.
    pub slot: Slot,
    /// The reference that keeps the object alive; never null. It is the slot's own value unless
    /// that is derived, and may then lie far from it. It points inside its object if the function
    /// got it so, or if it is a derived pointer among the deopt values.
    pub base: usize,
}

impl Root {
    /// Moves the slot's value as far as its base has moved.
    ///
    /// # Safety
    /// The slot's frame must still be stopped, and the slot not yet relocated.
    #[inline]
    pub unsafe fn relocate(self, new_base: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.slot.write(self.slot.read().wrapping_add(new_base.wrapping_sub(self.base))) }
    }
}

/// Receives the roots of a stack, innermost frame first.
pub trait RootVisitor {
    /// Whether to call [`Self::enter_frame`]. That makes a walk several times slower.
    const ENTERS_FRAMES: bool = false;

    /// A root of a managed frame. Each slot comes once, and derived ones before their bases, so
    /// it is safe to relocate a root at once.
    fn exact(&mut self, root: Root, frame: &Frame);

    /// Words that may or may not be references: a foreign frame, one of its registers, or its
    /// arguments on the stack. Keep what they point at or into, and do not move it.
    fn ambiguous(&mut self, words: Words, frame: &Frame);

    /// Root words, null ones included, that other code may write while their frame waits: variables
    /// whose address was taken, and foreign frames. They are reported as roots too.
    fn exposed(&mut self, _words: Words) {}

    /// The frame's watermark, after its roots. `rootle cc` gives one to calls that may recurse, and
    /// zeroes it before each. So if it holds what an earlier walk wrote there, no outer frame has
    /// run since. `Break` ends a [`walk_to_obstacle`](crate::Session::walk_to_obstacle).
    fn watermark(&mut self, _slot: Slot) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// A frame, before its roots.
    fn enter_frame(&mut self, _frame: &FrameView<'_>) {}
}
