//! Under stress, makes stale references fail: freed blocks are made inaccessible for a while, and
//! what cannot be is overwritten.

use std::collections::VecDeque;

use super::{Block, Marks, Space};
use crate::address::{Address, Span};

const POISON_BYTE: u8 = 0xdb;
/// Under stress, what every word of a freed object holds. It is no valid address.
pub const POISON: usize = usize::from_ne_bytes([POISON_BYTE; 8]);

/// Few enough to stay far below the kernel's limit on mappings.
const CAPACITY: usize = 256;

#[derive(Default)]
pub(super) struct Quarantine {
    /// Each block, with the collection that emptied it.
    blocks: VecDeque<(Block, u64)>,
}

impl Quarantine {
    /// Takes `block` in. Returns the block that may be used again, if any.
    pub fn admit(&mut self, space: &Space, block: Block, collection: u64) -> Option<Block> {
        space.poison(&space.span_of(block));
        // This fails where a page is bigger than a block, and leaves the poison to do the job.
        space.heap.set_accessible(space.offsets(&space.span_of(block)), false);
        self.blocks.push_back((block, collection));
        if self.blocks.len() <= CAPACITY {
            return None;
        }
        let (oldest, _) = self.blocks.pop_front()?;
        space.heap.set_accessible(space.offsets(&space.span_of(oldest)), true);
        Some(oldest)
    }

    /// The collection that emptied the block around `address`, if it is still held.
    pub fn emptied_by(&self, space: &Space, address: Address) -> Option<u64> {
        let held = self.blocks.iter().find(|(block, _)| space.span_of(*block).contains(&address));
        held.map(|&(_, collection)| collection)
    }
}

impl Space {
    pub(super) fn poison(&self, span: &Span) {
        self.heap.fill(self.offsets(span), POISON_BYTE);
    }

    /// Poisons all of `block` but its marked objects.
    pub(super) fn poison_unmarked(&self, block: Block, marks: Marks) {
        let span = self.span_of(block);
        let mut gap = span.start;
        for object in marks.objects_in(span.clone()) {
            self.poison(&(gap..object.start()));
            gap = object.span().end;
        }
        self.poison(&(gap..span.end));
    }
}
