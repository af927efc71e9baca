//! The safe ways for a Rust value in the heap to refer to other objects.
//!
//! They take and give handles, and never lend their slots, so no slot can be carried off to where
//! collections would not find it. Every slot is null or refers to a `T`: the `unsafe` blocks rest on that.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ptr::null_mut;

use crate::handle::{Exactly, Handle, Opaque};
use crate::raw::rootle_ref;
use crate::trace::{Slot, Trace, Tracer};
use crate::traced::Traced;

/// One reference, or none, in a value in the heap. [`impl_trace!`](crate::impl_trace) has an example.
pub struct Field<T = Opaque>(Traced<Slot>, Exactly<T>);

/// A `Vec` of references, in a value in the heap. Threads may share it.
///
/// ```
/// # use rootle_gc::{Handle, TracedVec};
/// # let _attached = rootle_gc::attach().unwrap();
/// let items = Handle::new(TracedVec::default());
/// (0..3).for_each(|n| items.push(&Handle::new(n)));
/// rootle_gc::collect();
/// assert_eq!(items.iter().map(|item| *item).collect::<Vec<_>>(), [0, 1, 2]);
/// ```
pub struct TracedVec<T = Opaque>(Traced<Vec<Slot>>, Exactly<T>);

/// A `HashMap` from plain keys to references, in a value in the heap. Threads may share it.
///
/// Hashing, comparing or cloning a key must not use the heap, or the process ends with a message.
/// For keys that are objects, use [`Traced`]. The [crate](crate) has an example.
pub struct TracedMap<K, T = Opaque>(Traced<HashMap<K, Slot>>, Exactly<T>);

macro_rules! wrappers {
    ($($name:ident<$($parameter:ident),*>),*) => {$(
        impl<$($parameter),*> Default for $name<$($parameter),*> {
            fn default() -> Self {
                Self(Traced::default(), PhantomData)
            }
        }

        // SAFETY: it is its one part.
        unsafe impl<$($parameter),*> Trace for $name<$($parameter),*> {
            fn trace(&self, tracer: &mut Tracer) {
                self.0.trace(tracer);
            }
        }
    )*};
}

wrappers!(Field<T>, TracedVec<T>, TracedMap<K, T>);

fn reference(slot: Option<impl Borrow<Slot>>) -> rootle_ref {
    slot.map_or(null_mut(), |slot| slot.borrow().get())
}

impl<T> Field<T> {
    /// The object, if there is one.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let field = Handle::new(Field::<i32>::default());
    /// assert_eq!(field.get(), None);
    /// ```
    pub fn get(&self) -> Option<Handle<T>> {
        // SAFETY: see the module.
        unsafe { Handle::from_raw(self.0.read(Slot::get)) }
    }

    /// Stores a reference, with its barrier. Like all stores here, it panics outside the heap.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let field = Handle::new(Field::<i32>::default());
    /// field.set(Some(&Handle::new(7)));
    /// assert_eq!(*field.get().unwrap(), 7);
    /// ```
    pub fn set(&self, value: Option<&Handle<T>>) {
        let object = value.map_or(null_mut(), Handle::as_raw);
        // SAFETY: see the module.
        unsafe { self.0.update(|slot| *slot = Slot::new(object)) };
    }
}

impl<T> TracedVec<T> {
    /// How many items there are.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// assert_eq!(items.len(), 3);
    /// ```
    pub fn len(&self) -> usize {
        // SAFETY: it changes nothing.
        unsafe { self.0.read(Vec::len) }
    }

    /// Whether there are none.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// assert!(!items.is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `index`, if there is one.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// assert_eq!(*items.get(2).unwrap(), 2);
    /// assert_eq!(items.get(3), None);
    /// ```
    pub fn get(&self, index: usize) -> Option<Handle<T>> {
        // SAFETY: see the module.
        unsafe { Handle::from_raw(self.0.read(|slots| reference(slots.get(index)))) }
    }

    /// The items from the first on, each as it is when its turn comes. The type has an example.
    pub fn iter(&self) -> impl Iterator<Item = Handle<T>> {
        (0..).map_while(|index| self.get(index))
    }

    /// Replaces the item at `index`, and panics if there is none.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// items.set(0, &Handle::new(9));
    /// assert_eq!(*items.get(0).unwrap(), 9);
    /// ```
    pub fn set(&self, index: usize, value: &Handle<T>) {
        let object = value.as_raw();
        // SAFETY: see the module.
        unsafe { self.0.update(|slots| slots[index] = Slot::new(object)) };
    }

    /// Adds an item at the end. The type has an example.
    pub fn push(&self, value: &Handle<T>) {
        let object = value.as_raw();
        // SAFETY: see the module.
        unsafe { self.0.update(|slots| slots.push(Slot::new(object))) };
    }

    /// Removes the last item.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// assert_eq!(*items.pop().unwrap(), 2);
    /// ```
    pub fn pop(&self) -> Option<Handle<T>> {
        // SAFETY: see the module.
        unsafe { Handle::from_raw(self.0.update(|slots| reference(slots.pop()))) }
    }

    /// Removes all but the first `length` items.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let items = Handle::new(TracedVec::default());
    /// # (0..3).for_each(|n| items.push(&Handle::new(n)));
    /// items.truncate(1);
    /// assert_eq!(items.len(), 1);
    /// ```
    pub fn truncate(&self, length: usize) {
        // SAFETY: it only drops slots.
        unsafe { self.0.update(|slots| slots.truncate(length)) };
    }
}

impl<K: Hash + Eq, T> TracedMap<K, T> {
    /// How many entries there are.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert_eq!(map.len(), 1);
    /// ```
    pub fn len(&self) -> usize {
        // SAFETY: it changes nothing.
        unsafe { self.0.read(HashMap::len) }
    }

    /// Whether there are none.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert!(!map.is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The object for `key`.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert_eq!(*map.get("one").unwrap(), 1);
    /// ```
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Handle<T>>
    where
        K: Borrow<Q>,
    {
        // SAFETY: see the module.
        unsafe { Handle::from_raw(self.0.read(|slots| reference(slots.get(key)))) }
    }

    /// A copy of the keys, in no order.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert_eq!(map.keys(), ["one"]);
    /// ```
    pub fn keys(&self) -> Vec<K>
    where
        K: Clone,
    {
        // SAFETY: it changes nothing.
        unsafe { self.0.read(|slots| slots.keys().cloned().collect()) }
    }

    /// Sets the object for `key`, and returns the one before.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert_eq!(*map.insert("one", &Handle::new(2)).unwrap(), 1);
    /// ```
    pub fn insert(&self, key: K, value: &Handle<T>) -> Option<Handle<T>> {
        let object = value.as_raw();
        // SAFETY: see the module.
        unsafe {
            Handle::from_raw(self.0.update(|slots| reference(slots.insert(key, Slot::new(object)))))
        }
    }

    /// Removes the entry for `key`, and returns its object.
    ///
    /// ```
    /// # use rootle_gc::*;
    /// # let _attached = attach().unwrap();
    /// # let map = Handle::new(TracedMap::default());
    /// # map.insert("one", &Handle::new(1));
    /// assert_eq!(*map.remove("one").unwrap(), 1);
    /// assert!(map.is_empty());
    /// ```
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Handle<T>>
    where
        K: Borrow<Q>,
    {
        // SAFETY: see the module.
        unsafe { Handle::from_raw(self.0.update(|slots| reference(slots.remove(key)))) }
    }
}
