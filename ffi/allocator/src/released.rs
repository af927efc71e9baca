//! Free cells whose pages the kernel has taken back.
//!
//! They stay mapped, since a process may have only so many mappings. A link would keep a page of each
//! resident, so one cell in some hundreds is kept to list the others.

use std::ptr::null_mut;

use rustix::mm::{Advice, madvise};

/// So that a list fits the smallest page.
const CELLS_IN_LIST: usize = 4096 / size_of::<usize>() - 1;

struct List {
    /// It is full.
    earlier: *mut List,
    cells: [*mut u8; CELLS_IN_LIST],
}

pub struct Released {
    newest: *mut List,
    /// How many cells that one lists.
    listed: usize,
}

impl Released {
    pub const NONE: Self = Self { newest: null_mut(), listed: CELLS_IN_LIST };

    /// # Safety
    /// The `bytes` at `cell` must be whole private pages, which nothing uses until `pop` returns them.
    pub unsafe fn push(&mut self, cell: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise. If the pages are locked, they only stay resident.
        unsafe {
            _ = madvise(cell.cast(), bytes, Advice::LinuxDontNeed);
            if self.listed == CELLS_IN_LIST {
                (*cell.cast::<List>()).earlier = self.newest;
                *self = Self { newest: cell.cast(), listed: 0 };
            } else {
                (*self.newest).cells[self.listed] = cell;
                self.listed += 1;
            }
        }
    }

    pub fn pop(&mut self) -> Option<*mut u8> {
        // SAFETY: `push` made it a list, and it has not been returned since.
        let list = unsafe { self.newest.as_ref() }?;
        if self.listed == 0 {
            let emptied = self.newest;
            *self = Self { newest: list.earlier, listed: CELLS_IN_LIST };
            return Some(emptied.cast());
        }
        self.listed -= 1;
        Some(list.cells[self.listed])
    }
}

pub fn page_bytes() -> usize {
    // SAFETY: it reads a value that the loader has stored, and takes no lock.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
