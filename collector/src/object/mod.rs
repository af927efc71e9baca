//! Objects: their headers, shapes and references.

mod form;
pub(crate) mod forwarding;
mod header;
mod layout;
mod scan;
mod shape;

use std::sync::atomic::{AtomicU64, Ordering};

pub use form::Form;
pub(crate) use header::{Header, Kind};
pub use layout::{Field, Layout, LayoutError, Part, ReleaseFn, TraceFn, VisitFn};
pub(crate) use scan::SlotVisitor;
pub use shape::{Shape, ShapeError};

use crate::address::{Address, Slot, Span, WORD};
use crate::sync::RawAtomic;

/// The size of the biggest small object, once it has grown a word for its hash.
pub(crate) const MAX_SMALL_BYTES: usize = (rootle_contract::header::MAX_SMALL_WORDS + 1) * WORD;
/// The bytes before a large object: its size, then its header.
pub(crate) const LARGE_PREFIX: usize = 2 * WORD;

/// An object in the heap, by the address that the program sees. It is valid until the next
/// collection, which may move it. Only unsafe functions make one, and their callers answer for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Object(Address);

impl Object {
    /// The object that starts at `address`.
    ///
    /// # Safety
    /// An object must start there, and the value must not be used once its thread has reached a
    /// safepoint, unless the object is known to have stayed.
    #[inline]
    pub const unsafe fn at(address: Address) -> Self {
        Self(address)
    }

    /// The address of the object's first word.
    #[inline]
    pub fn address(self) -> Address {
        self.0
    }

    /// The bytes that the object takes in the heap, with its header.
    #[inline]
    pub fn size(self) -> usize {
        self.size_by(self.header())
    }

    #[inline]
    pub(crate) fn size_by(self, header: Header) -> usize {
        if header.is_large() {
            // SAFETY: `Shape::place` wrote the size before the header, and it never changes.
            unsafe { (self.0 - LARGE_PREFIX).as_ptr::<usize>().read() }
        } else {
            header.bytes()
        }
    }

    /// The object's memory, from its header on.
    #[inline]
    pub(crate) fn span(self) -> Span {
        self.start()..self.start() + self.size()
    }

    /// The address of the header.
    #[inline]
    pub(crate) fn start(self) -> Address {
        self.0 - WORD
    }

    /// Relaxed: whoever holds a reference has synchronised with its object's making. Forwarding,
    /// which needs more, goes through [`header_word`](Self::header_word).
    #[inline]
    pub(crate) fn header(self) -> Header {
        Header(self.header_word().get(Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn set_header(self, header: Header) {
        self.header_word().set(header.0, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn header_word(&self) -> &AtomicU64 {
        // SAFETY: every object follows an aligned header.
        unsafe { AtomicU64::from_ptr(self.start().as_ptr()) }
    }

    /// Word `index`. Callers take the index from the object's own header.
    #[inline]
    pub(crate) fn slot(self, index: usize) -> Slot {
        // SAFETY: the word lies in the object, which is aligned and mapped.
        unsafe { Slot::new(self.0 + index * WORD) }
    }

    /// Copies the small object to `start`, and gives the copy `header`.
    ///
    /// # Safety
    /// `bytes` must be the object's size, and `start` the caller's own room for what `header` says.
    #[inline(always)]
    pub(crate) unsafe fn copy_to(self, start: Address, bytes: usize, header: Header) -> Self {
        let (from, to) = (self.start().as_ptr::<u8>(), start.as_ptr::<u8>());
        // SAFETY: an object is at least 16 bytes, so each copy stays within `bytes`.
        unsafe {
            // Overlapping moves of a fixed size are much cheaper than a call to `memcpy`.
            if bytes <= 32 {
                to.copy_from_nonoverlapping(from, 16);
                to.add(bytes - 16).copy_from_nonoverlapping(from.add(bytes - 16), 16);
            } else {
                let mut rest = bytes;
                while rest > 32 {
                    rest -= 32;
                    to.add(rest).copy_from_nonoverlapping(from.add(rest), 32);
                }
                to.copy_from_nonoverlapping(from, 32);
            }
        }
        let copy = Self(start + WORD);
        copy.set_header(header);
        copy
    }

    /// The target of a weak reference or the key of an ephemeron, or 0 once it has died. `None`
    /// if the object is neither.
    pub fn weak_target(self) -> Option<usize> {
        matches!(self.header().kind(), Kind::Weak | Kind::Ephemeron).then(|| self.key().load())
    }

    /// The value of an ephemeron, or 0 once its key has died. `None` if the object is not one.
    pub fn ephemeron_value(self) -> Option<usize> {
        (self.header().kind() == Kind::Ephemeron).then(|| self.value().load())
    }

    /// The first word of a weak reference or an ephemeron.
    pub(crate) fn key(self) -> Slot {
        self.slot(0)
    }

    /// The second word of an ephemeron.
    pub(crate) fn value(self) -> Slot {
        self.slot(1)
    }

    /// Where a waiting ephemeron keeps its key's header.
    pub(crate) fn displaced_header(self) -> Slot {
        self.slot(2)
    }
}
