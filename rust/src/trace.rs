//! How a collection finds the references in a Rust value.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use crate::raw::rootle_ref;

/// A type that can lie in the heap. For a struct, [`impl_trace!`](crate::impl_trace) implements it safely.
///
/// # Safety
/// While the value is in the heap, `trace` must reach the same [`Traced`](crate::Traced) parts
/// each time, and those must belong to it alone and never be moved or replaced. So it must not look
/// through a `Mutex` or an `Arc`. It runs in collections, on several threads at once, and must not
/// allocate, lock, panic or use the heap.
///
/// ```
/// use rootle_gc::{Field, Handle, Trace, Tracer};
///
/// enum Value {
///     Number(f64),
///     Cell(Field<Value>),
/// }
///
/// unsafe impl Trace for Value {
///     fn trace(&self, tracer: &mut Tracer) {
///         if let Value::Cell(field) = self {
///             field.trace(tracer);
///         }
///     }
/// }
///
/// # let _attached = rootle_gc::attach().unwrap();
/// let cell = Handle::new(Value::Cell(Field::default()));
/// let Value::Cell(field) = &*cell else { unreachable!() };
/// field.set(Some(&Handle::new(Value::Number(1.5))));
/// rootle_gc::collect();
/// assert!(matches!(*field.get().unwrap(), Value::Number(1.5)));
/// ```
pub unsafe trait Trace {
    /// Calls `trace` on each part that may hold references.
    fn trace(&self, tracer: &mut Tracer);

    /// About how much memory the value owns besides its own size, so that collections keep pace.
    /// It should take constant time.
    fn owned_bytes(&self) -> usize {
        0
    }
}

/// Implements [`Trace`] for a struct, given those of its fields that refer to other objects.
///
/// A [`Field`](crate::Field) or collection that is left out stays empty: storing in it panics.
///
/// ```
/// use rootle_gc::{Field, Handle, impl_trace};
///
/// struct Node {
///     name: &'static str,
///     next: Field<Node>,
/// }
/// impl_trace!(Node { next });
///
/// # let _attached = rootle_gc::attach().unwrap();
/// let node = Handle::new(Node { name: "loop", next: Field::default() });
/// node.next.set(Some(&node));
/// assert_eq!(node.next.get().unwrap().name, "loop");
/// ```
#[macro_export]
macro_rules! impl_trace {
    ($type:ty { $($field:ident),* $(,)? }) => {
        // SAFETY: a pattern, unlike a dot, reaches only the struct's own fields.
        unsafe impl $crate::Trace for $type {
            fn trace(&self, _tracer: &mut $crate::Tracer) {
                let Self { $($field,)* .. } = self;
                $($crate::Trace::trace($field, _tracer);)*
            }

            fn owned_bytes(&self) -> usize {
                let Self { $($field,)* .. } = self;
                0 $(+ $crate::Trace::owned_bytes($field))*
            }
        }
    };
}

/// What [`Trace::trace`] passes on to its parts. That trait has an example.
pub struct Tracer(pub(crate) Purpose);

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// A collection wants the slots.
    Visit(unsafe extern "C" fn(slot: *mut c_void, tracer: *mut c_void), *mut c_void),
    /// The value has entered the heap.
    Adopt(*const Owner),
    /// Its object has died.
    Disown,
}

/// What the parts of a value know of the object that owns it.
#[derive(Default)]
pub(crate) struct Owner {
    pub object: Slot,
    pub bytes: AtomicUsize,
}

/// A raw reference or null, which collections update. [`Traced`](crate::Traced) has an example.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Slot(AtomicPtr<c_void>);

// Relaxed: stopping the world, or the lock of a `Traced`, orders all accesses.
impl Slot {
    /// A slot that holds `object`.
    pub fn new(object: rootle_ref) -> Self {
        Self(AtomicPtr::new(object))
    }

    /// What it holds.
    pub fn get(&self) -> rootle_ref {
        self.0.load(Relaxed)
    }

