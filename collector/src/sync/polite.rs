//! A lock that the marker shares with the program's threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Mutex, MutexGuard, back_off};

/// About a millisecond of waiting. A signal handler may keep a thread from its turn for longer.
const PATIENCE: u32 = 2048;

/// A plain lock goes to whoever asks first once it is free. The marker asks again at once, so a
/// thread that has to wake could wait for a whole sweep.
#[derive(Default)]
pub(crate) struct PoliteMutex<T> {
    inner: Mutex<T>,
    /// How many threads have ever had to wait, and how many of them no longer do. They order nothing.
    asked: AtomicUsize,
    served: AtomicUsize,
}

impl<T> PoliteMutex<T> {
    pub fn new(value: T) -> Self {
        Self { inner: Mutex::new(value), asked: 0.into(), served: 0.into() }
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.inner.try_lock()
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.inner.try_lock().unwrap_or_else(|| {
            self.asked.fetch_add(1, Relaxed);
            let guard = self.inner.lock();
            self.served.fetch_add(1, Relaxed);
            guard
        })
    }

    /// The same, after the threads that are waiting already.
    pub fn lock_last(&self) -> MutexGuard<'_, T> {
        let asked = self.asked.load(Relaxed);
        (0..PATIENCE).take_while(|_| self.served.load(Relaxed) < asked).for_each(back_off);
        self.inner.lock()
    }

    /// In a forked child, where they have gone.
    pub fn forget_waiters(&self) {
        self.served.store(self.asked.load(Relaxed), Relaxed);
    }
}
