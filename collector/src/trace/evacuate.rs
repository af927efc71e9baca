//! Evacuates objects into holes and empty blocks. One that finds no room stays where it is.

use super::item::Item;
use super::tracer::Tracer;
use super::worker::Tallies;
use super::{Trace, Worker};
use crate::address::{Address, Span, WORD, length};
use crate::object::forwarding::{Claim, claim, settle};
use crate::object::{Header, Object};
use crate::space::{BLOCK_BYTES, Block, BlockPool, BlockState, LINE_BYTES, Marks, Space, Tables};

/// A bigger object than this goes to an empty block, and does not make a worker skip short holes.
const MAX_HOLE_SEEKER: usize = 2 * LINE_BYTES;

/// The blocks that a collection may copy into.
pub(crate) struct Destinations<'a> {
    pub pool: &'a mut BlockPool,
    /// The most that the pool may have in use.
    pub limit: usize,
}

impl Destinations<'_> {
    fn take_empty(&mut self, space: &Space) -> Option<Block> {
        let allowed = self.pool.used_bytes() + BLOCK_BYTES <= self.limit;
        Some(allowed.then(|| self.pool.take_empty(space))??.block)
    }

    fn take_any(&mut self, space: &Space) -> Option<Block> {
        let holes = self.pool.take_cramped().or_else(|| self.pool.take_roomy());
        holes.map(|grant| grant.block).or_else(|| self.take_empty(space))
    }
}

/// A hole that is being filled.
#[derive(Default)]
struct Bump {
    start: Address,
    free: Span,
    block: Option<Block>,
}

impl Bump {
    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<Address> {
        let start = self.free.start;
        (start + bytes <= self.free.end).then(|| {
            self.free.start = start + bytes;
            start
        })
    }

    /// Keeps the lines that were filled, and notes their bytes in `filled`.
    fn close(&mut self, space: &Space, filled: &mut Vec<(Block, usize)>) {
        if let (Some(block), bytes @ 1..) = (self.block, self.free.start - self.start) {
            space.tables().mark_lines(self.start, bytes);
            match filled.last_mut() {
                Some((last, total)) if *last == block => *total += bytes,
                _ => filled.push((block, bytes)),
            }
        }
        (self.start, self.free.start) = (self.free.end, self.free.end);
    }

    /// Moves on to the block's next hole, or else to the block that `another` gives.
    fn advance(&mut self, space: &Space, another: impl FnOnce() -> Option<Block>) -> Option<()> {
        let next = self.block.and_then(|block| space.next_hole(block, self.free.end));
        self.free = match next {
            Some(hole) => hole,
            None => {
                self.block = another();
                space.next_hole(self.block?, space.span_of(self.block?).start)?
            }
        };
        self.start = self.free.start;
        Some(())
    }
}

/// One worker's places to copy to.
#[derive(Default)]
pub(super) struct Evacuator {
    main: Bump,
    overflow: Bump,
    /// The bytes copied into each block.
    filled: Vec<(Block, usize)>,
    /// No block is left, so asking again would only contend for the lock.
    exhausted: bool,
}

impl Evacuator {
    /// What is left of the hole that small objects are copied into.
    #[inline(always)]
    pub fn free(&mut self) -> &mut Span {
        &mut self.main.free
    }

    #[inline(always)]
    fn take(&mut self, bytes: usize, trace: &Trace) -> Option<Address> {
        self.main.take(bytes).or_else(|| self.take_elsewhere(bytes, trace))
    }

    #[cold]
    fn take_elsewhere(&mut self, bytes: usize, trace: &Trace) -> Option<Address> {
        let space = trace.locator.space;
        if bytes > MAX_HOLE_SEEKER && self.main.block.is_some() && !self.exhausted {
            if length(&self.overflow.free) < bytes {
                self.overflow.close(space, &mut self.filled);
                self.overflow.advance(space, || trace.destinations.lock().take_empty(space));
            }
            if let Some(start) = self.overflow.take(bytes) {
                return Some(start);
            }
        }
        while !self.exhausted {
            self.main.close(space, &mut self.filled);
            let another = || trace.destinations.lock().take_any(space);
            self.exhausted = self.main.advance(space, another).is_none();
            if let Some(start) = self.main.take(bytes) {
                return Some(start);
            }
        }
        self.overflow.take(bytes)
    }
}

