//! A thread's share of the nursery: the holes that its allocation buffers move through.

use std::sync::atomic::Ordering::Release;

use super::sampling::Tripwire;
use crate::address::{Address, Span, WORD, length};
use crate::fast_path::Buffer;
use crate::object::{Class, Object, Shape};
use crate::policy::Wanted;
use crate::space::{Block, Grant, LINE_BYTES, Space};
use crate::sync::fence;

/// A hole is zeroed a window at a time, so that the objects are written while it is in the
/// first-level cache. The size also bounds the time between polls and the search for a start.
/// With half of it, the workloads that allocate fastest take 3% longer.
const WINDOW_BYTES: usize = rootle_contract::tlab::ZEROED_BYTES;
/// A bigger object than this overflows into another block, and does not make the buffer skip holes.
const MAX_HOLE_SEEKER: usize = 2 * LINE_BYTES;
/// A bigger object than this overflows into an empty block: few holes would hold it.
const MAX_ROOMY_SEEKER: usize = 16 * LINE_BYTES;

/// Room for objects that are too big for the buffer's hole.
#[derive(Default)]
struct Overflow {
    block: Option<Block>,
    free: Span,
}

impl Overflow {
    /// The first hole of `bytes` or more in what is left of the block.
    fn seek(&mut self, space: &Space, bytes: usize) -> Option<&mut Span> {
        while length(&self.free) < bytes {
            let next = space.next_hole(self.block?, self.free.end);
            self.block = self.block.filter(|_| next.is_some());
            self.free = next?;
        }
        Some(&mut self.free)
    }
}

/// The blocks of one class.
#[derive(Default)]
pub(super) struct Lane {
    /// The block that the buffer is in.
    grant: Option<Grant>,
    hole_end: Address,
    /// For bare objects, how far the hole has been zeroed.
    zeroed_end: Address,
    /// Taken from the heap, so that most blocks need no lock, and not begun.
    pub stash: Vec<Grant>,
    /// Blocks begun since the last collection.
    pub blocks_begun: usize,
    /// The objects of the class that have been given headers since then, for want of a block.
    pub headed: usize,
    pub tripwire: Tripwire,
}

impl Lane {
    /// Moves `buffer` on to the next hole, in which it has no room yet.
    fn next_hole(&mut self, space: &Space, buffer: &Buffer, class: Class) -> Option<()> {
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
        (self.zeroed_end, self.hole_end) = (hole.start, hole.end);
        let start = space.places_in(hole, class).start;
        buffer.set(start..start);
        Some(())
    }

    /// As [`Nursery::allocate`], for a bare object. `None` if the lane needs more blocks.
    pub fn allocate_bare(
        &mut self,
        space: &Space,
        buffer: &Buffer,
        class: Class,
        window: bool,
    ) -> Option<Object> {
        while buffer.cursor() + class.bytes() > self.hole_end {
            self.next_hole(space, buffer, class)?;
        }
        let (start, end) = (buffer.cursor(), buffer.cursor() + class.bytes());
        if end > self.zeroed_end {
            let bytes = if window { WINDOW_BYTES } else { LINE_BYTES };
            let unzeroed = self.zeroed_end..self.hole_end.min(self.zeroed_end + bytes);
            space.open_bare_window(&unzeroed);
            self.zeroed_end = unzeroed.end;
            // As in `Shape::place`, but once for all the objects of the window.
            fence(Release);
        }
        buffer.set(end..if window { self.zeroed_end } else { end });
        // SAFETY: the place is this thread's, zeroed, and in a block of that class.
        Some(unsafe { Object::of_class(start, class) })
    }
}

#[derive(Default)]
pub(super) struct Nursery {
    /// By class, as far as any has been used.
    lanes: Vec<Lane>,
    in_roomy: Overflow,
    in_empty: Overflow,
    /// Whether the buffers of bare classes hold objects that have headers.
    pub is_padded: bool,
}

impl Nursery {
    /// Forgets all its memory.
    pub fn reset(&mut self, stress: bool) {
        for lane in &mut self.lanes {
            lane.stash.clear();
            let (stash, headed) =
                (std::mem::take(&mut lane.stash), if stress { lane.headed } else { 0 });
            *lane = Lane { stash, headed, ..Lane::default() };
        }
        *self = Self { lanes: std::mem::take(&mut self.lanes), ..Self::default() };
    }

    #[inline]
    pub fn lane(&mut self, class: Class) -> &mut Lane {
        let index = usize::from(class.0);
        if index >= self.lanes.len() {
            self.lanes.resize_with(index + 1, Lane::default);
        }
        &mut self.lanes[index]
    }

    /// Allocates in the memory that the thread holds, or says what kind of block it needs.
    /// Without `window` the buffer is left empty, so that every allocation comes here.
    pub fn allocate(
        &mut self,
        space: &Space,
        buffer: &Buffer,
        shape: &Shape,
        window: bool,
    ) -> Result<Object, Wanted> {
        // A zero word must follow the last object.
        let needed = shape.room() + WORD;
        loop {
            let lane = self.lane(Class::HEADED);
            let mut hole = buffer.cursor()..lane.hole_end;
            if length(&hole) >= needed {
                let zeroed = buffer.limit().max(hole.start);
                let bytes = if window { needed.max(WINDOW_BYTES) } else { needed };
                let end = hole.end.min(hole.start + bytes);
                let object = place(space, &mut hole, zeroed.min(end)..end, shape);
                buffer.set_cursor(hole.start);
                buffer.set_limit(if window { end - WORD } else { hole.start });
                return Ok(object);
            }
            if needed > MAX_HOLE_SEEKER && lane.grant.is_some_and(|grant| !grant.is_empty()) {
                let wanted = if needed > MAX_ROOMY_SEEKER { Wanted::Empty } else { Wanted::Roomy };
                let hole = self.overflow(wanted).seek(space, needed).ok_or(wanted)?;
                let unzeroed = hole.start..hole.start + needed;
                return Ok(place(space, hole, unzeroed, shape));
            }
            lane.next_hole(space, buffer, Class::HEADED).ok_or(Wanted::Any(Class::HEADED))?;
        }
    }

    /// Takes the block that was `wanted` for the objects that are too big for the holes.
    pub fn overflow_into(&mut self, space: &Space, wanted: Wanted, block: Block) {
        let start = space.span_of(block).start;
        *self.overflow(wanted) = Overflow { block: Some(block), free: start..start };
    }

    fn overflow(&mut self, wanted: Wanted) -> &mut Overflow {
        if wanted == Wanted::Empty { &mut self.in_empty } else { &mut self.in_roomy }
    }

    /// Moves on to a hole of `bytes` or more, when no empty block is to be had.
    pub fn seek_hole(&mut self, space: &Space, buffer: &Buffer, bytes: usize) -> Option<()> {
        let lane = self.lane(Class::HEADED);
        while lane.hole_end - buffer.cursor() < bytes {
            lane.next_hole(space, buffer, Class::HEADED)?;
        }
        Some(())
    }
}

/// Makes the object at the start of `hole`, which is zero once `unzeroed` is.
fn place(space: &Space, hole: &mut Span, unzeroed: Span, shape: &Shape) -> Object {
    space.zero(&unzeroed);
    space.record_young_start(hole.start);
    // SAFETY: the hole is this thread's, and callers have checked and zeroed the room.
    let object = unsafe { shape.place(hole.start) };
    hole.start = object.address() + shape.payload_bytes();
    object
}
