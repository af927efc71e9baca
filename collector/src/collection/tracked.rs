//! What a collection does about tracked objects before it traces.

use std::ops::Range;

use crate::notes::Notes;
use crate::registry::Tracked;
use crate::report::CollectionKind;
use crate::trace::Trace;

/// Holds in place what ambiguous words point at. `blocks` are all that may be dirty.
pub(super) fn hold_ambiguous_targets(
    trace: &mut Trace,
    tracked: &Tracked,
    blocks: [Range<usize>; 2],
    numbers_have_barriers: bool,
) {
    tracked.ambiguous.young().for_each(|object| trace.hold_targets(object));
    let mut old = tracked.ambiguous.old().peekable();
    if trace.kind == CollectionKind::Full {
        old.for_each(|object| trace.hold_targets(object));
    } else if old.peek().is_some() {
        if !numbers_have_barriers {
            old.for_each(|object| trace.locator.space.remember(&object.span()));
        }
        blocks.into_iter().for_each(|blocks| trace.hold_targets_of_dirty_lines(blocks));
    }
}

/// Managed code notes the references that it stores in owned memory. As roots they would keep
/// their owner alive, and the owner's trace function finds them anyway.
pub(super) fn forget_notes_of_owners(notes: Notes, tracked: &Tracked, kind: CollectionKind) {
    tracked.condemned_owners(kind).for_each(|owner| notes.forget_those_of(owner));
}
