//! Hands the roots that a scan finds to the heap.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rootle_collector::{Address, Contents, Heap, Origin, Roots, Slot};
use rootle_contract::run::PIN_LIST_MAGIC;
use rootle_stackmap::Root;
use rootle_stackmap::unwind::{self, Words};
use rustix_futex_sync::Mutex;

use crate::scan::RootSink;
use crate::scan::rest::StoreSink;
use crate::thread::settled::Walk;

pub struct Sink<'a, 'r> {
    pub heap: &'static Heap,
    pub roots: &'a mut Roots<'r>,
    pub written: &'a Mutex<BTreeSet<Contents>>,
    /// Set while a stack is walked whose frames later collections may skip.
    pub walk: Option<Walk<'a>>,
}

impl RootSink for Sink<'_, '_> {
    #[inline(always)]
    fn exact(&mut self, root: Root, origin: Origin) {
        self.roots.set_origin(origin);
        // SAFETY: the slot is on a stopped stack, or in a unit that stays until the pause ends.
        self.roots.exact(unsafe { Slot::new(Address::new(root.slot.0)) }, root.base);
    }

    #[inline]
    fn ambiguous(&mut self, word: usize, origin: Origin) {
        self.roots.set_origin(origin);
        self.roots.ambiguous_in_frame(word);
        if self.heap.contains(Address::new(word)) {
            self.follow_pin_list(word);
        }
    }

    fn exposed(&mut self, words: Words) {
        if let Some(walk) = &mut self.walk {
            walk.exposed(words);
        }
    }

    #[inline(always)]
    fn watermark(&mut self, slot: unwind::Slot) -> ControlFlow<()> {
        // SAFETY: the walker has found the slot in a stopped stack.
        self.walk.as_mut().map_or(ControlFlow::Continue(()), |walk| unsafe { walk.watermark(slot) })
    }
}

impl Sink<'_, '_> {
    fn follow_pin_list(&mut self, word: usize) {
        let object = self.roots.object_around(word);
        let Some(list) = object.filter(|it| it.start.get() == word && !it.may_hold_references)
        else {
            return;
        };
        // SAFETY: the words are those of an object, and nothing moves until all roots are found.
        let read = |offset| unsafe { unwind::Slot(word + offset).read() };
        let mut words = (0..list.bytes).step_by(size_of::<usize>()).map(read);
        if words.next() == Some(PIN_LIST_MAGIC as usize) {
            words.take_while(|&pinned| pinned != 0).for_each(|pinned| self.roots.ambiguous(pinned));
        }
    }
}

impl StoreSink for Sink<'_, '_> {
    fn may_be_written(&mut self, word: usize) {
        // A pointer between two objects may stand for either.
        let objects = [word, word.wrapping_sub(1)].map(|word| self.roots.object_around(word));
        let is_new = |it: &Contents| it.may_hold_references && self.written.lock().insert(*it);
        for object in objects.into_iter().flatten().filter(is_new) {
            // SAFETY: the collector reads the dirty lines only once all roots are found.
            unsafe { self.heap.remember(object.start, object.bytes) };
        }
    }
}
