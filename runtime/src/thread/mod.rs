//! What each thread is doing, as the runtime sees it.

mod attachment;
pub(crate) mod fiber;
pub(crate) mod handler;
pub(crate) mod hold;
pub(crate) mod locals;
pub(crate) mod settled;

use std::cell::Cell;
use std::mem::offset_of;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence,
};

use rootle_collector::Tlab;

use self::attachment::Attachment;
use self::handler::OpenHandlers;
use self::hold::Hold;
use crate::linux::context;
use crate::linux::signal::{self, Mask};
use crate::linux::signal_store::SignalStore;
use crate::linux::stack::MappedStack;
use crate::linux::stop_signal;
use crate::linux::task::Task;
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

const _: () = assert!(offset_of!(Thread, tlab) == 0);

/// What the runtime may use of a caller's stack while it cannot be left by a jump.
const CRITICAL_STACK_BYTES: usize = 768;

/// What a thread is doing. In the last two it is *running*: collections wait for it, or stop it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    /// It may not use the heap.
    Unattached,
    /// Collections go on without it.
    Blocked,
    /// It is in the runtime. Signals wait until it is out, and its calls to libc are not wrapped.
    Runtime,
    /// It is in a blocking call, but in a signal handler under which it cannot be stopped.
    Waiting,
    /// It may use the heap.
    Running,
    /// It has entered a signal handler, or jumped out of one. Before it uses the heap or stops, the
    /// runtime must find out where it is.
    Unsettled,
}

impl Mode {
    /// Whether the thread runs the program's code, and collections cannot go on without it.
    #[inline(always)]
    pub fn is_running(self) -> bool {
        self as u8 >= Self::Running as u8
    }
}

/// The thread-local block `rootle_tlab`. All zero is an unattached thread. Compiled code reads the
/// first field.
#[repr(C)]
pub struct Thread {
    /// Its allocation buffers, and the stub's frame while the thread is blocked.
    pub tlab: Tlab,
    /// This and the next are atomic because signal handlers use them, so compiler fences are all the
    /// ordering that they need. A stopping thread reads the mode too, but only as a hint.
    mode: AtomicU8,
    /// The [`Mask`] of the signals that are blocked only until the thread leaves the runtime.
    deferred_signals: AtomicU64,
    was_stepping: Cell<bool>,
    /// Whether it has stayed in one blocking call since a collection last looked at it.
    pub(crate) is_asleep: AtomicBool,
    pub(crate) is_in_hook: Cell<bool>,
    /// How many updates are open.
    pub(crate) updates: Cell<u32>,
    pub(crate) handlers: OpenHandlers,
    pub(crate) hold: Hold,
    attachment: Cell<Option<NonNull<Attachment>>>,
    /// The number of its record among the [`locals::Locals`], or 0.
    locals: Cell<u64>,
    /// The start and the end of a part of its own stack that holds nothing but frames.
    frames: Cell<[usize; 2]>,
    /// These two are set when it attaches.
    pub(crate) task: Cell<Task>,
    own_stack: Cell<(usize, usize)>,
    /// The real-time signals that have been put off.
    pub(crate) postponed: SignalStore,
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

