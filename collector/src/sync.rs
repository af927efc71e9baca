//! The locks and atomics of the concurrent protocols, swapped for loom's under `--cfg loom`.
//!
//! The locks make their own futex calls. Those of `std` go through libc, whose blocking functions
//! an embedder may wrap with calls back into this crate.

use std::sync::atomic::Ordering;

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

    /// Waits on `condvar`; also returns whether `timeout` passed.
    pub fn wait_for<'a, T>(
        condvar: &Condvar,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> (MutexGuard<'a, T>, bool) {
        let (guard, result) = condvar.wait_timeout(guard, timeout);
        (guard, result.timed_out())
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

    /// Never times out, so a lost wake-up shows as a deadlock.
    pub fn wait_for<'a, T>(
        condvar: &Condvar,
        guard: MutexGuard<'a, T>,
        _: std::time::Duration,
    ) -> (MutexGuard<'a, T>, bool) {
        (condvar.wait(guard), false)
    }
}

pub(crate) use imp::*;

/// An atomic in raw heap memory, where loom's types cannot live. Protocols on headers and side
/// tables are written against this trait, so that loom can run them as they ship.
pub(crate) trait Atomic<T> {
    fn get(&self, order: Ordering) -> T;
    fn set(&self, value: T, order: Ordering);
    /// Compare and exchange, acquiring whether it succeeds or fails.
    fn replace(&self, expected: T, value: T) -> Result<T, T>;
}

macro_rules! atomic {
    ($atomic:ty, $value:ty) => {
        impl Atomic<$value> for $atomic {
            #[inline(always)]
            fn get(&self, order: Ordering) -> $value {
                self.load(order)
            }
            #[inline(always)]
            fn set(&self, value: $value, order: Ordering) {
                self.store(value, order);
            }
            #[inline(always)]
            fn replace(&self, expected: $value, value: $value) -> Result<$value, $value> {
                self.compare_exchange(expected, value, Ordering::Acquire, Ordering::Acquire)
            }
        }
    };
}

atomic!(std::sync::atomic::AtomicU8, u8);
atomic!(std::sync::atomic::AtomicU64, u64);
#[cfg(loom)]
atomic!(loom::sync::atomic::AtomicU8, u8);
#[cfg(loom)]
atomic!(loom::sync::atomic::AtomicU64, u64);
