//! Identity hashes, which cost nothing until asked for, and a word once the object has moved. A bare
//! object then gains a header too.

use std::sync::atomic::{AtomicU8, Ordering};

use super::marks::GRANULE_SHIFT;
use super::{BlockState, Space};
use crate::address::WORD;
use crate::object::{Header, Object};

impl Space {
    pub fn identity_hash(&self, object: Object) -> u64 {
        if object.is_bare() {
            if !self.is_bare_hashed(object) {
                let (byte, bit) = self.hashed_bit(object);
                // Relaxed, as below.
                byte.fetch_or(bit, Ordering::Relaxed);
            }
            self.flag(self.block_of(object.address()), BlockState::HASHED);
            return self.address_hash(object);
        }
        let header = object.header();
        if header.has(Header::HASH_STORED) {
            return object.slot(header.words() - 2).load() as u64;
        }
        if !header.has(Header::HASHED) {
            // Relaxed: the collector reads the flag only after stopping this thread.
            object.header_word().fetch_or(Header::HASHED, Ordering::Relaxed);
        }
        self.address_hash(object)
    }

    /// Whether a bare `object`, or a dead one that had its place, has been hashed.
    #[inline]
    pub fn is_bare_hashed(&self, object: Object) -> bool {
        let (byte, bit) = self.hashed_bit(object);
        byte.load(Ordering::Relaxed) & bit != 0
    }

    #[inline]
    fn hashed_bit(&self, object: Object) -> (&AtomicU8, u8) {
        let granule = self.offset(object.address()) >> GRANULE_SHIFT;
        (&self.hashed[granule / 8], 1 << (granule % 8))
    }

    /// The nursery hands out the same addresses again and again, so the address alone would make
    /// millions of objects share a few thousand hashes. The block's generation tells them apart.
    pub fn address_hash(&self, object: Object) -> u64 {
        let place = (self.offset(object.address()) / WORD) as u64;
        let generation = u64::from(self.generation(self.block_of(object.address())));
        mix(place ^ generation.reverse_bits())
    }
}

/// A bijection that spreads every input bit over the output. The constants are SplitMix64's.
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
