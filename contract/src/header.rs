//! The word before each object. Compiled code writes those of the first two [`Kind`]s itself.

use crate::{BitField, WORD};

/// The collector's own bits. They are zero in a new object.
pub const FLAGS: BitField = BitField { shift: 0, bits: 5 };
/// The object's [`Kind`].
pub const KIND: BitField = BitField { shift: 5, bits: 3 };
/// The object's size in words, with the header. A large object has 0 here, and its size in the
/// word before its header.
pub const WORDS: BitField = BitField { shift: 8, bits: 12 };
/// What the [`Kind`] says.
pub const DETAIL: BitField = BitField { shift: 20, bits: 44 };

const _: () = assert!(BitField::fill_a_word(&[FLAGS, KIND, WORDS, DETAIL]));

/// Within an array's [`DETAIL`]: the number of words in its prefix.
pub const ARRAY_PREFIX_WORDS: BitField = BitField { shift: 0, bits: 6 };
/// Within an array's [`DETAIL`]: a bitmap of the prefix's words that hold references.
pub const ARRAY_PREFIX_REFS: BitField =
    BitField { shift: ARRAY_PREFIX_WORDS.bits, bits: DETAIL.bits - ARRAY_PREFIX_WORDS.bits };

/// The most words that a [`Kind::Bitmap`] header can describe.
pub const MAX_BITMAP_WORDS: usize = DETAIL.bits as usize;
/// The most words in the prefix of a [`Kind::Array`].
pub const MAX_ARRAY_PREFIX_WORDS: usize = ARRAY_PREFIX_REFS.bits as usize;
/// An object with more words than this, header included, is large. Only the runtime allocates one.
pub const MAX_SMALL_WORDS: usize = 1024;
/// The most bytes that a program can ask for and get a small object.
pub const MAX_SMALL_PAYLOAD_BYTES: usize = (MAX_SMALL_WORDS - 1) * WORD;

/// What a header's [`DETAIL`] means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A bitmap of the words that hold references.
    Bitmap = 0,
    /// The length and the bitmap of a prefix. References follow the prefix.
    Array = 1,
    /// The word from which all are references. The bitmap, too wide to fit, is the last word.
    Trailed = 2,
    /// The address of a layout, divided by 16.
    Layout = 3,
    /// Nothing: the object is one weak reference.
    Weak = 4,
    /// Nothing: the object is a key, a value, and a word for the collector.
    Ephemeron = 5,
    /// Nothing: this is a word of padding, not an object.
    Filler = 6,
}

/// The header of a new object.
#[inline(always)]
pub const fn encode(kind: Kind, words: usize, detail: u64) -> u64 {
    KIND.place(kind as u64) | WORDS.place(words as u64) | DETAIL.place(detail)
}

/// The [`DETAIL`] of an array.
#[inline(always)]
pub const fn array_detail(prefix_words: usize, prefix_refs: u64) -> u64 {
    ARRAY_PREFIX_WORDS.place(prefix_words as u64) | ARRAY_PREFIX_REFS.place(prefix_refs)
}
