//! The signal handlers that a thread is inside.
//!
//! Each has a stub's frame, whose notes lead to the next one out. A jump can leave them all without
//! a word to the runtime, so a frame is trusted only after [`OpenHandlers::are_still_open`].

use std::cell::Cell;
use std::ptr::NonNull;

use rootle_collector::Address;

use super::{BlockedAt, Mode, Thread};
use crate::linux::context::Context;
use crate::stub::StubFrame;

/// The frame of a stub that the kernel entered as a signal handler.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handler(NonNull<StubFrame>);

/// The notes of a [`Handler`]: how the thread was when the signal came.
#[derive(Clone, Copy)]
pub struct Interruption {
    pub outer: Option<Handler>,
    pub blocked_at: BlockedAt,
    /// These two are the allocation buffer's.
    pub cursor: Address,
    pub room: u16,
    /// The low half of the program counter, to tell whether the handler has changed it.
    pub resumes_at: u32,
    pub mode: Mode,
    pub standing: Standing,
}

/// Whether a collection can run over the code that a handler has interrupted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Unjudged,
    Stoppable,
    Unstoppable,
    /// Collections are forbidden until the handler ends, so that it may use the heap.
    Sheltered,
}

impl Handler {
    /// `None` if another handler called the stub.
    pub fn of(frame: &StubFrame) -> Option<Self> {
        let handler = Self(frame.into());
        handler.checked_context().map(|_| handler)
    }

    pub fn frame<'stack>(self) -> &'stack StubFrame {
        // SAFETY: handlers are used only while they are open.
        unsafe { self.0.as_ref() }
    }

    pub fn context(self) -> Context {
        self.checked_context().expect("the handler is open")
    }

    pub fn interruption(self) -> Interruption {
        // SAFETY: a handler is opened with these notes.
        unsafe { self.frame().notes() }
    }

    pub fn standing(self) -> Standing {
        self.interruption().standing
    }

    pub fn set_standing(self, standing: Standing) {
        // SAFETY: as above.
        unsafe { self.frame().set_notes(Interruption { standing, ..self.interruption() }) }
    }

    fn checked_context(self) -> Option<Context> {
        let (frame, [_, _, context]) = (self.frame(), self.frame().leading());
        // SAFETY: the stub is the handler.
        unsafe { Context::of_handler(context, frame.caller_stack_pointer()) }
    }
}

/// All zero is none.
pub struct OpenHandlers {
    innermost: Cell<Option<Handler>>,
    /// The start of the alternate stack if the innermost runs on it, and else 0.
    floor: Cell<usize>,
    /// How many are sheltered.
    pub sheltered: Cell<u32>,
}

impl OpenHandlers {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.innermost.get().is_none()
    }

    #[inline(always)]
    pub fn is_on_alternate_stack(&self) -> bool {
        self.floor.get() != 0
    }

    pub fn innermost(&self) -> Option<Handler> {
        self.innermost.get()
    }

    pub fn set_innermost(&self, handler: Option<Handler>) {
        self.innermost.set(handler);
        self.floor.set(
            handler.and_then(|it| it.context().alternate_stack()).map_or(0, |stack| stack.start),
        );
    }

    /// Innermost first.
    pub fn iter(&self) -> impl Iterator<Item = Handler> {
        std::iter::successors(self.innermost(), |handler| handler.interruption().outer)
    }

    /// Whether code that runs at `stack_pointer` is inside the innermost, whose frame is intact.
    pub fn are_still_open(&self, stack_pointer: usize) -> bool {
        self.innermost().is_none_or(|handler| {
            (self.floor.get()..=handler.0.addr().get()).contains(&stack_pointer)
                && handler.checked_context().is_some()
        })
    }
}

impl Thread {
    /// Undoes a shelter, so that the code under `handler` can finish its allocation.
    pub(crate) fn end_shelter(&self, handler: Handler) {
        let Interruption { standing, cursor, .. } = handler.interruption();
        if standing == Standing::Sheltered
            && self.is_attached()
            && let Some(count) = self.handlers.sheltered.get().checked_sub(1)
        {
            self.handlers.sheltered.set(count);
            self.attachment().mutator.abandon_buffer(cursor);
            self.attachment().mutator.allow_collection();
        }
    }

    /// Forbids collections until the innermost handler ends. The thread must be in the runtime.
    pub(crate) fn shelter_handler(&self) {
        if let Some(handler) =
            self.handlers.innermost().filter(|it| it.standing() != Standing::Sheltered)
        {
            handler.set_standing(Standing::Sheltered);
            self.handlers.sheltered.update(|count| count + 1);
            self.attachment().mutator.forbid_collection();
            self.attachment().mutator.abandon_buffer(Address::default());
        }
    }
}
