//! Pins.

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::handle::{Exactly, Handle, Opaque};
use crate::raw;

/// Keeps an object alive and in place, so that its address may go anywhere.
///
/// ```
/// # use rootle_gc::Handle;
/// # let _attached = rootle_gc::attach().unwrap();
/// let text = Handle::from_bytes(b"still");
/// let pinned = Box::new(text.pin());
/// rootle_gc::collect();
/// assert_eq!(pinned.as_ptr(), text.as_raw());
/// assert_eq!(&pinned[..], b"still");
/// ```
#[derive(Debug)]
pub struct Pinned<T = Opaque>(*mut c_void, Exactly<T>);

// SAFETY: any thread may unpin, and the bytes that a pin lends never change.
unsafe impl<T> Send for Pinned<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Pinned<T> {}

impl<T> Handle<T> {
    /// Pins the object. [`Pinned`] has an example.
    pub fn pin(&self) -> Pinned<T> {
        // SAFETY: it is a live object.
        Pinned(unsafe { raw::rootle_pin(self.as_raw()) }, PhantomData)
    }
}

impl<T> Pinned<T> {
    /// The object's address, without tags.
    pub fn as_ptr(&self) -> *mut c_void {
        self.0
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: the pin is this value's own.
        unsafe { raw::rootle_unpin(self.0) };
    }
}
