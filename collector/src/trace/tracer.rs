//! One worker's tracing loop: depth first, from a private stack.

use super::Trace;
use super::evacuate::Evacuator;
use super::item::{Item, PIECE_BYTES, Task};
use super::roots::MovableRoot;
use super::work::SharedWork;
use crate::address::{Address, Slot, Span};
use crate::object::{Header, Kind, Object, SlotVisitor};
use crate::space::{Block, BlockState, Locator};
use crate::tagging::Tagging;

/// Items between looks at whether another worker is idle.
const SHARING_INTERVAL: usize = 128;
/// A stack shorter than this, as when tracing a list, has nothing worth sharing.
const MIN_SHARED_STACK: usize = 4;
/// What scanning a piece or a dirty block counts for, in objects.
const BULK_COST: usize = 64;

/// What a worker keeps between the phases of a collection, and reuses in the next.
#[derive(Default)]
pub(crate) struct Worker {
    pub(super) stack: Vec<Item>,
    pub(super) movable_roots: Vec<MovableRoot>,
    /// Weak references and ephemerons that have been reached, and whose keys are not judged yet.
    pub(super) weak: Vec<Object>,
    pub(super) evacuator: Evacuator,
    /// For each block, the bytes that this worker marked there and those that it copied out.
    pub tally: Vec<Tally>,
    pub large_bytes: usize,
    pub objects_moved: u64,
    pub frames: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub marked: u16,
    pub copied_out: u16,
}

impl Worker {
    pub(super) fn take_roots_of(&mut self, other: &mut Self) {
        self.stack.append(&mut other.stack);
        self.movable_roots.append(&mut other.movable_roots);
    }

    /// Frees what an unusually big collection made it grow.
    pub fn shrink(&mut self) {
        const KEPT: usize = 1 << 15;
        self.stack.shrink_to(KEPT);
        self.movable_roots.shrink_to(KEPT);
        self.weak.shrink_to(KEPT);
    }
}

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
}

impl<'t, 'a, const SHARED: bool, const TAGGED: bool> Tracer<'t, 'a, SHARED, TAGGED> {
    pub fn new(trace: &'t Trace<'a>, worker: &'t mut Worker) -> Self {
        let Trace { locator, tagging, .. } = *trace;
        Self { trace, locator, worker, tagging, condemned: trace.condemned() }
    }

    pub fn move_roots(&mut self) {
        while let Some(MovableRoot { slot, value, object }) = self.worker.movable_roots.pop() {
            slot.store(value.wrapping_add(self.reach(object).address() - object.address()));
        }
    }

    pub fn visit_slots(&mut self, slots: impl IntoIterator<Item = Slot>) {
        slots.into_iter().for_each(|slot| self.reference(slot));
    }

    /// Stops early if, after `budget` objects, there is work for more than one.
    pub fn drain_alone(&mut self, budget: usize) -> Progress {
        let mut budget = budget;
        while self.run(budget) {
            if self.worker.stack.len() >= MIN_SHARED_STACK {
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
                if stack.len() >= MIN_SHARED_STACK && work.is_wanted() {
                    // The older half is nearer the roots, so it leads to the most work.
                    work.offer(stack.drain(..stack.len() / 2).collect());
                }
            }
            work.finish();
            batch = work.take();
        }
    }

    /// Scans about `budget` objects. Returns whether there may be more.
    #[inline(never)]
    fn run(&mut self, mut budget: usize) -> bool {
        while budget > 0 {
            let Some(item) = self.worker.stack.pop() else { return false };
            budget -= 1;
            let (object, header) = match item.task() {
                Task::Marked(object) => {
                    let header = object.header();
                    if header.is_large() || header.has(Header::AWAITED) {
                        self.keep_unusual(object);
                        continue;
                    }
                    self.keep_small(object, header);
                    (object, header)
                }
                Task::Copied(object) => (object, object.header()),
                Task::Piece(start) => {
                    self.scan_piece(start);
                    budget = budget.saturating_sub(BULK_COST);
                    continue;
                }
                Task::DirtyBlock(start) => {
                    self.scan_dirty_block(self.locator.space.block_of(start));
                    budget = budget.saturating_sub(BULK_COST);
                    continue;
                }
            };
            if header.is_bitmap() {
                object.scan(header, self);
            } else {
                self.scan_any(object, header);
            }
        }
        true
    }

