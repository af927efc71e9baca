//! Chooses which blocks' holes are worth allocating in.

use crate::space::{HoleSize, Holes};

/// A block with fewer free lines than this is not worth a visit.
const MIN_RECYCLED_LINES: usize = 4;
/// Holes of this many lines on average keep a mutator on its fast path.
const ROOMY_HOLE_LINES: usize = 8;

/// How the `holes` of a block are offered again, if they are.
pub(crate) fn sort_holes(holes: Holes) -> Option<HoleSize> {
    let is_roomy = holes.lines >= holes.count * ROOMY_HOLE_LINES;
    (holes.lines >= MIN_RECYCLED_LINES).then_some(if is_roomy {
        HoleSize::Roomy
    } else {
        HoleSize::Cramped
    })
}
