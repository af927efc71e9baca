//! Looks at the heap for a process that a stale reference is about to end.
//!
//! The world is not stopped. The locks keep collections away, and other threads only add objects.

use crate::address::Address;
use crate::heap::Heap;
use crate::inspect::{Grave, for_each_hidden_word, for_each_object};
use crate::policy::Memory;
use crate::space::Locator;

/// A pause on the calling thread may hold a lock for good.
const ATTEMPTS: usize = 1_000_000;

impl Heap {
    /// Under stress, what was at `address`, if it has been made inaccessible. It never waits, so a
    /// fault handler may call it.
    pub fn grave_at(&self, address: Address) -> Option<Grave> {
        let memory = (0..ATTEMPTS).find_map(|_| self.memory.try_lock())?;
        let collection = memory.blocks.emptied_by(&self.space, address)?;
        Some(match (0..ATTEMPTS).find_map(|_| self.collector.try_lock()) {
            Some(collector) => collector.graves.find(&self.space, address, collection),
            None => Grave { collection, object: None },
        })
    }

    /// Describes a word of an object that the collector does not follow, and whose address is
    /// `suspect` and no object's. It never waits either.
    pub fn holder_of(&self, suspect: impl Fn(Address) -> bool) -> Option<String> {
        self.with_locator(|locator, memory| {
            let registry = (0..ATTEMPTS).find_map(|_| self.registry.try_lock())?;
            let is_stale = |address| suspect(address) && locator.find(address).is_none();
            let mut holder = None;
            for_each_object(locator, &memory.blocks, |object| {
                for_each_hidden_word(&self.space, &self.config.tagging, object, |word| {
                    holder = holder.or_else(|| is_stale(word.pointer()).then_some(word));
                });
            });
            Some(holder?.describe(&registry.names, "it"))
        })
    }

    /// Whether `address` is in the heap, and in no object.
    pub fn is_dangling(&self, address: Address) -> bool {
        self.contains(address)
            && self.with_locator(|locator, _| Some(locator.find(address).is_none())) == Some(true)
    }

    fn with_locator<R>(&self, action: impl FnOnce(Locator, &Memory) -> Option<R>) -> Option<R> {
        let collector = (0..ATTEMPTS).find_map(|_| self.collector.try_lock())?;
        let marking = (0..ATTEMPTS).find_map(|_| self.marking.try_lock())?;
        let memory = (0..ATTEMPTS).find_map(|_| self.memory.try_lock())?;
        let (space, marks) = (&self.space, marking.marks(&self.space, collector.color));
        action(Locator { space, large: &memory.large.objects, marks }, &memory)
    }
}
