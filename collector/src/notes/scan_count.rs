//! Lets threads that a collection does not stop free and move noted memory, without a lock.
//!
//! A counter is odd while a scan runs. The scan never waits. The other thread changes the notes,
//! fences, and reads the counter: so it sees the scan, or else the scan sees its change.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicUsize, compiler_fence, fence};

use crate::sync::back_off;

#[derive(Default)]
pub(super) struct ScanCount {
    count: AtomicUsize,
    /// The thread that scans. It may free memory meanwhile, and must not wait for itself.
    scanner: AtomicI32,
}

impl ScanCount {
    /// Runs `scan`. Callers take turns.
    pub fn during<R>(&self, scan: impl FnOnce() -> R) -> R {
        self.scanner.store(own_id(), Relaxed);
        self.count.fetch_add(1, Release);
        fence(SeqCst);
        let result = scan();
        self.count.fetch_add(1, Release);
        result
    }

    /// Waits for the end of any scan that may have missed the caller's changes. Returns the count.
    #[inline]
    pub fn wait_for_end(&self) -> usize {
        fence(SeqCst);
        let count = self.count.load(Acquire);
        if count % 2 == 1 { self.wait_for_end_of(count) } else { count }
    }

    #[cold]
    fn wait_for_end_of(&self, scan: usize) -> usize {
        if self.scanner.load(Relaxed) == own_id() {
            return scan;
        }
        let mut attempts = 0_u32;
        while self.count.load(Acquire) == scan {
            back_off(attempts);
            attempts = attempts.saturating_add(1);
        }
        scan + 1
    }

    /// Repeats `change` until no scan has overlapped it.
    pub fn repeat_until_undisturbed<R>(&self, mut change: impl FnMut() -> R) -> R {
        let mut before = self.wait_for_end();
        loop {
            let result = change();
            let after = self.wait_for_end();
            if after == std::mem::replace(&mut before, after) {
                return result;
            }
        }
    }

    /// The same, and free of fences, for a thread that is stopped during every scan.
    #[inline(always)]
    pub fn repeat_if_interrupted(&self, change: impl Fn()) {
        loop {
            let before = self.count.load(Relaxed);
            compiler_fence(SeqCst);
            change();
            compiler_fence(SeqCst);
            if self.count.load(Relaxed) == before {
                return;
            }
        }
    }
}

fn own_id() -> i32 {
    rustix::thread::gettid().as_raw_nonzero().get()
}
