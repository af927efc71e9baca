//! Handles: the references that Rust code holds.
//!
//! In this crate a raw reference lives only in a local variable of a running thread. The runtime
//! scans such frames conservatively, so the object is kept and pinned meanwhile.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::raw::{self, rootle_ref};

/// Stands for the type of an object that Rust knows nothing about, such as one from managed code.
///
/// ```
/// # use rootle_gc::{Handle, Opaque};
/// # let _attached = rootle_gc::attach().unwrap();
/// let objects: [Handle<Opaque>; 2] = [Handle::new(1).erase(), Handle::from_bytes(b"2").erase()];
/// assert_ne!(objects[0], objects[1]);
/// ```
#[derive(Debug)]
pub enum Opaque {}

/// Makes a type neither a subtype nor a supertype of itself with another `T`.
pub(crate) type Exactly<T> = PhantomData<fn(T) -> T>;

/// A root: it keeps its object alive, and follows it. Any thread may hold or drop one.
///
/// Handles are equal, and hash alike, when they have the same object. One that lies in a Rust value
/// in the heap is still a root; a [`Field`](crate::Field) is not.
///
/// ```
/// # use rootle_gc::Handle;
/// # let _attached = rootle_gc::attach().unwrap();
/// let names = vec![Handle::new("rootle".to_owned()); 2];
/// rootle_gc::collect();
/// assert_eq!(names[0], names[1]);
/// assert_eq!(names[0].len(), 6);
/// ```
#[repr(transparent)]
pub struct Handle<T = Opaque>(NonNull<raw::rootle_handle_s>, Exactly<T>);

// SAFETY: any thread may use the runtime's handles, and a value in the heap is `Send` and `Sync`.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// A handle for an object that managed code has passed to Rust. `None` for null.
    ///
    /// # Safety
    /// `object` must be null or refer to a live object. Unless `T` is [`Opaque`], it must be what
    /// [`as_raw`](Self::as_raw) gave for a `Handle<T>`, and the object's words must not have been written.
    ///
    /// ```
    /// # use rootle_gc::{Handle, raw};
    /// # let _attached = rootle_gc::attach().unwrap();
    /// let pair: Option<Handle> = unsafe { Handle::from_raw(raw::rootle_alloc(16, 0b11)) };
    /// assert!(pair.is_some());
    /// ```
    pub unsafe fn from_raw(object: rootle_ref) -> Option<Self> {
        if object.is_null() {
            return None;
        }
        // SAFETY: the caller's promise.
        NonNull::new(unsafe { raw::rootle_handle_new(object) }).map(|it| Self(it, PhantomData))
    }

    /// Runs `fill` on a new object, and makes its handle.
    ///
    /// # Safety
    /// `object` must be what an allocator has just returned, and `fill` must make it a `T`.
    pub(crate) unsafe fn of_new(object: rootle_ref, fill: impl FnOnce()) -> Self {
        assert!(!object.is_null(), "the heap is full");
        fill();
        // SAFETY: the caller's promise.
        unsafe { Self::from_raw(object) }.expect("it is not null")
    }

    /// The reference, to pass to managed code. It stays right in a local variable, but in no other
    /// memory. Dropping the handle first does no harm.
    ///
    /// ```
    /// # use rootle_gc::Handle;
    /// # let _attached = rootle_gc::attach().unwrap();
    /// let reference = Handle::new(7).as_raw();
    /// rootle_gc::collect();
    /// assert_eq!(*unsafe { Handle::<i32>::from_raw(reference) }.unwrap(), 7);
    /// ```
    pub fn as_raw(&self) -> rootle_ref {
        // SAFETY: the handle has not been freed.
        unsafe { raw::rootle_handle_get(self.0.as_ptr()) }
    }

    /// The same handle, with its type forgotten. [`Opaque`] has an example.
    pub fn erase(self) -> Handle {
        Handle(std::mem::ManuallyDrop::new(self).0, PhantomData)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        // SAFETY: it is a `T` already.
        unsafe { Self::from_raw(self.as_raw()) }.expect("a handle has an object")
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is this value's own.
        unsafe { raw::rootle_handle_free(self.0.as_ptr()) };
    }
}

impl<T, U> PartialEq<Handle<U>> for Handle<T> {
    fn eq(&self, other: &Handle<U>) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl<T> Eq for Handle<T> {}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: it is a live object.
        state.write_u64(unsafe { raw::rootle_hash(self.as_raw()) });
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.0).finish()
    }
}
