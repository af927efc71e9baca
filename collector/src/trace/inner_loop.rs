//! Marks, evacuates and scans the usual objects: small ones whose header or class says where
//! their references are. It calls nothing, so that its state stays in registers, and leaves all else to
//! the [`Tracer`](super::tracer::Tracer).

use super::evacuate::{Bumps, forward, forward_bare, is_left_in_place, redirection};
use super::item::{Item, Task};
use super::worker::{Tallies, Worker};
use crate::address::{Address, Slot, Span, WORD, length};
use crate::object::forwarding::{Claim, settle, try_claim};
use crate::object::{Header, Object};
use crate::space::{BlockState, Fate, LINE_BYTES, Marks};
use crate::tagging::Tagging;

/// A run ends once it has taken this many items.
const RUN_ITEMS: usize = 128;
/// Marked objects are taken off the stack this many at a time, and scanned oldest first. What the
/// first refers to then has time to reach the cache while the others are scanned. Copies are in
/// the cache already, and are taken one by one, which keeps each structure together.
const WAVE: usize = 8;
/// Each item pushes at most one more for each bit of a bitmap.
const MOST_PUSHED: usize = (RUN_ITEMS + WAVE) * u64::BITS as usize;

struct InnerLoop<'a, const SHARED: bool, const TAGGED: bool> {
    marks: Marks<'a>,
    tagging: Tagging,
    condemned: BlockState,
    /// More than those while the old objects are being marked.
    followed: BlockState,
    /// The references into these must be listed.
    watched: BlockState,
    stack: &'a mut [Item],
    len: usize,
    tallies: Tallies<'a>,
    /// Where copies go: those with a header, and the others.
    free: Span,
    bumps: &'a mut Bumps,
    objects_moved: u64,
}

/// Works on the top of the worker's stack until it meets an unusual item. Returns how many it took.
#[inline(always)]
pub(super) fn run<const SHARED: bool, const TAGGED: bool>(
    worker: &mut Worker,
    marks: Marks,
    tagging: Tagging,
    blocks: [BlockState; 2],
) -> usize {
    if marks.have_one_color() && blocks[0] == blocks[1] {
        run_as::<SHARED, TAGGED, false>(worker, marks, tagging, blocks)
    } else {
        run_as::<SHARED, TAGGED, true>(worker, marks, tagging, blocks)
    }
}

/// Compiled apart for the time when old objects are being marked, so that no other pays for that.
#[inline(never)]
fn run_as<const SHARED: bool, const TAGGED: bool, const IS_MARKING: bool>(
    worker: &mut Worker,
    marks: Marks,
    tagging: Tagging,
    [condemned, followed]: [BlockState; 2],
) -> usize {
    let (marks, followed) =
        if IS_MARKING { (marks, followed) } else { (marks.of_one_color(), condemned) };
    let mut state = InnerLoop::<SHARED, TAGGED> {
        marks,
        tagging,
        condemned,
        followed,
        watched: if IS_MARKING { BlockState::LEAVING } else { BlockState::UNUSED },
        len: worker.stack.len,
        stack: worker.stack.with_room_for(MOST_PUSHED),
        tallies: Tallies(&mut worker.tally),
        free: worker.evacuator.free().clone(),
        bumps: &mut worker.evacuator.bumps,
        objects_moved: worker.objects_moved,
    };
    let mut taken = 0;
    while taken < RUN_ITEMS
        && let Some(items) = state.step()
    {
        taken += items;
    }
    let InnerLoop { free, objects_moved, len, .. } = state;
    worker.evacuator.free().start = free.start;
    worker.objects_moved = objects_moved;
    worker.stack.len = len;
    taken
}

