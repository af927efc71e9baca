//! Addresses, and the words of memory that hold references.

use std::fmt;
use std::ops::{Add, Range, Sub};
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use rootle_contract::WORD;

use crate::sync::RawAtomic;

/// A place in memory. It promises nothing about what is there.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(usize);

impl Address {
    /// The address with this numeric value.
    #[inline]
    pub const fn new(value: usize) -> Self {
        Self(value)
    }

    /// The numeric value.
    #[inline]
    pub const fn get(self) -> usize {
        self.0
    }

    /// The address as a pointer.
    #[inline]
    pub fn as_ptr<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// Starts fetching the cache line, if there is one.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        // SAFETY: a prefetch reads nothing that a program can see, and never faults.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(self.as_ptr());
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) self.0, options(nomem, nostack));
        }
    }
}

impl Add<usize> for Address {
    type Output = Self;
    #[inline]
    fn add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl Sub<usize> for Address {
    type Output = Self;
    #[inline]
    fn sub(self, bytes: usize) -> Self {
        Self(self.0.wrapping_sub(bytes))
    }
}

impl Sub for Address {
    type Output = usize;
    #[inline]
    fn sub(self, origin: Self) -> usize {
        self.0.wrapping_sub(origin.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A stretch of memory.
pub(crate) type Span = Range<Address>;

/// The length of `span` in bytes.
#[inline]
pub(crate) fn length(span: &Span) -> usize {
    span.end - span.start
}

/// A word that may hold a reference: a field, a global, or a place in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Slot(Address);

impl Slot {
    /// The slot at `address`.
    ///
    /// # Safety
    /// The word must stay readable and writable for as long as the slot is used. It must be aligned,
    /// unless it is only reported as a root. Storing to a slot in the heap must leave its object
    /// as its layout says, and be followed by the barrier.
    #[inline]
    pub const unsafe fn new(address: Address) -> Self {
        Self(address)
    }

    /// Where the slot is.
    #[inline]
    pub fn address(self) -> Address {
        self.0
    }

    /// The slot's value.
    #[inline]
    pub fn load(self) -> usize {
        // Acquire: two workers may scan one object, and the second then reads the address of a
        // copy that the first made.
        self.word().get(Ordering::Acquire)
    }

    /// Writes the slot, with no barrier.
    #[inline]
    pub fn store(self, value: usize) {
        self.word().set(value, Ordering::Release);
    }

    /// The value of a root, which may be a field of a packed struct.
    #[inline]
    pub(crate) fn load_root(self) -> usize {
        // SAFETY: `new` demands a live word, and no root is written until all have been read.
        unsafe { self.0.as_ptr::<usize>().read_unaligned() }
    }

    #[inline]
    pub(crate) fn store_root(self, value: usize) {
        if self.0.get().is_multiple_of(WORD) {
            // Two workers write a root that was reported twice, and any thread may read a handle.
            return self.word().store(value, Ordering::Relaxed);
        }
        // SAFETY: the word is live. Nothing reads it until the pause ends, and if it was reported
        // twice, both writers write the same value.
        unsafe { self.0.as_ptr::<usize>().write_unaligned(value) }
    }

    #[inline]
    pub(crate) fn word(&self) -> &AtomicUsize {
        // SAFETY: `new` demands a live, aligned word.
        unsafe { AtomicUsize::from_ptr(self.0.as_ptr()) }
    }
}
