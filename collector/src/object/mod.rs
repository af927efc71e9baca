//! Objects: their headers, shapes and references.

mod form;
pub(crate) mod forwarding;
mod header;
mod layout;
mod scan;
mod shape;

use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use rootle_contract::bare::Class;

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
pub struct Object(
    /// The address, with the object's [`Class`] in its top byte.
    usize,
);

impl Object {
    const CLASS_SHIFT: u32 = 56;
    /// No object, and less than any.
    pub(crate) const LOWEST: Self = Self(0);

    /// The object of that `class` which starts at `address`.
    ///
    /// # Safety
    /// Such an object must start there, and the value must not be used once its thread has reached
    /// a safepoint, unless the object is known to have stayed.
    #[inline(always)]
    pub(crate) const unsafe fn of_class(address: Address, class: Class) -> Self {
        Self(address.get() | (class.0 as usize) << Self::CLASS_SHIFT)
    }

    /// The same for an object with a header.
    ///
    /// # Safety
    /// As for [`of_class`](Self::of_class).
    #[inline(always)]
    pub(crate) const unsafe fn at(address: Address) -> Self {
        Self(address.get())
    }

    /// The object as one word, whose low three bits are clear.
    #[inline(always)]
    pub(crate) fn to_bits(self) -> usize {
        self.0
    }

    /// # Safety
    /// The word must be from [`to_bits`](Self::to_bits), of an object that is still valid.
    #[inline(always)]
    pub(crate) unsafe fn from_bits(bits: usize) -> Self {
        Self(bits)
    }

    /// The address of the object's first word.
    #[inline(always)]
    pub fn address(self) -> Address {
        Address::new(self.0 & ((1 << Self::CLASS_SHIFT) - 1))
    }

    #[inline(always)]
    pub(crate) fn class(self) -> Class {
        Class((self.0 >> Self::CLASS_SHIFT) as u8)
    }

    #[inline(always)]
    pub(crate) fn is_bare(self) -> bool {
        self.class().is_bare()
    }

    /// The bytes that the object takes in the heap, with its header if it has one.
    #[inline]
    pub fn size(self) -> usize {
        self.size_by(self.header())
    }

    #[inline]
    pub(crate) fn size_by(self, header: Header) -> usize {
        if self.is_bare() {
            self.class().bytes()
        } else if header.is_large() {
            // SAFETY: `Shape::place` wrote the size before the header, and it never changes.
            unsafe { (self.address() - LARGE_PREFIX).as_ptr::<usize>().read() }
        } else {
            header.bytes()
        }
    }

    /// The object's memory, from its header on.
    #[inline]
    pub(crate) fn span(self) -> Span {
        self.start()..self.start() + self.size()
    }

    /// Where its memory starts.
    #[inline(always)]
    pub(crate) fn start(self) -> Address {
        self.address() - if self.is_bare() { 0 } else { WORD }
    }

    /// Its header, or the one that it would have if it were not bare.
    ///
    /// Relaxed: whoever holds a reference has synchronised with its object's making. Forwarding,
    /// which needs more, goes through [`header_word`](Self::header_word).
    #[inline(always)]
    pub(crate) fn header(self) -> Header {
        match self.class() {
            Class::HEADED => Header(self.header_word().get(Ordering::Relaxed)),
            class => Header::new(Kind::Bitmap, class.words() + 1, class.ref_words()),
        }
    }

    #[inline]
    pub(crate) fn set_header(self, header: Header) {
        self.header_word().set(header.0, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn header_word(&self) -> &AtomicU64 {
        debug_assert!(!self.is_bare());
        // SAFETY: the aligned word before any object is in the heap.
        unsafe { AtomicU64::from_ptr((self.address() - WORD).as_ptr()) }
    }

    /// Word `index`. Callers take the index from the object's own header.
    #[inline]
    pub(crate) fn slot(self, index: usize) -> Slot {
        // SAFETY: the word lies in the object, which is aligned and mapped.
        unsafe { Slot::new(self.address() + index * WORD) }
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
        let copy = Self((start + WORD).get());
        copy.set_header(header);
        copy
    }

    /// Copies the words of a bare object to `address`.
    ///
    /// # Safety
    /// That must be the caller's own room for them, where an object of `class` may start.
    #[inline(always)]
    pub(crate) unsafe fn copy_bare_to(self, address: Address, class: Class) -> Self {
        let (from, to) = (self.address().as_ptr::<u8>(), address.as_ptr::<u8>());
        let last = self.class().bytes() - 16;
        // SAFETY: a bare object has from 16 to 32 bytes.
        unsafe {
            to.copy_from_nonoverlapping(from, 16);
            to.add(last).copy_from_nonoverlapping(from.add(last), 16);
            Self::of_class(address, class)
        }
    }

    /// The target of a weak reference or the key of an ephemeron, or 0 once it has died. `None`
    /// if the object is neither.
    pub(crate) fn weak_target(self) -> Option<usize> {
        matches!(self.header().kind(), Kind::Weak | Kind::Ephemeron).then(|| self.key().load())
    }

    /// The value of an ephemeron, or 0 once its key has died. `None` if the object is not one.
    pub(crate) fn ephemeron_value(self) -> Option<usize> {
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
