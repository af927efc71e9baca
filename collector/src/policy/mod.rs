//! Decisions: how big the nursery and the heap are, when to trace everything, and what to move.

mod aging;
pub(crate) mod dice;
pub(crate) mod evacuation;
mod lookahead;
pub(crate) mod machine;
mod memory;
mod pacing;
mod promotion;
mod recycling;
mod share;
mod sizing;
mod thrashing;
mod wholesale;

pub(crate) use aging::Aging;
pub(crate) use memory::{Memory, Wanted};
pub(crate) use pacing::{Level, Pacing};
pub(crate) use promotion::Promotion;
pub(crate) use recycling::sort_holes;
use share::{Share, geometric_mean};
pub(crate) use sizing::Sizing;
pub(crate) use thrashing::Thrashing;
pub(crate) use wholesale::Wholesale;

use crate::report::{Cause, CollectionKind};

/// The work of stepping a frame, of reading a root, and of stopping and waking a thread. Work is
/// time, given as the bytes that could be traced meanwhile.
const FRAME_WORK: usize = 48;
const ROOT_WORK: usize = 8;
const THREAD_WORK: usize = 8 << 10;

/// What a collection found. Sizes are in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub kind: CollectionKind,
    pub cause: Cause,
    pub generational: bool,
    /// Since the collection before.
    pub allocated: usize,
    /// The objects that it reached.
    pub survived: usize,
    /// Those of them that only wait for their finalizers, if it was a full collection.
    pub doomed: usize,
    /// The young ones among them that are small.
    pub young_small: usize,
    /// The part of those that nearly filled their blocks.
    pub young_densely: usize,
    pub young_large: usize,
    /// The part of those that holds no references, and took no time.
    pub young_unread: usize,
    /// The part of all young ones, but for those, that had aged.
    pub young_again: usize,
    /// The parts of the nursery in which some have stayed.
    pub young_blocked: usize,
    /// The old lines that had been written.
    pub dirty: usize,
    pub objects_moved: usize,
    pub frames: usize,
    /// Those of them that a minor collection need not walk again, once their objects are old.
    pub settled_frames: usize,
    /// How many more a full collection would have walked, at least.
    pub skipped_frames: usize,
    pub root_words: usize,
    pub threads: usize,
    /// The sum of [`Sizing::nursery_for_thread`].
    pub nursery_for_threads: usize,
    /// Memory outside the heap that the survivors own.
    pub outside: usize,
}

impl Outcome {
    /// The work of tracing the objects that survived for the first time.
    fn fresh_work(&self) -> usize {
        (self.young_small + self.young_large).saturating_sub(self.young_unread + self.young_again)
    }

    /// The work of finding the roots.
    fn root_work(&self) -> usize {
        self.frames * FRAME_WORK + self.root_words * ROOT_WORK + self.threads * THREAD_WORK
    }

    /// The part of that which promotion saves the next collection.
    fn settled_root_work(&self) -> usize {
        let settled = Share::new(self.settled_frames, self.frames);
        settled.of(self.frames * FRAME_WORK + self.root_words.min(4 * self.frames) * ROOT_WORK)
    }

    /// What `bytes` of this cycle would have been with another nursery. A smaller one leaves objects
    /// less time to die, and stores less chance to meet in a line.
    fn scaled_to(&self, nursery: usize, bytes: usize) -> usize {
        let effective = nursery.max(geometric_mean(nursery, self.allocated));
        let scaled = bytes as u128 * effective as u128 / self.allocated.max(1) as u128;
        scaled.try_into().unwrap_or(usize::MAX)
    }
}
