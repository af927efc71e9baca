//! Evacuates objects into holes and empty blocks. One that finds no room stays where it is.

use super::item::Item;
use super::tracer::Tracer;
use super::worker::Tallies;
use super::{Trace, Worker};
use crate::address::{Address, Span, WORD, length};
use crate::object::forwarding::{Claim, claim, settle};
use crate::object::{Class, Header, Object};
use crate::space::{
    BLOCK_BYTES, Block, BlockPool, BlockState, Fate, LINE_BYTES, Marks, Space, Tables,
};
use crate::sync::back_off;

/// A bigger object than this goes to an empty block, and does not make a worker skip short holes.
const MAX_HOLE_SEEKER: usize = 2 * LINE_BYTES;

/// The blocks that a collection may copy into.
pub(crate) struct Destinations<'a> {
    pub pool: &'a mut BlockPool,
    /// The most that the pool may have in use.
    pub limit: usize,
}

impl Destinations<'_> {
    fn take_empty(&mut self, space: &Space, class: Class) -> Option<Block> {
        let allowed = self.pool.used_bytes() + BLOCK_BYTES <= self.limit;
        Some(allowed.then(|| self.pool.take_empty(space, class))??.block)
    }

    fn take_any(&mut self, space: &Space, class: Class) -> Option<Block> {
        let holes = self.pool.take_cramped(class).or_else(|| self.pool.take_roomy(class));
        holes.map(|grant| grant.block).or_else(|| self.take_empty(space, class))
    }
}

/// A hole that is being filled.
#[derive(Default)]
pub(super) struct Bump {
    start: Address,
    pub free: Span,
    block: Option<Block>,
    /// No block is left, so asking again would only contend for the lock.
    exhausted: bool,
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
        let hole = match next {
            Some(hole) => hole,
            None => {
                self.block = another();
                space.next_hole(self.block?, space.span_of(self.block?).start)?
            }
        };
        self.free = space.places_in(hole.clone(), space.state_at(hole.start).class());
        self.start = self.free.start;
        Some(())
    }
}

/// One for each class.
#[derive(Default)]
pub(super) struct Bumps([Bump; Class::END]);

impl Bumps {
    #[inline(always)]
    pub fn of(&mut self, class: Class) -> &mut Bump {
        &mut self.0[usize::from(class.0) % Class::END]
    }
}

/// One worker's places to copy to.
#[derive(Default)]
pub(super) struct Evacuator {
    pub bumps: Bumps,
    overflow: Bump,
    /// The bytes copied into each block.
    filled: Vec<(Block, usize)>,
}

impl Evacuator {
    /// What is left of the hole that small objects with a header are copied into.
    #[inline(always)]
    pub fn free(&mut self) -> &mut Span {
        &mut self.bumps.of(Class::HEADED).free
    }

    #[inline(always)]
    fn take(&mut self, class: Class, bytes: usize, trace: &Trace) -> Option<Address> {
        self.bumps.of(class).take(bytes).or_else(|| self.take_elsewhere(class, bytes, trace))
    }

    #[cold]
    fn take_elsewhere(&mut self, class: Class, bytes: usize, trace: &Trace) -> Option<Address> {
        let (space, bump) = (trace.locator.space, self.bumps.of(class));
        if bytes > MAX_HOLE_SEEKER && bump.block.is_some() && !bump.exhausted {
            if length(&self.overflow.free) < bytes {
                self.overflow.close(space, &mut self.filled);
                self.overflow.advance(space, || {
                    trace.destinations.lock().as_mut()?.take_empty(space, class)
                });
            }
            if let Some(start) = self.overflow.take(bytes) {
                return Some(start);
            }
        }
        while !bump.exhausted {
            bump.close(space, &mut self.filled);
            let another = || trace.destinations.lock().as_mut()?.take_any(space, class);
            bump.exhausted = bump.advance(space, another).is_none();
            if let Some(start) = bump.take(bytes) {
                return Some(start);
            }
        }
        (!class.is_bare()).then(|| self.overflow.take(bytes))?
    }
}

impl Worker {
    /// Ends this collection's copying. Calls `filled` with the bytes copied into each block.
    pub fn finish_copying(&mut self, space: &Space, mut filled: impl FnMut(Block, usize)) {
        let Evacuator { bumps, overflow, filled: all } = &mut self.evacuator;
        for bump in bumps.0.iter_mut().chain([overflow]) {
            std::mem::take(bump).close(space, all);
        }
        all.drain(..).for_each(|(block, bytes)| filled(block, bytes));
    }
}

impl Object {
    /// Where the object has been evacuated to, if it has.
    pub(super) fn forwarded(self, marks: Marks) -> Option<Self> {
        if self.is_bare() {
            return if let Fate::At(copy) = marks.try_claim::<false>(self) {
                Some(copy)
            } else {
                None
            };
        }
        let header = self.header();
        header.has(Header::FORWARDED).then(|| redirection(marks.tables, header.redirection()))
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
    tallies.add_copied(marks.tables.block_of(object.start()), header.bytes());
}

/// The same for a bare object.
#[inline(always)]
pub(super) fn forward_bare(marks: Marks, object: Object, copy: Object, tallies: &mut Tallies) {
    marks.forward(object, copy);
    tallies.add_copied(marks.tables.block_of(object.address()), object.class().bytes());
}

impl<const SHARED: bool, const TAGGED: bool> Tracer<'_, '_, SHARED, TAGGED> {
    /// Moves `object` out of its block, unless it has moved or must stay. Returns where it is.
    pub fn evacuate(&mut self, object: Object) -> Object {
        let (space, marks) = (self.locator.space, self.locator.marks);
        if object.is_bare() {
            return self.evacuate_bare(object);
        }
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
        let Some(start) =
            may_move.then(|| self.worker.evacuator.take(Class::HEADED, room, self.trace)).flatten()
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

    fn evacuate_bare(&mut self, object: Object) -> Object {
        let (space, marks) = (self.locator.space, self.locator.marks);
        for attempts in 0.. {
            match marks.try_claim::<SHARED>(object) {
                Fate::At(now) => return now,
                Fate::Pending => back_off(attempts),
                Fate::Claimed => break,
            }
        }
        self.wake_ephemerons(object);
        let is_hashed = space.state_at(object.address()).has(BlockState::HASHED)
            && space.is_bare_hashed(object);
        let header = is_hashed.then(|| object.header().with_stored_hash());
        let (class, room) =
            header.map_or((object.class(), object.size()), |it| (Class::HEADED, it.bytes()));
        let may_move = !self.trace.held.covers(space, object.start(), object.size());
        let Some(start) =
            may_move.then(|| self.worker.evacuator.take(class, room, self.trace)).flatten()
        else {
            marks.mark(object);
            self.worker.stack.push(Item::marked(object));
            return object;
        };
        // SAFETY: the room is this worker's own, in a block of that class, and holds the grown object.
        let copy = unsafe { object.copy_bare_to(start + header.map_or(0, |_| WORD), class) };
        if let Some(header) = header {
            copy.set_header(header);
            copy.slot(header.words() - 2).store(space.address_hash(object) as usize);
        }
        forward_bare(marks, object, copy, &mut Tallies(&mut self.worker.tally));
        self.worker.objects_moved += 1;
        self.worker.stack.push(Item::copied(copy));
        copy
    }
}