    /// Keeps `object`, and returns where it is now.
    #[inline(always)]
    pub fn reach(&mut self, object: Object) -> Object {
        self.reach_in(self.locator.space.state_at(object.address()), object)
    }

    #[inline(always)]
    fn reach_in(&mut self, state: BlockState, object: Object) -> Object {
        if state.has(BlockState::EVACUATING) {
            return self.evacuate(object, state);
        }
        if state.has(self.condemned) && self.locator.marks.try_mark(object) {
            self.worker.stack.push(Item::marked(object));
        }
        object
    }

    #[inline(always)]
    fn keep_small(&mut self, object: Object, header: Header) {
        let space = self.locator.space;
        space.mark_lines(object.start(), header.bytes());
        let marked = &mut self.worker.tally[space.block_of(object.start()).index()].marked;
        *marked = marked.wrapping_add(header.bytes() as u16);
    }

    #[inline(never)]
    fn keep_unusual(&mut self, object: Object) {
        let header = self.wake_ephemerons(object);
        if !header.is_large() {
            self.keep_small(object, header);
            return self.scan_any(object, header);
        }
        let span = object.span();
        self.worker.large_bytes += object.size();
        self.locator.space.clean_lines(&span);
        if header.is_bitmap() || !object.scans_in_pieces() {
            self.scan_any(object, header);
        } else if header.layout().is_none_or(|layout| layout.has_references()) {
            let second = (object.address().get() + 1).next_multiple_of(PIECE_BYTES);
            let later = (second..span.end.get()).step_by(PIECE_BYTES).map(Address::new);
            self.worker.stack.extend(later.rev().chain([object.address()]).map(Item::piece));
        }
    }

    #[inline(never)]
    fn scan_any(&mut self, object: Object, header: Header) {
        match header.kind() {
            Kind::Weak | Kind::Ephemeron => self.worker.weak.push(object),
            _ => object.scan(header, self),
        }
    }

    #[inline(never)]
    fn scan_piece(&mut self, start: Address) {
        let end = Address::new((start.get() + 1).next_multiple_of(PIECE_BYTES));
        let object = self.locator.large.object_at(start).expect("a piece lies in its object");
        object.scan_within(&(start..end), self);
    }

    #[inline(never)]
    fn scan_dirty_block(&mut self, block: Block) {
        let Locator { space, large, marks } = self.locator;
        if space.state(block).has(BlockState::LARGE) {
            return large.objects_in(space.span_of(block)).for_each(|object| {
                let (object_span, block_span) = (object.span(), space.span_of(block));
                let within =
                    object_span.start.max(block_span.start)..object_span.end.min(block_span.end);
                self.scan_dirty_large(object, within);
            });
        }
        let locator = self.locator;
        space.take_dirty_runs(&space.span_of(block), |run| {
            let straddler = locator.old_object_at(run.start).filter(|it| it.start() < run.start);
            for object in straddler.into_iter().chain(marks.objects_in(run.clone())) {
                object.scan_within(&run, self);
            }
        });
    }

    fn scan_dirty_large(&mut self, object: Object, within: Span) {
        let space = self.locator.space;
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

impl<const SHARED: bool, const TAGGED: bool> SlotVisitor for Tracer<'_, '_, SHARED, TAGGED> {
    #[inline(always)]
    fn reference(&mut self, slot: Slot) {
        let word = slot.load();
        let target = if TAGGED { self.tagging.target(word) } else { Some(Address::new(word)) };
        let Some(address) = target else { return };
        let state = self.locator.space.state_at(address);
        if !state.has(self.condemned) {
            return;
        }
        // SAFETY: a reference into the heap points at the start of an object.
        let object = unsafe { Object::at(address) };
        let now = self.reach_in(state, object);
        if state.has(BlockState::EVACUATING) {
            slot.store(word.wrapping_add(now.address() - address));
        }
    }

    fn interior(&mut self, slot: Slot) {
        let word = slot.load();
        let pointer = self.tagging.pointee(word);
        if self.locator.space.state_at(pointer - 1).has(self.condemned)
            && let Some(object) = self.locator.find(pointer)
        {
            slot.store(word.wrapping_add(self.reach(object).address() - object.address()));
        }
    }
}
