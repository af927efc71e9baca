//! One type for each kind of address.

const WORD: usize = size_of::<usize>();

/// The address of the instruction after a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReturnAddress(pub usize);

/// Where a frame will resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodeAddress {
    /// The frame made a call.
    Return(ReturnAddress),
    /// A signal stopped the frame before this instruction.
    Interrupted(usize),
}

impl CodeAddress {
    /// The address of the next instruction that the frame will run.
    #[inline]
    pub fn get(self) -> usize {
        match self {
            Self::Return(ReturnAddress(address)) | Self::Interrupted(address) => address,
        }
    }

    /// The address at which to look up CFI and source lines. It lies inside the call, since a
    /// call may be the last instruction of its function.
    #[inline]
    pub fn for_lookup(self) -> usize {
        match self {
            Self::Return(ReturnAddress(address)) => address.wrapping_sub(1),
            Self::Interrupted(address) => address,
        }
    }
}

/// A value of the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackAddress(pub usize);

/// A canonical frame address: the caller's stack pointer just before its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cfa(pub usize);

/// The address of one word in a frame or in a register save area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub usize);

impl Slot {
    /// The slot as a pointer.
    #[inline]
    pub fn as_ptr(self) -> *mut usize {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// The word in the slot.
    ///
    /// # Safety
    /// The slot must be readable.
    #[inline]
    pub unsafe fn read(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr().read_unaligned() }
    }

    /// Replaces the word in the slot.
    ///
    /// # Safety
    /// The slot must be writable, and its frame stopped.
    #[inline]
    pub unsafe fn write(self, value: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr().write_unaligned(value) }
    }
}

/// Consecutive words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    /// The lowest one.
    pub first: Slot,
    /// How many there are.
    pub count: usize,
}

impl Words {
    /// Every address.
    pub const ANYWHERE: Self = Self { first: Slot(0), count: usize::MAX / WORD };

    /// A single word.
    #[inline]
    pub fn one(first: Slot) -> Self {
        Self { first, count: 1 }
    }

    /// The aligned words that lie wholly in `start..end`.
    #[inline]
    pub fn between(start: usize, end: usize) -> Self {
        let first = start.saturating_add(WORD - 1) & !(WORD - 1);
        Self { first: Slot(first), count: end.saturating_sub(first) / WORD }
    }

    /// The address just past the last word.
    #[inline]
    pub fn end(self) -> usize {
        self.first.0 + self.count * WORD
    }

    /// Whether all of `slot` lies in these words.
    #[inline]
    pub fn contains(self, slot: Slot) -> bool {
        self.first <= slot && slot.0.checked_add(WORD).is_some_and(|end| end <= self.end())
    }

    /// Each word, lowest first.
    #[inline]
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        (0..self.count).map(move |index| Slot(self.first.0 + index * WORD))
    }
}
