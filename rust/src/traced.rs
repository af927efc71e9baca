//! The part of a Rust value that holds references, and may change.

use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::raw::{self, rootle_ref};
use crate::trace::{Owner, Purpose, Slots, Trace, Tracer};

/// Holds any container of raw references for a value in the heap. [`Field`](crate::Field),
/// [`TracedVec`](crate::TracedVec) and [`TracedMap`](crate::TracedMap) are its safe forms.
///
/// Its closures run under a lock, and hold up collections. They must not allocate objects or use
/// handles, or the process ends with a message. They may call [`raw::rootle_hash`].
///
/// ```
/// use rootle_gc::{Handle, Slot, Traced};
/// use std::collections::VecDeque;
///
/// # let _attached = rootle_gc::attach().unwrap();
/// let queue = Handle::new(Traced::<VecDeque<Slot>>::default());
/// let item = Handle::new(7).as_raw();
/// unsafe { queue.update(|items| items.push_back(Slot::new(item))) };
/// rootle_gc::collect();
/// let front = unsafe { Handle::<i32>::from_raw(queue.read(|items| items[0].get())) };
/// assert_eq!(*front.unwrap(), 7);
/// ```
#[derive(Default)]
pub struct Traced<C> {
    /// Null outside the heap. Relaxed: it changes only while no thread has a handle.
    owner: AtomicPtr<Owner>,
    /// Collections read the data without it, but never during an update.
    lock: Mutex<()>,
    data: UnsafeCell<C>,
}

// SAFETY: the lock keeps threads apart, and collections only share the data.
unsafe impl<C: Send + Sync> Sync for Traced<C> {}

/// Makes the thread run, and keeps collections waiting. Its end is the barrier for the object.
pub(crate) struct Update(pub rootle_ref);

impl Update {
    pub fn begin() -> Self {
        // SAFETY: the runtime ends the process if the thread uses the heap meanwhile.
        unsafe { raw::rootle_update_begin() };
        Self(null_mut())
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        // SAFETY: it is null, or an object that cannot have moved since the update began.
        unsafe { raw::rootle_update_end(self.0) };
    }
}

impl<C: Slots> Traced<C> {
    /// Lends the data to `action`. A reference that it returns stays right in a local variable.
    ///
    /// # Safety
    /// `action` must not change or move any slot.
    pub unsafe fn read<R>(&self, action: impl FnOnce(&C) -> R) -> R {
        let _turn = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let _update = Update::begin();
        // SAFETY: this thread has the lock.
        action(unsafe { &*self.data.get() })
    }

    /// Lets `action` change the data, and then runs the write barrier.
    ///
    /// # Safety
    /// Each slot that `action` leaves must be null or refer to a live object.
    ///
    /// # Panics
    /// If this is no traced part of a value in the heap.
    pub unsafe fn update<R>(&self, action: impl FnOnce(&mut C) -> R) -> R {
        // SAFETY: an owner outlives the parts that it has adopted.
        let owner = unsafe { self.owner.load(Relaxed).as_ref() }.expect(
            "references can be stored only in the heap: pass the value to Handle::new first, \
             and name this field in impl_trace!",
        );
        let _turn = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let mut update = Update::begin();
        let object = owner.object.get();
        update.0 = object;
        // SAFETY: this thread has the lock, and collections wait.
        let data = unsafe { &mut *self.data.get() };
        let before = data.owned_bytes();
        let result = action(data);
        let growth = data.owned_bytes().wrapping_sub(before);
        drop(update);
        if growth != 0 {
            let bytes = owner.bytes.fetch_add(growth, Relaxed).wrapping_add(growth);
            // SAFETY: the local variable has kept the object in place.
            unsafe { raw::rootle_set_outside_bytes(object, bytes) };
        }
        result
    }
}

// SAFETY: slots get here only by `update`, while there is an owner, and go when that does.
unsafe impl<C: Slots + Default> Trace for Traced<C> {
    fn trace(&self, tracer: &mut Tracer) {
        match tracer.0 {
            // SAFETY: no update is under way in a collection, and `update` vouches for the slots.
            Purpose::Visit(..) => unsafe {
                (*self.data.get()).for_each_slot(&mut |slot| slot.visit(tracer));
            },
            Purpose::Adopt(owner) => self.owner.store(owner.cast_mut(), Relaxed),
            // The value's destructor could otherwise carry stale slots off.
            Purpose::Disown => {
                self.owner.store(null_mut(), Relaxed);
                // SAFETY: nothing refers to a dead value.
                drop(std::mem::take(unsafe { &mut *self.data.get() }));
            }
        }
    }
}
