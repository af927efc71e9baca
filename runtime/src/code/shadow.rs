//! LLVM's shadow stack: a linked list of `llvm.gcroot` slots, one entry in each frame that has any.

use std::ffi::c_void;

use rootle_stackmap::unwind::{Slot, Words};

use super::Place;

/// An `llvm_gc_root_chain` variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chain(pub(crate) Place);

/// Its value: the innermost entry, or zero.
#[derive(Clone, Copy)]
pub struct Head(usize);

/// The roots follow it.
#[repr(C)]
struct Link {
    next: *const Link,
    map: *const FrameMap,
}

/// The metadata of the first roots follows it.
#[repr(C, align(8))]
struct FrameMap {
    root_count: u32,
    metadata_count: u32,
}

/// One frame's roots.
pub struct ShadowRoots<'stack> {
    /// The slots.
    pub roots: Words,
    /// What the frontend said of the first few.
    pub metadata: &'stack [*const c_void],
}

impl Chain {
    /// Its value for the thread whose block is at `thread`.
    ///
    /// # Safety
    /// The chain's unit must be registered, and `thread` be the block of a live thread.
    pub unsafe fn head(self, thread: usize) -> Head {
        // SAFETY: the caller's promise.
        Head(unsafe { Slot(self.0.address(thread)).read() })
    }

    /// # Safety
    /// The chain's unit must be registered, and `thread` be the caller's block.
    pub(crate) unsafe fn set_head(self, thread: usize, head: Head) {
        // SAFETY: the caller's promise.
        unsafe { Slot(self.0.address(thread)).write(head.0) }
    }
}

impl Head {
    pub(crate) const EMPTY: Self = Self(0);

    /// The roots of each frame, innermost first.
    ///
    /// # Safety
    /// The stack must be at rest while the frames are used.
    pub unsafe fn frames<'stack>(self) -> impl Iterator<Item = ShadowRoots<'stack>> {
        let mut next = std::ptr::with_exposed_provenance::<Link>(self.0);
        // SAFETY: LLVM links an entry in only once it is whole, and its map is a constant.
        std::iter::from_fn(move || unsafe {
            let (entry, map) = (next, next.as_ref()?.map);
            next = (*entry).next;
            Some(ShadowRoots {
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
