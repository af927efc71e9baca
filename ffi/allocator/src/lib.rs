//! The Rust allocator inside librootle. It takes its memory straight from the kernel, so that a
//! collection never waits for a lock of `malloc`.
//!
//! It is a crate of its own so that it is an archive member of its own: a Rust program that links
//! `librootle.a` already has an allocator, and the linker then leaves this one out. It depends on
//! nothing else in Rootle.
//!
//! ```
//! extern crate rootle_allocator;
//!
//! let mut squares: Vec<u64> = (0..100_000).map(|n| n * n).collect();
//! squares.truncate(4);
//! squares.shrink_to_fit();
//! assert_eq!(squares, [0, 1, 4, 9]);
//! ```

mod released;

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::{self, null_mut};

use rustix::mm::{MapFlags, MremapFlags, ProtFlags, mmap_anonymous, mremap, munmap};
use rustix_futex_sync::Mutex;

use released::Released;

const SMALLEST_CELL: usize = 16;
/// Anything bigger is a mapping of its own, and goes back to the kernel when it is freed.
const LARGEST_CELL: usize = 256 << 10;
const CLASS_COUNT: usize = (LARGEST_CELL / SMALLEST_CELL).ilog2() as usize + 1;
/// Every mapping is aligned to a page, and no Linux has smaller pages.
const LARGEST_ALIGNMENT: usize = 4096;
/// A class keeps this much of its freed cells at hand, so that a collection's lists cost no system call.
const KEPT_BYTES: usize = 1 << 20;

/// The cells of one size, a power of two.
struct SizeClass {
    /// A list linked through each cell's first word.
    freed: *mut u8,
    freed_bytes: usize,
    released: Released,
    fresh: *mut u8,
    fresh_bytes: usize,
}

// SAFETY: the memory that a class points to belongs to it alone.
unsafe impl Send for SizeClass {}

impl SizeClass {
    const EMPTY: Self = Self {
        freed: null_mut(),
        freed_bytes: 0,
        released: Released::NONE,
        fresh: null_mut(),
        fresh_bytes: 0,
    };

    fn take(&mut self, cell_bytes: usize) -> *mut u8 {
        if !self.freed.is_null() {
            let cell = self.freed;
            // SAFETY: `give` wrote the link.
            self.freed = unsafe { cell.cast::<*mut u8>().read() };
            self.freed_bytes -= cell_bytes;
            return cell;
        }
        if let Some(cell) = self.released.pop() {
            return cell;
        }
        if self.fresh_bytes == 0 {
            self.fresh = map(LARGEST_CELL);
            if self.fresh.is_null() {
                return null_mut();
            }
            self.fresh_bytes = LARGEST_CELL;
        }
        self.fresh_bytes -= cell_bytes;
        self.fresh.wrapping_add(self.fresh_bytes)
    }

    /// # Safety
    /// `cell` must come from `take` on this class, and be in use no longer.
    unsafe fn give(&mut self, cell: *mut u8, cell_bytes: usize) {
        let is_whole_pages =
            || cell_bytes >= LARGEST_ALIGNMENT && cell_bytes >= released::page_bytes();
        if self.freed_bytes >= KEPT_BYTES && is_whole_pages() {
            // SAFETY: a cell of that size is whole pages, and the caller has given it up.
            return unsafe { self.released.push(cell, cell_bytes) };
        }
        self.freed_bytes += cell_bytes;
        // SAFETY: a cell is aligned and has room for a pointer.
        unsafe { cell.cast::<*mut u8>().write(self.freed) };
        self.freed = cell;
    }
}

static CLASSES: [Mutex<SizeClass>; CLASS_COUNT] =
    [const { Mutex::new(SizeClass::EMPTY) }; CLASS_COUNT];

/// The size of the cell that holds `layout`, unless it is too big for any.
fn cell_bytes(layout: Layout) -> Option<usize> {
    let bytes = layout.size().max(layout.align()).max(SMALLEST_CELL);
    (bytes <= LARGEST_CELL).then(|| bytes.next_power_of_two())
}

