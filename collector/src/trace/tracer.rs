//! One worker's tracing: depth first, from a private stack. The usual objects go to the
//! [`inner_loop`], and the rest are handled here.

use super::item::{Item, PIECE_BYTES, Task};
use super::roots::{MovableRoot, ROOTS_IN_BATCH};
use super::work::SharedWork;
use super::worker::{Referrer, Tallies, Worker};
use super::{Trace, inner_loop};
use crate::address::{Address, Slot, Span, WORD};
use crate::object::{Header, Kind, Object, SlotVisitor};
use crate::space::{Block, BlockState, Locator};
use crate::tagging::Tagging;

/// Items between looks at whether another worker is idle.
const SHARING_INTERVAL: usize = 128;
/// A stack shorter than this, as when tracing a list, has nothing worth sharing.
const MIN_SHARED_STACK: usize = 4;
/// What scanning a piece or a dirty block counts for, in objects.
const BULK_COST: usize = 64;
/// The same for a root, whose object must first be found by stepping through the nursery.
const ROOT_COST: usize = 8;

#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    Done,
    WorthSharing,
}

/// Compiled apart for a lone worker, which needs no atomics, and for programs without tags.
pub(super) struct Tracer<'t, 'a, const SHARED: bool, const TAGGED: bool> {
    pub trace: &'t Trace<'a>,
    pub locator: Locator<'a>,
    pub worker: &'t mut Worker,
    tagging: Tagging,
    condemned: BlockState,
    followed: BlockState,
    /// Whether it hands the white objects that it comes to over to the marker.
    finds_white: bool,
    /// Whether ephemerons wait on keys whose headers do not say so. The inner loop would pass over those.
    pub wakes_from_table: bool,
}

impl<'t, 'a, const SHARED: bool, const TAGGED: bool> Tracer<'t, 'a, SHARED, TAGGED> {
    pub fn new(trace: &'t Trace<'a>, worker: &'t mut Worker) -> Self {
        let Trace { locator, tagging, .. } = *trace;
        let wakes_from_table = !SHARED && trace.are_keys_awaited_in_table();
        Self {
            trace,
            locator,
            worker,
            tagging,
            condemned: trace.condemned(),
            followed: trace.followed(),
            finds_white: trace.scope.has_white(),
            wakes_from_table,
        }
    }

    pub fn visit_slots(&mut self, slots: impl IntoIterator<Item = Slot>) {
        slots.into_iter().for_each(|slot| self.reference(slot));
    }

    /// Stops early if, after `budget` objects, there is work for more than one.
    pub fn drain_alone(&mut self, budget: usize) -> Progress {
        let mut budget = budget;
        while self.run(budget) {
            if self.worker.stack.len >= MIN_SHARED_STACK {
                return Progress::WorthSharing;
            }
            budget = SHARING_INTERVAL;
        }
        Progress::Done
    }

    /// Works until all workers have run out. The `first` holds the work that there is so far.
    pub fn drain_shared(&mut self, work: &SharedWork<Vec<Item>>, first: bool) {
        let mut batch = if first { Some(Vec::new()) } else { work.take() };
        while let Some(items) = batch {
            self.worker.stack.extend(items);
            while self.run(SHARING_INTERVAL) {
                let stack = &mut self.worker.stack;
                if stack.len >= MIN_SHARED_STACK && work.is_wanted() {
                    // The older half is nearer the roots, so it leads to the most work.
                    work.offer(stack.take_oldest(stack.len / 2));
                }
            }
            work.finish();
            batch = work.take();
        }
    }

