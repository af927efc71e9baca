//! Lines: the unit in which a block's memory is reused, and in which stores are remembered.
//!
//! Young objects fill only free lines, so a line is wholly young or wholly old. No object is ever
//! swept: a collection settles the line bytes, and allocators find the holes when they need them.
//!
//! Threads that race on a line's byte write the same value, and a pause orders them with its
//! readers, so all accesses are relaxed.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rootle_contract::barrier::LineState;
pub(crate) use rootle_contract::barrier::{LINE_BYTES, LINE_SHIFT};

use super::{Block, Space};
use crate::address::{Address, Span};
use crate::report::CollectionKind;

pub(crate) const LINES_IN_BLOCK: usize = super::BLOCK_BYTES / LINE_BYTES;

/// Free, or holding young objects.
pub(super) const FREE: u8 = LineState::Young as u8;
/// Holds old objects, none of which refers to a young one.
pub(crate) const OLD: u8 = LineState::Old as u8;
/// Holds old objects, and has been written since the last collection.
pub(super) const DIRTY: u8 = LineState::Dirty as u8;
/// Holds an object that the running collection has reached.
pub(super) const MARKED: u8 = LineState::Marked as u8;

/// A block's free lines.
#[derive(Clone, Copy)]
pub(super) struct Holes {
    pub lines: usize,
    pub count: usize,
}

/// Some of a block's lines.
pub(crate) struct LineSet([u64; LINES_IN_BLOCK / 64]);

impl LineSet {
    pub fn bytes_shared_with(&self, other: &Self) -> usize {
        let lines: u32 =
            self.0.iter().zip(other.0).map(|(ours, theirs)| (ours & theirs).count_ones()).sum();
        lines as usize * LINE_BYTES
    }
}

impl Space {
    /// The lines of `block` that are free or young.
    pub fn young_lines(&self, block: Block) -> LineSet {
        self.lines_that_are(FREE, block)
    }

    pub fn marked_lines(&self, block: Block) -> LineSet {
        self.lines_that_are(MARKED, block)
    }

    /// The bytes of the lines of `block` that have been written since the last collection.
    pub fn dirty_bytes(&self, block: Block) -> usize {
        let lines: [u8; LINES_IN_BLOCK] = self.lines.read(block.index() * LINES_IN_BLOCK);
        usize::from(lines.iter().map(|&line| u16::from(line == DIRTY)).sum::<u16>()) * LINE_BYTES
    }

    fn lines_that_are(&self, state: u8, block: Block) -> LineSet {
        let lines: [u8; LINES_IN_BLOCK] = self.lines.read(block.index() * LINES_IN_BLOCK);
        let (words, _) = lines.as_chunks::<8>();
        // The product gathers the lowest bit of each byte into the top byte.
        let bits = |word: [u8; 8]| {
            let equal = u64::from_le_bytes(word.map(|line| u8::from(line == state)));
            equal.wrapping_mul(0x0102_0408_1020_4080) >> 56
        };
        LineSet(std::array::from_fn(|group| {
            (0..8).fold(0, |set, word| set | bits(words[8 * group + word]) << (8 * word))
        }))
    }

    #[inline]
    pub(super) fn lines_of(&self, span: &Span) -> Range<usize> {
        self.offset(span.start) >> LINE_SHIFT..self.offset(span.end).div_ceil(LINE_BYTES)
    }

    #[inline]
    pub(super) fn line_at(&self, address: Address) -> u8 {
        self.lines[self.offset(address) >> LINE_SHIFT].load(Relaxed)
    }

    /// The first run of free lines from `from` to the end of `block`.
    pub fn next_hole(&self, block: Block, from: Address) -> Option<Span> {
        let lines = self.lines_of(&(from..self.span_of(block).end));
        let is_free = |&line: &usize| self.lines[line].load(Relaxed) == FREE;
        let first = lines.clone().find(is_free)?;
        let end = (first..lines.end).find(|line| !is_free(line)).unwrap_or(lines.end);
        Some(self.address(first << LINE_SHIFT)..self.address(end << LINE_SHIFT))
    }

    /// Every run of free lines in `block`.
    pub(super) fn holes(&self, block: Block) -> impl Iterator<Item = Span> {
        let first = self.next_hole(block, self.span_of(block).start);
        std::iter::successors(first, move |hole| self.next_hole(block, hole.end))
    }

    /// Makes the marked lines of `block` old and, after a full collection, the others free.
    pub(super) fn settle_lines(&self, block: Block, kind: CollectionKind) -> Holes {
        let first = block.index() * LINES_IN_BLOCK;
        let least_kept = if kind == CollectionKind::Full { MARKED } else { OLD };
        let mut lines: [u8; LINES_IN_BLOCK] = self.lines.read(first);
        lines.iter_mut().for_each(|line| *line = u8::from(*line >= least_kept) * OLD);
        self.lines.write(first, lines);
        let kept: u16 = lines.iter().map(|&line| u16::from(line)).sum();
        let ends = lines.iter().zip(&lines[1..]).map(|(line, next)| u8::from(line < next));
        Holes {
            lines: LINES_IN_BLOCK - usize::from(kept),
            count: usize::from(ends.sum::<u8>()) + usize::from(lines[LINES_IN_BLOCK - 1] == FREE),
        }
    }
}