impl Worker {
    /// Ends this collection's copying. Calls `filled` with the bytes copied into each block.
    pub fn finish_copying(&mut self, space: &Space, mut filled: impl FnMut(Block, usize)) {
        let mut evacuator = std::mem::take(&mut self.evacuator);
        evacuator.main.close(space, &mut evacuator.filled);
        evacuator.overflow.close(space, &mut evacuator.filled);
        evacuator.filled.drain(..).for_each(|(block, bytes)| filled(block, bytes));
        self.evacuator.filled = evacuator.filled;
    }
}

impl Object {
    /// Where the object has been evacuated to, if it has.
    pub(super) fn forwarded(self, space: &Space) -> Option<Self> {
        let header = self.header();
        header.has(Header::FORWARDED).then(|| redirection(space.tables(), header.redirection()))
    }
}

/// The object that a forwarded or awaited header names.
#[inline(always)]
pub(super) fn redirection(tables: Tables, offset: usize) -> Object {
    // SAFETY: such headers are made only from objects that keep their place until the pause ends.
    unsafe { Object::at(tables.address(offset)) }
}

/// Whether a root has pinned `object`, or a worker has found no room for it. The block's state is
/// read afresh, since another worker may have done so just before the caller's claim.
#[inline(always)]
pub(super) fn is_left_in_place(marks: Marks, object: Object) -> bool {
    !marks.tables.state_at(object.address()).has(BlockState::UNMARKED) && marks.is_marked(object)
}

/// Ends the claim on `object`, which had `header`, by naming its `copy`.
#[inline(always)]
pub(super) fn forward(
    marks: Marks,
    object: Object,
    header: Header,
    copy: Object,
    tallies: &mut Tallies,
) {
    marks.mark_copy(copy);
    let place = marks.tables.offset(copy.address());
    settle(object.header_word(), header.redirected(Header::FORWARDED, place));
    tallies.add_copied(marks.tables.block_of(object.start()), header);
}

impl<const SHARED: bool, const TAGGED: bool> Tracer<'_, '_, SHARED, TAGGED> {
    /// Moves `object` out of its block, unless it has moved or must stay. Returns where it is.
    pub fn evacuate(&mut self, object: Object) -> Object {
        let (space, marks) = (self.locator.space, self.locator.marks);
        // The worker that scans such an object reads its header without a claim.
        if is_left_in_place(marks, object) {
            return object;
        }
        let claimed = match claim::<SHARED>(object.header_word()) {
            Claim::Won(header) => header,
            Claim::Moved(offset) => return redirection(marks.tables, offset),
        };
        if SHARED && is_left_in_place(marks, object) {
            settle(object.header_word(), claimed);
            return object;
        }
        let header =
            if claimed.has(Header::AWAITED) { self.wake_ephemerons(object) } else { claimed };
        let new_header =
            if header.has(Header::HASHED) { header.with_stored_hash() } else { header };
        let aligned = header.layout().is_some_and(|layout| layout.aligned_to_16);
        let room = new_header.bytes() + if aligned { WORD } else { 0 };
        let may_move = !self.trace.held.covers(space, object.start(), header.bytes());
        let Some(start) = may_move.then(|| self.worker.evacuator.take(room, self.trace)).flatten()
        else {
            let block = space.block_of(object.address());
            space.set_state(block, space.state(block).without(BlockState::UNMARKED));
            marks.mark(object);
            self.worker.stack.push(Item::marked(object));
            settle(object.header_word(), header);
            return object;
        };
        let padding = if aligned && start.get().is_multiple_of(16) { WORD } else { 0 };
        // SAFETY: the room is this worker's own, and holds the padding and the grown object.
        let copy = unsafe { object.copy_to(start + padding, header.bytes(), new_header) };
        if header.has(Header::HASHED) {
            copy.slot(new_header.words() - 2).store(space.address_hash(object) as usize);
        }
        forward(marks, object, header, copy, &mut Tallies(&mut self.worker.tally));
        self.worker.objects_moved += 1;
        if !header.is_leaf() {
            self.worker.stack.push(Item::copied(copy));
        }
        copy
    }
}