    /// Scans about `budget` objects. Returns whether there may be more.
    #[inline(never)]
    pub fn run(&mut self, mut budget: usize) -> bool {
        while budget > 0 {
            let Some(item) = self.worker.stack.pop() else { return false };
            let mut cost = 1;
            match item.task() {
                Task::Marked(object) if !self.is_usual(object) => self.keep(object),
                Task::Copied(object) if !self.is_usual(object) => {
                    self.scan(object, object.header())
                }
                Task::Slot(slot) if self.wakes_from_table => self.reference(slot),
                Task::Marked(_) | Task::Copied(_) | Task::Slot(_) => {
                    self.worker.stack.len += 1;
                    let (marks, tagging) = (self.locator.marks, self.tagging);
                    cost = inner_loop::run::<SHARED, TAGGED>(
                        self.worker,
                        marks,
                        tagging,
                        [self.condemned, self.followed],
                    );
                }
                Task::HardMarked(object) => self.keep(object),
                Task::HardSlot(slot) => self.reference(slot),
                Task::Piece(start) => {
                    self.scan_piece(start);
                    cost = BULK_COST;
                }
                Task::DirtyBlock(start) => {
                    self.scan_dirty_block(self.locator.space.block_of(start));
                    cost = BULK_COST;
                }
                Task::Roots(first) => {
                    self.move_roots(first);
                    cost = ROOTS_IN_BATCH * ROOT_COST;
                }
            }
            budget = budget.saturating_sub(cost);
        }
        true
    }

    /// Whether the inner loop takes `object`.
    #[inline(always)]
    fn is_usual(&self, object: Object) -> bool {
        let header = object.header();
        !self.wakes_from_table && !header.is_large() && header.short_bitmap().is_some()
    }

    /// Keeps what `pointer` points at, into or just past. Returns how far that has moved.
    #[inline]
    pub fn reach_around(&mut self, pointer: Address) -> usize {
        if self.locator.space.state_at(pointer - 1).has(BlockState::ENDS) {
            self.locator.bare_object_before(pointer).map(|object| self.reach(object));
        }
        self.locator.find(pointer).map_or(0, |it| self.reach(it).address() - it.address())
    }

    /// Keeps `object`, and returns where it is now.
    #[inline]
    pub fn reach(&mut self, object: Object) -> Object {
        let state = self.locator.space.state_at(object.address());
        if state.has(BlockState::EVACUATING) {
            return self.evacuate(object);
        }
        if state.has(self.condemned) && self.locator.marks.try_mark(object) {
            self.worker.stack.push(Item::marked(object));
        }
        object
    }

    #[inline(never)]
    fn move_roots(&mut self, first: usize) {
        let roots = &self.trace.movable_roots[first..];
        let batch = &roots[..roots.len().min(ROOTS_IN_BATCH)];
        // Outer frames are popped first, which tends to be the order of their objects.
        for &MovableRoot { slot, value, pointer } in batch {
            // Fetches that are asked for all at once are dropped.
            pointer.prefetch();
            slot.address().prefetch();
            self.locator.marks.prefetch(pointer);
            if let Some(object) = self.locator.find_exact(pointer)
                && self.tagging.target_if::<TAGGED>(value) == Some(object.address())
                && slot.address().get().is_multiple_of(WORD)
                && !self.locator.space.state_at(pointer).has(BlockState::ENDS)
            {
                // The root is like any field.
                self.worker.stack.push(Item::slot(slot));
            } else if let distance @ 1.. = self.reach_around(pointer) {
                slot.store_root(value.wrapping_add(distance));
            }
        }
    }

    /// Keeps the memory of an object that was marked where it is, and scans it.
    fn keep(&mut self, object: Object) {
        let (space, header) = (self.locator.space, self.wake_ephemerons(object));
        if !header.is_large() {
            let bytes = object.size_by(header);
            self.locator.marks.tables.mark_lines(object.start(), bytes);
            Tallies(&mut self.worker.tally).add_marked(space.block_of(object.start()), bytes);
            return self.scan(object, header);
        }
        let span = object.span();
        self.worker.large_bytes += object.size();
        if !self.locator.marks.are_concurrent() {
            space.clean_lines(&span);
        }
        let is_weak = matches!(header.kind(), Kind::Weak | Kind::Ephemeron);
        if header.is_bitmap() || is_weak || !object.scans_in_pieces() {
            self.scan(object, header);
        } else if header.layout().is_none_or(|layout| layout.has_references()) {
            let second = (object.address().get() + 1).next_multiple_of(PIECE_BYTES);
            let later = (second..span.end.get()).step_by(PIECE_BYTES).map(Address::new);
            self.worker.stack.extend(later.rev().chain([object.address()]).map(Item::piece));
        }
    }

