//! How a language marks which words are references, and where it keeps its tags.

use crate::address::Address;

/// A tagging scheme.
///
/// A word is a reference when `word & test_mask == test_bits` and its low three bits
/// are one of `low_tags`. It then refers to `word & address_mask`. Any other word is an immediate.
/// When an object moves, the distance is added to the word, so its tags stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tagging {
    /// The bits that hold the address.
    pub address_mask: u64,
    /// The bits that tell references from immediates.
    pub test_mask: u64,
    /// What those bits are in a reference.
    pub test_bits: u64,
    /// Bit `t` says that a word whose low three bits are `t` may be a reference.
    pub low_tags: u8,
}

impl Tagging {
    /// No tags: every reference is a plain address.
    pub const NONE: Self =
        Self { address_mask: u64::MAX, test_mask: 0, test_bits: 0, low_tags: u8::MAX };

    /// The bits that a heap address may use. Linux maps nothing higher unless asked to.
    const ADDRESS_BITS: u64 = rootle_contract::heap_bounds::ADDRESS_MASK & !7;

    /// Why the scheme cannot work, if it cannot.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        if self.address_mask & Self::ADDRESS_BITS != Self::ADDRESS_BITS {
            Some("address_mask must keep bits 3 to 47")
        } else if self.test_mask & Self::ADDRESS_BITS != 0 {
            Some("test_mask must not test bits 3 to 47, which hold the address")
        } else if self.test_bits & !self.test_mask != 0 {
            Some("test_bits has bits outside test_mask, so no word is a reference")
        } else if !(0..8).any(|tag| self.is_reference((self.test_bits & !7 | tag) as usize)) {
            Some("immediate_low_tags leaves no tag for references")
        } else if self.test_bits & self.address_mask != 0 {
            Some("address_mask must clear the tag bits that test_bits sets")
        } else {
            None
        }
    }

    /// Whether `word` is a reference, not an immediate.
    #[inline]
    pub fn is_reference(&self, word: usize) -> bool {
        word as u64 & self.test_mask == self.test_bits && self.low_tags >> (word & 7) & 1 != 0
    }

    /// The object that `word` refers to, unless it is an immediate.
    #[inline]
    pub fn target(&self, word: usize) -> Option<Address> {
        self.is_reference(word).then(|| self.untagged(word))
    }

    /// As [`target`](Self::target), and free when the program is known not to be `TAGGED`.
    #[inline(always)]
    pub(crate) fn target_if<const TAGGED: bool>(&self, word: usize) -> Option<Address> {
        if TAGGED { self.target(word) } else { Some(Address::new(word)) }
    }

    /// `word` without any tag.
    #[inline]
    pub fn untagged(&self, word: usize) -> Address {
        Address::new(word & self.address_mask as usize & !7)
    }

    /// The byte that `word` points at. A low tag stays, and so reads as a small offset.
    #[inline]
    pub(crate) fn pointee(&self, word: usize) -> Address {
        Address::new(word & (self.address_mask as usize | 7))
    }
}
