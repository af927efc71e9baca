//! The locks and atomics of the concurrent protocols, swapped for loom's under `--cfg loom`.
//!
//! The locks make their own futex calls. Those of `std` go through libc, whose blocking functions
//! an embedder may wrap with calls back into this crate.

mod polite;
mod raw_atomic;

#[cfg(not(loom))]
mod imp {
    use std::time::Duration;

    pub use rustix_futex_sync::{Condvar, Mutex, MutexGuard};
    pub use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, fence};

    /// Waits a little for another thread; longer as `attempts` grows.
    pub fn back_off(attempts: u32) {
        match attempts {
            0..256 => std::hint::spin_loop(),
            256..2048 => rustix::thread::sched_yield(),
            _ => {
                let nap = rustix::thread::Timespec { tv_sec: 0, tv_nsec: 50_000 };
                let _ = rustix::thread::nanosleep(&nap);
            }
        }
    }

    /// Spins until `done`, at most `tries` times.
    pub fn spin_until(tries: u32, done: impl Fn() -> bool) {
        for _ in 0..tries {
            if done() {
                return;
            }
            std::hint::spin_loop();
        }
    }

    /// rustix finds the clock with `dlsym`, at its first use. In a stop that could wait for ever.
    pub fn prepare_timeouts() {
        let _ = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    }

    /// Waits on `condvar`, for `timeout` at most.
    pub fn wait_for<'a, T>(
        condvar: &Condvar,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> MutexGuard<'a, T> {
        condvar.wait_timeout(guard, timeout).0
    }
}

#[cfg(loom)]
mod imp {
    pub use loom::sync::MutexGuard;
    pub use loom::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, fence};

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
            self.0.try_lock().ok()
        }

        pub fn lock(&self) -> MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }
    }

    pub struct Condvar(loom::sync::Condvar);

    impl Condvar {
        pub fn new() -> Self {
            Self(loom::sync::Condvar::new())
        }

        pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
            self.0.wait(guard).unwrap()
        }

        pub fn notify_one(&self) {
            self.0.notify_one();
        }

        pub fn notify_all(&self) {
            self.0.notify_all();
        }
    }

    pub fn back_off(_: u32) {
        loom::thread::yield_now();
    }

    pub fn spin_until(_: u32, _: impl Fn() -> bool) {}

    pub fn prepare_timeouts() {}

    /// Never times out, so a lost wake-up shows as a deadlock.
    pub fn wait_for<'a, T>(
        condvar: &Condvar,
        guard: MutexGuard<'a, T>,
        _: std::time::Duration,
    ) -> MutexGuard<'a, T> {
        condvar.wait(guard)
    }
}

pub(crate) use imp::*;
pub(crate) use polite::PoliteMutex;
pub(crate) use raw_atomic::RawAtomic;
#[cfg(all(test, loom))]
pub(crate) use raw_atomic::shadow;
