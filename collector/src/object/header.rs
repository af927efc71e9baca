//! The word before each object, whose fields the contract places.
//!
//! Its size field stays valid in every state, so a run of young objects can always be stepped through.

pub(crate) use rootle_contract::header::Kind;
use rootle_contract::header::{
    self, ARRAY_PREFIX_REFS, ARRAY_PREFIX_WORDS, DETAIL, FLAGS, KIND, WORDS,
};

use crate::address::WORD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header(pub u64);

impl Header {
    /// The object has been evacuated; `detail` is its new place.
    pub const FORWARDED: u64 = FLAGS.place(1);
    /// A worker is deciding whether the object moves.
    pub const CLAIMED: u64 = FLAGS.place(2);
    /// The program has seen a hash made from the object's address.
    pub const HASHED: u64 = FLAGS.place(4);
    /// The object has moved since, and keeps that hash in an extra last word.
    pub const HASH_STORED: u64 = FLAGS.place(8);
    /// An ephemeron, whose place is in `detail`, waits for this key and keeps its real header.
    pub const AWAITED: u64 = FLAGS.place(16);

    /// A word of padding between young objects.
    pub const FILLER: Self = Self::new(Kind::Filler, 1, 0);

    #[inline]
    pub const fn new(kind: Kind, words: usize, detail: u64) -> Self {
        Self(header::encode(kind, words, detail))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match KIND.get(self.0) {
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
        WORDS.get(self.0) as usize
    }

    /// The size of a small object, with its header.
    #[inline]
    pub fn bytes(self) -> usize {
        self.words() * WORD
    }

    #[inline]
    pub fn is_large(self) -> bool {
        self.0 & WORDS.mask() == 0
    }

    #[inline]
    pub fn detail(self) -> u64 {
        DETAIL.get(self.0)
    }

    #[inline]
    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    /// Whether `detail` is all there is to know about the object's references.
    #[inline]
    pub fn is_bitmap(self) -> bool {
        !self.has(KIND.mask() | Self::AWAITED)
    }

    /// The references of a bitmap object or of a short array, as one bit for each word.
    #[inline(always)]
    pub fn short_bitmap(self) -> Option<u64> {
        if self.is_bitmap() {
            return Some(self.detail());
        }
        let plain_array = KIND.place(Kind::Array as u64);
        let last_word = self.words().wrapping_sub(2);
        let is_short = last_word < u64::BITS as usize
            && self.0 & (KIND.mask() | Self::AWAITED | Self::HASH_STORED) == plain_array;
        is_short.then(|| {
            let prefix = ARRAY_PREFIX_WORDS.get(self.detail());
            ARRAY_PREFIX_REFS.get(self.detail()) | u64::MAX << prefix & u64::MAX >> (63 - last_word)
        })
    }

    /// Whether evacuating the object takes no more than copying it: a bitmap or an array.
    #[inline]
    pub fn copies_plainly(self) -> bool {
        !self.has(KIND.mask() & !KIND.place(Kind::Array as u64) | Self::HASHED | Self::AWAITED)
    }

    /// Whether the object is known to hold no reference.
    #[inline]
    pub fn is_leaf(self) -> bool {
        !self.has(KIND.mask() | DETAIL.mask())
    }

    /// A header that says, by `flag`, to look at the object `offset` bytes into the heap.
    #[inline]
    pub fn redirected(self, flag: u64, offset: usize) -> Self {
        Self(self.0 & WORDS.mask() | flag | DETAIL.place((offset / WORD) as u64))
    }

    /// The offset given to [`redirected`](Self::redirected).
    #[inline]
    pub fn redirection(self) -> usize {
        self.detail() as usize * WORD
    }

    /// The header of a hashed object's first copy, one word longer.
    pub fn with_stored_hash(self) -> Self {
        Self((self.0 & !Self::HASHED | Self::HASH_STORED) + WORDS.place(1))
    }
}
