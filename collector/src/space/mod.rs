//! The heap's one address reservation and its side tables.
//!
//! The lower half holds blocks of small objects, the upper half large objects. The reservation
//! is aligned to its size, so the barrier finds a line by masking an address.

mod anchors;
mod bare;
mod block;
mod block_set;
mod commit;
mod free_spans;
mod hash;
mod holes;
mod large;
mod line;
mod locate;
mod mapping;
mod marks;
mod pool;
mod quarantine;
mod remembered;
mod tables;
mod untouched;
mod wholesale;

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicUsize};

pub(crate) use block::{BLOCK_BYTES, BLOCK_SHIFT, Block, BlockState};
pub(crate) use hash::mix;
pub(crate) use holes::{Holes, LineSet};
pub(crate) use large::{LargeGrant, LargeObjects, LargeSpace};
pub(crate) use line::LINE_BYTES;
use line::{LINE_SHIFT, LINES_IN_BLOCK, Line, LineState};
pub(crate) use locate::Locator;
use mapping::{Mapping, Table};
pub(crate) use marks::{Color, Fate, Marks};
pub(crate) use pool::{BlockPool, Grant, HoleSize};
pub use quarantine::POISON;
#[cfg(all(test, loom))]
pub(crate) use remembered::remember_line;
pub(crate) use tables::Tables;
pub(crate) use untouched::{CHUNK_BYTES, Untouched};

use crate::address::{Address, Span};

/// Less address space than this is no heap at all.
const MIN_RESERVATION: usize = 16 << 20;
/// Large objects get half as much again as the limit, so that gaps between them rarely refuse a request.
const RESERVATION_PER_LIMIT: usize = 3;
const USUAL_RESERVATION: Range<usize> = 1 << 30..1 << 42;
/// The start of each region keeps small pages, so that a small program stays small.
const SMALL_PAGED: usize = 2 << 20;
/// The reservation starts at a round address. A word of a foreign frame that holds a small number
/// beside half of something else often points just past that, so no object goes there. Linux's
/// process IDs are among the numbers below this.
pub(crate) const UNUSED_START: usize = 4 << 20;

pub(crate) struct Space {
    heap: Mapping,
    /// For each block, its [`BlockState`].
    states: Table<AtomicU16>,
    /// For each block, how often it has been freed.
    generations: Table<AtomicU32>,
    /// For each block, whether one of its lines is dirty.
    dirty: Table<AtomicU8>,
    lines: Table<AtomicU8>,
    /// For each line, whether marking beside the program has found it in use.
    live_lines: Table<AtomicU8>,
    marks: Table<AtomicU8>,
    /// For each line, a bitmap of the words where young objects are known to start. In a block
    /// of bare objects, whether the line has been zeroed for them. See also [`anchors`].
    starts: Table<AtomicU16>,
    /// For each line, a bit for each mark, set if a bare object there may have been hashed.
    hashed: Table<AtomicU8>,
    /// For each half, the bytes from its start that are usable.
    committed: [AtomicUsize; 2],
}

impl Space {
    /// Reserves room for a heap of `limit` bytes, or as much as the system allows.
    pub fn reserve(limit: usize, huge_pages: bool) -> rustix::io::Result<Self> {
        let wanted = limit.saturating_mul(RESERVATION_PER_LIMIT);
        let mut bytes = wanted.clamp(USUAL_RESERVATION.start, USUAL_RESERVATION.end);
        loop {
            match Self::new(bytes.next_power_of_two(), huge_pages) {
                Err(_) if bytes > MIN_RESERVATION => bytes /= 2,
                result => return result,
            }
        }
    }

