//! Makes the reservation usable as the heap grows into it.
//!
//! The rest stays inaccessible, so that `mlockall`, core dumps, strict overcommit and `ulimit -d`
//! see only the memory that the heap has reached.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::mapping::Mapping;
use super::marks::GRANULE_SHIFT;
use super::{BLOCK_BYTES, BLOCK_SHIFT, CHUNK_BYTES, LINE_SHIFT, Space};
use crate::address::Address;

/// What the system must still be able to give once the heap has grown: a collection needs memory too.
const MIN_HEADROOM: usize = 2 << 20;
const HEADROOM_SHARE: usize = 16;

impl Space {
    /// Makes usable the half of the reservation that `end` closes a part of, from that half's
    /// start to `end`. Returns false if the system refuses. Callers take turns.
    #[inline]
    pub(super) fn commit_up_to(&self, end: Address) -> bool {
        let half_bytes = self.heap.len() / 2;
        let half = self.offset(end - 1) / half_bytes;
        let needed = self.offset(end) - half * half_bytes;
        needed <= self.committed[half].load(Relaxed) || self.grow(half, needed)
    }

    #[cold]
    fn grow(&self, half: usize, needed: usize) -> bool {
        let (half_bytes, before) = (self.heap.len() / 2, self.committed[half].load(Relaxed));
        let has_headroom = |after: usize| {
            Mapping::can_commit(after - before + MIN_HEADROOM + after / HEADROOM_SHARE)
        };
        // Growing by half keeps the system calls few.
        [needed.max(before + before / 2), needed].into_iter().any(|after| {
            let after = after.next_multiple_of(CHUNK_BYTES).min(half_bytes);
            let start = half * half_bytes;
            let has_grown = has_headroom(after) && self.commit(start + before..start + after);
            if has_grown {
                self.committed[half].store(after, Relaxed);
            }
            has_grown
        })
    }

    /// Each table gets an entry more than it needs, for the pointer just past the last object.
    fn commit(&self, bytes: Range<usize>) -> bool {
        let entries = |shift: u32| bytes.start >> shift..(bytes.end >> shift) + 1;
        let is_small_half = bytes.start < self.heap.len() / 2;
        // A large object is given back together with the page after it, which may be this big.
        let margin = if is_small_half { 0 } else { 2 * BLOCK_BYTES };
        self.heap.commit(bytes.start..bytes.end + margin)
            && self.states.commit(entries(BLOCK_SHIFT))
            && self.dirty.commit(entries(BLOCK_SHIFT))
            && self.lines.commit(entries(LINE_SHIFT))
            && self.marks.commit(entries(GRANULE_SHIFT))
            && (!is_small_half
                || self.generations.commit(entries(BLOCK_SHIFT))
                    && self.starts.commit(entries(LINE_SHIFT))
                    && self.live_lines.commit(entries(LINE_SHIFT))
                    && self.hashed.commit(entries(LINE_SHIFT)))
    }
}
