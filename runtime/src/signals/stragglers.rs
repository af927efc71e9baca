//! The stopping thread's side: which stragglers get a signal, and when.
//!
//! A thread that only waits for a processor will reach a poll by itself, so it is left alone. One is
//! asked once it sleeps in the kernel, or has run for a while without reaching any.

use std::time::Duration;

use rootle_collector::ThreadContext;
use rustc_hash::FxHashMap;

use super::stop::{self, HANDLER_PATIENCE};
use crate::fatal;
use crate::linux::task::Activity;
use crate::process::Runtime;
use crate::thread::hold::Request;
use crate::thread::{Mode, Thread};

/// Far longer than managed code runs between polls.
const LONG_RUN: Duration = Duration::from_micros(40);
/// Where the kernel does not say what a thread does, it is asked after this long.
const BLIND_WAIT: Duration = Duration::from_millis(1);
/// A signal that has had no answer for this long, and for half the whole wait, may have been lost.
const RESEND_WAIT: Duration = Duration::from_millis(10);

/// What one stop knows of its stragglers.
#[derive(Default)]
pub struct Stragglers {
    watches: FxHashMap<usize, Watch>,
    claimed: Vec<ThreadContext>,
}

#[derive(Default)]
struct Watch {
    /// The thread's processor time when it was first seen, or first seen after a refusal.
    time_run: Option<Duration>,
    asked_at: Duration,
    asks: u32,
    is_reported: bool,
    owes_backtrace: bool,
}

impl Stragglers {
    /// Returns true once all of `threads` are held. Those that take longer than `slow` are reported.
    ///
    /// # Safety
    /// They must be unable to detach, until [`Self::release`] if they are held.
    pub unsafe fn hold(
        &mut self,
        runtime: &Runtime,
        threads: &[ThreadContext],
        waited: Duration,
        slow: Duration,
    ) -> bool {
        // SAFETY: the caller's promise.
        let blocks = || threads.iter().map(|thread| unsafe { Thread::at(thread.0) });
        if blocks().all(|thread| thread.hold.is_offered()) {
            let claimed = blocks().take_while(|thread| thread.hold.claim()).count();
            self.claimed.extend(&threads[..claimed]);
            if claimed < threads.len() {
                // SAFETY: the caller's promise.
                unsafe { self.release_claimed() };
            }
            return claimed == threads.len();
        }
        // Once one is seen to wait for a processor, the stop is known to last another round.
        let mut is_any_starved = false;
        for thread in blocks().filter(|thread| !thread.hold.is_offered()) {
            self.watches.entry(thread.address()).or_default().urge(
                runtime,
                thread,
                waited,
                slow,
                &mut is_any_starved,
            );
        }
        false
    }

    /// Ends the stop.
    ///
    /// # Safety
    /// As for [`Self::hold`].
    pub unsafe fn release(&mut self) {
        self.watches.clear();
        // SAFETY: the caller's promise.
        unsafe { self.release_claimed() };
    }

    unsafe fn release_claimed(&mut self) {
        // SAFETY: the caller's promise.
        self.claimed.drain(..).for_each(|thread| unsafe { Thread::at(thread.0) }.hold.release());
    }
}

impl Watch {
    fn urge(
        &mut self,
        runtime: &Runtime,
        thread: &Thread,
        waited: Duration,
        slow: Duration,
        is_any_starved: &mut bool,
    ) {
        let (task, mode) = (thread.task.get(), thread.mode());
        if waited >= slow && !self.is_reported {
            report(thread, waited);
            (self.is_reported, self.owes_backtrace) = (true, true);
        }
        let is_overdue = self.owes_backtrace;
        if !thread.hold.is_free() {
            if waited - self.asked_at > RESEND_WAIT.max(waited / 2) {
                self.asked_at = waited;
                stop::send(runtime, task);
            }
            return;
        }
        if mode == Mode::Blocked
            || mode == Mode::Waiting && !is_overdue && waited < HANDLER_PATIENCE
        {
            return;
        }
        let (now, is_first_look) = (task.time_run(), self.time_run.is_none());
        self.time_run = self.time_run.or(now);
        let has_run = match now.zip(self.time_run) {
            Some((now, before)) => now.saturating_sub(before) >= LONG_RUN,
            None => waited >= BLIND_WAIT,
        };
        if !has_run && !is_overdue && (is_first_look || *is_any_starved && waited < RESEND_WAIT) {
            return;
        }
        let call = match task.activity() {
            // It waits for a lock, or a hook sleeps.
            Activity::Asleep(_) if mode == Mode::Runtime => return,
            Activity::Asleep(call) => Some(call),
            Activity::Hidden if waited >= BLIND_WAIT => None,
            _ if has_run || is_overdue => None,
            _ => return *is_any_starved = true,
        };
        let request = Request {
            call,
            refusals: self.asks,
            waited,
            wants_backtrace: std::mem::take(&mut self.owes_backtrace),
        };
        thread.hold.ask(request, || stop::send(runtime, task));
        (self.time_run, self.asked_at, self.asks) = (None, waited, self.asks + 1);
    }
}

fn report(thread: &Thread, waited: Duration) {
    let task = thread.task.get();
    if !task.exists() {
        fatal::abort(format_args!(
            "thread {} has ended while attached, too late or too abruptly to be detached: call rootle_thread_detach first",
            task.id()
        ));
    }
    fatal::warn(format_args!(
        "thread {task} has not stopped after {} ms, and a collection is still waiting for it; a thread cannot be \
         stopped in managed code without polls, or in a call that is marked as a leaf",
        waited.as_millis(),
    ));
}
