//! A lock that the marker shares with the program's threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Mutex, MutexGuard, back_off};

/// About a millisecond of waiting. The thread that asked may have gone, in a `fork`.
const PATIENCE: u32 = 2048;

/// A plain lock goes to whoever asks first once it is free. The marker asks again at once, so a
/// thread that has to wake could wait for a whole sweep.
#[derive(Default)]
pub(crate) struct PoliteMutex<T> {
    inner: Mutex<T>,
    /// A hint, which orders nothing.
    is_wanted: AtomicBool,
}

impl<T> PoliteMutex<T> {
    pub fn new(value: T) -> Self {
        Self { inner: Mutex::new(value), is_wanted: AtomicBool::new(false) }
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.inner.try_lock()
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.inner.try_lock().unwrap_or_else(|| {
            self.is_wanted.store(true, Relaxed);
            let guard = self.inner.lock();
            self.is_wanted.store(false, Relaxed);
            guard
        })
    }

    /// The same, after a thread that is waiting already.
    pub fn lock_last(&self) -> MutexGuard<'_, T> {
        (0..PATIENCE).take_while(|_| self.is_wanted.load(Relaxed)).for_each(back_off);
        self.is_wanted.store(false, Relaxed);
        self.inner.lock()
    }
}

#[cfg(all(test, not(loom)))]
#[test]
fn a_thread_that_has_gone_does_not_keep_the_marker_waiting() {
    let mutex = PoliteMutex::new(7);
    mutex.is_wanted.store(true, Relaxed);
    assert_eq!((*mutex.lock_last(), mutex.is_wanted.load(Relaxed)), (7, false));
}
