//! The remembered set: old lines that may refer to young objects.
//!
//! The barrier turns an old line dirty and flags its block, so a minor collection finds the dirty
//! lines by reading one byte for each 32 KiB of heap. There is no log, so no call and no buffer.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::lines::{DIRTY, FREE, OLD};
use super::{Block, LINE_BYTES, LINE_SHIFT, LINES_IN_BLOCK, Space};
use crate::address::{Address, Span};
use crate::sync::Atomic;

/// The barrier, for one line. A thread that finds the line dirty may run ahead of the one that
/// is about to flag the block, but no pause starts until both have reached a safepoint, and that
/// orders these relaxed stores before the collector's loads.
#[inline]
pub(crate) fn remember_line(line: &impl Atomic<u8>, block: &impl Atomic<u8>) {
    if line.get(Relaxed) == OLD {
        line.set(DIRTY, Relaxed);
        block.set(rootle_contract::barrier::BLOCK_DIRTY, Relaxed);
    }
}

impl Space {
    /// Remembers the lines of `span`. Memory outside the heap is ignored.
    #[inline]
    pub fn remember(&self, span: &Span) {
        if !span.is_empty() && self.contains(span.start) && self.contains(span.end) {
            for line in self.lines_of(span) {
                remember_line(&self.lines[line], &self.dirty[line / LINES_IN_BLOCK]);
            }
        }
    }

    pub fn is_remembered(&self, address: Address) -> bool {
        self.line_at(address) == DIRTY
            && self.dirty[self.block_of(address).index()].load(Relaxed) != 0
    }

    pub fn is_young(&self, address: Address) -> bool {
        self.line_at(address) == FREE
    }

    /// Calls `visit` on each dirty block among `blocks`, and clears its flag.
    pub fn take_dirty_blocks(&self, blocks: Range<usize>, mut visit: impl FnMut(Block)) {
        const GROUP: usize = 64;
        for first in blocks.step_by(GROUP) {
            let flags: [u8; GROUP] = self.dirty.read(first);
            if flags != [0; GROUP] {
                self.dirty.write(first, [0; GROUP]);
                (0..GROUP)
                    .filter(|&at| flags[at] != 0)
                    .for_each(|at| visit(Block::new(first + at)));
            }
        }
    }

    /// Starts fetching the dirty lines of `block`, which lie far apart.
    pub fn prefetch_dirty_lines(&self, block: Block) {
        const HALF: usize = LINE_BYTES / 2;
        let span = self.span_of(block);
        for (index, line) in self.lines[self.lines_of(&span)].iter().enumerate() {
            if line.load(Relaxed) == DIRTY {
                (span.start + index * LINE_BYTES).prefetch();
                (span.start + index * LINE_BYTES + HALF).prefetch();
            }
        }
    }

    /// Calls `visit` on each run of dirty lines under `span`, and makes them clean.
    #[inline]
    pub fn take_dirty_runs(&self, span: &Span, mut visit: impl FnMut(Span)) {
        let Range { start: mut line, end } = self.lines_of(span);
        let is_dirty = |line: usize| self.lines[line].load(Relaxed) == DIRTY;
        while let Some(first) = (line..end).find(|&line| is_dirty(line)) {
            line = first;
            while line < end && is_dirty(line) {
                self.lines[line].store(OLD, Relaxed);
                line += 1;
            }
            visit(self.address(first << LINE_SHIFT)..self.address(line << LINE_SHIFT));
        }
    }

    /// Makes every line of a large object old and clean.
    pub fn clean_lines(&self, span: &Span) {
        self.lines[self.lines_of(span)].iter().for_each(|line| line.store(OLD, Relaxed));
    }
}
