//! A thread's share of the nursery: the holes that its allocation buffer moves through.

use crate::address::{Address, Span, WORD, length};
use crate::fast_path::Tlab;
use crate::object::{Object, Shape};
use crate::space::{Block, Grant, LINE_BYTES, Space, Wanted};

/// A hole is zeroed a window at a time, so that the objects are written while it is in the
/// first-level cache. The size also bounds the time between polls and the search for a start.
const WINDOW_BYTES: usize = 8 << 10;
/// A bigger object than this goes to an empty block, and does not make the thread skip holes.
const MAX_HOLE_SEEKER: usize = 2 * LINE_BYTES;

#[derive(Default)]
pub(super) struct Nursery {
    /// The block that the buffer is in.
    grant: Option<Grant>,
    hole_end: Address,
    /// Room for objects that are too big for the holes.
    overflow: Span,
    /// Taken from the heap, so that most blocks need no lock, and not begun.
    pub stash: Vec<Grant>,
    /// Blocks begun since the last collection.
    pub blocks_begun: usize,
}

impl Nursery {
    /// Allocates in the memory that the thread holds, or says what kind of block it needs.
    /// Without `window` the buffer is left empty, so that every allocation comes here.
    pub fn allocate(
        &mut self,
        space: &Space,
        tlab: &Tlab,
        shape: &Shape,
        window: bool,
    ) -> Result<Object, Wanted> {
        // A zero word must follow the last object.
        let needed = shape.room() + WORD;
        loop {
            let mut hole = tlab.cursor()..self.hole_end;
            if length(&hole) >= needed {
                let zeroed = tlab.limit().max(hole.start);
                let bytes = if window { needed.max(WINDOW_BYTES) } else { needed };
                let end = hole.end.min(hole.start + bytes);
                let object = place(space, &mut hole, zeroed.min(end)..end, shape);
                tlab.set_cursor(hole.start);
                tlab.set_limit(if window { end - WORD } else { hole.start });
                return Ok(object);
            }
            if needed > MAX_HOLE_SEEKER && length(&self.overflow) >= needed {
                let unzeroed = self.overflow.start..self.overflow.start + needed;
                return Ok(place(space, &mut self.overflow, unzeroed, shape));
            }
            if needed > MAX_HOLE_SEEKER && self.grant.is_some_and(|grant| !grant.is_empty()) {
                return Err(Wanted::Empty);
            }
            self.next_hole(space, tlab).ok_or(Wanted::Any)?;
        }
    }

    /// Takes an empty block for the objects that are too big for the holes.
    pub fn overflow_into(&mut self, space: &Space, block: Block) {
        self.overflow = space.span_of(block);
    }

    /// Moves on to a hole of `bytes` or more, when no empty block is to be had.
    pub fn seek_hole(&mut self, space: &Space, tlab: &Tlab, bytes: usize) -> Option<()> {
        while self.hole_end - tlab.cursor() < bytes {
            self.next_hole(space, tlab)?;
        }
        Some(())
    }

    fn next_hole(&mut self, space: &Space, tlab: &Tlab) -> Option<()> {
        let hole = match self.grant.and_then(|grant| space.next_hole(grant.block, self.hole_end)) {
            Some(hole) => hole,
            None => {
                self.grant = self.stash.pop();
                let grant = self.grant?;
                self.blocks_begun += 1;
                let whole = space.span_of(grant.block);
                if grant.is_empty() { whole } else { space.next_hole(grant.block, whole.start)? }
            }
        };
        tlab.set_cursor(hole.start);
        tlab.set_limit(hole.start);
        self.hole_end = hole.end;
        Some(())
    }
}

/// Makes the object at the start of `hole`, which is zero once `unzeroed` is.
fn place(space: &Space, hole: &mut Span, unzeroed: Span, shape: &Shape) -> Object {
    space.zero(&unzeroed);
    space.note_young_start(hole.start);
    // SAFETY: the hole is this thread's, and callers have checked and zeroed the room.
    let object = unsafe { shape.place(hole.start) };
    hole.start = object.address() + shape.payload_bytes();
    object
}
