//! Handles: cells outside the heap, each holding one reference.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::address::{Address, Slot};
use crate::report::CollectionKind;
use crate::trace::Roots;

const CELLS_IN_CHUNK: usize = 512;
const IN_USE: u8 = 1;
/// Listed among the recent cells.
const RECENT: u8 = 2;

/// The registry's lock orders the accesses to `flags`.
#[derive(Default)]
#[repr(C)]
struct Cell {
    value: AtomicUsize,
    flags: AtomicU8,
    /// The number of its chunk, by which a heap knows its own handles.
    chunk: AtomicU32,
}

/// A reference that lives outside the heap, keeps its object, and follows it. It borrows its heap.
///
/// ```compile_fail
/// fn outlive(heap: rootle_collector::Heap) -> Option<usize> {
///     let handle = heap.new_handle(0);
///     drop(heap);
///     handle.get()
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle<'h>(Address, PhantomData<&'h ()>);

impl Handle<'_> {
    /// The handle that [`into_raw`](Self::into_raw) made `raw` from.
    ///
    /// # Safety
    /// It must have, and the handle's heap must outlive the result.
    pub unsafe fn from_raw(raw: usize) -> Self {
        Self(Address::new(raw), PhantomData)
    }

    /// The handle as a word that is never zero.
    pub fn into_raw(self) -> usize {
        self.0.get()
    }

    /// The reference, or `None` if the handle has been freed. It is right until the caller's next safepoint.
    #[inline]
    pub fn get(self) -> Option<usize> {
        (self.cell().flags.load(Relaxed) & IN_USE != 0).then(|| self.slot().load())
    }

    fn of(cell: &Cell) -> Self {
        Self(Address::new(std::ptr::from_ref(cell).expose_provenance()), PhantomData)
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
    free: Vec<Handle<'static>>,
    /// Filled since the last collection. A handle never changes, so all others hold old objects.
    recent: Vec<Handle<'static>>,
}

impl Handles {
    pub fn create(&mut self, value: usize) -> Handle<'static> {
        if self.free.is_empty() {
            let new =
                |_| Cell { chunk: AtomicU32::new(self.chunks.len() as u32), ..Cell::default() };
            let chunk = (0..CELLS_IN_CHUNK).map(new).collect();
            self.chunks.push(chunk);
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

    /// Returns false if the handle was free already, or is not one of these.
    pub fn free(&mut self, handle: Handle) -> bool {
        let chunk = self.chunks.get(handle.cell().chunk.load(Relaxed) as usize);
        if !chunk
            .is_some_and(|cells| cells.as_ptr_range().contains(&std::ptr::from_ref(handle.cell())))
        {
            return false;
        }
        let handle = Handle(handle.0, PhantomData);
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

    /// What the handles of one chunk hold, if there are that many chunks.
    pub fn chunk(&self, index: usize) -> Option<impl Iterator<Item = usize>> {
        Some(self.chunks.get(index)?.iter().map(|cell| cell.value.load(Relaxed)))
    }

    pub(super) fn promote(&mut self) {
        for handle in std::mem::take(&mut self.recent) {
            handle.cell().flags.store(handle.cell().flags.load(Relaxed) & !RECENT, Relaxed);
        }
    }
}