fn class(cell_bytes: usize) -> &'static Mutex<SizeClass> {
    &CLASSES[(cell_bytes / SMALLEST_CELL).ilog2() as usize]
}

fn map(bytes: usize) -> *mut u8 {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks the address, so nothing is replaced.
    let mapping = unsafe { mmap_anonymous(null_mut(), bytes, access, MapFlags::PRIVATE) };
    mapping.map_or(null_mut(), <*mut _>::cast)
}

struct KernelAllocator;

#[global_allocator]
static ALLOCATOR: KernelAllocator = KernelAllocator;

// SAFETY: cells and mappings do not overlap, and each is aligned to its size or to a page.
unsafe impl GlobalAlloc for KernelAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match cell_bytes(layout) {
            _ if layout.align() > LARGEST_ALIGNMENT => null_mut(),
            Some(bytes) => class(bytes).lock().take(bytes),
            None => map(layout.size()),
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those of `alloc`, which gives `size` bytes.
        unsafe {
            let memory = self.alloc(layout);
            // A new mapping is zero already, and touching it would make it resident.
            if !memory.is_null() && cell_bytes(layout).is_some() {
                memory.write_bytes(0, layout.size());
            }
            memory
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: `alloc` gave the memory for this layout. A failed `munmap` only leaks it.
        unsafe {
            match cell_bytes(layout) {
                Some(bytes) => class(bytes).lock().give(memory, bytes),
                None => drop(munmap(memory.cast(), layout.size())),
            }
        }
    }

    unsafe fn realloc(&self, memory: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a valid size, and that `alloc` gave the memory for `old`.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (cell_bytes(old), cell_bytes(new)) {
                (None, None) => mremap(memory.cast(), old.size(), size, MremapFlags::MAYMOVE)
                    .map_or(null_mut(), <*mut _>::cast),
                (from, to) if from == to => memory,
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(memory, moved, size.min(old.size()));
                        self.dealloc(memory, old);
                    }
                    moved
                }
            }
        }
    }
}

/// Runs before any other constructor, so that `fork` takes these locks after all others.
#[used]
#[unsafe(link_section = ".init_array.00000")]
static HOLD_LOCKS_ACROSS_FORK: extern "C" fn() = {
    extern "C" fn lock() {
        CLASSES.iter().for_each(|class| std::mem::forget(class.lock()));
    }
    extern "C" fn unlock() {
        // SAFETY: `lock` ran on this thread, and forgot the guards.
        CLASSES.iter().for_each(|class| unsafe { class.force_unlock() });
    }
    extern "C" fn register() {
        // SAFETY: the handlers only take and release locks.
        unsafe { libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock)) };
    }
    register
};

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn is_resident(page: *mut u8) -> bool {
        let mut state = 0;
        // SAFETY: the page is mapped, and one byte describes it.
        assert_eq!(unsafe { libc::mincore(page.cast(), 1, &raw mut state) }, 0);
        state & 1 != 0
    }

    #[test]
    fn freed_pages_go_back_to_the_kernel_and_each_is_used_again_once() {
        const CELLS: usize = 2048;
        let (mut class, page) = (SizeClass::EMPTY, released::page_bytes());
        let cells = BTreeSet::from_iter((0..CELLS).map(|_| class.take(page)));
        for _ in 0..2 {
            // SAFETY: each cell is a page of this class, and is not in use.
            unsafe {
                cells.iter().for_each(|cell| cell.write_bytes(0xff, page));
                cells.iter().for_each(|&cell| class.give(cell, page));
            }
            let resident = cells.iter().filter(|&&cell| is_resident(cell)).count();
            assert!(resident <= KEPT_BYTES / page + CELLS / 256, "{resident} pages stay");
            assert_eq!(BTreeSet::from_iter((0..CELLS).map(|_| class.take(page))), cells);
        }
    }
}
