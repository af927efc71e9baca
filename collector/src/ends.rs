//! Pointers just past bare objects, which cannot be told from pointers at their neighbours.
//!
//! Few programs keep one. Where one is kept, every pointer between two objects of its block holds
//! both in place, and from then on all new objects are padded.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::address::Address;
use crate::space::{BlockPool, BlockState, Space};

/// Under a lower limit, a block for each class and thread could cost more than headers do.
const LEAST_LIMIT: usize = 16 << 20;

/// Stopping the threads orders the flags.
pub(crate) struct Ends {
    are_objects_padded: AtomicBool,
    /// Some code does not note them.
    may_be_anywhere: AtomicBool,
    are_all_flagged: AtomicBool,
}

impl Ends {
    /// For a heap of at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let (may_be_anywhere, are_all_flagged) = Default::default();
        Self { are_objects_padded: (limit < LEAST_LIMIT).into(), may_be_anywhere, are_all_flagged }
    }

    pub fn fit_limit(&self, limit: usize) {
        self.are_objects_padded.fetch_or(limit < LEAST_LIMIT, Relaxed);
    }

    #[inline]
    pub fn are_objects_padded(&self) -> bool {
        self.are_objects_padded.load(Relaxed)
    }

    #[inline]
    pub fn note(&self, space: &Space, pointer: Address) {
        if space.is_bare_end(pointer) {
            space.flag(space.block_of(pointer - 1), BlockState::ENDS);
            self.are_objects_padded.store(true, Relaxed);
        }
    }

    pub fn review(&self, are_noted: impl FnOnce() -> bool) {
        if !self.may_be_anywhere.load(Relaxed) && !are_noted() {
            self.are_objects_padded.store(true, Relaxed);
            self.may_be_anywhere.store(true, Relaxed);
        }
    }

    /// Follows a review at the start of a pause. No block of bare objects is made after it has flagged them.
    pub fn flag_blocks(&self, space: &Space, pool: &BlockPool) {
        if self.may_be_anywhere.load(Relaxed) && !self.are_all_flagged.swap(true, Relaxed) {
            let bare =
                pool.used_blocks(space).filter(|&block| space.state(block).class().is_bare());
            bare.for_each(|block| space.flag(block, BlockState::ENDS));
        }
    }
}
