//! Puts off a signal that arrives in the runtime, which cannot be entered again or left by a jump.

use crate::linux::context::Context;
use crate::linux::signal::{self, Action, Info, Mask};
use crate::linux::task::Task;
use crate::thread::Thread;

/// Queues the signal again, and keeps it and all others blocked until the thread leaves the runtime.
pub fn put_off(thread: &Thread, info: &Info, context: Context, trampoline: usize) {
    let number = info.si_signo;
    let held = !(Mask::FAULTS | Mask::GLIBC | Mask::of(&[libc::SIGABRT])) | Mask::of(&[number]);
    held.block();
    thread.defer(held & !context.mask());
    context.set_mask(context.mask() | held);

    let was_reset =
        |it: &Action| it.sa_flags & libc::SA_RESETHAND != 0 && it.sa_sigaction == libc::SIG_DFL;
    if let Some(action) = signal::action(number).filter(was_reset) {
        // SAFETY: this was the action a moment ago.
        unsafe { signal::replace_action(number, &Action { sa_sigaction: trampoline, ..action }) };
    }

    // Queued again, a real-time signal would fall behind later ones. So the thread keeps it, and a
    // placeholder adds one to the deliveries.
    let is_kept = !is_placeholder(thread, info) && thread.postponed.put(info);
    let queued = if is_kept {
        signal::info(number, libc::SI_QUEUE, placeholder_value(thread))
    } else {
        *info
    };
    if !signal::queue(Task::current(), &queued) && is_kept {
        thread.postponed.take(number);
    }
}

/// Trades a real-time signal for an older one of its number that was put off, if there is one.
pub fn restore_order(thread: &Thread, info: &mut Info) {
    if thread.postponed.is_empty() {
        return;
    }
    let newly_blocked = !Mask::ALL.block();
    if let Some(older) = thread.postponed.take(info.si_signo) {
        if !is_placeholder(thread, info) {
            thread.postponed.put(info);
        }
        *info = older;
    }
    newly_blocked.unblock();
}

/// An address that no program has a reason to send.
fn placeholder_value(thread: &Thread) -> usize {
    (&raw const thread.postponed).addr()
}

fn is_placeholder(thread: &Thread, info: &Info) -> bool {
    signal::carries(info, placeholder_value(thread))
}
