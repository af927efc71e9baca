//! Puts a trampoline in place of each of the program's handlers, and hides that from the program.

use std::ffi::c_int;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel, Ordering::Acquire};

use libc::{SA_SIGINFO, SIG_ERR, SIG_IGN};

use super::handling;
use crate::linux::signal::{self, Action, LAST_SIGNAL};
use crate::stub::{EntryPoint, Step, StubFrame, THUNK_BYTES, thunk_table};
use crate::thread::Thread;

/// A program with more handler functions than this has the rest called directly.
const COUNT: usize = 128;

/// Describes one trampoline to its stub. Each serves one function for good, so a library that has
/// found it by other means may call it, or install it again.
#[repr(C)]
struct Trampoline {
    /// First, so that a frame's entry point leads back here.
    entry: EntryPoint,
    /// Twice the function's address, plus one if it has `SA_SIGINFO`. Zero until it is taken.
    handler: AtomicUsize,
}

static TRAMPOLINES: [Trampoline; COUNT] =
    [const { Trampoline { entry: EntryPoint::new(enter), handler: AtomicUsize::new(0) } }; _];

#[unsafe(naked)]
unsafe extern "C" fn thunks() {
    thunk_table!(TRAMPOLINES, COUNT, size_of::<Trampoline>())
}

fn first_thunk() -> usize {
    (thunks as *const () as usize).next_multiple_of(THUNK_BYTES)
}

fn enter(frame: &StubFrame) -> Step {
    let offset = std::ptr::from_ref(frame.call.entry).addr() - TRAMPOLINES.as_ptr().addr();
    let index = offset / size_of::<Trampoline>();
    handling::begin(
        frame,
        first_thunk() + index * THUNK_BYTES,
        TRAMPOLINES[index].handler.load(Acquire) / 2,
    )
}

/// What the trampoline at `address` holds, if it is one.
fn behind(address: usize) -> Option<usize> {
    let trampoline = TRAMPOLINES.get(address.wrapping_sub(first_thunk()) / THUNK_BYTES)?;
    Some(trampoline.handler.load(Acquire))
}

/// The action with a trampoline for its handler. `None` if it needs none, or there is none left.
fn guarded(action: &Action) -> Option<Action> {
    let function = action.sa_sigaction;
    if function <= SIG_IGN || function > usize::MAX / 2 {
        return None;
    }
    let handler =
        behind(function).unwrap_or(2 * function + usize::from(action.sa_flags & SA_SIGINFO != 0));
    let index = TRAMPOLINES.iter().position(|it| {
        it.handler
            .compare_exchange(0, handler, AcqRel, Acquire)
            .unwrap_or_else(|taken| if taken == handler { 0 } else { taken })
            == 0
    })?;
    let guarded = Action {
        sa_sigaction: first_thunk() + index * THUNK_BYTES,
        sa_flags: action.sa_flags | SA_SIGINFO,
        ..*action
    };
    ((guarded.sa_sigaction, guarded.sa_flags) != (function, action.sa_flags)).then_some(guarded)
}

/// The action as the program gave it.
fn unguarded(action: Action) -> Action {
    behind(action.sa_sigaction).map_or(action, |handler| Action {
        sa_sigaction: handler / 2,
        sa_flags: action.sa_flags & if handler % 2 == 0 { !SA_SIGINFO } else { !0 },
        ..action
    })
}

/// Wraps `sigaction`. The program's own handler is never installed, even for a moment.
pub fn sigaction(frame: &StubFrame, real: usize) -> Step {
    type Real = unsafe extern "C" fn(c_int, Option<&Action>, &mut Action) -> c_int;
    let [signal, new, old] = frame.leading();
    // SAFETY: the program gave null or an action for each, and `real` is libc's function.
    unsafe {
        let new =
            with_exposed_provenance::<Action>(new).as_ref().map(|new| guarded(new).unwrap_or(*new));
        let (function, mut before) = (std::mem::transmute::<usize, Real>(real), std::mem::zeroed());
        if function(signal as c_int, new.as_ref(), &mut before) != 0 {
            // It fails again, and sets `errno`.
            return Step::Jump(real);
        }
        if let Some(old) = with_exposed_provenance_mut::<Action>(old).as_mut() {
            *old = unguarded(before);
        }
    }
    Step::Return(0)
}

/// Wraps `signal`, its other spellings, and `sigset`.
pub fn signal(frame: &StubFrame, real: usize) -> Step {
    frame.call(real, |frame, result| {
        let old = result.unwrap_or(SIG_ERR);
        if old != SIG_ERR {
            adopt(frame.arguments[0].get() as c_int);
        }
        Step::Return(behind(old).map_or(old, |handler| handler / 2))
    })
}

/// For the handlers that were installed past the wrappers.
pub fn adopt_all() {
    (1..=LAST_SIGNAL).for_each(adopt);
}

/// Puts a trampoline in place of the signal's handler, if it has one.
pub fn adopt(signal: c_int) {
    Thread::current().in_runtime(|| {
        let Some(mut expected) = signal::action(signal) else { return };
        let Some(mut wanted) = guarded(&expected) else { return };
        // If another thread has set an action meanwhile, that one is put back.
        // SAFETY: a trampoline calls the function that it replaces.
        while let Some(found) = unsafe { signal::replace_action(signal, &wanted) }
            && found.sa_sigaction != expected.sa_sigaction
        {
            (expected, wanted) = (wanted, guarded(&found).unwrap_or(found));
        }
    });
}
