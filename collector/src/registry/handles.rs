//! Handles: cells outside the heap, each holding one reference.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::address::{Address, Slot};
use crate::report::CollectionKind;
use crate::trace::Roots;

const CELLS_IN_CHUNK: usize = 512;
const IN_USE: usize = 1;
/// Listed among the recent cells.
const RECENT: usize = 2;

/// The registry's lock orders the accesses to `flags`.
#[derive(Default)]
#[repr(C)]
struct Cell {
    value: AtomicUsize,
    flags: AtomicUsize,
}

/// A reference that lives outside the heap, keeps its object, and follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(Address);

impl Handle {
    /// The handle that [`into_raw`](Self::into_raw) made `raw` from.
    ///
    /// # Safety
    /// It must have, and the handle's heap must outlive the result.
    pub unsafe fn from_raw(raw: usize) -> Self {
        Self(Address::new(raw))
    }

    /// The handle as a word that is never zero.
    pub fn into_raw(self) -> usize {
        self.0.get()
    }

    /// The reference, or `None` if the handle has been freed. The caller must be running.
    #[inline]
    pub fn get(self) -> Option<usize> {
        (self.cell().flags.load(Relaxed) & IN_USE != 0).then(|| self.slot().load())
    }

    fn of(cell: &Cell) -> Self {
        Self(Address::new(std::ptr::from_ref(cell).expose_provenance()))
    }

    fn cell(&self) -> &Cell {
        // SAFETY: a handle is the address of a cell, and cells live as long as their heap.
        unsafe { &*self.0.as_ptr() }
    }

    fn slot(self) -> Slot {
        // SAFETY: as in `cell`; the value is the cell's first word.
        unsafe { Slot::new(self.0) }
    }
}

#[derive(Default)]
pub(crate) struct Handles {
    chunks: Vec<Box<[Cell]>>,
    free: Vec<Handle>,
    /// Filled since the last collection. A handle never changes, so all others hold old objects.
    recent: Vec<Handle>,
}

impl Handles {
    pub fn create(&mut self, value: usize) -> Handle {
        if self.free.is_empty() {
            self.chunks.push((0..CELLS_IN_CHUNK).map(|_| Cell::default()).collect());
            self.free.extend(self.chunks.last().into_iter().flatten().rev().map(Handle::of));
        }
        let handle = self.free.pop().expect("a chunk was just added");
        handle.slot().store(value);
        if handle.cell().flags.load(Relaxed) & RECENT == 0 {
            self.recent.push(handle);
        }
        handle.cell().flags.store(IN_USE | RECENT, Relaxed);
        handle
    }

    /// Returns false if the handle was free already.
    pub fn free(&mut self, handle: Handle) -> bool {
        let flags = handle.cell().flags.load(Relaxed);
        if flags & IN_USE != 0 {
            handle.cell().flags.store(flags & !IN_USE, Relaxed);
            handle.slot().store(0);
            self.free.push(handle);
        }
        flags & IN_USE != 0
    }

    pub(super) fn report(&self, kind: CollectionKind, roots: &mut Roots) {
        let report = |handle: Handle| roots.exact(handle.slot(), handle.slot().load());
        match kind {
            CollectionKind::Minor => self.recent.iter().copied().for_each(report),
            CollectionKind::Full => self.chunks.iter().flatten().map(Handle::of).for_each(report),
        }
    }

    pub(super) fn promote(&mut self) {
        for handle in std::mem::take(&mut self.recent) {
            handle.cell().flags.store(handle.cell().flags.load(Relaxed) & !RECENT, Relaxed);
        }
    }
}
