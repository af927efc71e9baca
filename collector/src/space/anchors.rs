//! Anchors: the words of [leaving](BlockState::LEAVING) blocks that are pointed at from places which
//! a step of compaction cannot update. Their objects stay.
//!
//! Nothing is allocated in such a block, so its part of the table of young starts is free for them.
//! A pause comes between setting and reading one, so the accesses are relaxed.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{BlockState, LINE_BYTES, Space};
use crate::address::{Address, WORD};
use crate::object::Object;

impl Space {
    /// Anchors what `pointer` points at, into or just past. It may be any word at all.
    #[inline]
    pub fn anchor(&self, pointer: Address) {
        self.anchors_around(pointer).for_each(|(bits, bit)| _ = bits.fetch_or(bit, Relaxed));
    }

    /// Whether that would change anything.
    #[inline]
    pub fn lacks_anchor(&self, pointer: Address) -> bool {
        self.anchors_around(pointer).any(|(bits, bit)| bits.load(Relaxed) & bit == 0)
    }

    pub(super) fn is_anchored(&self, object: Object) -> bool {
        let mut words =
            (0..object.size()).step_by(WORD).map(|at| self.anchor_of(object.start() + at));
        words.any(|(bits, bit)| bits.load(Relaxed) & bit != 0)
    }

    #[inline]
    fn anchors_around(&self, pointer: Address) -> impl Iterator<Item = (&AtomicU16, u16)> {
        let bytes = [pointer - 1, pointer].into_iter();
        bytes.filter(|&it| self.state_at(it).has(BlockState::LEAVING)).map(|it| self.anchor_of(it))
    }

    fn anchor_of(&self, byte: Address) -> (&AtomicU16, u16) {
        (&self.starts[self.line_of(byte).index()], 1 << (self.offset(byte) % LINE_BYTES / WORD))
    }
}
