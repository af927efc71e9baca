//! With a goal for pauses: chooses when a nursery is promoted whole, without being traced.
//!
//! A nursery that keeps to the goal may be too small for its objects to die in. Tracing it then
//! frees little, and the marker can find the dead beside the program.

use super::{Outcome, Share};

/// It starts once this share has survived, twice in a row. At a half, the lists workload takes a
/// quarter longer, in half the memory.
const MANY_SURVIVE: Share = Share::new(1, 3);
/// After so many, one collection traces, to see whether that still holds.
const LONGEST_RUN: u32 = 16;

#[derive(Default)]
pub(crate) struct Wholesale {
    /// The length of the next run, and what is left of this one.
    run: u32,
    left: u32,
    /// Whether the next one will not scan the dirty lines either.
    pub is_quick: bool,
}

impl Wholesale {
    pub fn is_due(&self) -> bool {
        self.left > 0
    }

    /// Takes in a minor collection.
    pub fn observe(&mut self, minor: &Outcome, was_whole: bool) {
        if was_whole {
            self.left = self.left.saturating_sub(1);
        } else if Share::new(minor.young_small + minor.young_large, minor.allocated) >= MANY_SURVIVE
        {
            (self.left, self.run) = (self.run, (2 * self.run).clamp(1, LONGEST_RUN));
        } else {
            *self = Self::default();
        }
    }
}
