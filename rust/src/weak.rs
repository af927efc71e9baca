//! Weak references.

use std::marker::PhantomData;

use crate::handle::{Exactly, Handle, Opaque};
use crate::raw;

/// Gives its object for as long as something else keeps that.
///
/// ```
/// # use rootle_gc::Handle;
/// # let _attached = rootle_gc::attach().unwrap();
/// let kept = Handle::new(1);
/// let weak = kept.downgrade();
/// // A frame may keep the last few that it touched.
/// let lost: Vec<_> = (0..100).map(|n| Handle::new(n).downgrade()).collect();
/// rootle_gc::collect();
/// assert_eq!(weak.upgrade(), Some(kept));
/// assert!(lost[50].upgrade().is_none());
/// ```
#[derive(Debug)]
pub struct Weak<T = Opaque>(Handle, Exactly<T>);

impl<T> Handle<T> {
    /// A weak reference to the object. [`Weak`] has an example.
    pub fn downgrade(&self) -> Weak<T> {
        // SAFETY: the target is a live object, and a weak reference needs no filling.
        Weak(unsafe { Handle::of_new(raw::rootle_weak_new(self.as_raw()), || ()) }, PhantomData)
    }
}

impl<T> Weak<T> {
    /// The object, or `None` once it has died.
    pub fn upgrade(&self) -> Option<Handle<T>> {
        // SAFETY: the handle holds a weak reference to a `T`.
        unsafe { Handle::from_raw(raw::rootle_weak_get(self.0.as_raw())) }
    }
}

impl<T> Clone for Weak<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}
