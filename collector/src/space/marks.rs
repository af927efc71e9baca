//! Mark bytes: one for each 16 bytes of heap, set where a live object starts.
//!
//! A byte holds a color, and which of its two words is the start. Marks are sticky: an object
//! that bears the current color is old. Each full collection takes a new color, which unmarks the
//! whole heap at no cost and leaves the old marks readable for finding where objects start.
//!
//! Bytes, not bits, so that workers mark with plain stores. Two that race both scan the object,
//! so scanning must be safe to repeat. The accesses are relaxed, except for a copy's mark: another
//! worker may find the copy by that alone, and must then see its header.
//!
//! A bare object has no header to [claim](crate::object::forwarding), so workers claim its mark, and
//! leave its new place in its first word.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{BLOCK_BYTES, Block, Space, Tables};
use crate::address::{Address, Span, WORD};
use crate::object::Object;
use crate::sync::RawAtomic;

pub(super) const GRANULE_SHIFT: u32 = 4;
const GRANULES_IN_BLOCK: usize = BLOCK_BYTES >> GRANULE_SHIFT;

/// The color of the objects that have survived a collection and are still young.
const AGED: u8 = 252;
const CLAIMED: u8 = 254;
const FORWARDED: u8 = 255;

/// What has become of a bare object in a block that is being evacuated.
pub(crate) enum Fate {
    /// It has moved, or stays.
    At(Object),
    /// The caller decides, and must then mark it or [forward](Marks::forward) it.
    Claimed,
    /// Another worker is deciding.
    Pending,
}

/// An even number from 2 to 248.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Color(u8);

impl Color {
    pub const FIRST: Self = Self(2);
    const COUNT: u8 = 124;

    /// It is never zero.
    pub fn to_byte(self) -> u8 {
        self.0
    }

    pub fn from_byte(byte: u8) -> Option<Self> {
        (byte != 0).then_some(Self(byte))
    }

    pub fn next(self) -> Self {
        Self(self.0 % (2 * Self::COUNT) + 2)
    }

    /// Whether stale marks must be erased now, before their colors come round again.
    pub fn is_due_for_erasing(self) -> bool {
        (self.0 / 2).is_multiple_of(Self::COUNT / 2)
    }
}

/// The mark table, as one collection reads it.
#[derive(Clone, Copy)]
pub(crate) struct Marks<'a> {
    pub tables: Tables<'a>,
    color: Color,
    /// The color of the objects that were old when the collection began.
    old: Color,
    /// An object counts as marked if it has either of these colors, or else if it has neither.
    tested: [u8; 2],
    is_test_inverted: bool,
}

impl Space {
    /// For a minor collection, to which every old object is marked. The colors differ while the
    /// old objects are being marked beside the program.
    pub fn marks(&self, old: Color, color: Color) -> Marks<'_> {
        Marks {
            tables: self.tables(),
            color,
            old,
            tested: [old.0, color.0],
            is_test_inverted: false,
        }
    }

    /// For marking beside the program. That passes over young objects, and lists the lines that it
    /// keeps in a table of its own.
    pub fn concurrent_marks(&self, old: Color, color: Color) -> Marks<'_> {
        let tables = self.tables().keeping_lines_in(&self.live_lines);
        Marks { tables, color, old, tested: [old.0; 2], is_test_inverted: true }
    }

    /// Zeroes the marks in `block` that are not those of old objects, once `current` is from [`marks`](Self::marks).
    pub fn erase_stale_marks(&self, block: Block, current: Marks) {
        let first = block.index() * GRANULES_IN_BLOCK;
        let marks: [u8; GRANULES_IN_BLOCK] = self.marks.read(first);
        let kept = marks.map(|mark| if current.counts_as_marked(mark) { mark } else { 0 });
        // Writing an untouched page would make it resident.
        if kept != marks {
            self.marks.write(first, kept);
        }
    }

    /// Takes back the marks of color `from` in the `span` of a block, or of a large object's header.
    pub fn recolor(&self, span: &Span, from: Color, to: Color) {
        let granules = self.offset(span.start) >> GRANULE_SHIFT
            ..self.offset(span.end).div_ceil(1 << GRANULE_SHIFT);
        for mark in self.marks[granules].iter().filter(|mark| mark.load(Relaxed) & !1 == from.0) {
            mark.store(to.0 | mark.load(Relaxed) & 1, Relaxed);
        }
    }

    pub(super) fn erase_mark(&self, object: Object) {
        self.marks[self.offset(object.start()) >> GRANULE_SHIFT].store(0, Relaxed);
    }
}

