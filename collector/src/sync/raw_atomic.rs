//! Atomics in the heap and its side tables, where loom's types cannot live.
//!
//! A loom test gives chosen addresses a *shadow*: a loom atomic that takes every access in their
//! place. So the model runs the collector's own code, on a real heap.

use std::sync::atomic::Ordering::{self, Acquire};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64, AtomicUsize};

pub(crate) trait RawAtomic<T> {
    fn get(&self, order: Ordering) -> T;
    fn set(&self, value: T, order: Ordering);
    /// Compares and exchanges, acquiring whether it succeeds or fails. Returns whether it did.
    fn replace(&self, expected: T, value: T) -> bool;
}

macro_rules! raw_atomic {
    ($atomic:ty, $value:ty) => {
        impl RawAtomic<$value> for $atomic {
            #[inline(always)]
            fn get(&self, order: Ordering) -> $value {
                #[cfg(loom)]
                if let Some(shadow) = shadow::of(self) {
                    return shadow.load(order) as _;
                }
                self.load(order)
            }

            #[inline(always)]
            fn set(&self, value: $value, order: Ordering) {
                #[cfg(loom)]
                if let Some(shadow) = shadow::of(self) {
                    return shadow.store(value as _, order);
                }
                self.store(value, order);
            }

            #[inline(always)]
            fn replace(&self, expected: $value, value: $value) -> bool {
                #[cfg(loom)]
                if let Some(shadow) = shadow::of(self) {
                    return shadow
                        .compare_exchange(expected as _, value as _, Acquire, Acquire)
                        .is_ok();
                }
                self.compare_exchange(expected, value, Acquire, Acquire).is_ok()
            }
        }
    };
}

raw_atomic!(AtomicU8, u8);
raw_atomic!(AtomicU16, u16);
raw_atomic!(AtomicU64, u64);
raw_atomic!(AtomicUsize, usize);

#[cfg(loom)]
pub(crate) mod shadow {
    use std::cell::RefCell;
    use std::collections::HashMap;
    use std::rc::Rc;

    use loom::sync::atomic::AtomicU64;

    // All of a model's threads run on one real thread.
    std::thread_local!(static SHADOWS: RefCell<HashMap<usize, Rc<AtomicU64>>> = RefCell::default());

    pub(super) fn of<A>(atomic: &A) -> Option<Rc<AtomicU64>> {
        SHADOWS.with_borrow(|shadows| shadows.get(&std::ptr::from_ref(atomic).addr()).cloned())
    }

    /// Shadows `atomic`, before the model's threads start.
    #[cfg(test)]
    pub fn add<T: TryInto<u64>>(atomic: &impl super::RawAtomic<T>) {
        let shadow = Rc::new(AtomicU64::new(
            atomic.get(std::sync::atomic::Ordering::Relaxed).try_into().ok().unwrap(),
        ));
        SHADOWS
            .with_borrow_mut(|shadows| shadows.insert(std::ptr::from_ref(atomic).addr(), shadow));
    }

    /// Ends one run of a model.
    #[cfg(test)]
    pub fn clear() {
        SHADOWS.take();
    }
}
