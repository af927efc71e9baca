//! The word before each object.
//!
//! ```text
//! 63                      20 19        8 7    5 4     0
//! |         detail          |   words   | kind | flags |
//! ```
//!
//! `words` counts the header too, and is 0 for a large object, whose size is in the word before
//! its header. It stays valid in every state, so a run of young objects can always be stepped
//! through. Compiled code writes headers of the first two kinds itself.

use crate::address::WORD;

/// What `detail` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A bitmap of the words that hold references.
    Bitmap = 0,
    /// Six bits that count the prefix's words, then its bitmap. References follow the prefix.
    Array = 1,
    /// The word from which all are references. The bitmap, too wide to fit, is the last word.
    Trailed = 2,
    /// The address of a [`Layout`](super::Layout), divided by 16.
    Layout = 3,
    /// Nothing: the object is one weak reference.
    Weak = 4,
    /// Nothing: the object is a key, a value, and a word for the collector.
    Ephemeron = 5,
    /// Nothing: this is a word of padding, not an object.
    Filler = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header(pub u64);

impl Header {
    /// The object has been evacuated; `detail` is its new place.
    pub const FORWARDED: u64 = 1;
    /// A worker is deciding whether the object moves.
    pub const CLAIMED: u64 = 2;
    /// The program has seen a hash made from the object's address.
    pub const HASHED: u64 = 4;
    /// The object has moved since, and keeps that hash in an extra last word.
    pub const HASH_STORED: u64 = 8;
    /// An ephemeron, whose place is in `detail`, waits for this key and keeps its real header.
    pub const AWAITED: u64 = 16;

    /// A word of padding between young objects.
    pub const FILLER: Self = Self::new(Kind::Filler, 1, 0);

    const KIND_SHIFT: u32 = 5;
    const KIND_BITS: u64 = 7 << Self::KIND_SHIFT;
    const WORDS_SHIFT: u32 = 8;
    const WORDS_BITS: u64 = 0xfff << Self::WORDS_SHIFT;
    const DETAIL_SHIFT: u32 = 20;
    pub const MAX_DETAIL: u64 = u64::MAX >> Self::DETAIL_SHIFT;
    pub const ARRAY_PREFIX_SHIFT: u32 = 6;
    pub const MAX_ARRAY_PREFIX: usize = 38;

    #[inline]
    pub const fn new(kind: Kind, words: usize, detail: u64) -> Self {
        let kind = (kind as u64) << Self::KIND_SHIFT;
        Self(kind | (words as u64) << Self::WORDS_SHIFT | detail << Self::DETAIL_SHIFT)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match (self.0 & Self::KIND_BITS) >> Self::KIND_SHIFT {
            0 => Kind::Bitmap,
            1 => Kind::Array,
            2 => Kind::Trailed,
            3 => Kind::Layout,
            4 => Kind::Weak,
            5 => Kind::Ephemeron,
            _ => Kind::Filler,
        }
    }

    #[inline]
    pub fn words(self) -> usize {
        ((self.0 & Self::WORDS_BITS) >> Self::WORDS_SHIFT) as usize
    }

    /// The size of a small object, with its header.
    #[inline]
    pub fn bytes(self) -> usize {
        self.words() * WORD
    }

    #[inline]
    pub fn is_large(self) -> bool {
        self.0 & Self::WORDS_BITS == 0
    }

    #[inline]
    pub fn detail(self) -> u64 {
        self.0 >> Self::DETAIL_SHIFT
    }

    #[inline]
    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    /// Whether `detail` is all there is to know about the object's references.
    #[inline]
    pub fn is_bitmap(self) -> bool {
        !self.has(Self::KIND_BITS | Self::AWAITED)
    }

    /// The references of a bitmap object or of a short array, as one bit for each word.
    #[inline(always)]
    pub fn short_bitmap(self) -> Option<u64> {
        if self.is_bitmap() {
            return Some(self.detail());
        }
        let plain_array = (Kind::Array as u64) << Self::KIND_SHIFT;
        let last_word = self.words().wrapping_sub(2);
        let is_short = last_word < u64::BITS as usize
            && self.0 & (Self::KIND_BITS | Self::AWAITED | Self::HASH_STORED) == plain_array;
        is_short.then(|| {
            let prefix = self.detail() % (1 << Self::ARRAY_PREFIX_SHIFT);
            self.detail() >> Self::ARRAY_PREFIX_SHIFT
                | u64::MAX << prefix & u64::MAX >> (63 - last_word)
        })
    }

    /// Whether evacuating the object takes no more than copying it: a bitmap or an array.
    #[inline]
    pub fn copies_plainly(self) -> bool {
        !self.has(6 << Self::KIND_SHIFT | Self::HASHED | Self::AWAITED)
    }

    /// Whether the object is known to hold no reference.
    #[inline]
    pub fn is_leaf(self) -> bool {
        !self.has(Self::KIND_BITS | Self::MAX_DETAIL << Self::DETAIL_SHIFT)
    }

    /// A header that says, by `flag`, to look at the object `offset` bytes into the heap.
    #[inline]
    pub fn redirected(self, flag: u64, offset: usize) -> Self {
        Self(self.0 & Self::WORDS_BITS | flag | ((offset / WORD) as u64) << Self::DETAIL_SHIFT)
    }

    /// The offset given to [`redirected`](Self::redirected).
    #[inline]
    pub fn redirection(self) -> usize {
        self.detail() as usize * WORD
    }

    /// The header of a hashed object's first copy, one word longer.
    pub fn with_stored_hash(self) -> Self {
        Self((self.0 & !Self::HASHED | Self::HASH_STORED) + (1 << Self::WORDS_SHIFT))
    }
}
