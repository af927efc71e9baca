//! Keeps in place what the ambiguous words of objects point at, without keeping it alive.
//!
//! An object may have moved by the time that the trace comes to an ambiguous word which points at
//! it. So those words are read first, in all objects that the trace may scan, dead ones included.

use rustc_hash::FxHashMap;

use super::Trace;
use crate::address::{Address, Span, WORD};
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::{BLOCK_BYTES, Block, BlockState, Locator, Space};

const BITS: usize = u64::BITS as usize;

/// For each block that is flagged as held, a bit for each word that is pointed at.
#[derive(Default)]
pub(crate) struct Held(FxHashMap<Block, Box<[u64; BLOCK_BYTES / WORD / BITS]>>);

impl Held {
    /// Whether the `bytes` at `start`, which are one small object, must stay where they are.
    #[inline]
    pub(super) fn covers(&self, space: &Space, start: Address, bytes: usize) -> bool {
        space.state_at(start).has(BlockState::HELD) && {
            let (bits, first) = (&self.0[&space.block_of(start)], word_in_block(space, start));
            (first..first + bytes / WORD).any(|word| bits[word / BITS] >> (word % BITS) & 1 != 0)
        }
    }

    fn add(&mut self, space: &Space, byte: Address) {
        let (block, word) = (space.block_of(byte), word_in_block(space, byte));
        let bits = self.0.entry(block).or_insert_with(|| {
            // The inner loop asks nothing more about an unmarked block.
            let state = space.state(block).without(BlockState::UNMARKED);
            space.set_state(block, state | BlockState::HELD);
            Box::new([0; _])
        });
        bits[word / BITS] |= 1 << (word % BITS);
    }

    pub(super) fn end(&self, space: &Space) {
        for &block in self.0.keys() {
            space.set_state(block, space.state(block).without(BlockState::HELD));
        }
    }
}

fn word_in_block(space: &Space, byte: Address) -> usize {
    (byte - space.span_of(space.block_of(byte)).start) / WORD
}

impl Trace<'_> {
    /// Holds what the ambiguous words of `object` point at.
    pub fn hold_targets(&mut self, object: Object) {
        self.hold_targets_within(object, &object.span());
    }

    /// The same for the old objects' words on dirty lines among `blocks`, which stay dirty.
    pub fn hold_targets_of_dirty_lines(&mut self, blocks: std::ops::Range<usize>) {
        debug_assert_eq!(self.kind, CollectionKind::Minor);
        let locator @ Locator { space, large, .. } = self.locator;
        let mut runs = Vec::new();
        space.take_dirty_blocks(blocks, |block| {
            space.take_dirty_runs(&space.span_of(block), |run| runs.push(run));
        });
        for run in runs {
            let hold = |object| self.hold_targets_within(object, &run);
            if space.state_at(run.start).has(BlockState::LARGE) {
                large.objects_in(run.clone()).for_each(hold);
            } else {
                locator.old_objects_under(run.clone()).for_each(hold);
            }
            space.remember(&run);
        }
    }

    fn hold_targets_within(&mut self, object: Object, span: &Span) {
        let (space, tagging) = (self.locator.space, self.tagging);
        object.for_each_ambiguous_word(span, |slot| {
            // As in `Locator::find`, the byte before lies in the object, unless that is bare.
            let byte = tagging.pointee(slot.load()) - 1;
            let state = space.state_at(byte);
            if state.has(BlockState::EVACUATING) {
                self.held.add(space, byte);
                if state.class().is_bare() && space.fits_block(byte, 2) {
                    self.held.add(space, byte + 1);
                }
            }
        });
    }
}
