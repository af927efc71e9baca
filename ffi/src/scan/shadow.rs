//! LLVM's shadow stack: a linked list of `llvm.gcroot` slots, one entry in each frame that has any.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rootle_stackmap::unwind::{Slot, Words};
use rustix_futex_sync::Mutex;

use crate::code::{self, unit::Place};
use crate::thread::Thread;

/// Spares fiber switches a lock in the programs that have no shadow stack. Relaxed: it is set by
/// a constructor, before the code that has one can run.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// An `llvm_gc_root_chain` variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Chain(pub Place);

/// Its value: the innermost entry, or zero.
#[derive(Clone, Copy)]
pub(crate) struct Head(usize);

/// The roots follow it.
#[repr(C)]
struct StackEntry {
    next: *const StackEntry,
    map: *const FrameMap,
}

/// The metadata of the first roots follows it.
#[repr(C, align(8))]
struct FrameMap {
    root_count: u32,
    metadata_count: u32,
}

/// One frame's roots.
pub(crate) struct Entry<'stack> {
    pub roots: Words,
    pub metadata: &'stack [*const c_void],
}

impl Chain {
    /// # Safety
    /// The chain's unit must be registered, and `thread` be the block of a live thread.
    pub unsafe fn head(self, thread: usize) -> Head {
        // SAFETY: the caller's promise.
        Head(unsafe { Slot(self.0.address(thread)).read() })
    }
}

impl Head {
    /// # Safety
    /// The stack must be at rest while the entries are used.
    pub unsafe fn entries<'stack>(self) -> impl Iterator<Item = Entry<'stack>> {
        let mut next = std::ptr::with_exposed_provenance::<StackEntry>(self.0);
        // SAFETY: LLVM links an entry in only once it is whole, and its map is a constant.
        std::iter::from_fn(move || unsafe {
            let (entry, map) = (next, next.as_ref()?.map);
            next = (*entry).next;
            Some(Entry {
                roots: Words {
                    first: Slot(entry.add(1).expose_provenance()),
                    count: (*map).root_count as usize,
                },
                metadata: std::slice::from_raw_parts(
                    map.add(1).cast(),
                    (*map).metadata_count as usize,
                ),
            })
        })
    }
}

pub(crate) fn note_use() {
    IS_IN_USE.store(true, Relaxed);
}

/// Moves the thread's entries to the stack that it is leaving, which they lie in.
pub(crate) fn take_chains(thread: &Thread, saved: &Mutex<Vec<(Chain, Head)>>) {
    if IS_IN_USE.load(Relaxed) {
        let (code, mut saved) = (code::read(), saved.lock());
        saved.clear();
        for &chain in &code.globals().chains {
            // SAFETY: the chain is registered, and the variable is this thread's.
            unsafe {
                saved.push((chain, chain.head(thread.address())));
                Slot(chain.0.address(thread.address())).write(0);
            }
        }
    }
}

/// Undoes [`take_chains`], on whichever thread resumes the stack.
pub(crate) fn restore_chains(thread: &Thread, saved: &Mutex<Vec<(Chain, Head)>>) {
    if IS_IN_USE.load(Relaxed) {
        let (code, saved) = (code::read(), saved.lock());
        for &chain in &code.globals().chains {
            let head =
                saved.iter().find(|(other, _)| *other == chain).map_or(0, |(_, head)| head.0);
            // SAFETY: the chain is registered, and the variable is this thread's.
            unsafe { Slot(chain.0.address(thread.address())).write(head) };
        }
    }
}
