//! Allocation's slow path: more memory, a collection, or failure.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Mutator;
use super::nursery::Nursery;
use crate::address::WORD;
use crate::collection::{Answer, Request};
use crate::host::StackTop;
use crate::object::{Object, Shape};
use crate::policy::{Memory, Wanted};
use crate::space::LargeGrant;
use crate::sync::{MutexGuard, back_off};

/// A thread takes one more block at a time for every so many that it has used in this cycle.
const BLOCKS_PER_BATCH_STEP: usize = 4;
const MAX_BATCH: usize = 8;
/// How long a thread at the heap's limit waits for another to allow collections again.
const REGION_PATIENCE: Duration = Duration::from_secs(2);

/// An allocation that does not fit, even after a full collection.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory: {requested} bytes asked for, {live} bytes live, limit {limit} bytes")]
pub struct OutOfMemory {
    /// The object's size in whole words, or `usize::MAX` if that overflows.
    pub requested: usize,
    /// What the last full collection found.
    pub live: usize,
    /// The heap's limit.
    pub limit: usize,
}

/// Whether an allocation may go past the nursery's budget.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Budget {
    Keep,
    Ignore,
}

impl Mutator<'_> {
    /// A new zeroed object. This is a safepoint.
    pub fn allocate(&self, top: StackTop, shape: &Shape) -> Result<Object, OutOfMemory> {
        self.poll(top);
        if self.heap.is_stress_due() {
            self.pause(&mut Request::Stress);
        }
        match self.allocate_now(shape, Budget::Keep) {
            Some(object) => Ok(object),
            None => self.collect_and_allocate(top, shape),
        }
    }

    #[cold]
    fn collect_and_allocate(&self, top: StackTop, shape: &Shape) -> Result<Object, OutOfMemory> {
        let (usable, limit) = {
            let memory = self.heap.memory.lock();
            (memory.usable_bytes(), memory.limit)
        };
        let mut forbidden_since = None;
        while shape.room() <= usable {
            let answer = self.try_pause(&mut Request::Room(shape));
            let budget = if answer == Answer::Overtaken { Budget::Keep } else { Budget::Ignore };
            if let Some(object) = self.allocate_now(shape, budget) {
                return Ok(object);
            }
            match answer {
                Answer::Done | Answer::Overtaken => {}
                Answer::NoRoom => break,
                Answer::Forbidden => {
                    let waited = forbidden_since.get_or_insert_with(Instant::now).elapsed();
                    if self.regions.get() > 0 || waited > REGION_PATIENCE {
                        break;
                    }
                    self.enter_blocking(top);
                    back_off(u32::MAX);
                    self.leave_blocking();
                }
            }
        }
        let live = self.heap.totals.live_bytes.load(Relaxed) as usize;
        Err(OutOfMemory { requested: shape.payload_bytes(), live, limit })
    }

    /// Allocates without collecting.
    fn allocate_now(&self, shape: &Shape, budget: Budget) -> Option<Object> {
        let (space, thread) = (&self.heap.space, &self.member.data);
        if shape.is_large() {
            let LargeGrant { span, zeroed } = self.memory(budget)?.take_large(space, shape)?;
            if !zeroed {
                space.zero(&span);
            }
            // SAFETY: the span is this thread's, zeroed, and at least the shape's room.
            return Some(unsafe { shape.place(span.start) });
        }
        let nursery = &mut *self.nursery();
        let window = self.heap.config.stress.is_none();
        loop {
            match nursery.allocate(space, thread.tlab, shape, window) {
                Ok(object) => return Some(object),
                Err(Wanted::Any) => self.refill(nursery, budget)?,
                Err(wanted) => {
                    match self.take_blocks(budget, |memory| memory.take_block(space, wanted))? {
                        Some(grant) => nursery.overflow_into(space, wanted, grant.block),
                        None => {
                            let bytes = shape.room() + WORD;
                            while nursery.seek_hole(space, thread.tlab, bytes).is_none() {
                                self.refill(nursery, budget)?;
                            }
                        }
                    }
                }
            }
        }
    }

    fn refill(&self, nursery: &mut Nursery, budget: Budget) -> Option<()> {
        let space = &self.heap.space;
        let batch = (1 + nursery.blocks_begun / BLOCKS_PER_BATCH_STEP).min(MAX_BATCH);
        self.take_blocks(budget, |memory| {
            nursery.stash.extend((0..batch).map_while(|_| memory.take_block(space, Wanted::Any)));
        })?;
        nursery.stash.reverse();
        (!nursery.stash.is_empty()).then_some(())
    }

    /// Runs `take`, and has a worker fault in the memory that will be needed next.
    fn take_blocks<T>(&self, budget: Budget, take: impl FnOnce(&mut Memory) -> T) -> Option<T> {
        let mut memory = self.memory(budget)?;
        let taken = take(&mut memory);
        let forecast = memory.forecast(&self.heap.space);
        // The collector's lock comes before this one.
        drop(memory);
        if let Some(untouched) = forecast {
            self.heap.collector.lock().crew.fault_in(untouched);
        }
        Some(taken)
    }

    fn memory(&self, budget: Budget) -> Option<MutexGuard<'_, Memory>> {
        let memory = self.heap.memory.lock();
        (budget == Budget::Ignore || !memory.is_collection_due()).then_some(memory)
    }
}
