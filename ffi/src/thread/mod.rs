//! What each thread is doing, as the runtime sees it.

mod attach;
pub(crate) mod fiber;
pub(crate) mod fork;
pub(crate) mod signal;
mod spare_stack;
pub(crate) mod stall;

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

use attach::Attachment;
use rootle_collector::{Address, Mutator, StackTop, Tlab};

use crate::arch::{self, Frame};
use crate::{fatal, host};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Mode {
    Unattached,
    /// It may use the heap, and collections wait for it.
    Running,
    /// Collections go on without it.
    Blocked,
    /// It is in the runtime, whose own calls to libc are not to be wrapped.
    Runtime,
    /// A signal handler has interrupted it while running, perhaps between safepoints. It neither
    /// stops at polls nor counts as blocked.
    Interrupted,
}

impl Mode {
    pub fn from_word(word: usize) -> Self {
        use Mode::*;
        [Unattached, Running, Blocked, Runtime, Interrupted][word]
    }
}

/// The thread-local block `rootle_tlab`. All zero is an unattached thread. Compiled code reads the
/// first two fields.
#[repr(C)]
pub(crate) struct Thread {
    pub tlab: Tlab,
    /// The stub's frame, while the thread is blocked.
    blocked_at: Cell<Option<NonNull<Frame>>>,
    /// This and the next are atomic because signal handlers use them. No other thread does, so
    /// compiler fences are all the ordering that they need.
    mode: AtomicU8,
    /// Bit `n - 1`: signal `n` arrived in the runtime, and waits for the thread to leave it.
    deferred_signals: AtomicU64,
    attachment: Cell<Option<NonNull<Attachment>>>,
}

/// Where a thread was blocked before it was made to run.
pub(crate) type BlockedAt = Option<NonNull<Frame>>;

impl Frame {
    pub fn top(&self) -> StackTop {
        StackTop(Address::new(self.address()))
    }
}

impl Thread {
    pub const MODE_OFFSET: usize = offset_of!(Self, mode);

    #[inline(always)]
    pub fn current() -> &'static Self {
        // SAFETY: the block starts zeroed, and `Thread` is not `Sync`, so the reference stays on
        // the thread that owns it.
        unsafe { &*arch::thread_block() }
    }

    /// Initial-exec variables lie at the same distance from this in every thread.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    #[inline(always)]
    pub fn mode(&self) -> Mode {
        // SAFETY: only `set_mode` writes the byte, and zero is `Unattached`.
        unsafe { std::mem::transmute::<u8, Mode>(self.mode.load(Relaxed)) }
    }

    #[inline(always)]
    pub fn set_mode(&self, mode: Mode) {
        // The fences keep the runtime's work inside the mode, as this thread's handlers see it.
        compiler_fence(SeqCst);
        self.mode.store(mode as u8, Relaxed);
        compiler_fence(SeqCst);
        if mode != Mode::Runtime && self.deferred_signals.load(Relaxed) != 0 {
            signal::deliver(self.deferred_signals.swap(0, Relaxed));
        }
    }

    /// Runs `action`, which may take the runtime's locks but must not reach a safepoint.
    #[inline]
    pub fn in_runtime<R>(&self, action: impl FnOnce() -> R) -> R {
        let before = self.mode();
        self.set_mode(Mode::Runtime);
        let result = match self.spare_stack().filter(|_| before != Mode::Runtime) {
            None => action(),
            Some(stack) => {
                let (mut action, mut result) = (Some(action), None);
                // SAFETY: only the runtime runs on that stack, and the thread was not in it.
                unsafe { stack.run(&mut || result = action.take().map(|action| action())) };
                result.expect("the action has run")
            }
        };
        self.set_mode(before);
        result
    }

    /// Runs `action` for the exported `function`, which uses the heap. A blocked thread is made to
    /// run, and stays so until its blocking call returns, since it may now hold references.
    #[inline]
    pub fn with_mutator<R>(&self, function: &str, action: impl FnOnce(&Mutator) -> R) -> R {
        self.insist_on_running(function);
        self.in_runtime(|| action(&self.attachment().mutator))
    }

    #[inline]
    pub fn insist_on_running(&self, function: &str) {
        if self.mode() != Mode::Running {
            self.start_running(function);
        }
    }

    /// Lets collections run, with the stack scanned from `frame`. The thread must be running.
    #[inline(always)]
    pub fn block(&self, frame: &Frame) {
        self.set_mode(Mode::Runtime);
        self.blocked_at.set(Some(frame.into()));
        self.attachment().mutator.enter_blocking(frame.top());
        self.set_mode(Mode::Blocked);
    }

    /// Makes the thread run, if it is blocked.
    #[inline(always)]
    pub fn unblock(&self) -> BlockedAt {
        if self.mode() != Mode::Blocked {
            return None;
        }
        self.set_mode(Mode::Runtime);
        let frame = self.blocked_at.take();
        self.attachment().mutator.leave_blocking();
        self.set_mode(Mode::Running);
        frame
    }

    /// Undoes [`unblock`](Self::unblock).
    ///
    /// # Safety
    /// The blocking call must not have ended.
    pub unsafe fn block_again(&self, frame: BlockedAt) {
        if let (Some(frame), Mode::Running) = (frame, self.mode()) {
            // SAFETY: the caller's promise.
            self.block(unsafe { frame.as_ref() });
        }
    }

    /// Ends a blocking call, whether or not a callback has made the thread run already.
    #[inline(always)]
    pub fn end_blocking_call(&self) {
        if self.unblock().is_none() {
            self.forget_blocking_calls();
        }
    }

    /// Parks if a collection waits and the thread is at a safepoint.
    #[inline]
    pub fn poll(&self, frame: &Frame) {
        if self.mode() == Mode::Running {
            self.in_runtime(|| self.attachment().mutator.poll(frame.top()));
        }
    }

    #[inline(always)]
    fn attachment(&self) -> &Attachment {
        // SAFETY: callers have seen a mode that only attached threads have.
        unsafe { self.attachment.get().unwrap_unchecked().as_ref() }
    }

    #[cold]
    fn start_running(&self, function: &str) {
        match self.mode() {
            Mode::Running | Mode::Interrupted => {}
            Mode::Blocked => drop(self.unblock()),
            Mode::Runtime => fatal::misuse(format_args!(
                "{function} was called from a collection hook or a visitor, which must not use the heap"
            )),
            Mode::Unattached => {
                host::heap_for(function);
                fatal::misuse(format_args!(
                    "{function} was called from a thread that is not attached: call rootle_thread_attach first"
                ))
            }
        }
    }
}
