//! Sizes the nursery and the heap. It counts bytes and frames, not time, so that a program
//! collects the same way on a busy machine.

use crate::report::CollectionKind;
use crate::space::Memory;

/// For each allocating thread. A program that allocates little never touches more.
const MIN_NURSERY: usize = 1 << 20;
/// The nursery may always grow to this, which the last-level cache still holds.
const CACHED_NURSERY: usize = 8 << 20;
/// Past that it may grow to this share of the old objects.
const NURSERY_SHARE: usize = 2;
/// The nursery grows while a minor collection's work is more than this share of it.
const WORK_SHARE: usize = 64;
/// Walking a frame takes about as long as allocating this many bytes.
const FRAME_BYTES: usize = 32;
/// A pause with nothing to do takes about as long as promoting this many bytes.
const PAUSE_BYTES: usize = 8 << 10;

/// The old objects may always grow by this much between full collections.
const MIN_GROWTH: usize = 2 << 20;
/// With this much live data they may double; see [`growth`].
const DOUBLING_SIZE: usize = 64 << 20;

/// What a collection found.
pub(crate) struct Outcome {
    pub kind: CollectionKind,
    pub generational: bool,
    /// Bytes of young objects that survived.
    pub promoted: usize,
    /// The part of them that nearly filled their blocks.
    pub promoted_densely: usize,
    pub frames: usize,
    pub allocating_threads: usize,
    /// Memory outside the heap that the survivors own.
    pub outside: usize,
}

pub(crate) struct Sizing {
    nursery: usize,
    /// A full collection is due when the old objects take this much.
    full_at: usize,
    old: usize,
    dense: bool,
}

impl Sizing {
    pub fn new(memory: &mut Memory) -> Self {
        let sizing = Self { nursery: MIN_NURSERY, full_at: MIN_GROWTH, old: 0, dense: false };
        sizing.apply(memory, sizing.nursery);
        sizing
    }

    pub fn is_full_due(&self) -> bool {
        self.old >= self.full_at
    }

    /// Whether young survivors are expected to fill their blocks, so that copying gains nothing.
    pub fn expects_dense_survivors(&self) -> bool {
        self.dense
    }

    pub fn update(&mut self, memory: &mut Memory, outcome: &Outcome) {
        self.old = memory.occupied_bytes().saturating_add(outcome.outside);
        self.dense = outcome.promoted_densely > outcome.promoted / 4 * 3;
        self.resize_nursery(outcome);
        if outcome.kind == CollectionKind::Full {
            let room = memory.usable_bytes().saturating_sub(memory.occupied_bytes());
            let growth = growth(self.old.saturating_add(outcome.frames * FRAME_BYTES));
            self.full_at = self.old.saturating_add(growth.min(room / 4 * 3));
        }
        // Without barriers every collection is a full one, so all the room goes to the nursery.
        let room_until_full =
            if outcome.generational { 0 } else { self.full_at.saturating_sub(self.old) };
        self.apply(memory, self.nursery.max(room_until_full));
    }

    fn resize_nursery(&mut self, outcome: &Outcome) {
        let stacks = outcome.frames * FRAME_BYTES;
        let wanted = (outcome.promoted + stacks + PAUSE_BYTES) * WORK_SHARE;
        if wanted > self.nursery {
            self.nursery *= 2;
        } else if wanted < self.nursery / 4 {
            self.nursery -= self.nursery / 16;
        }
        // Growing with the stacks keeps deep recursion linear.
        let most = CACHED_NURSERY.max(self.old / NURSERY_SHARE).max(stacks * 2);
        let least = MIN_NURSERY * outcome.allocating_threads.max(1);
        self.nursery = self.nursery.min(most).max(least);
    }

    fn apply(&self, memory: &mut Memory, nursery: usize) {
        memory.young_bytes = 0;
        memory.nursery_bytes = nursery;
        memory.recycle = self.dense;
        let goal = self.full_at.max(memory.used_bytes()).saturating_add(nursery);
        memory.resident_goal = goal.saturating_add(goal / 8).min(memory.limit);
    }
}

/// How much may be promoted before the next full collection, with `live` bytes to trace.
///
/// Room in proportion to the square root of the live size is the best trade of memory for time
/// (MemBalancer, OOPSLA 2022). The floor keeps the time spent tracing linear in a growing heap.
fn growth(live: usize) -> usize {
    let balanced = (live as f64 * DOUBLING_SIZE as f64).sqrt() as usize;
    balanced.clamp(live / 2, live).max(MIN_GROWTH)
}
