//! The remembered set: old lines that may refer to young objects.
//!
//! The barrier turns an old line dirty and flags its block, so a minor collection finds the dirty
//! lines by reading one byte for each 32 KiB of heap. There is no log, so no call and no buffer.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rootle_contract::barrier::{BLOCK_DIRTY, THRESHOLD_LINE};

use super::{Block, LINE_BYTES, LineState, Space};
use crate::address::{Address, Span};
use crate::sync::RawAtomic;

/// The barrier, for one line. A thread that finds the line dirty may run ahead of the one that
/// is about to flag the block, but no pause starts until both have reached a safepoint, and that
/// orders these relaxed stores before the collector's loads.
#[inline]
pub(crate) fn remember_line(line: &AtomicU8, block: &AtomicU8) {
    if line.get(Relaxed) == LineState::Old as u8 {
        line.set(LineState::Dirty as u8, Relaxed);
        block.set(BLOCK_DIRTY, Relaxed);
    }
}

impl Space {
    /// Remembers the lines of `span`. Memory outside the heap is ignored.
    #[inline]
    pub fn remember(&self, span: &Span) {
        if !span.is_empty() && self.contains(span.start) && self.contains(span.end) {
            for line in self.lines_of(span) {
                remember_line(self.line_byte(line), &self.dirty[line.block().index()]);
            }
        }
    }

    /// Says whether compiled barriers must remember stores of old objects too. It runs in a pause.
    pub fn remember_old_values(&self, must: bool) {
        let threshold = if must { LineState::Dirty } else { LineState::Young };
        self.lines[THRESHOLD_LINE].store(threshold as u8, Relaxed);
    }

    pub fn is_remembered(&self, address: Address) -> bool {
        self.line_is(self.line_of(address), LineState::Dirty)
            && self.dirty[self.block_of(address).index()].load(Relaxed) != 0
    }

    pub fn is_young(&self, address: Address) -> bool {
        self.line_is(self.line_of(address), LineState::Young)
    }

    /// The dirty ones among `blocks`, and among a few after them.
    pub fn dirty_blocks(&self, blocks: Range<usize>) -> impl Iterator<Item = Block> {
        const GROUP: usize = 64;
        let groups = blocks.step_by(GROUP).map(|first| (first, self.dirty.read::<GROUP>(first)));
        groups.filter(|(_, flags)| *flags != [0; GROUP]).flat_map(|(first, flags)| {
            (0..GROUP).filter(move |&at| flags[at] != 0).map(move |at| Block::new(first + at))
        })
    }

    /// Calls `visit` on each of those, and clears its flag.
    pub fn take_dirty_blocks(&self, blocks: Range<usize>, mut visit: impl FnMut(Block)) {
        self.dirty_blocks(blocks).for_each(|block| {
            self.dirty[block.index()].store(0, Relaxed);
            visit(block);
        });
    }

    /// Starts fetching the dirty lines of `block`, which lie far apart.
    pub fn prefetch_dirty_lines(&self, block: Block) {
        const HALF: usize = LINE_BYTES / 2;
        let span = self.span_of(block);
        for (index, line) in self.lines[self.lines_of(&span).indices()].iter().enumerate() {
            if line.load(Relaxed) == LineState::Dirty as u8 {
                (span.start + index * LINE_BYTES).prefetch();
                (span.start + index * LINE_BYTES + HALF).prefetch();
            }
        }
    }

    /// The runs of dirty lines in `block`.
    pub fn dirty_runs(&self, block: Block) -> impl Iterator<Item = Span> {
        self.runs(block, LineState::Dirty)
    }

    /// Calls `visit` on each run of dirty lines under `span`, and makes them clean.
    #[inline]
    pub fn take_dirty_runs(&self, span: &Span, mut visit: impl FnMut(Span)) {
        let mut lines = self.lines_of(span);
        while let Some(run) = self.next_run(&mut lines, LineState::Dirty) {
            self.clean_lines(&run);
            visit(run);
        }
    }

    /// Makes every line under `span` old and clean.
    #[inline]
    pub fn clean_lines(&self, span: &Span) {
        self.lines[self.lines_of(span).indices()]
            .iter()
            .for_each(|line| line.store(LineState::Old as u8, Relaxed));
    }
}
