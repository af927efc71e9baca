//! With a goal for pauses: the new memory that a helper faults in ahead of the program.
//!
//! A huge page usually takes a tenth of a millisecond. It takes many where the kernel must compact
//! memory, or a virtual machine's host has taken it back. So the program's threads get huge pages only
//! while the helper finds them quick.

use std::ops::Range;

use crate::space::{CHUNK_BYTES, Space, Untouched};

/// While they may be slow, the helper keeps this far ahead, so that no thread comes to wait for its page.
const SAFE_DISTANCE: usize = 2 * CHUNK_BYTES;
/// They count as quick once so many in a row have been.
const PROOF: u32 = 3;

#[derive(Default)]
pub(crate) struct Lookahead {
    /// What has yet to be given to the helper.
    ahead: Untouched,
    quick_in_a_row: u32,
}

impl Lookahead {
    pub fn has_small_pages(&self) -> bool {
        self.quick_in_a_row < PROOF
    }

    /// Whether a whole chunk is left for the helper among the `offsets` that follow the blocks.
    pub(super) fn has_work(&self, space: &Space, offsets: Range<usize>) -> bool {
        let first = space.address(self.first(&offsets)).max(self.ahead.0.start);
        first + CHUNK_BYTES <= space.address(offsets.end)
    }

    /// The next, if so.
    pub(super) fn next(&mut self, space: &Space, offsets: Range<usize>) -> Option<Untouched> {
        let first = self.first(&offsets);
        self.ahead.advance(Untouched::after(space, first, offsets.end.checked_sub(first)?)?);
        self.ahead.split_off_chunk()
    }

    fn first(&self, offsets: &Range<usize>) -> usize {
        let distance = if self.has_small_pages() { SAFE_DISTANCE } else { 0 };
        (offsets.start + distance).next_multiple_of(CHUNK_BYTES)
    }

    /// Takes in how the helper has found a chunk. Returns whether huge pages are to be used, if that changes.
    pub fn observe(&mut self, was_quick: bool) -> Option<bool> {
        let had_small_pages = self.has_small_pages();
        self.quick_in_a_row = if was_quick { self.quick_in_a_row.saturating_add(1) } else { 0 };
        (had_small_pages != self.has_small_pages()).then_some(had_small_pages)
    }
}

#[cfg(all(test, not(loom)))]
#[test]
fn huge_pages_are_used_from_the_third_quick_one_to_the_first_slow_one() {
    let mut lookahead = Lookahead::default();
    let changes = [true, true, true, true, false, true].map(|it| lookahead.observe(it));
    assert_eq!(changes, [None, None, Some(true), None, Some(false), None]);
}
