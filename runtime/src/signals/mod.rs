//! Stands in front of the program's signal handlers.
//!
//! A handler can interrupt managed code between safepoints, where the thread must not count as
//! stopped even if the handler sleeps. It can also interrupt the runtime, which is in no state to
//! be entered again or left by `longjmp`; such a signal is put off until the thread is out.

pub mod stall;

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{
    AtomicI32, AtomicUsize, Ordering::Acquire, Ordering::Relaxed, Ordering::Release,
};

use libc::{SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_ERR, SIG_IGN};

use crate::linux::signal::{LAST_SIGNAL, change_mask};
use crate::process::RUNTIME;
use crate::stub::{EntryPoint, Step, StubFrame, entry_stub, thunk};
use crate::thread::{BlockedAt, Mode, Thread};

/// The thread's own doing: these cannot wait.
const SYNCHRONOUS: [c_int; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
    libc::SIGABRT,
];

/// What the program asked for. Storing `function` releases what the program prepared for it, which
/// may run on any thread at once. `flags` guards no other memory.
struct Handler {
    function: AtomicUsize,
    flags: AtomicI32,
}

static HANDLERS: [Handler; LAST_SIGNAL as usize + 1] =
    [const { Handler { function: AtomicUsize::new(0), flags: AtomicI32::new(0) } }; _];

static TRAMPOLINE: EntryPoint = EntryPoint::new(begin_handler);

#[unsafe(naked)]
unsafe extern "C" fn trampoline(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    thunk!(entry_stub, TRAMPOLINE)
}

fn trampoline_address() -> usize {
    trampoline as *const () as usize
}

fn begin_handler(frame: &StubFrame) -> Step {
    let thread = Thread::current();
    let [signal, info, context] = frame.leading();
    let (signal, mode) = (signal as c_int, thread.mode());
    if let Some(started) = RUNTIME.started.get()
        && let Some(trap) = &started.observers.stale
        && [libc::SIGSEGV, libc::SIGBUS].contains(&signal)
        // SAFETY: the kernel passed all three, since the trampoline is installed with SA_SIGINFO.
        && RUNTIME.with_any_walker(|walker| unsafe { trap.explain(started.heap, walker, signal, info, context) })
    {
        return Step::ReturnNothing;
    }
    let handler = &HANDLERS[signal as usize];
    let can_wait =
        !SYNCHRONOUS.contains(&signal) && handler.flags.load(Relaxed) & SA_RESETHAND == 0;
    if mode == Mode::Runtime && can_wait {
        // SAFETY: the kernel passed both, since the trampoline is installed with SA_SIGINFO.
        unsafe { defer(thread, signal, info, &mut *with_exposed_provenance_mut(context)) };
        return Step::ReturnNothing;
    }
    let blocked_at = thread.blocked_at.get();
    if mode == Mode::Running {
        thread.set_mode(Mode::Interrupted);
    }
    frame.call(handler.function.load(Acquire), move |_, _| end_handler(mode, blocked_at))
}

fn end_handler(before: Mode, blocked_at: BlockedAt) -> Step {
    let thread = Thread::current();
    match (before, thread.mode()) {
        (Mode::Running, Mode::Interrupted) => thread.set_mode(Mode::Running),
        (Mode::Blocked, Mode::Running) => {
            // SAFETY: the signal interrupted that blocking call, which goes on now.
            unsafe { thread.block_again(blocked_at) }
        }
        _ => {}
    }
    Step::ReturnNothing
}

/// Sends the signal again, and leaves it masked when the handler returns.
///
/// # Safety
/// `info` must be the address of the signal's `siginfo_t`.
unsafe fn defer(thread: &Thread, signal: c_int, info: usize, context: &mut libc::ucontext_t) {
    let bit = 1 << (signal - 1);
    change_mask(libc::SIG_BLOCK, bit);
    // SAFETY: all three calls are async-signal-safe, and the kernel only reads `info`.
    unsafe {
        libc::sigaddset(&raw mut context.uc_sigmask, signal);
        let id = rustix::thread::gettid().as_raw_nonzero().get();
        libc::syscall(libc::SYS_rt_tgsigqueueinfo, libc::getpid(), id, signal, info);
    }
    thread.deferred_signals.fetch_or(bit, Relaxed);
}

/// Wraps `sigaction`.
pub fn sigaction(frame: &StubFrame, real: usize) -> Step {
    fn then(frame: &StubFrame, result: Option<usize>) -> Step {
        let [signal, new, old] = frame.leading();
        if result.is_some_and(|result| result as c_int == 0) {
            // SAFETY: the call has just filled it in, unless it is null.
            let old = unsafe { with_exposed_provenance_mut::<libc::sigaction>(old).as_mut() };
            if let Some(old) = old.filter(|old| old.sa_sigaction == trampoline_address()) {
                let handler = &HANDLERS[signal as c_int as usize];
                old.sa_sigaction = handler.function.load(Relaxed);
                old.sa_flags &= handler.flags.load(Relaxed) | !SA_SIGINFO;
            }
            if new != 0 {
                adopt(signal as c_int);
            }
        }
        Step::Return(result.unwrap_or(0))
    }
    frame.call(real, then)
}

/// Wraps `signal` and its other spellings.
pub fn signal(frame: &StubFrame, real: usize) -> Step {
    fn then(frame: &StubFrame, result: Option<usize>) -> Step {
        let signal = frame.arguments[0].get() as c_int;
        let mut old = result.unwrap_or(SIG_ERR);
        if old == trampoline_address() {
            old = HANDLERS[signal as usize].function.load(Relaxed);
        }
        if old != SIG_ERR {
            adopt(signal);
        }
        Step::Return(old)
    }
    frame.call(real, then)
}

/// Wraps `longjmp`, which leaves a handler or a blocking call without passing its stub.
pub fn long_jump(_: &StubFrame, real: usize) -> Step {
    let thread = Thread::current();
    thread.unblock();
    thread.forget_blocking_calls();
    thread.set_mode(Mode::Running);
    Step::Jump(real)
}

/// For the handlers that were installed before the wrappers.
pub fn adopt_all() {
    (1..=LAST_SIGNAL).for_each(adopt);
}

/// Puts the trampoline in place of the signal's handler, if it has one.
fn adopt(signal: c_int) {
    // SAFETY: zeroes are a valid action, and the trampoline calls the function that it replaces.
    Thread::current().in_runtime(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, null(), &raw mut action);
        if ![SIG_DFL, SIG_IGN, trampoline_address()].contains(&action.sa_sigaction) {
            HANDLERS[signal as usize].flags.store(action.sa_flags, Relaxed);
            HANDLERS[signal as usize].function.store(action.sa_sigaction, Release);
            action.sa_sigaction = trampoline_address();
            action.sa_flags |= SA_SIGINFO;
            libc::sigaction(signal, &raw const action, null_mut());
        }
    });
}
