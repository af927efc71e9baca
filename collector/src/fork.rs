//! Leaves a forked child a working collector.

use std::sync::atomic::Ordering::Relaxed;

use crate::collection::Collector;
use crate::heap::Heap;
use crate::marking::Marking;
use crate::mutator::Mutator;
use crate::object::Object;
use crate::policy::Memory;
use crate::registry::Registry;
use crate::sync::MutexGuard;
use crate::thread_record::ThreadRecord;
use crate::trace::Crew;
use crate::world::Frozen;

/// The heap's locks, held across a `fork`. The parent drops it.
pub struct ForkGuard<'h> {
    heap: &'h Heap,
    world: Frozen<'h, ThreadRecord>,
    collector: MutexGuard<'h, Collector>,
    _marking: MutexGuard<'h, Marking>,
    _memory: MutexGuard<'h, Memory>,
    _registry: MutexGuard<'h, Registry>,
    _newly_tracked: Vec<MutexGuard<'h, Vec<Object>>>,
}

impl Heap {
    /// Waits until no pause is under way and no thread is changing the heap's tables.
    pub fn before_fork(&self) -> ForkGuard<'_> {
        ForkGuard {
            heap: self,
            world: self.world.freeze(),
            collector: self.collector.lock(),
            _marking: self.marking.lock(),
            _memory: self.memory.lock(),
            _registry: self.registry.lock(),
            _newly_tracked: self.newly_tracked.lock_all().into(),
        }
    }
}

impl ForkGuard<'_> {
    /// In the child: forgets every thread but `survivor`, the caller if it is attached.
    pub fn in_child(mut self, survivor: Option<&Mutator>) {
        self.world.keep_only(survivor.map(|mutator| &*mutator.member));
        self.heap.regions.store(survivor.map_or(0, |mutator| mutator.regions.get()), Relaxed);
        // Dropping the crew would take a lock that a vanished worker may hold.
        std::mem::forget(std::mem::replace(&mut self.collector.crew, Crew::new()));
        self.heap.workers_started.store(false, Relaxed);
        self.heap.memory.forget_waiters();
        self.heap.registry.forget_waiters();
        // A vanished thread may have been between a store and its barrier.
        self.collector.barriers_missed = true;
    }
}
