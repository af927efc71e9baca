//! Decisions: how big the nursery and the heap are, when to trace everything, and what to move.

pub(crate) mod evacuation;
pub(crate) mod machine;
mod memory;
mod promotion;
mod recycling;
mod sizing;

pub(crate) use memory::{Memory, Wanted};
pub(crate) use promotion::Promotion;
pub(crate) use recycling::sort_holes;
pub(crate) use sizing::Sizing;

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
    pub allocating_threads: usize,
    /// Memory outside the heap that the survivors own.
    pub outside: usize,
}

impl Outcome {
    fn survival(&self) -> f64 {
        (self.promoted as f64 / self.allocated.max(1) as f64).min(1.0)
    }

    /// What `bytes` of this cycle would have been with another nursery. A smaller one leaves objects
    /// less time to die, and stores less chance to meet in a line.
    fn scaled_to(&self, nursery: usize, bytes: usize) -> usize {
        let scale = nursery as f64 / self.allocated.max(1) as f64;
        (bytes as f64 * scale.max(scale.sqrt())) as usize
    }
}
