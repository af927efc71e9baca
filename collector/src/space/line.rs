//! Lines: the unit in which a block's memory is reused, and in which stores are remembered.
//!
//! Threads that race on a line's state write the same value, and a pause orders them with its
//! readers, so all accesses are relaxed.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(crate) use rootle_contract::barrier::{LINE_BYTES, LINE_SHIFT, LineState};

use super::{BLOCK_BYTES, Block, Space};
use crate::address::{Address, Span};

pub(crate) const LINES_IN_BLOCK: usize = BLOCK_BYTES / LINE_BYTES;

/// A line of the heap, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line(usize);

impl Line {
    #[inline]
    pub fn first_of(block: Block) -> Self {
        Self(block.index() * LINES_IN_BLOCK)
    }

    /// Its place in the tables that have an entry for each line.
    #[inline]
    pub fn index(self) -> usize {
        self.0
    }

    #[inline]
    pub fn block(self) -> Block {
        Block::new(self.0 / LINES_IN_BLOCK)
    }

    #[inline]
    pub fn previous_in_block(self) -> Option<Self> {
        (!self.0.is_multiple_of(LINES_IN_BLOCK)).then(|| Self(self.0 - 1))
    }
}

/// Neighbouring lines.
#[derive(Clone)]
pub(super) struct Lines(Range<usize>);

impl Lines {
    #[inline]
    pub fn indices(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Iterator for Lines {
    type Item = Line;

    #[inline]
    fn next(&mut self) -> Option<Line> {
        self.0.next().map(Line)
    }
}

impl Space {
    #[inline]
    pub(super) fn line_of(&self, address: Address) -> Line {
        Line(self.offset(address) >> LINE_SHIFT)
    }

    /// The lines that `span` touches.
    #[inline]
    pub(super) fn lines_of(&self, span: &Span) -> Lines {
        Lines(self.line_of(span.start).0..self.offset(span.end).div_ceil(LINE_BYTES))
    }

    #[inline]
    pub(super) fn start_of(&self, line: Line) -> Address {
        self.address(line.0 << LINE_SHIFT)
    }

    #[inline]
    pub(super) fn line_is(&self, line: Line, state: LineState) -> bool {
        self.line_byte(line).load(Relaxed) == state as u8
    }

    #[inline]
    pub(super) fn set_line(&self, line: Line, state: LineState) {
        self.line_byte(line).store(state as u8, Relaxed);
    }

    #[inline]
    pub(super) fn line_byte(&self, line: Line) -> &AtomicU8 {
        &self.lines[line.0]
    }

    /// The runs of lines in `block` that are in `state`.
    pub(super) fn runs(&self, block: Block, state: LineState) -> impl Iterator<Item = Span> {
        let mut lines = self.lines_of(&self.span_of(block));
        std::iter::from_fn(move || self.next_run(&mut lines, state))
    }

    /// Takes from `lines` all up to the end of their first run in `state`, and returns that run.
    #[inline]
    pub(super) fn next_run(&self, lines: &mut Lines, state: LineState) -> Option<Span> {
        let end = Line(lines.0.end);
        let first = lines.find(|&line| self.line_is(line, state))?;
        let end = lines.find(|&line| !self.line_is(line, state)).unwrap_or(end);
        Some(self.start_of(first)..self.start_of(end))
    }
}
