//! Reads and writes the references in an object whose layout only its language knows.

use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

use crate::handle::Handle;
use crate::raw::{self, rootle_ref};

impl Handle {
    /// Stores a reference in word `index` of the object, with the write barrier.
    ///
    /// # Safety
    /// The handle must have no tag, and the object's layout must allow a reference in that word.
    ///
    /// ```
    /// # use rootle_gc::{Handle, raw};
    /// # let _attached = rootle_gc::attach().unwrap();
    /// let pair: Handle = unsafe { Handle::from_raw(raw::rootle_alloc(16, 0b11)) }.unwrap();
    /// unsafe { pair.store(1, Some(&Handle::new(7))) };
    /// rootle_gc::collect();
    /// assert_eq!(unsafe { pair.load::<i32>(0) }, None);
    /// assert_eq!(*unsafe { pair.load::<i32>(1) }.unwrap(), 7);
    /// ```
    pub unsafe fn store<T>(&self, index: usize, value: Option<&Handle<T>>) {
        let value = value.map_or(std::ptr::null_mut(), Handle::as_raw);
        // SAFETY: the caller's promise.
        unsafe { raw::rootle_store(self.as_raw().cast::<rootle_ref>().add(index), value) };
    }

    /// The object that word `index` refers to. [`store`](Self::store) has an example.
    ///
    /// # Safety
    /// The handle must have no tag, and the word must be as [`from_raw`](Self::from_raw) demands.
    pub unsafe fn load<T>(&self, index: usize) -> Option<Handle<T>> {
        // SAFETY: the caller's promise. Acquire pairs with the release in `rootle_store`.
        unsafe {
            let slot = AtomicPtr::from_ptr(self.as_raw().cast::<rootle_ref>().add(index));
            Handle::from_raw(slot.load(Acquire))
        }
    }
}
