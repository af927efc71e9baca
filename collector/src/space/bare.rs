//! Blocks of bare objects, which lie at multiples of their size from the block's start.
//!
//! The first place in each hole stays empty. The barrier and the tracer look at the byte before a
//! reference, which must be in the object's own block, and young if the object is.

use std::sync::atomic::Ordering::Relaxed;

use super::{BLOCK_BYTES, BlockState, Locator, Space};
use crate::address::{Address, Span};
use crate::object::{Class, Object};

/// The place of `class` that the byte at `offset` in its block lies in.
#[inline(always)]
fn place_around(offset: usize, class: Class) -> usize {
    // Each arm divides by a constant.
    match class.words() {
        2 => offset / 16 * 16,
        3 => offset / 24 * 24,
        _ => offset / 32 * 32,
    }
}

impl Space {
    /// The part of `hole` that objects of `class` may take.
    #[inline]
    pub fn places_in(&self, hole: Span, class: Class) -> Span {
        if !class.is_bare() {
            return hole;
        }
        let offset = self.offset(hole.start) % BLOCK_BYTES;
        hole.start - offset + place_around(offset, class) + class.bytes()..hole.end
    }

    /// Zeroes the whole lines of `window`, each of whose places then counts as a young object.
    #[inline]
    pub fn open_bare_window(&self, window: &Span) {
        self.zero(window);
        self.starts[self.lines_of(window).indices()].iter().for_each(|it| it.store(1, Relaxed));
    }

    /// Whether `pointer` lies just past a place for a bare object. It may be any word at all.
    #[inline]
    pub fn is_bare_end(&self, pointer: Address) -> bool {
        let class = self.state_at(pointer - 1).class();
        let offset = self.offset(pointer - 1) % BLOCK_BYTES + 1;
        class.is_bare() && place_around(offset, class) == offset
    }
}

impl Locator<'_> {
    /// The bare object that `byte` belongs to. `state` is that of its block.
    #[inline]
    pub(super) fn bare_object_at(&self, byte: Address, state: BlockState) -> Option<Object> {
        let (space, class) = (self.space, state.class());
        let offset = space.offset(byte) % BLOCK_BYTES;
        let place = place_around(offset, class);
        if place == 0 || place + class.bytes() > BLOCK_BYTES {
            return None;
        }
        let start = byte - offset + place;
        // SAFETY: it is returned only if a mark, or zeroed lines, show that it is there.
        let object = unsafe { Object::of_class(start, class) };
        let is_open = |byte| space.starts[space.line_of(byte).index()].load(Relaxed) != 0;
        let is_young =
            state.has(BlockState::YOUNG) && is_open(start) && is_open(start + class.bytes() - 1);
        (is_young || self.marks.knows(object)).then_some(object)
    }

    /// As [`find`](Self::find), and quicker, for a `pointer` that is known to have an object.
    #[inline(always)]
    pub fn find_exact(&self, pointer: Address) -> Option<Object> {
        let state = self.marks.tables.state_at(pointer - 1);
        let offset = self.marks.tables.offset(pointer) % BLOCK_BYTES;
        if !state.class().is_bare() || state.has(BlockState::ENDS) || offset == 0 {
            return self.find(pointer);
        }
        let start = pointer - offset + place_around(offset, state.class());
        // SAFETY: no reference points just past an object of this block.
        Some(unsafe { Object::of_class(start, state.class()) })
    }

    /// The bare object that `pointer` points just past, where it may also point at the next.
    #[inline]
    pub fn bare_object_before(&self, pointer: Address) -> Option<Object> {
        let find = || self.bare_object_at(pointer - 1, self.space.state_at(pointer - 1));
        self.space.is_bare_end(pointer).then(find)?
    }
}
