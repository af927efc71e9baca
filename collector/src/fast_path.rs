//! The pieces of state that compiled code reads inline. The embedder owns and exports them.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use rootle_contract::{barrier, heap_bounds, tlab};

use crate::address::Address;
use crate::object::Shape;
use crate::space::Space;
use crate::sync;

const _: () = {
    assert!(offset_of!(Tlab, cursor) == tlab::CURSOR_OFFSET);
    assert!(offset_of!(Tlab, limit) == tlab::LIMIT_OFFSET);
    assert!(offset_of!(Barrier, lines) == barrier::LINES_OFFSET);
    assert!(offset_of!(Barrier, mask) == barrier::MASK_OFFSET);
    assert!(offset_of!(Barrier, blocks) == barrier::BLOCKS_OFFSET);
    assert!(size_of::<Barrier>() == barrier::SIZE);
    assert!(offset_of!(HeapBounds, start) == heap_bounds::START_OFFSET);
    assert!(offset_of!(HeapBounds, bytes) == heap_bounds::BYTES_OFFSET);
    assert!(offset_of!(HeapBounds, top_first) == heap_bounds::TOP_FIRST_OFFSET);
    assert!(offset_of!(HeapBounds, top_span) == heap_bounds::TOP_SPAN_OFFSET);
    assert!(size_of::<HeapBounds>() == heap_bounds::SIZE);
};

/// A thread's allocation buffer: the memory from `cursor` to `limit` is zeroed and its own.
///
/// Only its thread touches it, or the collector while that thread is stopped, so relaxed accesses
/// are enough.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    cursor: AtomicUsize,
    limit: AtomicUsize,
}

impl Tlab {
    /// Allocates if the buffer has room. It never collects. Returns the object's address.
    #[inline]
    pub fn try_allocate(&self, shape: &Shape) -> Option<Address> {
        let cursor = self.cursor();
        if shape.is_large() || cursor + shape.room() > self.limit() {
            return None;
        }
        // SAFETY: the buffer is zeroed heap memory that belongs to this thread, and has the room.
        let object = unsafe { shape.place(cursor) };
        self.set_cursor(object.address() + shape.payload_bytes());
        Some(object.address())
    }

    /// Sends the next allocation to the slow path. That is safe at any instruction of an inline
    /// allocation, and repairs the buffer if the allocation is never finished.
    #[inline]
    pub fn close(&self) {
        self.set_limit(Address::default());
    }

    /// How many bytes the buffer has left.
    pub fn room(&self) -> usize {
        self.limit().get().saturating_sub(self.cursor().get())
    }

    /// Undoes [`close`](Self::close), unless the buffer has been used or given up since.
    ///
    /// # Safety
    /// `cursor` and `room` must be what the buffer had when it was closed.
    pub unsafe fn reopen(&self, cursor: Address, room: usize) {
        if self.cursor() == cursor && self.limit() == Address::default() {
            self.set_limit(cursor + room);
        }
    }

    /// Where the next header goes.
    #[inline]
    pub fn cursor(&self) -> Address {
        Address::new(self.cursor.load(Relaxed))
    }

    #[inline]
    pub(crate) fn limit(&self) -> Address {
        Address::new(self.limit.load(Relaxed))
    }

    #[inline]
    pub(crate) fn set_cursor(&self, cursor: Address) {
        self.cursor.store(cursor.get(), Relaxed);
    }

    #[inline]
    pub(crate) fn set_limit(&self, limit: Address) {
        self.limit.store(limit.get(), Relaxed);
    }
}

/// Non-zero while a collection waits for the threads to stop. Polls read it.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct StopFlag(pub(crate) sync::AtomicU32);

impl StopFlag {
    /// A flag that is down.
    #[cfg(not(loom))]
    pub const fn new() -> Self {
        Self(sync::AtomicU32::new(0))
    }

    /// Whether a collection is waiting.
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed) != 0
    }
}

/// Where the inline write barrier finds its tables. See [`Heap::remember`](crate::Heap::remember).
#[derive(Debug)]
#[repr(C)]
pub struct Barrier {
    lines: std::sync::atomic::AtomicPtr<u8>,
    mask: AtomicUsize,
    blocks: std::sync::atomic::AtomicPtr<u8>,
}

/// Stands for the line table until there is a heap: every slot maps to it, and it is not old.
static NO_LINES: u8 = 0;

impl Barrier {
    /// A barrier that remembers nothing.
    pub const fn new() -> Self {
        let none = (&raw const NO_LINES).cast_mut();
        Self {
            lines: std::sync::atomic::AtomicPtr::new(none),
            mask: AtomicUsize::new(0),
            blocks: std::sync::atomic::AtomicPtr::new(none),
        }
    }

    /// Threads that use the heap attach after this, which orders these stores before their loads.
    pub(crate) fn connect(&self, space: &Space) {
        let (lines, blocks) = space.barrier_tables();
        self.lines.store(lines[0].as_ptr(), Relaxed);
        self.blocks.store(blocks[0].as_ptr(), Relaxed);
        self.mask.store(lines.len() - 1, Relaxed);
    }
}

impl Default for Barrier {
    fn default() -> Self {
        Self::new()
    }
}

/// Where the heap is, for the filters that compiled code runs on values that it stores outside it.
#[derive(Debug, Default)]
#[repr(C)]
pub struct HeapBounds {
    start: AtomicUsize,
    bytes: AtomicUsize,
    top_first: AtomicU8,
    top_span: AtomicU8,
}

impl HeapBounds {
    /// Bounds that hold nothing.
    pub const fn new() -> Self {
        Self {
            start: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            top_first: AtomicU8::new(0),
            top_span: AtomicU8::new(0),
        }
    }

    /// A thread gets its first reference after this, which orders these stores before its loads.
    pub(crate) fn connect(&self, space: &Space) {
        let span = space.span();
        let top = |address: Address| address.get().to_le_bytes()[heap_bounds::TOP_BYTE];
        self.start.store(span.start.get(), Relaxed);
        self.bytes.store(span.end - span.start, Relaxed);
        self.top_first.store(top(span.start), Relaxed);
        self.top_span.store(top(span.end - 1) - top(span.start), Relaxed);
    }
}
