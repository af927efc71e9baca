//! Finds the object around an address.
//!
//! Old objects are found by their marks. Young ones have none, but lie end to end in windows that
//! close with a zero word. The start of each window is recorded, and stepping from there records
//! every few objects passed, so all searches together cost one pass over the nursery, and a few
//! steps each.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    BLOCK_BYTES, Block, BlockState, LINE_BYTES, LargeObjects, Line, LineState, Marks, Space,
};
use crate::address::{Address, Span, WORD};
use crate::object::{Header, MAX_SMALL_BYTES, Object};

/// Recording a start costs as much as two steps.
const STEPS_PER_RECORD: usize = 8;
const STEPPING_LOOKAHEAD: usize = 1024;

impl Space {
    /// Records that a header, or the zero that closes a window, is at `start`. Workers may lose
    /// each other's bits, which costs only time: those set before the pause are in every value.
    #[inline]
    pub fn record_young_start(&self, start: Address) {
        let offset = self.offset(start);
        let starts = &self.starts[self.line_of(start).index()];
        starts.store(starts.load(Relaxed) | 1 << (offset % LINE_BYTES / WORD), Relaxed);
    }

    /// Forgets the starts in a block that a mutator is about to allocate in.
    pub fn clear_young_starts(&self, block: Block) {
        self.starts.fill(self.lines_of(&self.span_of(block)).indices(), 0);
    }

    /// The last recorded start at or before `byte`, in its block.
    #[inline]
    fn young_start_before(&self, byte: Address) -> Option<Address> {
        let offset = self.offset(byte);
        let mut line = self.line_of(byte);
        let mut starts =
            self.starts[line.index()].load(Relaxed) & u16::MAX >> (15 - offset % LINE_BYTES / WORD);
        while starts == 0 {
            line = line.previous_in_block()?;
            starts = self.starts[line.index()].load(Relaxed);
        }
        Some(self.start_of(line) + starts.ilog2() as usize * WORD)
    }

    #[inline]
    fn young_object_at(&self, byte: Address) -> Option<Object> {
        let (mut start, mut steps) = (self.young_start_before(byte)?, 0);
        loop {
            let bytes = young_header(start).1.bytes();
            if bytes == 0 {
                return None;
            }
            // Within a run of one size, a step need not wait for the header before it.
            loop {
                if start + bytes > byte {
                    let (object, header) = young_header(start);
                    return (header != Header::FILLER).then_some(object);
                }
                start = start + bytes;
                (start + STEPPING_LOOKAHEAD).prefetch();
                steps += 1;
                if steps % STEPS_PER_RECORD == 0 {
                    self.record_young_start(start);
                }
                if young_header(start).1.bytes() != bytes {
                    break;
                }
            }
        }
    }
}

/// Finds objects during a pause, or old ones beside the program.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'a> {
    pub space: &'a Space,
    pub large: &'a LargeObjects,
    pub marks: Marks<'a>,
}

impl Locator<'_> {
    /// The object that `pointer` points at, into, or just past. It may be any word at all.
    /// Between two bare objects, it finds the second.
    #[inline]
    pub fn find(&self, pointer: Address) -> Option<Object> {
        // The byte before is in the object in all three cases, since the header counts.
        let byte = pointer - 1;
        let mut state = self.space.state_at(byte);
        if self.marks.are_concurrent() {
            state = state.settled();
        }
        if state.class().is_bare() {
            let at = self.bare_object_at(pointer, state);
            return at.or_else(|| self.bare_object_at(byte, state));
        }
        if state.has(BlockState::LARGE) {
            return self.large.object_at(byte);
        }
        if state.has(BlockState::SMALL)
            && !state.has(BlockState::UNMARKED)
            // Otherwise the header's place could be before the heap.
            && pointer.get().is_multiple_of(WORD)
            && let Some(object) = self.marks.object_at(pointer)
        {
            return Some(object);
        }
        if state.has(BlockState::YOUNG)
            && let Some(object) = self.space.young_object_at(byte)
        {
            return Some(object);
        }
        if state.has(BlockState::SMALL) { self.old_object_at(byte) } else { None }
    }

    /// The old or aged small object that `byte` belongs to.
    #[inline]
    pub fn old_object_at(&self, byte: Address) -> Option<Object> {
        let state = self.space.state_at(byte);
        let may_have_aged = state.has(BlockState::YOUNG) && !state.has(BlockState::UNMARKED);
        if self.space.is_young(byte) && !may_have_aged {
            return None;
        }
        if state.class().is_bare() {
            return self.bare_object_at(byte, state.without(BlockState::YOUNG));
        }
        let block = self.space.span_of(self.space.block_of(byte));
        let earliest = block.start.max(byte - MAX_SMALL_BYTES);
        let object = self.marks.objects_in(earliest..byte + 1).next_back()?;
        object.span().contains(&byte).then_some(object)
    }

    /// The old objects that lie in or reach into a `run` of old lines in a block.
    #[inline]
    pub fn old_objects_under(&self, run: Span) -> impl Iterator<Item = Object> {
        let straddler = self.old_object_at(run.start).filter(|it| it.start() < run.start);
        straddler.into_iter().chain(self.marks.objects_in(run))
    }

    /// Calls `visit` on every old or young object in `block`, reachable or not.
    pub fn for_each_object(&self, block: Block, mut visit: impl FnMut(Object)) {
        let (span, state) = (self.space.span_of(block), self.space.state(block));
        if state.class().is_bare() {
            let places = (0..BLOCK_BYTES).step_by(state.class().bytes());
            return places
                .filter_map(|at| self.bare_object_at(span.start + at, state))
                .for_each(visit);
        }
        for line in self.space.lines_of(&span) {
            let start = self.space.start_of(line);
            let is_young = self.space.line_is(line, LineState::Young);
            if !is_young || state.has(BlockState::YOUNG) {
                self.marks.objects_in(start..start + LINE_BYTES).for_each(&mut visit);
            }
            if is_young && state.has(BlockState::YOUNG) {
                self.for_each_young_object(line, &mut visit);
            }
        }
    }

    fn for_each_young_object(&self, line: Line, visit: &mut impl FnMut(Object)) {
        let mut seen = 0_u16;
        // Each object records where the next one starts, in this line or a later one.
        while let pending @ 1.. = self.space.starts[line.index()].load(Relaxed) & !seen {
            let word = pending.trailing_zeros() as usize;
            seen |= 1 << word;
            let start = self.space.start_of(line) + word * WORD;
            let (object, header) = young_header(start);
            if header.words() != 0 && self.space.fits_block(start, header.bytes()) {
                self.space.record_young_start(start + header.bytes());
            }
            if header != Header(0) && header != Header::FILLER {
                visit(object);
            }
        }
    }
}

/// What is at `start`, a recorded start or the end of a young object.
#[inline]
pub(super) fn young_header(start: Address) -> (Object, Header) {
    // SAFETY: a header, a filler or a zero is there, and callers look before they use more.
    let object = unsafe { Object::at(start + WORD) };
    (object, object.header())
}