impl<const SHARED: bool, const TAGGED: bool> InnerLoop<'_, SHARED, TAGGED> {
    /// Does the top items, if they are usual. Returns how many.
    #[inline(always)]
    fn step(&mut self) -> Option<usize> {
        let (first, bitmap) = match self.top()? {
            Task::Marked(object) => return Some(self.wave(object)),
            Task::Copied(object) if object.is_bare() => {
                self.len -= 1;
                self.scan_bare(object);
                return Some(1);
            }
            Task::Copied(object) => (object.address(), object.header().short_bitmap()?),
            Task::Slot(slot) => (slot.address(), 1),
            _ => return None,
        };
        self.len -= 1;
        self.scan(first, bitmap);
        Some(1)
    }

    #[inline(always)]
    fn top(&self) -> Option<Task> {
        self.stack.get(self.len.wrapping_sub(1))?.common_task()
    }

    #[inline(always)]
    fn wave(&mut self, top: Object) -> usize {
        let (mut wave, mut count) = ([top; WAVE], 0);
        while count < WAVE
            && let Some(Task::Marked(object)) = self.top()
        {
            wave[count] = object;
            count += 1;
            self.len -= 1;
        }
        for &object in wave[..count].iter().rev() {
            let tables = self.marks.tables;
            if object.is_bare() {
                match object.class().words() {
                    2 => self.keep_bare(object, 2 * WORD),
                    3 => self.keep_bare(object, 3 * WORD),
                    _ => self.keep_bare(object, 4 * WORD),
                }
                self.scan_bare(object);
                continue;
            }
            let header = object.header();
            match header.short_bitmap().filter(|_| !header.is_large()) {
                Some(bitmap) => {
                    let start = object.address() - WORD;
                    tables.mark_lines(start, header.bytes());
                    self.tallies.add_marked(tables.block_of(start), header.bytes());
                    self.scan(object.address(), bitmap);
                }
                None => self.push(Item::hard_marked(object)),
            }
        }
        count
    }

    #[inline(always)]
    fn keep_bare(&mut self, object: Object, bytes: usize) {
        let (start, tables) = (object.address(), self.marks.tables);
        // Only an object whose size does not divide a line's can lie in two.
        if LINE_BYTES.is_multiple_of(bytes) {
            tables.mark_line(start)
        } else {
            tables.mark_end_lines(start, bytes)
        }
        self.tallies.add_marked(tables.block_of(start), bytes);
    }

    #[inline(always)]
    fn scan(&mut self, first: Address, mut bitmap: u64) {
        while bitmap != 0 {
            // SAFETY: the bitmap describes the words from `first` on.
            self.follow(unsafe { Slot::new(first + bitmap.trailing_zeros() as usize * WORD) });
            bitmap &= bitmap - 1;
        }
    }

    #[inline(always)]
    fn scan_bare(&mut self, object: Object) {
        // The last bit of a class stands for no word.
        let mut bits = u32::from(object.class().0);
        while let rest @ 1.. = bits & bits.wrapping_sub(1) {
            self.follow(object.slot(bits.trailing_zeros() as usize));
            bits = rest;
        }
    }

    #[inline(always)]
    fn follow(&mut self, slot: Slot) {
        let word = slot.load();
        let Some(address) = self.tagging.target_if::<TAGGED>(word) else { return };
        let state = self.marks.tables.state_at(address);
        if !state.has(self.followed) {
            return;
        }
        if state.has(self.watched) {
            return self.push(Item::hard_slot(slot));
        }
        // SAFETY: a reference into the heap points at the start of an object.
        let object = unsafe { Object::of_class(address, state.class()) };
        if self.followed != self.condemned && !state.has(BlockState::UNMARKED) {
            if self.marks.is_white(object) {
                return self.push(Item::hard_slot(slot));
            } else if !state.has(self.condemned) {
                return;
            }
        }
        let now = match (state.has(BlockState::EVACUATING), state.class().is_bare()) {
            (false, true) => return self.mark(object, address),
            (false, false) => return self.mark(object, address - WORD),
            (true, true) => self.evacuate_bare(object, state),
            (true, false) => self.evacuate(object, state),
        };
        match now {
            Some(now) => slot.store(word.wrapping_add(now.address() - address)),
            None => self.push(Item::hard_slot(slot)),
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Object, start: Address) {
        if self.marks.try_mark_at(start) {
            start.prefetch();
            self.push(Item::marked(object));
        }
    }

    /// Where `object` is now, or `None` if it takes more than a copy into the current hole.
    #[inline(always)]
    fn evacuate(&mut self, object: Object, state: BlockState) -> Option<Object> {
        if !state.has(BlockState::UNMARKED) {
            if self.marks.is_marked(object) {
                return Some(object);
            } else if state.has(BlockState::HELD) {
                return None;
            }
        }
        let room = length(&self.free);
        let is_easy = |header: Header| header.copies_plainly() && header.bytes() <= room;
        let header = match try_claim::<SHARED>(object.header_word(), is_easy)? {
            Claim::Won(header) => header,
            Claim::Moved(offset) => return Some(redirection(self.marks.tables, offset)),
        };
        if SHARED && is_left_in_place(self.marks, object) {
            settle(object.header_word(), header);
            return Some(object);
        }
        // SAFETY: the room is this worker's own, and as long as the object.
        let copy = unsafe { object.copy_to(self.free.start, header.bytes(), header) };
        self.free.start = self.free.start + header.bytes();
        forward(self.marks, object, header, copy, &mut self.tallies);
        self.objects_moved += 1;
        if !header.is_leaf() {
            self.push(Item::copied(copy));
        }
        Some(copy)
    }

    /// The same for a bare object.
    #[inline(always)]
    fn evacuate_bare(&mut self, object: Object, state: BlockState) -> Option<Object> {
        let class = state.class();
        let free = &mut self.bumps.of(class).free;
        if state.has(BlockState::HELD | BlockState::HASHED) || length(free) < class.bytes() {
            return None;
        }
        match self.marks.try_claim::<SHARED>(object) {
            Fate::At(now) => return Some(now),
            Fate::Pending => return None,
            Fate::Claimed => {}
        }
        // SAFETY: the room is this worker's own, in a block of that class.
        let copy = unsafe { object.copy_bare_to(free.start, class) };
        free.start = free.start + class.bytes();
        forward_bare(self.marks, object, copy, &mut self.tallies);
        self.objects_moved += 1;
        if !class.0.is_power_of_two() {
            self.push(Item::copied(copy));
        }
        Some(copy)
    }

    #[inline(always)]
    fn push(&mut self, item: Item) {
        self.stack[self.len] = item;
        self.len += 1;
    }
}
