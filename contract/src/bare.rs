//! Bare objects: small ones with no header, which lie in blocks that each hold one [`Class`].
//!
//! A pointer just past a bare object is also the address of the next. So compiled code reports
//! each such pointer that it lets go of, and only objects of a constant size are bare: programs
//! walk arrays to their ends, and seldom records.

use crate::WORD;
use crate::header::FLAGS;

/// The most words in a bare object.
pub const MAX_WORDS: usize = 4;

/// In the header that is given to the slow path, asks for the buffer of its class to be filled.
pub const REQUEST: u64 = FLAGS.place(1);

/// The function that takes a pointer which lies at most [`MAX_WORDS`] past the reference that it
/// was derived from, and is about to be kept without it. Null stands for any such pointer. It is
/// not a safepoint.
pub const NOTE_END_SYMBOL: &str = "rootle_note_end";

/// A size, and the words that hold references: their bitmap, under a bit that ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub u8);

impl Class {
    /// Stands for all the objects that have a header.
    pub const HEADED: Self = Self(0);
    /// The lowest class of bare objects.
    pub const FIRST: Self = Self(0b100);
    /// One more than the highest.
    pub const END: usize = 2 << MAX_WORDS;

    /// The class for `rootle_alloc(bytes, ref_words)`.
    #[inline]
    pub const fn of(bytes: usize, ref_words: u64) -> Self {
        let words = bytes.div_ceil(WORD);
        // The collector has one mark for every two words.
        if words < 2 || words > MAX_WORDS {
            return Self::HEADED;
        }
        Self(1 << words | ref_words as u8 & ((1 << words) - 1))
    }

    /// Whether its objects have no header. The next three are only for those.
    #[inline(always)]
    pub const fn is_bare(self) -> bool {
        self.0 != 0
    }

    /// The size in words.
    #[inline(always)]
    pub const fn words(self) -> usize {
        // The logarithm, for which some processors have no quick instruction.
        2 + (self.0 >= 8) as usize + (self.0 >= 16) as usize
    }

    /// The size.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        self.words() * WORD
    }

    /// Bit `i` says that word `i` is a reference.
    #[inline(always)]
    pub const fn ref_words(self) -> u64 {
        self.0 as u64 ^ 1 << self.words()
    }
}