    pub fn scan(&mut self, object: Object, header: Header) {
        match header.kind() {
            Kind::Weak | Kind::Ephemeron => self.list_weak(object, header),
            Kind::Array | Kind::Trailed => self.queue_slots(|slots| object.scan(header, slots)),
            _ if self.must_wait_for_pause(object) => {
                self.worker.deferred.push((object, object.span()))
            }
            _ => object.scan(header, self),
        }
    }

    fn list_weak(&mut self, weak: Object, header: Header) {
        // Scanning a dirty line passes over these slots.
        let value = (header.kind() == Kind::Ephemeron).then(|| weak.value());
        for slot in value.into_iter().chain([weak.key()]) {
            self.locator.space.anchor(self.tagging.pointee(slot.load()));
        }
        self.worker.weak.push(weak);
    }

    /// Sees to it that `slot` stays right when the block that `pointer` leads into is emptied.
    #[cold]
    fn list_referrer(&mut self, slot: Slot, pointer: Address) {
        let (space, slot) = (self.locator.space, slot.address());
        if !space.contains(slot) {
            space.anchor(pointer);
        } else if space.block_of(slot) != space.block_of(pointer - 1) {
            self.worker.referrers.push(Referrer { slot, pointer });
        }
    }

    #[inline(never)]
    fn scan_piece(&mut self, start: Address) {
        let end = Address::new((start.get() + 1).next_multiple_of(PIECE_BYTES));
        let object = self.locator.large.object_at(start).expect("a piece lies in its object");
        self.scan_within(object, start..end);
    }

    pub fn scan_within(&mut self, object: Object, span: Span) {
        if self.must_wait_for_pause(object) {
            let part = (object, if object.scans_in_pieces() { span } else { object.span() });
            let is_new = self.worker.deferred.last() != Some(&part);
            return self.worker.deferred.extend(is_new.then_some(part));
        }
        self.queue_slots(|slots| object.scan_within(&span, slots));
    }

    /// A trace function would find what it reads changing.
    #[inline]
    fn must_wait_for_pause(&self, object: Object) -> bool {
        self.locator.marks.are_concurrent()
            && object
                .header()
                .layout()
                .is_some_and(|it| it.prefix.trace.or(it.element.trace).is_some())
    }

    #[inline(never)]
    fn scan_dirty_block(&mut self, block: Block) {
        let locator @ Locator { space, large, marks } = self.locator;
        let span = space.span_of(block);
        space.prefetch_dirty_lines(block);
        self.queue_slots(|slots| {
            if space.state(block).has(BlockState::LARGE) {
                return large.objects_in(span.clone()).filter(|&it| marks.knows(it)).for_each(
                    |object| {
                        let own = object.span();
                        slots.scan_dirty(object, own.start.max(span.start)..own.end.min(span.end));
                    },
                );
            }
            space.take_dirty_runs(&span, |run| {
                for object in locator.old_objects_under(run.clone()) {
                    object.scan_within(&run, slots);
                }
            });
        });
    }

