//! The objects that a collection must know of whether or not it reaches them: those with
//! ambiguous words, whose targets must be known before anything moves, and those that own memory.

use super::side_table::SideTable;
use crate::address::Address;
use crate::object::{Layout, Object, ReleaseFn};
use crate::report::CollectionKind;
use crate::space::{Space, mix};
use crate::sync::{Mutex, MutexGuard};
use crate::trace::Trace;

/// Threads seldom share one of this many lists.
const LISTS: usize = 32;

#[derive(Default)]
#[repr(align(128))] // A cache line of its own.
struct List(Mutex<Vec<Object>>);

/// The tracked objects that were allocated since the last collection.
#[derive(Default)]
pub(crate) struct NewlyTracked([List; LISTS]);

impl NewlyTracked {
    /// `thread` is any address that differs between threads.
    #[inline]
    pub fn add(&self, thread: Address, object: Object) {
        let list = mix(thread.get() as u64) as usize % LISTS;
        self.0[list].0.lock().push(object);
    }

    pub fn lock_all(&self) -> [MutexGuard<'_, Vec<Object>>; LISTS] {
        self.0.each_ref().map(|list| list.0.lock())
    }
}

#[derive(Default)]
pub(crate) struct Tracked {
    pub ambiguous: SideTable<()>,
    pub owners: SideTable<()>,
    /// What the collections of this pause have found dead.
    pub releases: Releases,
}

impl Tracked {
    /// Takes in the new objects, at the start of a pause.
    pub fn adopt(&mut self, space: &Space, new: &NewlyTracked) {
        for mut list in new.lock_all() {
            let count = list.len();
            for object in list.drain(..) {
                let layout = layout_of(object);
                if layout.has_ambiguous_words() {
                    self.ambiguous.insert(space, object, ());
                }
                if layout.release.is_some() {
                    self.owners.insert(space, object, ());
                }
            }
            list.shrink_to(2 * count);
        }
    }

    /// The owners that a collection of this kind may find dead.
    pub fn condemned_owners(&self, kind: CollectionKind) -> impl Iterator<Item = Object> {
        self.owners.young().chain(self.owners.old().filter(move |_| kind == CollectionKind::Full))
    }

    pub(super) fn sweep(&mut self, trace: &Trace) {
        self.ambiguous.sweep(trace);
        self.owners.sweep(trace).into_iter().for_each(|(owner, ())| self.releases.add(owner));
    }
}

fn layout_of(object: Object) -> &'static Layout {
    object.header().layout().expect("a tracked object has a layout")
}

/// The prefixes of dead owners, whose memory in the heap is reused before they are released.
#[derive(Default)]
pub(crate) struct Releases {
    layouts: Vec<&'static Layout>,
    /// Each starts at a multiple of 16 bytes, as in the heap.
    prefixes: Vec<u128>,
}

impl Releases {
    pub(super) fn add(&mut self, owner: Object) {
        let (layout, start) = (layout_of(owner), self.prefixes.len());
        self.layouts.push(layout);
        self.prefixes.resize(start + room_for(layout), 0);
        let copy = self.prefixes[start..].as_mut_ptr().cast::<u8>();
        // SAFETY: the dead object is whole until the heap is swept, and room was just made.
        unsafe { copy.copy_from_nonoverlapping(owner.address().as_ptr(), layout.prefix.bytes) };
    }

    pub fn is_empty(&self) -> bool {
        self.layouts.is_empty()
    }

    pub fn run(&mut self) {
        let mut start = 0;
        for layout in self.layouts.drain(..) {
            let release: ReleaseFn = layout.release.expect("an owner's layout has one");
            // SAFETY: `Layout::owning` demands that it be safe on the prefix of a dead object.
            unsafe { release(self.prefixes[start..].as_mut_ptr().cast()) };
            start += room_for(layout);
        }
    }
}

fn room_for(layout: &Layout) -> usize {
    layout.prefix.bytes.div_ceil(size_of::<u128>())
}
