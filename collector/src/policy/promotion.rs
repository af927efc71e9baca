//! Chooses whether young survivors are evacuated, or promoted where they are.

use super::{Outcome, Share};
use crate::space::LINE_BYTES;

/// When less than this share survives, copying is cheap, and keeps the nursery in the cache.
const FEW_SURVIVE: Share = Share::new(1, 8);
/// When this share does, copying saves too little room. It cost the hash-table workload 8%.
const MOST_SURVIVE: Share = Share::HALF;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Promotion {
    #[default]
    Evacuate,
    /// Marking costs half as much as copying, and needs no second place. Mutators then fill the
    /// holes that it leaves.
    InPlace,
}

impl Promotion {
    /// The choice for the next collection, which is expected to resemble the last. The survivors of
    /// that one take `kept` bytes of lines.
    pub fn after(self, outcome: &Outcome, kept: usize) -> Self {
        let fill_blocks = outcome.young_densely > outcome.young_small / 4 * 3;
        let fill_lines = match self {
            Self::InPlace => outcome.survived >= kept / 4 * 3,
            Self::Evacuate => outcome.young_small > outcome.objects_moved * 2 * LINE_BYTES,
        };
        let survival = Share::new(outcome.young_small, outcome.allocated);
        let (many, most) = (survival >= FEW_SURVIVE, survival >= MOST_SURVIVE);
        if most || fill_blocks || many && fill_lines { Self::InPlace } else { Self::Evacuate }
    }
}
