//! Identity hashes, which cost nothing until asked for, and a word once the object has moved.

use std::sync::atomic::Ordering;

use super::{Header, Object};
use crate::address::WORD;
use crate::space::Space;

impl Object {
    pub(crate) fn identity_hash(self, space: &Space) -> u64 {
        let header = self.header();
        if header.has(Header::HASH_STORED) {
            return self.slot(header.words() - 2).load() as u64;
        }
        if !header.has(Header::HASHED) {
            // Relaxed: the collector reads the flag only after stopping this thread.
            self.header_word().fetch_or(Header::HASHED, Ordering::Relaxed);
        }
        self.address_hash(space)
    }

    /// The nursery hands out the same addresses again and again, so the address alone would make
    /// millions of objects share a few thousand hashes. The block's generation tells them apart.
    pub(crate) fn address_hash(self, space: &Space) -> u64 {
        let place = (space.offset(self.address()) / WORD) as u64;
        let generation = u64::from(space.generation(space.block_of(self.address())));
        mix(place ^ generation.reverse_bits())
    }
}

/// A bijection that spreads every input bit over the output. The constants are SplitMix64's.
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
