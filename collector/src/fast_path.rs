//! The pieces of state that compiled code reads inline. The embedder owns and exports them.

use std::mem::offset_of;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize, Ordering::Relaxed};

use rootle_contract::{barrier, heap_bounds, tlab};

use crate::address::{Address, Span};
use crate::object::{Class, Shape};
use crate::space::Space;
use crate::sync;

const _: () = {
    assert!(offset_of!(Tlab, headed.cursor) == tlab::CURSOR_OFFSET);
    assert!(offset_of!(Tlab, headed.limit) == tlab::LIMIT_OFFSET);
    assert!(offset_of!(Tlab, blocked_at) == tlab::BLOCKED_OFFSET);
    assert!(offset_of!(Tlab, gap) == tlab::GAP_OFFSET);
    assert!(offset_of!(Tlab, bare) == tlab::buffer_offset(Class::FIRST));
    assert!(size_of::<Tlab>() == tlab::buffer_offset(Class(Class::END as u8)));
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

/// A gap that sends every bare allocation to the slow path.
const CLOSED_GAP: usize = 1 << 62;

/// A thread's allocation buffers.
///
/// Only its thread touches them, or the collector while that thread is stopped, so relaxed accesses
/// are enough.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    pub(crate) headed: Buffer,
    /// The host's own. Compiled code takes the thread to be blocked unless it is null.
    pub blocked_at: AtomicPtr<()>,
    /// See [`tlab::GAP_OFFSET`].
    pub(crate) gap: AtomicUsize,
    bare: [Buffer; Class::END - Class::FIRST.0 as usize],
}

/// The memory from `cursor` to `limit` is zeroed, and one thread's own.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Buffer {
    cursor: AtomicUsize,
    limit: AtomicUsize,
}

impl Tlab {
    /// Allocates if the buffer has room. It never collects. Returns the object's address.
    #[inline]
    pub fn try_allocate(&self, shape: &Shape) -> Option<Address> {
        let buffer = self.buffer(shape.class());
        let cursor = buffer.cursor();
        if shape.class().is_bare() {
            let end = cursor + shape.class().bytes() + self.gap.load(Relaxed);
            return (end <= buffer.limit()).then(|| {
                buffer.set_cursor(end);
                cursor
            });
        }
        if shape.is_large() || cursor + shape.room() > buffer.limit() {
            return None;
        }
        // SAFETY: the buffer is zeroed heap memory that belongs to this thread, and has the room.
        let object = unsafe { shape.place(cursor) };
        buffer.set_cursor(object.address() + shape.payload_bytes());
        Some(object.address())
    }

    /// Sends the next allocation to the slow path. That is safe at any instruction of an inline
    /// allocation, and repairs the buffer if the allocation is never finished.
    #[inline]
    pub fn close(&self) {
        self.headed.set_limit(Address::default());
        self.gap.store(CLOSED_GAP, Relaxed);
    }

    /// How many bytes are left for objects with a header.
    pub fn room(&self) -> usize {
        self.headed.limit().get().saturating_sub(self.cursor().get())
    }

    /// Undoes [`close`](Self::close) for those, unless their buffer has been used or given up since.
    ///
    /// # Safety
    /// `cursor` and `room` must be what the buffer had when it was closed.
    pub unsafe fn reopen(&self, cursor: Address, room: usize) {
        if self.cursor() == cursor && self.headed.limit() == Address::default() {
            self.headed.set_limit(cursor + room);
        }
    }

    /// Where the next header goes.
    #[inline]
    pub fn cursor(&self) -> Address {
        self.headed.cursor()
    }

    #[inline]
    pub(crate) fn buffer(&self, class: Class) -> &Buffer {
        if class.is_bare() {
            &self.bare[usize::from(class.0 - Class::FIRST.0)]
        } else {
            &self.headed
        }
    }

    pub(crate) fn empty_bare_buffers(&self) {
        self.bare.iter().for_each(|buffer| buffer.set(Span::default()));
    }
}

impl Buffer {
    #[inline]
    pub fn cursor(&self) -> Address {
        Address::new(self.cursor.load(Relaxed))
    }

    #[inline]
    pub fn limit(&self) -> Address {
        Address::new(self.limit.load(Relaxed))
    }

    #[inline]
    pub fn set_cursor(&self, cursor: Address) {
        self.cursor.store(cursor.get(), Relaxed);
    }

    #[inline]
    pub fn set_limit(&self, limit: Address) {
        self.limit.store(limit.get(), Relaxed);
    }

    #[inline]
    pub fn set(&self, room: Span) {
        self.set_cursor(room.start);
        self.set_limit(room.end);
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
    lines: AtomicPtr<u8>,
    mask: AtomicUsize,
    blocks: AtomicPtr<u8>,
}

/// Stands for the line table until there is a heap: every slot maps to it, and it is not old.
static NO_LINES: u8 = 0;

impl Barrier {
    /// A barrier that remembers nothing.
    pub const fn new() -> Self {
        let none = (&raw const NO_LINES).cast_mut();
        Self {
            lines: AtomicPtr::new(none),
            mask: AtomicUsize::new(0),
            blocks: AtomicPtr::new(none),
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