    /// The thread whose block is at `address`.
    ///
    /// # Safety
    /// It must be unable to detach. Only what it does not change meanwhile may be read, and atomics.
    pub(crate) unsafe fn at<'a>(address: usize) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(address) }
    }

    /// The stack that it was started on. Empty if that is unknown.
    pub(crate) fn own_stack(&self) -> Range<usize> {
        let (start, end) = self.own_stack.get();
        start..end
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
            self.deliver_signals();
        }
    }

    #[cold]
    #[inline(never)]
    fn deliver_signals(&self) {
        let was_stepping = self.was_stepping.take();
        let deferred = Mask(self.deferred_signals.swap(0, Relaxed));
        deferred.unblock();
        if deferred.has(stop_signal::SIGNAL) && self.hold.is_asked() {
            stop_signal::send_again(self.task.get());
        }
        if was_stepping {
            context::start_stepping();
        }
    }

    /// Has the thread step by single instructions again when it leaves the runtime.
    pub(crate) fn defer_stepping(&self) {
        self.was_stepping.set(true);
        self.defer(Mask::of(&[libc::SIGTRAP]));
    }

    /// The mode in which it runs.
    #[inline(always)]
    pub(crate) fn running_mode(&self) -> Mode {
        if self.handlers.is_empty() { Mode::Running } else { Mode::Unsettled }
    }

    /// Has `signals`, which have just been blocked, let through when the thread leaves the runtime.
    pub(crate) fn defer(&self, signals: Mask) {
        self.deferred_signals.fetch_or(signals.0, Relaxed);
    }

    pub(crate) fn has_deferred_signals(&self) -> bool {
        self.deferred_signals.load(Relaxed) != 0
    }

    /// A stack overflow is the one signal that cannot wait, so it must come before this, or never.
    #[inline(always)]
    fn enter_runtime(&self) {
        stub::probe_stack::<CRITICAL_STACK_BYTES>();
        self.set_mode(Mode::Runtime);
    }

    /// Runs `action` with no signal handler and no stop in the middle. It must need little stack.
    #[inline(always)]
    pub fn uninterrupted<R>(&self, action: impl FnOnce() -> R) -> R {
        let before = self.mode();
        self.enter_runtime();
        let result = action();
        self.set_mode(before);
        result
    }

    /// The same for any `action`, which may take the runtime's locks. An attached thread runs it on
    /// a stack of the runtime's.
    #[inline]
    pub fn in_runtime<R>(&self, action: impl FnOnce() -> R) -> R {
        let (mut action, mut result) = (Some(action), None);
        self.run_in_runtime(&mut || result = action.take().map(|action| action()));
        result.expect("the action has run")
    }

    #[inline(never)]
    fn run_in_runtime(&self, action: &mut dyn FnMut()) {
        let is_nested = self.mode() == Mode::Runtime;
        // SAFETY: only the runtime runs on that stack, and the thread was not in it.
        self.uninterrupted(|| unsafe {
            self.run_on(self.runtime_stack().filter(|_| !is_nested), action)
        });
    }

    /// Runs `action` on `stack`, if there is one.
    ///
    /// # Safety
    /// The thread must be in the runtime, and nothing else be running on `stack`.
    #[inline(always)]
    pub(crate) unsafe fn run_on(&self, stack: Option<&MappedStack>, mut action: &mut dyn FnMut()) {
        extern "C" fn call(action: &mut &mut dyn FnMut()) {
            action();
        }
        let Some(stack) = stack else { return action() };
        // The kernel would take the alternate stack for free, and put a new handler over this one.
        if self.handlers.is_on_alternate_stack() {
            self.defer(!Mask::ALL.block());
        }
        // SAFETY: the mapping is aligned, and the caller promises that it is free.
        unsafe { stub::call_on_stack(&mut action, call, stack.top()) }
    }

    /// Lets collections run, with the stack scanned from `frame`. The thread must be running.
    #[inline(always)]
    pub(crate) fn block(&self, frame: &StubFrame) {
        self.enter_runtime();
        self.tlab.blocked_at.store(std::ptr::from_ref(frame).cast_mut().cast(), Relaxed);
        self.is_asleep.store(false, Relaxed);
        // SAFETY: a blocked thread uses the heap only once it has been made to run.
        unsafe { self.attachment().mutator.enter_blocking(frame.top()) };
        // A stop signal that is still on its way would break off the call.
        if self.hold.is_asked() {
            signal::flush();
        }
        self.set_mode(Mode::Blocked);
    }

    /// Makes the thread run, if it is blocked.
    #[inline(always)]
    pub fn unblock(&self) -> BlockedAt {
        if self.mode() != Mode::Blocked {
            return None;
        }
        self.enter_runtime();
        let frame = self.leave_blocking();
        self.set_mode(self.running_mode());
        frame
    }

    /// For a thread that was blocked, and is in the runtime.
    #[inline(always)]
    pub(crate) fn leave_blocking(&self) -> BlockedAt {
        self.attachment().mutator.leave_blocking();
        let frame = self.blocked_at();
        self.tlab.blocked_at.store(std::ptr::null_mut(), Relaxed);
        frame
    }

    #[inline(always)]
    pub(crate) fn blocked_at(&self) -> BlockedAt {
        NonNull::new(self.tlab.blocked_at.load(Relaxed).cast())
    }

    /// Undoes [`unblock`](Self::unblock).
    ///
    /// # Safety
    /// The blocking call must not have ended.
    pub unsafe fn block_again(&self, frame: BlockedAt) {
        if let Some(frame) = frame.filter(|_| self.mode().is_running()) {
            // SAFETY: the caller's promise.
            self.block(unsafe { frame.as_ref() });
        }
    }

    /// Ends a blocking call, whether or not a callback has made the thread run already.
    #[inline(always)]
    pub(crate) fn end_blocking_call(&self) {
        if self.unblock().is_none() {
            self.forget_blocking_calls();
        }
    }
}
