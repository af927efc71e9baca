//! Allocation's slow path: more memory, a collection, or failure.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Mutator;
use super::nursery::{Lane, Nursery};
use crate::address::{Address, WORD};
use crate::collection::{Answer, Request};
use crate::host::StackTop;
use crate::object::{Class, Object, Shape};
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
enum Overrun {
    Forbidden,
    Allowed,
}

impl Mutator<'_> {
    /// The address of a new zeroed object. This is a safepoint.
    pub fn allocate(&self, top: StackTop, shape: &Shape) -> Result<Address, OutOfMemory> {
        if shape.class().is_bare() {
            self.allocate_bare(top, shape)
        } else {
            self.allocate_sampled(top, shape)
        }
    }

    #[inline]
    pub(super) fn allocate_sampled(
        &self,
        top: StackTop,
        shape: &Shape,
    ) -> Result<Address, OutOfMemory> {
        self.sampling(top, shape.class(), || self.allocate_unsampled(top, shape))
            .map(Object::address)
    }

    #[inline(never)]
    pub(super) fn allocate_unsampled(
        &self,
        top: StackTop,
        shape: &Shape,
    ) -> Result<Object, OutOfMemory> {
        self.poll(top);
        if self.heap.is_stress_due() {
            self.pause(&mut Request::Stress);
        }
        match self.allocate_now(shape, Overrun::Forbidden) {
            Some(object) => Ok(object),
            None if self.may_use_reserve.get() => self.allocate_with_reserve(top, shape),
            None => self.collect_and_allocate(top, shape),
        }
    }

    /// Runs `action`, whose allocations report that an earlier one failed. They may take the heap a
    /// little past its limit.
    pub fn with_reserve<R>(&self, action: impl FnOnce() -> R) -> R {
        let before = self.may_use_reserve.replace(true);
        let result = action();
        self.may_use_reserve.set(before);
        result
    }

    /// Such an object is made large, so that it leaves no buffer for other allocations to use up.
    #[cold]
    fn allocate_with_reserve(&self, top: StackTop, shape: &Shape) -> Result<Object, OutOfMemory> {
        let (space, large) = (&self.heap.space, shape.made_large());
        let from_reserve = || {
            let grant = self.heap.memory.lock().take_large_from_reserve(space, &large)?;
            Some(self.place_large(grant, &large))
        };
        // A collection has only just failed, so another is the last resort.
        let is_full = !self.heap.memory.lock().has_room_for(space, shape);
        match is_full.then(from_reserve).flatten() {
            Some(object) => Ok(object),
            None => {
                self.collect_and_allocate(top, shape).or_else(|error| from_reserve().ok_or(error))
            }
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
            if answer == Answer::Thrashing {
                break;
            }
            let overrun =
                if answer == Answer::Overtaken { Overrun::Forbidden } else { Overrun::Allowed };
            if let Some(object) = self.allocate_now(shape, overrun) {
                return Ok(object);
            }
            match answer {
                Answer::Done | Answer::Overtaken => {}
                Answer::NoRoom | Answer::Thrashing => break,
                Answer::Forbidden => {
                    let waited = forbidden_since.get_or_insert_with(Instant::now).elapsed();
                    if self.regions.get() > 0 || waited > REGION_PATIENCE {
                        break;
                    }
                    // SAFETY: the thread only sleeps.
                    unsafe { self.enter_blocking(top) };
                    back_off(u32::MAX);
                    self.leave_blocking();
                }
            }
        }
        let live = self.heap.totals.live_bytes.load(Relaxed) as usize;
        Err(OutOfMemory { requested: shape.payload_bytes(), live, limit })
    }

    /// Allocates without collecting.
    fn allocate_now(&self, shape: &Shape, overrun: Overrun) -> Option<Object> {
        let (space, thread) = (&self.heap.space, &self.member.data);
        if shape.is_large() {
            let grant = self.memory(overrun)?.take_large(space, shape)?;
            return Some(self.place_large(grant, shape));
        }
        let nursery = &mut *self.nursery();
        let window = self.heap.config.stress.is_none();
        let (class, buffer) = (shape.class(), &thread.tlab.headed);
        while class.is_bare() && !nursery.is_padded && !self.heap.pads_objects() {
            let lane = nursery.lane(class);
            if let Some(object) =
                lane.allocate_bare(space, thread.tlab.buffer(class), class, window)
            {
                return Some(object);
            }
            if !self.refill(lane, class, overrun)? {
                // The holes that are left may serve objects with headers.
                self.pad(nursery);
            }
        }
        let refill = |nursery: &mut Nursery| {
            self.refill(nursery.lane(Class::HEADED), Class::HEADED, overrun)?.then_some(())
        };
        loop {
            match nursery.allocate(space, buffer, shape, window) {
                Ok(object) => return Some(object),
                Err(Wanted::Any(_)) => refill(nursery)?,
                Err(wanted) => {
                    match self.take_blocks(overrun, |memory| memory.take_block(space, wanted))? {
                        Some(grant) => nursery.overflow_into(space, wanted, grant.block),
                        None => {
                            let bytes = shape.room() + WORD;
                            while nursery.seek_hole(space, buffer, bytes).is_none() {
                                refill(nursery)?;
                            }
                        }
                    }
                }
            }
        }
    }

    /// `grant` was taken for `shape`.
    fn place_large(&self, LargeGrant { span, zeroed }: LargeGrant, shape: &Shape) -> Object {
        if !zeroed {
            self.heap.space.zero(&span);
        }
        // SAFETY: the span is this thread's, zeroed, and at least the shape's room.
        unsafe { shape.place(span.start) }
    }

    /// Returns whether there was a block to be had, or `None` if a collection must come first.
    fn refill(&self, lane: &mut Lane, class: Class, overrun: Overrun) -> Option<bool> {
        let (space, wanted) = (&self.heap.space, Wanted::Any(class));
        let batch = (1 + lane.blocks_begun / BLOCKS_PER_BATCH_STEP).min(MAX_BATCH);
        self.take_blocks(overrun, |memory| {
            lane.stash.extend((0..batch).map_while(|_| memory.take_block(space, wanted)));
        })?;
        lane.stash.reverse();
        Some(!lane.stash.is_empty())
    }

    /// Runs `take`, and has a worker fault in the memory that will be needed next.
    fn take_blocks<T>(&self, overrun: Overrun, take: impl FnOnce(&mut Memory) -> T) -> Option<T> {
        let mut memory = self.memory(overrun)?;
        let young_before = memory.young_bytes;
        let taken = take(&mut memory);
        self.member.data.taken_bytes.fetch_add(memory.young_bytes - young_before, Relaxed);
        let has_goal = self.heap.config.max_pause.is_some();
        let forecast = if has_goal { None } else { memory.forecast(&self.heap.space) };
        // The collector's lock comes before this one.
        drop(memory);
        if let Some(untouched) = forecast {
            self.heap.collector.lock().crew.fault_in(untouched);
        }
        Some(taken)
    }

    fn memory(&self, overrun: Overrun) -> Option<MutexGuard<'_, Memory>> {
        let memory = self.heap.memory.lock();
        (overrun == Overrun::Allowed || !memory.is_collection_due()).then_some(memory)
    }
}