    /// Queues the slots that `scan` finds, to be followed in that order. Their objects are fetched
    /// side by side meanwhile, where following each at once would wait for one after another.
    #[inline(always)]
    fn queue_slots(&mut self, scan: impl FnOnce(&mut SlotQueue<'_, 't, 'a, SHARED, TAGGED>)) {
        let first = self.worker.stack.len;
        scan(&mut SlotQueue(self));
        self.worker.stack.reverse_from(first);
    }

    /// The object that the `word` in `slot` refers to, if this collection must reach it to keep it.
    #[inline(always)]
    fn condemned_target(&mut self, slot: Slot, word: usize) -> Option<Object> {
        let address = self.tagging.target_if::<TAGGED>(word)?;
        let state =
            Some(self.locator.marks.tables.state_at(address)).filter(|it| it.has(self.followed))?;
        if state.has(BlockState::LEAVING) {
            self.list_referrer(slot, address);
        }
        let marks = &self.locator.marks;
        // SAFETY: a reference into the heap points at the start of an object.
        let object = unsafe { Object::of_class(address, state.class()) };
        if self.finds_white && !state.has(BlockState::UNMARKED) && marks.is_white(object) {
            marks.mark(object);
            self.worker.greys.push(object);
        }
        state.has(self.condemned).then_some(object)
    }

    /// The same for a `pointer` into an object. Returns whether that may be condemned.
    #[inline]
    fn may_be_condemned(&mut self, pointer: Address) -> bool {
        let state = self.locator.space.state_at(pointer - 1);
        if self.finds_white && state.has(self.followed) && !state.has(BlockState::UNMARKED) {
            self.worker.old_roots.push(pointer);
        }
        state.has(self.condemned)
    }
}

impl<const SHARED: bool, const TAGGED: bool> SlotVisitor for Tracer<'_, '_, SHARED, TAGGED> {
    #[inline]
    fn reference(&mut self, slot: Slot) {
        let word = slot.load();
        if let Some(object) = self.condemned_target(slot, word)
            && let now = self.reach(object)
            && now != object
        {
            slot.store(word.wrapping_add(now.address() - object.address()));
        }
    }

    fn interior(&mut self, slot: Slot) {
        let word = slot.load();
        let pointer = self.tagging.pointee(word);
        if self.locator.space.state_at(pointer - 1).has(BlockState::LEAVING) {
            self.list_referrer(slot, pointer);
        }
        if self.may_be_condemned(pointer)
            && let distance @ 1.. = self.reach_around(pointer)
        {
            slot.store(word.wrapping_add(distance));
        }
    }

    fn ambiguous(&mut self, slot: Slot) {
        let pointer = self.tagging.pointee(slot.load());
        self.locator.space.anchor(pointer);
        if self.may_be_condemned(pointer) {
            self.reach_around(pointer);
        }
    }
}

struct SlotQueue<'q, 't, 'a, const SHARED: bool, const TAGGED: bool>(
    &'q mut Tracer<'t, 'a, SHARED, TAGGED>,
);

impl<const SHARED: bool, const TAGGED: bool> SlotQueue<'_, '_, '_, SHARED, TAGGED> {
    /// Scans the dirty lines of a large `object` that lie `within`.
    fn scan_dirty(&mut self, object: Object, within: Span) {
        let space = self.0.locator.space;
        if object.scans_in_pieces() {
            return space.take_dirty_runs(&within, |run| object.scan_within(&run, self));
        }
        let mut dirty = false;
        space.take_dirty_runs(&within, |_| dirty = true);
        if dirty {
            // Its other dirty blocks then find nothing to do.
            space.clean_lines(&object.span());
            object.scan(object.header(), self);
        }
    }
}

impl<const SHARED: bool, const TAGGED: bool> SlotVisitor for SlotQueue<'_, '_, '_, SHARED, TAGGED> {
    #[inline(always)]
    fn reference(&mut self, slot: Slot) {
        let Some(object) = self.0.condemned_target(slot, slot.load()) else { return };
        let marks = &self.0.locator.marks;
        let is_evacuating = marks.tables.state_at(object.address()).has(BlockState::EVACUATING);
        if is_evacuating || marks.try_mark(object) {
            object.start().prefetch();
            self.0.worker.stack.push(if is_evacuating {
                Item::slot(slot)
            } else {
                Item::marked(object)
            });
        }
    }

    fn interior(&mut self, slot: Slot) {
        self.0.interior(slot);
    }

    fn ambiguous(&mut self, slot: Slot) {
        self.0.ambiguous(slot);
    }
}
