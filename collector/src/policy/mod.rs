//! Decisions: how big the nursery and the heap are, when to trace everything, and what to move.

pub(crate) mod dice;
pub(crate) mod evacuation;
pub(crate) mod machine;
mod memory;
mod promotion;
mod recycling;
mod share;
mod sizing;
mod thrashing;

pub(crate) use memory::{Memory, Wanted};
pub(crate) use promotion::Promotion;
pub(crate) use recycling::sort_holes;
use share::{Share, geometric_mean};
pub(crate) use sizing::Sizing;
pub(crate) use thrashing::Thrashing;

use crate::report::{Cause, CollectionKind};

/// What a collection found. Sizes are in bytes.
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
    /// The lines that the survivors take.
    pub kept: usize,
    /// The young ones among them.
    pub promoted: usize,
    /// The small ones among those.
    pub promoted_small: usize,
    /// The part of those that nearly filled their blocks.
    pub promoted_densely: usize,
    /// The old lines that had been written.
    pub dirty: usize,
    pub objects_moved: usize,
    pub frames: usize,
    pub root_words: usize,
    pub threads: usize,
    /// The sum of [`Sizing::nursery_for_thread`].
    pub nursery_for_threads: usize,
    /// Memory outside the heap that the survivors own.
    pub outside: usize,
}

impl Outcome {
    fn survival(&self) -> Share {
        Share::new(self.promoted, self.allocated)
    }

    /// What `bytes` of this cycle would have been with another nursery. A smaller one leaves objects
    /// less time to die, and stores less chance to meet in a line.
    fn scaled_to(&self, nursery: usize, bytes: usize) -> usize {
        let effective = nursery.max(geometric_mean(nursery, self.allocated));
        let scaled = bytes as u128 * effective as u128 / self.allocated.max(1) as u128;
        scaled.try_into().unwrap_or(usize::MAX)
    }
}