    pub(crate) fn set(&self, object: rootle_ref) {
        self.0.store(object, Relaxed);
    }

    /// # Safety
    /// The slot must be null or refer to an object that the last collection kept.
    pub(crate) unsafe fn visit(&self, tracer: &mut Tracer) {
        if let Purpose::Visit(visit, context) = tracer.0 {
            // SAFETY: the caller's promise.
            unsafe { visit(self.0.as_ptr().cast(), context) };
        }
    }
}

/// Data with [`Slot`]s in it, for a [`Traced`](crate::Traced) to hold. It is not [`Trace`], since
/// a slot is sound only there.
///
/// # Safety
/// `for_each_slot` must give every slot, and only its own. It runs as [`Trace::trace`] does.
///
/// ```
/// use rootle_gc::{Slot, Slots};
///
/// #[derive(Default)]
/// struct Entry {
///     key: Slot,
///     value: Slot,
/// }
///
/// unsafe impl Slots for Entry {
///     fn for_each_slot(&self, visit: &mut impl FnMut(&Slot)) {
///         visit(&self.key);
///         visit(&self.value);
///     }
/// }
///
/// let mut count = 0;
/// vec![Entry::default()].for_each_slot(&mut |_| count += 1);
/// assert_eq!(count, 2);
/// ```
pub unsafe trait Slots {
    /// Calls `visit` on each slot.
    fn for_each_slot(&self, visit: &mut impl FnMut(&Slot));

    /// As [`Trace::owned_bytes`].
    fn owned_bytes(&self) -> usize {
        0
    }
}

// SAFETY: it is its one slot.
unsafe impl Slots for Slot {
    fn for_each_slot(&self, visit: &mut impl FnMut(&Slot)) {
        visit(self);
    }
}

/// Each container owns its items, and lends them only as it is lent itself.
macro_rules! containers {
    ($([$($parameters:tt)*] $type:ty: |$this:ident| $items:expr, $bytes:expr;)*) => {$(
        // SAFETY: see above.
        unsafe impl<T: Trace, $($parameters)*> Trace for $type {
            fn trace(&self, tracer: &mut Tracer) {
                let $this = self;
                $items.for_each(|item: &T| item.trace(tracer));
            }

            fn owned_bytes(&self) -> usize {
                let $this = self;
                $bytes
            }
        }

        // SAFETY: see above.
        unsafe impl<T: Slots, $($parameters)*> Slots for $type {
            fn for_each_slot(&self, visit: &mut impl FnMut(&Slot)) {
                let $this = self;
                $items.for_each(|item: &T| item.for_each_slot(visit));
            }

            fn owned_bytes(&self) -> usize {
                let $this = self;
                $bytes
            }
        }
    )*};
}

containers! {
    [] Option<T>: |it| it.iter(), it.as_ref().map_or(0, T::owned_bytes);
    [] Box<T>: |it| std::iter::once(&**it), size_of::<T>() + T::owned_bytes(it);
    [const N: usize] [T; N]: |_it| _it.iter(), 0;
    [] Vec<T>: |it| it.iter(), it.capacity() * size_of::<T>();
    [] VecDeque<T>: |it| it.iter(), it.capacity() * size_of::<T>();
    [K, S] HashMap<K, T, S>: |it| it.values(), it.capacity() * size_of::<(K, T)>();
    [K] BTreeMap<K, T>: |it| it.values(), it.len() * size_of::<(K, T)>();
}

macro_rules! without_references {
    ($($type:ty),*) => {$(
        // SAFETY: it has no parts.
        unsafe impl Trace for $type {
            fn trace(&self, _: &mut Tracer) {}
        }
    )*};
}

without_references!(
    (),
    bool,
    char,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    i128,
    isize,
    u8,
    u16,
    u32,
    u64,
    u128,
    usize
);

// SAFETY: it has no parts.
unsafe impl Trace for String {
    fn trace(&self, _: &mut Tracer) {}

    fn owned_bytes(&self) -> usize {
        self.capacity()
    }
}