    fn new(bytes: usize, huge_pages: bool) -> rustix::io::Result<Self> {
        let heap = Mapping::new(bytes, bytes)?;
        heap.use_huge_pages(if huge_pages { UNUSED_START + SMALL_PAGED..bytes } else { 0..0 });
        // Large objects use their half of each table sparsely.
        let huge_end = if huge_pages { bytes / 2 } else { 0 };
        let (blocks, lines) = (bytes >> BLOCK_SHIFT, bytes >> LINE_SHIFT);
        let marks = bytes >> marks::GRANULE_SHIFT;
        let space = Self {
            heap,
            states: Table::new(blocks, 0..0)?,
            generations: Table::new(blocks, 0..0)?,
            dirty: Table::new(blocks, 0..0)?,
            lines: Table::new(lines, SMALL_PAGED..huge_end >> LINE_SHIFT)?,
            live_lines: Table::new(lines, 0..0)?,
            marks: Table::new(marks, SMALL_PAGED..huge_end >> marks::GRANULE_SHIFT)?,
            starts: Table::new(lines / 2, 0..0)?,
            hashed: Table::new(lines / 2, 0..0)?,
            committed: [UNUSED_START, 0].map(AtomicUsize::new),
        };
        // Barriers and filters look any address at all up in these.
        space.states.allow_reading()?;
        [&space.dirty, &space.lines].into_iter().try_for_each(Table::allow_reading)?;
        // The hash of a large object reads a generation that is always zero.
        space.generations.allow_reading()?;
        if !space.lines.commit(0..1) || !space.lines.commit(lines - 1..lines) {
            return Err(rustix::io::Errno::NOMEM);
        }
        // The barrier looks here for the line of a null value, and must not take it for young.
        space.set_line(space.line_of(space.span().end - 1), LineState::Marked);
        Ok(space)
    }

    /// Says whether the objects' memory that is touched from now on gets huge pages.
    pub fn set_huge_pages(&self, are_used: bool) {
        match are_used {
            true => self.heap.allow_huge_pages(UNUSED_START + SMALL_PAGED..self.heap.len()),
            false => self.heap.use_small_pages(0..self.heap.len()),
        }
    }

    /// The most that either kind of object can take.
    pub fn capacity(&self) -> usize {
        self.heap.len() / 2 - UNUSED_START
    }

    /// The whole reservation. Its last block is never used, so it holds every pointer just past an object.
    pub fn span(&self) -> Span {
        self.address(0)..self.address(self.heap.len())
    }

    /// Where large objects go.
    fn large_region(&self) -> Span {
        self.address(self.heap.len() / 2)..self.address(self.heap.len() - BLOCK_BYTES)
    }

    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.offset(address) < self.heap.len()
    }

    #[inline]
    pub fn offset(&self, address: Address) -> usize {
        address - self.heap.start()
    }

    #[inline]
    pub fn address(&self, offset: usize) -> Address {
        self.heap.start() + offset
    }

    #[inline]
    fn offsets(&self, span: &Span) -> Range<usize> {
        self.offset(span.start)..self.offset(span.end)
    }

    /// Zeroes heap memory that belongs to the caller.
    #[inline]
    pub fn zero(&self, span: &Span) {
        self.heap.fill(self.offsets(span), 0);
    }

    /// Gives back the whole pages of a free `span`, and those of its entries in the tables.
    fn discard(&self, span: &Span) {
        let Range { start, end } = self.offsets(span);
        let entries = |shift: u32| start.div_ceil(1 << shift)..end >> shift;
        self.heap.discard(start..end);
        self.lines.discard(entries(LINE_SHIFT));
        self.marks.discard(entries(marks::GRANULE_SHIFT));
        // These are not committed for large objects, and locked memory is cleared by writing to it.
        if start < self.heap.len() / 2 {
            self.live_lines.discard(entries(LINE_SHIFT));
            self.starts.discard(entries(LINE_SHIFT));
            self.hashed.discard(entries(LINE_SHIFT));
        }
    }

    /// The line table and the table of dirty blocks.
    pub fn barrier_tables(&self) -> (&[AtomicU8], &[AtomicU8]) {
        (&self.lines, &self.dirty)
    }
}
