//! Memory that a growing heap is about to need, which an idle worker can fault in beforehand.
//!
//! A first touch takes 0.12 ms a MiB, and 3 ms in a virtual machine whose host takes free pages back.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rustix::mm::{self, Advice};

use super::marks::GRANULE_SHIFT;
use super::{LINE_SHIFT, Space};
use crate::address::Span;

/// A huge page, where small ones are 4 KiB.
pub(crate) const CHUNK_BYTES: usize = 2 << 20;

/// Whole chunks beyond the last block ever used.
#[derive(Default)]
pub(crate) struct Untouched(pub Span);

impl Untouched {
    /// The chunks in the `bytes` that follow the offset `extent`, if there are any.
    pub fn after(space: &Space, extent: usize, bytes: usize) -> Option<Self> {
        let start = extent.next_multiple_of(CHUNK_BYTES);
        let end = (extent + bytes) / CHUNK_BYTES * CHUNK_BYTES;
        (start < end && space.commit_up_to(space.address(end)))
            .then(|| Self(space.address(start)..space.address(end)))
    }

    /// Takes in a later forecast. What has been split off is not offered again.
    pub fn advance(&mut self, later: Self) {
        self.0 = self.0.start.max(later.0.start)..self.0.end.max(later.0.end);
    }

    pub fn split_off_chunk(&mut self) -> Option<Self> {
        let start = self.0.start;
        (!self.0.is_empty()).then(|| {
            self.0.start = start + CHUNK_BYTES;
            Self(start..self.0.start)
        })
    }

    /// Faults in the side tables, which a pause would touch first.
    pub fn touch_tables(&self, space: &Space) {
        let (offsets, page) = (space.offsets(&self.0), rustix::param::page_size());
        for (table, shift) in [
            (&space.marks, GRANULE_SHIFT),
            (&space.lines, LINE_SHIFT),
            (&space.live_lines, LINE_SHIFT),
        ] {
            let entries = &table[offsets.start >> shift..offsets.end >> shift];
            entries.iter().step_by(page).for_each(touch);
        }
    }

    /// Faults it in as a huge page, even if the heap `has_small_pages`. Any thread's `mmap` would
    /// have to wait for [`fault_in`](Self::fault_in), and need not for this.
    ///
    /// # Safety
    /// The heap must not be under stress, which makes blocks inaccessible.
    pub unsafe fn touch(self, space: &Space, has_small_pages: bool) {
        let offsets = space.offsets(&self.0);
        if has_small_pages {
            space.heap.allow_huge_pages(offsets.clone());
        }
        for offset in offsets.clone().step_by(rustix::param::page_size()) {
            // SAFETY: the chunk is committed, and stays accessible without stress.
            touch(unsafe { AtomicU8::from_ptr(space.address(offset).as_ptr()) });
        }
        if has_small_pages {
            // The page stays as it is.
            space.heap.use_small_pages(offsets);
        }
    }

    /// Linux before 5.14 refuses, and mutators then take the faults themselves.
    pub fn fault_in(self) {
        let Span { start, end } = self.0;
        // SAFETY: this changes no contents, whoever has begun to use the pages.
        let _ = unsafe { mm::madvise(start.as_ptr(), end - start, Advice::LinuxPopulateWrite) };
    }
}

/// It counts as a write, and changes nothing, whoever has begun to use the byte.
fn touch(byte: &AtomicU8) {
    _ = byte.compare_exchange(0, 0, Relaxed, Relaxed);
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::space::UNUSED_START;

    #[test]
    fn each_chunk_is_faulted_in_once_and_keeps_its_contents() {
        let space = Space::reserve(100 << 20, false).unwrap();
        let is_resident = |chunk: usize| {
            let last_page = space
                .address(UNUSED_START + (chunk + 1) * CHUNK_BYTES - rustix::param::page_size());
            let mut state = 0;
            // SAFETY: the page is mapped, and one byte describes it.
            assert_eq!(unsafe { libc::mincore(last_page.as_ptr(), 1, &raw mut state) }, 0);
            state & 1 != 0
        };
        let mut untouched = Untouched::after(&space, UNUSED_START + 1, 3 * CHUNK_BYTES).unwrap();
        let written = UNUSED_START + CHUNK_BYTES;
        space.heap.fill(written..written + 1, 42);
        // SAFETY: no block is in quarantine.
        unsafe { untouched.split_off_chunk().unwrap().touch(&space, true) };
        untouched.advance(Untouched::after(&space, UNUSED_START + 1, 4 * CHUNK_BYTES).unwrap());
        let rest = std::iter::from_fn(|| untouched.split_off_chunk()).map(Untouched::fault_in);
        assert_eq!(rest.count(), 2);

        assert_eq!([0, 1, 2, 3, 4].map(is_resident), [false, true, true, true, false]);
        // SAFETY: the byte is in the heap.
        assert_eq!(unsafe { *space.address(written).as_ptr::<u8>() }, 42);
    }
}
