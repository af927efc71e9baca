//! Finds the strong references in an object, or in a stretch of one.

use std::ffi::c_void;
use std::ops::Range;

use rootle_contract::header::{ARRAY_PREFIX_REFS, ARRAY_PREFIX_WORDS};

use super::shape::low_bits;
use super::{Field, Header, Kind, Layout, Object, Part};
use crate::address::{Address, Slot, Span, WORD};

pub(crate) trait SlotVisitor {
    /// A slot that holds an immediate, or points outside the heap or at the start of an object.
    fn reference(&mut self, slot: Slot);
    /// A slot that points outside the heap, or anywhere in an object, or just past one.
    fn interior(&mut self, slot: Slot);
    /// A word that may hold anything, and must not be written.
    fn ambiguous(&mut self, slot: Slot);
}

impl Object {
    /// Visits every strong slot.
    #[inline(always)]
    pub(crate) fn scan(self, header: Header, visitor: &mut impl SlotVisitor) {
        if header.is_bitmap() {
            self.scan_bitmap(header.detail(), visitor);
        } else {
            self.scan_words(header, 0..usize::MAX, visitor);
        }
    }

    /// Visits the strong slots within `span`, and perhaps some others.
    #[inline]
    pub(crate) fn scan_within(self, span: &Span, visitor: &mut impl SlotVisitor) {
        let index = |address: Address| address.get().saturating_sub(self.address().get()) / WORD;
        self.scan_words(self.header(), index(span.start)..index(span.end), visitor);
    }

    /// Visits the ambiguous words within `span`.
    #[inline]
    pub(crate) fn for_each_ambiguous_word(self, span: &Span, visit: impl FnMut(Slot)) {
        let header = self.header();
        let Some(layout) = header.layout().filter(|it| it.has_ambiguous_words()) else { return };
        let offset = |address: Address| address.get().saturating_sub(self.address().get());
        let bytes = self.payload_words(header) * WORD;
        self.scan_ambiguous(layout, offset(span.start)..offset(span.end).min(bytes), visit);
    }

    #[inline]
    fn scan_ambiguous(self, layout: &Layout, wanted: Range<usize>, mut visit: impl FnMut(Slot)) {
        let [in_prefix, in_element] = &layout.ambiguous;
        let mut visit_at = |offset: usize| visit(self.slot(offset / WORD));
        let from = in_prefix.partition_point(|&offset| offset < wanted.start);
        in_prefix[from..].iter().take_while(|&&at| at < wanted.end).for_each(|&at| visit_at(at));
        let (first, step) = (layout.prefix.bytes, layout.element.bytes);
        if in_element.is_empty() {
        } else if step == WORD {
            (first.max(wanted.start)..wanted.end).step_by(WORD).for_each(visit_at);
        } else {
            let from = first + wanted.start.saturating_sub(first) / step * step;
            let elements = (from..wanted.end).step_by(step);
            let offsets = elements.flat_map(|start| in_element.iter().map(move |at| start + at));
            offsets.filter(|offset| wanted.contains(offset)).for_each(visit_at);
        }
    }

    #[inline]
    fn payload_words(self, header: Header) -> usize {
        let added = usize::from(!self.is_bare()) + usize::from(header.has(Header::HASH_STORED));
        self.size_by(header) / WORD - added
    }

    /// Whether scanning a stretch of the object costs no more than the stretch is long.
    pub(crate) fn scans_in_pieces(self) -> bool {
        self.header().layout().is_none_or(|layout| layout.prefix.trace.is_none())
    }

    #[inline(always)]
    fn scan_bitmap(self, mut bitmap: u64, visitor: &mut impl SlotVisitor) {
        while bitmap != 0 {
            visitor.reference(self.slot(bitmap.trailing_zeros() as usize));
            bitmap &= bitmap - 1;
        }
    }

    fn scan_words(self, header: Header, wanted: Range<usize>, visitor: &mut impl SlotVisitor) {
        let words = self.payload_words(header);
        let detail = header.detail();
        let (bitmap, tail) = match header.kind() {
            Kind::Bitmap => (detail, 0..0),
            Kind::Array => {
                (ARRAY_PREFIX_REFS.get(detail), ARRAY_PREFIX_WORDS.get(detail) as usize..words)
            }
            Kind::Trailed => (self.slot(words - 1).load() as u64, detail as usize..words - 1),
            Kind::Layout | Kind::Weak | Kind::Ephemeron | Kind::Filler => {
                if let Some(layout) = header.layout() {
                    let wanted = wanted.start * WORD..wanted.end.min(words) * WORD;
                    self.scan_layout(layout, words * WORD, wanted, visitor);
                }
                return;
            }
        };
        self.scan_bitmap(bitmap & low_bits(wanted.end) & !low_bits(wanted.start), visitor);
        for index in tail.start.max(wanted.start)..tail.end.min(wanted.end) {
            visitor.reference(self.slot(index));
        }
    }

    #[inline(never)]
    fn scan_layout(
        self,
        layout: &Layout,
        bytes: usize,
        wanted: Range<usize>,
        visitor: &mut impl SlotVisitor,
    ) {
        self.scan_part(&layout.prefix, 0..bytes, &wanted, visitor);
        if layout.has_ambiguous_words() {
            self.scan_ambiguous(layout, wanted.clone(), |slot| visitor.ambiguous(slot));
        }
        if layout.element.has_references() {
            let (first, step) = (layout.prefix.bytes, layout.element.bytes);
            let from = first + wanted.start.saturating_sub(first) / step * step;
            for offset in (from..wanted.end).step_by(step).filter(|at| at + step <= bytes) {
                self.scan_part(&layout.element, offset..offset + step, &wanted, visitor);
            }
        }
    }

    fn scan_part<V: SlotVisitor>(
        self,
        part: &Part,
        place: Range<usize>,
        wanted: &Range<usize>,
        visitor: &mut V,
    ) {
        let offset = |field: &Field| place.start + field.offset;
        let first = part.fields.partition_point(|field| offset(field) < wanted.start);
        for field in part.fields[first..].iter().take_while(|field| offset(field) < wanted.end) {
            let slot = self.slot(offset(field) / WORD);
            if field.interior { visitor.interior(slot) } else { visitor.reference(slot) }
        }
        if let Some(trace) = part.trace {
            let (start, context) = (self.address() + place.start, std::ptr::from_mut(visitor));
            // SAFETY: `Layout::new` demands that the function be safe on any part of its layout.
            unsafe { trace(start.as_ptr(), place.len(), visit::<V>, context.cast()) };
        }
    }
}

unsafe extern "C" fn visit<V: SlotVisitor>(slot: *mut c_void, context: *mut c_void) {
    // SAFETY: the trace function passes a slot that its object has or owns, and the context that it was given.
    unsafe { (*context.cast::<V>()).interior(Slot::new(Address::new(slot.expose_provenance()))) }
}