impl Marks<'_> {
    /// For a full collection that takes a new `color`.
    pub fn for_full_collection(self, color: Color) -> Self {
        Self { color, tested: [color.0; 2], ..self }
    }

    /// The same for marks of one color, but aged objects count as marked too.
    pub fn keeping_aged(self) -> Self {
        Self { tested: [self.color.0, AGED], ..self }
    }

    /// The same, but the objects of the older color can no longer be found.
    pub fn hiding_white(self) -> Self {
        Self { old: self.color, ..self }
    }

    #[inline(always)]
    fn byte(&self, object: Object) -> &AtomicU8 {
        self.tables.mark_at(object.start())
    }

    #[inline(always)]
    fn mark_for(&self, object: Object) -> u8 {
        self.mark_for_start(object.start())
    }

    #[inline(always)]
    fn mark_for_start(&self, start: Address) -> u8 {
        self.color.0 | (start.get() / WORD % 2) as u8
    }

    #[inline(always)]
    pub fn is_marked(&self, object: Object) -> bool {
        self.counts_as_marked(self.byte(object).get(Relaxed))
    }

    #[inline(always)]
    fn counts_as_marked(&self, mark: u8) -> bool {
        (mark & !1 == self.tested[0] || mark & !1 == self.tested[1]) != self.is_test_inverted
    }

    #[inline(always)]
    pub fn have_one_color(&self) -> bool {
        self.tested == [self.color.0; 2]
    }

    /// The same marks, if they do, in a form that lets the compiler know.
    #[inline(always)]
    pub fn of_one_color(self) -> Self {
        Self { tested: [self.color.0; 2], is_test_inverted: false, ..self }
    }

    /// Whether the program runs meanwhile, so that young objects cannot be looked at.
    #[inline(always)]
    pub fn are_concurrent(&self) -> bool {
        self.is_test_inverted
    }

    /// Whether the old objects are being marked, and this one has not been yet.
    #[inline]
    pub fn is_white(&self, object: Object) -> bool {
        self.old != self.color && self.byte(object).get(Acquire) & !1 == self.old.0
    }

    #[inline(always)]
    pub fn mark(&self, object: Object) {
        self.byte(object).set(self.mark_for(object), Relaxed);
    }

    /// The same for the object whose memory starts at `start`.
    #[inline(always)]
    pub fn mark_start(&self, start: Address) {
        self.tables.mark_at(start).set(self.mark_for_start(start), Relaxed);
    }

    /// Marks an object that has just been written.
    #[inline(always)]
    pub fn mark_copy(&self, copy: Object) {
        self.byte(copy).set(self.mark_for(copy), Release);
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        Address::new(self.tables.mark_at(address).as_ptr().addr()).prefetch();
    }

    /// Unmarks `object`, but leaves it to be found.
    pub(super) fn age(&self, object: Object) {
        self.byte(object).set(AGED | self.mark_for(object) & 1, Relaxed);
    }

    /// Claims a bare `object`, or finds where it is. A lone worker, not `SHARED`, writes nothing.
    #[inline(always)]
    pub fn try_claim<const SHARED: bool>(&self, object: Object) -> Fate {
        match self.byte(object).get(Acquire) {
            // SAFETY: `forward` wrote the word before the mark.
            FORWARDED => Fate::At(unsafe { Object::from_bits(object.slot(0).load()) }),
            mark if self.counts_as_marked(mark) => Fate::At(object),
            _ if !SHARED => Fate::Claimed,
            mark if mark != CLAIMED && self.byte(object).replace(mark, CLAIMED) => Fate::Claimed,
            _ => Fate::Pending,
        }
    }

    /// Ends the claim on a bare `object` by naming its `copy`. The mark must be erased afterwards.
    #[inline(always)]
    pub fn forward(&self, object: Object, copy: Object) {
        self.mark_copy(copy);
        object.slot(0).store(copy.to_bits());
        self.byte(object).set(FORWARDED, Release);
    }

    /// Whether there is an old, aged, marked or claimed object at the place of `object`.
    #[inline]
    pub fn knows(&self, object: Object) -> bool {
        let color = self.byte(object).get(Acquire) & !1;
        color == self.old.0 || color == self.color.0 || color >= AGED
    }

    /// Lets loom follow the header and the mark of `object`, and the state of its block.
    #[cfg(all(test, loom))]
    pub fn shadow(&self, space: &Space, object: Object) {
        if !object.is_bare() {
            crate::sync::shadow::add(object.header_word());
        }
        crate::sync::shadow::add(self.byte(object));
        crate::sync::shadow::add(&space.states[space.block_of(object.start()).index()]);
    }

    /// Marks `object`, and says whether it was unmarked.
    #[inline(always)]
    pub fn try_mark(&self, object: Object) -> bool {
        self.try_mark_at(object.start())
    }

    /// The same for the object whose memory starts at `start`.
    #[inline(always)]
    pub fn try_mark_at(&self, start: Address) -> bool {
        let (byte, mark) = (self.tables.mark_at(start), self.mark_for_start(start));
        let unmarked = !self.counts_as_marked(byte.get(Relaxed));
        if unmarked {
            byte.set(mark, Relaxed);
        }
        unmarked
    }

    /// The old or marked object with a header, if one is exactly at `address`.
    #[inline]
    pub fn object_at(&self, address: Address) -> Option<Object> {
        let start = address - WORD;
        self.objects_in(start..start + 1).next()
    }

    /// The old, aged and marked objects that start in `span`, which lies within a block.
    #[inline]
    pub fn objects_in(&self, span: Span) -> impl DoubleEndedIterator<Item = Object> {
        let granules =
            span.start.get() >> GRANULE_SHIFT..span.end.get().div_ceil(1 << GRANULE_SHIFT);
        let (marks, class) = (*self, self.tables.state_at(span.start).class());
        let header = if class.is_bare() { 0 } else { WORD };
        granules.filter_map(move |granule| {
            let granule = Address::new(granule << GRANULE_SHIFT);
            let mark = marks.tables.mark_at(granule).get(Acquire);
            let start = granule + usize::from(mark & 1) * WORD;
            let live = [marks.old.0, marks.color.0, AGED].contains(&(mark & !1));
            // SAFETY: these colors are only ever written for the start of a live object.
            (live && span.contains(&start))
                .then(|| unsafe { Object::of_class(start + header, class) })
        })
    }
}
