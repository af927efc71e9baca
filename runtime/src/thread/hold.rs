//! How a stopping thread asks a straggler to stay in a signal handler, and lets it go.
//!
//! ```text
//! FREE ──ask──► ASKED ──offer──► OFFERED ──claim──► CLAIMED ──release──► FREE
//! ```
//!
//! The straggler may hold any lock of libc, and a thread that has yet to stop may need it. So it
//! withdraws its offer after a while, and the stopper claims none until it can claim all.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use rustix::thread::futex;

use crate::linux::task::SystemCall;

const FREE: u32 = 0;
const ASKED: u32 = 1;
const OFFERED: u32 = 2;
const CLAIMED: u32 = 3;

/// What the stopper knows that the straggler needs.
#[derive(Clone, Copy)]
pub struct Request {
    /// The call in which the straggler was asleep.
    pub call: Option<SystemCall>,
    /// How often it has been asked before, in this stop.
    pub refusals: u32,
    pub waited: Duration,
    pub wants_backtrace: bool,
}

/// All zero is free. An offer releases the straggler's writes, and a release the collector's.
pub struct Hold {
    state: AtomicU32,
    /// The stopper writes it while the state is `FREE`, and the straggler reads it while `ASKED`.
    request: Cell<MaybeUninit<Request>>,
}

/// The stopper's side.
impl Hold {
    pub fn is_free(&self) -> bool {
        self.state.load(Acquire) == FREE
    }

    pub fn is_offered(&self) -> bool {
        self.state.load(Relaxed) == OFFERED
    }

    /// The hold must be free. If `send` fails it stays so.
    pub fn ask(&self, request: Request, send: impl FnOnce() -> bool) {
        self.request.set(MaybeUninit::new(request));
        self.state.store(ASKED, Release);
        if !send() {
            self.reset();
        }
    }

    /// Returns false if the offer has been withdrawn.
    pub fn claim(&self) -> bool {
        self.state.compare_exchange(OFFERED, CLAIMED, Acquire, Relaxed).is_ok()
    }

    /// For a hold that has been claimed.
    pub fn release(&self) {
        self.state.store(FREE, Release);
        // The straggler cannot end before the stop does, so its block is still there.
        let _ = futex::wake(&self.state, futex::Flags::PRIVATE, 1);
    }
}

/// The straggler's side.
impl Hold {
    #[inline(always)]
    pub fn is_asked(&self) -> bool {
        self.state.load(Relaxed) == ASKED
    }

    /// The request that waits for an answer, if there is one.
    pub fn request(&self) -> Option<Request> {
        // SAFETY: `ask` wrote it before that state.
        (self.state.load(Acquire) == ASKED).then(|| unsafe { self.request.get().assume_init() })
    }

    /// Refuses a request, or forgets one that no signal will follow.
    pub fn reset(&self) {
        self.state.store(FREE, Release);
    }

    /// Returns when the pause is over, or when none has claimed the thread within `patience`.
    pub fn offer(&self, patience: Duration) {
        self.state.store(OFFERED, Release);
        let timeout = futex::Timespec::try_from(patience).ok();
        let _ = futex::wait(&self.state, futex::Flags::PRIVATE, OFFERED, timeout.as_ref());
        while self.state.compare_exchange(OFFERED, FREE, AcqRel, Acquire) == Err(CLAIMED) {
            let _ = futex::wait(&self.state, futex::Flags::PRIVATE, CLAIMED, None);
        }
    }
}
