//! The side tables that tracing touches for every object, in a form that fits in registers.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU16, Ordering::Relaxed};

use super::marks::GRANULE_SHIFT;
use super::{BLOCK_SHIFT, Block, BlockState, LINE_BYTES, LINE_SHIFT, LineState, Space};
use crate::address::Address;

/// Each table has an entry for every piece of the reservation, which is aligned to its size. So
/// masking any address at all gives an index that needs no check.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a> {
    heap: Address,
    mask: usize,
    states: *const AtomicU16,
    lines: *const AtomicU8,
    marks: *const AtomicU8,
    space: PhantomData<&'a Space>,
}

// SAFETY: the pointers stand for shared borrows of atomics.
unsafe impl Sync for Tables<'_> {}

impl Space {
    #[inline(always)]
    pub fn tables(&self) -> Tables<'_> {
        Tables {
            heap: self.heap.start(),
            mask: self.heap.len() - 1,
            states: self.states.as_ptr(),
            lines: self.lines.as_ptr(),
            marks: self.marks.as_ptr(),
            space: PhantomData,
        }
    }
}

impl<'a> Tables<'a> {
    /// The same, but lines are marked in `table`, which has an entry for each.
    pub(super) fn keeping_lines_in(self, table: &'a [AtomicU8]) -> Self {
        assert!(table.len() > self.mask >> LINE_SHIFT);
        Self { lines: table.as_ptr(), ..self }
    }

    /// How far into the heap `address` lies.
    #[inline(always)]
    pub fn offset(&self, address: Address) -> usize {
        address.get() & self.mask
    }

    #[inline(always)]
    pub fn address(&self, offset: usize) -> Address {
        self.heap + offset
    }

    #[inline(always)]
    pub fn block_of(&self, address: Address) -> Block {
        Block::new(self.offset(address) >> BLOCK_SHIFT)
    }

    /// The state of the block around `address`, which may be any word at all.
    #[inline(always)]
    pub fn state_at(&self, address: Address) -> BlockState {
        let offset = address - self.heap;
        if offset > self.mask {
            return BlockState::UNUSED;
        }
        // SAFETY: the offset is within the reservation.
        BlockState::load(unsafe { &*self.states.add(offset >> BLOCK_SHIFT) })
    }

    #[inline(always)]
    pub(super) fn mark_at(&self, address: Address) -> &'a AtomicU8 {
        // SAFETY: the offset is within the reservation.
        unsafe { &*self.marks.add(self.offset(address) >> GRANULE_SHIFT) }
    }

    /// False if `address` is null, or lies in a line that is young or has been marked.
    #[inline(always)]
    pub fn may_be_old(&self, address: Address) -> bool {
        // SAFETY: the offset is within the reservation.
        let line = unsafe { &*self.lines.add(self.offset(address) >> LINE_SHIFT) }.load(Relaxed);
        (line == LineState::Old as u8 || line == LineState::Dirty as u8) & (address.get() != 0)
    }

    /// Keeps the lines under the `bytes` at `start`.
    #[inline(always)]
    pub fn mark_lines(&self, start: Address, bytes: usize) {
        self.mark_end_lines(start, bytes);
        let mut rest = bytes;
        while rest > LINE_BYTES {
            rest -= LINE_BYTES;
            self.mark_line(start + rest - 1);
        }
    }

    /// Keeps the first and the last of them. Writing both costs less than asking whether they differ.
    #[inline(always)]
    pub fn mark_end_lines(&self, start: Address, bytes: usize) {
        self.mark_line(start);
        self.mark_line(start + bytes - 1);
    }

    #[inline(always)]
    pub fn mark_line(&self, address: Address) {
        // SAFETY: the offset is within the reservation.
        unsafe { &*self.lines.add(self.offset(address) >> LINE_SHIFT) }
            .store(LineState::Marked as u8, Relaxed);
    }
}
