//! What each thread is doing, as the runtime sees it.

mod attachment;
pub(crate) mod fiber;
pub(crate) mod locals;

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

use rootle_collector::Tlab;

pub(crate) use self::attachment::Attachment;
use crate::linux::signal;
use crate::linux::stack::MappedStack;
use crate::stub::{self, StubFrame};

// Stable Rust cannot export thread-local variables. The first is reached through `Thread::current`.
// The second is the head of the shadow stack for libraries, which can have no static TLS of their own.
std::arch::global_asm!(
    ".pushsection .tbss.rootle_tlab, \"awT\", @nobits",
    ".globl rootle_tlab, rootle_shadow_chain",
    ".type rootle_tlab, @tls_object",
    ".type rootle_shadow_chain, @tls_object",
    ".size rootle_tlab, {size}",
    ".size rootle_shadow_chain, 8",
    ".balign {alignment}",
    "rootle_tlab: .zero {size}",
    "rootle_shadow_chain: .zero 8",
    ".popsection",
    size = const size_of::<Thread>(),
    alignment = const align_of::<Thread>(),
);

const _: () = assert!(
    offset_of!(Thread, tlab) == 0
        && offset_of!(Thread, blocked_at) == rootle_contract::tlab::BLOCKED_OFFSET
);

/// What a thread is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    /// It may not use the heap.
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

/// The thread-local block `rootle_tlab`. All zero is an unattached thread. Compiled code reads the
/// first two fields.
#[repr(C)]
pub struct Thread {
    /// Its allocation buffer.
    pub tlab: Tlab,
    /// The stub's frame, while the thread is blocked.
    pub(crate) blocked_at: Cell<Option<NonNull<StubFrame>>>,
    /// This and the next are atomic because signal handlers use them. No other thread does, so
    /// compiler fences are all the ordering that they need.
    mode: AtomicU8,
    /// Bit `n - 1`: signal `n` arrived in the runtime, and waits for the thread to leave it.
    pub(crate) deferred_signals: AtomicU64,
    attachment: Cell<Option<NonNull<Attachment>>>,
    /// The number of its record among the [`locals::Locals`], or 0.
    locals: Cell<u64>,
    /// The start and the end of a part of its own stack that holds nothing but frames.
    frames: Cell<[usize; 2]>,
}

/// Where a thread was blocked before it was made to run.
pub type BlockedAt = Option<NonNull<StubFrame>>;

impl Thread {
    pub(crate) const MODE_OFFSET: usize = offset_of!(Self, mode);

    /// The calling thread.
    #[inline(always)]
    pub fn current() -> &'static Self {
        // SAFETY: the block starts zeroed, and `Thread` is not `Sync`, so the reference stays on
        // the thread that owns it.
        unsafe { &*stub::thread_block().cast() }
    }

    /// Initial-exec variables lie at the same distance from this in every thread.
    #[inline]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    #[inline]
    pub(crate) fn frames(&self) -> std::ops::Range<usize> {
        let [start, end] = self.frames.get();
        start..end
    }

    pub(crate) fn set_frames(&self, frames: std::ops::Range<usize>) {
        self.frames.set([frames.start, frames.end]);
    }

    /// What it is doing.
    #[inline(always)]
    pub fn mode(&self) -> Mode {
        // SAFETY: only `set_mode` writes the byte, and zero is `Unattached`.
        unsafe { std::mem::transmute::<u8, Mode>(self.mode.load(Relaxed)) }
    }

    #[inline(always)]
    pub(crate) fn set_mode(&self, mode: Mode) {
        // The fences keep the runtime's work inside the mode, as this thread's handlers see it.
        compiler_fence(SeqCst);
        self.mode.store(mode as u8, Relaxed);
        compiler_fence(SeqCst);
        if mode != Mode::Runtime && self.deferred_signals.load(Relaxed) != 0 {
            signal::change_mask(libc::SIG_UNBLOCK, self.deferred_signals.swap(0, Relaxed));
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
                unsafe { run_on(stack, &mut || result = action.take().map(|action| action())) };
                result.expect("the action has run")
            }
        };
        self.set_mode(before);
        result
    }

    /// Lets collections run, with the stack scanned from `frame`. The thread must be running.
    #[inline(always)]
    pub fn block(&self, frame: &StubFrame) {
        self.set_mode(Mode::Runtime);
        self.blocked_at.set(Some(frame.into()));
        // SAFETY: whatever uses the heap makes a blocked thread run first.
        unsafe { self.attachment().mutator.enter_blocking(frame.top()) };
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
    pub fn poll(&self, frame: &StubFrame) {
        if self.mode() == Mode::Running {
            self.in_runtime(|| self.attachment().mutator.poll(frame.top()));
        }
    }
}

/// # Safety
/// Nothing else may be running on `stack`.
#[inline(never)]
unsafe fn run_on(stack: &MappedStack, mut action: &mut dyn FnMut()) {
    extern "C" fn call(action: &mut &mut dyn FnMut()) {
        action();
    }
    // SAFETY: the mapping is aligned, and the caller promises that it is free.
    unsafe { stub::call_on_stack(&mut action, call, stack.top()) }
}
