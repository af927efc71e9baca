//! Finds one frame's roots, and hands them to the visitor.

use std::ops::Range;

use rootle_unwind::{
    Cfa, CodeAddress, Frame, FrameDetail, FrameVisitor, ReturnAddress, Session, Slot, StackAddress,
    StepError, Words,
};

use crate::frame_roots::{Extras, FrameRoots};
use crate::index::Sections;
use crate::reader::Reader;
use crate::root_list::{Operand, RootList, Run};
use crate::{FrameView, Root, RootVisitor, WalkError};

const WORD: usize = 8;

/// The state of one walk. Whoever makes one vouches for the frames, as `Session::walk` demands.
pub(crate) struct Scan<'a, V> {
    session: &'a Session<'a, Sections>,
    bounds: Words,
    visitor: &'a mut V,
    /// Whether the last frame was foreign.
    callee_is_foreign: bool,
    /// Whether a signal stopped that frame, or foreign code that it called.
    callee_is_interrupted: bool,
    ends_at_watermarks: bool,
}

impl<V: RootVisitor> FrameVisitor<Sections> for Scan<'_, V> {
    #[inline]
    fn needs_detail(&self) -> bool {
        V::ENTERS_FRAMES || self.callee_is_foreign
    }

    #[inline(always)]
    fn frame(&mut self, frame: Frame, roots: &FrameRoots) -> Result<(), WalkError> {
        if let FrameRoots::Fixed { start, words, extras } = *roots {
            let first = frame.cfa.0.wrapping_add_signed(start as isize);
            return self.bitmap(first, words, extras, &frame);
        }
        if let FrameRoots::Dynamic { from_stack_pointer, start, words, extras } = *roots {
            let anchor = if from_stack_pointer { frame.sp.0 } else { frame.cfa.0 };
            let span = bitmap_span(anchor, start, extras.words_spanned(words));
            if frame.sp.0 <= span.start && span.end <= frame.cfa.0 {
                return self.bitmap(span.start, words, extras, &frame);
            }
        }
        self.unusual_frame(frame.address.get(), frame.sp, frame.cfa, roots)
    }

    fn detailed_frame(
        &mut self,
        frame: Frame,
        roots: &FrameRoots,
        detail: &FrameDetail<'_>,
    ) -> Result<(), WalkError> {
        if V::ENTERS_FRAMES {
            self.visitor.enter_frame(&FrameView {
                frame,
                detail,
                roots,
                session: self.session,
                bounds: self.bounds,
            });
        }
        let scanned = self.any_frame(frame, roots, Some(detail));
        self.callee_is_foreign = matches!(roots, FrameRoots::Foreign | FrameRoots::Disputed);
        self.callee_is_interrupted = self.callee_is_foreign && self.is_interrupted(&frame);
        scanned
    }
}

impl<'a, V: RootVisitor> Scan<'a, V> {
    pub fn new(session: &'a Session<'a, Sections>, bounds: Words, visitor: &'a mut V) -> Self {
        let (callee_is_foreign, callee_is_interrupted, ends_at_watermarks) = Default::default();
        Self {
            session,
            bounds,
            visitor,
            callee_is_foreign,
            callee_is_interrupted,
            ends_at_watermarks,
        }
    }

    pub fn ending_at_watermarks(&mut self) -> &mut Self {
        self.ends_at_watermarks = true;
        self
    }

    /// It takes the frame in pieces, so that the inner loop need not store one.
    #[cold]
    #[inline(never)]
    fn unusual_frame(
        &mut self,
        address: usize,
        sp: StackAddress,
        cfa: Cfa,
        roots: &FrameRoots,
    ) -> Result<(), WalkError> {
        self.any_frame(
            Frame { address: CodeAddress::Return(ReturnAddress(address)), sp, cfa },
            roots,
            None,
        )
    }

    #[inline]
    fn any_frame(
        &mut self,
        frame: Frame,
        roots: &FrameRoots,
        detail: Option<&FrameDetail<'_>>,
    ) -> Result<(), WalkError> {
        let reader = Reader { frame, detail, bounds: self.bounds };
        let failed = |cause| WalkError::step(frame.address, cause);
        match *roots {
            FrameRoots::Fixed { start, words, extras }
            | FrameRoots::Dynamic { from_stack_pointer: false, start, words, extras } => {
                self.checked_bitmap(frame.cfa.0, start, words, extras, &frame)
            }
            FrameRoots::Dynamic { from_stack_pointer: true, start, words, extras } => {
                self.checked_bitmap(frame.sp.0, start, words, extras, &frame)
            }
            FrameRoots::Listed(ref list) => {
                self.listed(list, &reader).map_err(failed)?;
                let slot = list.watermark.map(|place| reader.slot(place));
                slot.map_or(Ok(()), |slot| self.watermark(slot.map_err(failed)?))
            }
            FrameRoots::Foreign | FrameRoots::Disputed => self.whole_frame(&reader).map_err(failed),
            FrameRoots::Unrecorded if self.is_interrupted(&frame) => {
                Err(WalkError::Interrupted(frame.address))
            }
            FrameRoots::Unrecorded => Err(WalkError::NoRecord(frame.address)),
        }
    }

    /// Whether a signal stopped this frame, or foreign code that it called.
    fn is_interrupted(&self, frame: &Frame) -> bool {
        matches!(frame.address, CodeAddress::Interrupted(_)) || self.callee_is_interrupted
    }

    #[inline(always)]
    fn bitmap(
        &mut self,
        first: usize,
        mut words: u64,
        extras: Extras,
        frame: &Frame,
    ) -> Result<(), WalkError> {
        while words != 0 {
            let slot = Slot(first + words.trailing_zeros() as usize * WORD);
            // SAFETY: the plan or the caller has checked that the words lie in the frame.
            self.report(slot, unsafe { slot.read() }, frame);
            if extras.is_exposed {
                self.visitor.exposed(Words::one(slot));
            }
            words &= words - 1;
        }
        let Some(place) = extras.watermark else { return Ok(()) };
        self.watermark(Slot(first + usize::from(place.get() - 1) * WORD))
    }

    #[inline(always)]
    fn watermark(&mut self, slot: Slot) -> Result<(), WalkError> {
        let ends = self.visitor.watermark(slot).is_break() && self.ends_at_watermarks;
        if ends { Err(WalkError::Watermark) } else { Ok(()) }
    }

    #[inline(always)]
    fn report(&mut self, slot: Slot, base: usize, frame: &Frame) {
        if base != 0 {
            self.visitor.exact(Root { slot, base }, frame);
        }
    }

    fn checked_bitmap(
        &mut self,
        anchor: usize,
        start: i32,
        words: u64,
        extras: Extras,
        frame: &Frame,
    ) -> Result<(), WalkError> {
        let Range { start: first, end } = bitmap_span(anchor, start, extras.words_spanned(words));
        if first < end && (first < self.bounds.first.0 || end > self.bounds.end()) {
            return Err(WalkError::step(frame.address, StepError::OutsideStack(first)));
        }
        self.arguments(first, frame);
        self.bitmap(first, words, extras, frame)
    }

    /// Reports the bottom of a managed frame, up to `end`, if its callee is foreign.
    fn arguments(&mut self, end: usize, frame: &Frame) {
        if self.callee_is_foreign {
            self.ambiguous_memory(
                Words::between(frame.sp.0, end.min(frame.cfa.0).min(self.bounds.end())),
                frame,
            );
        }
    }

    fn ambiguous_memory(&mut self, words: Words, frame: &Frame) {
        if words.count != 0 {
            self.visitor.ambiguous(words, frame);
            self.visitor.exposed(words);
        }
    }

    fn whole_frame(&mut self, reader: &Reader<'_>) -> Result<(), StepError> {
        let (frame, detail) = (&reader.frame, reader.detail());
        self.ambiguous_memory(detail.extent(frame.cfa)?, frame);
        for (_, slot) in detail.live_registers() {
            self.visitor.ambiguous(Words::one(reader.checked(slot.0)?), frame);
        }
        Ok(())
    }

    fn listed(&mut self, list: &RootList, reader: &Reader<'_>) -> Result<(), StepError> {
        let frame = &reader.frame;
        if list.is_whole_frame_ambiguous {
            self.whole_frame(reader)?;
        } else if self.callee_is_foreign {
            let end = list.above_arguments.iter().try_fold(usize::MAX, |end, &place| {
                reader.address(place).map(|address| end.min(address))
            })?;
            self.arguments(end, frame);
        }
        for &(derived, base) in &list.derived {
            self.report(reader.slot(derived)?, reader.value(Operand::StoredAt(base))?, frame);
        }
        for &base in &list.bases {
            let slot = reader.slot(base)?;
            self.report(slot, reader.value(Operand::StoredAt(base))?, frame);
            if list.are_bases_exposed {
                self.visitor.exposed(Words::one(slot));
            }
        }
        list.runs.iter().try_for_each(|run| self.run(run, reader))
    }

    fn run(&mut self, run: &Run, reader: &Reader<'_>) -> Result<(), StepError> {
        let first = reader.value(run.address)?.wrapping_add(run.shape.offset as usize);
        let (count, stride) = (reader.value(run.count)?, run.shape.stride as usize);
        let count = if stride == 0 { count.min(1) } else { count };
        let Some(last) = count.checked_sub(1) else {
            return Ok(());
        };
        reader.checked(first)?;
        reader.checked(first.saturating_add(last.saturating_mul(stride)))?;
        if run.shape.is_ambiguous && stride == WORD {
            self.ambiguous_memory(Words { first: Slot(first), count }, &reader.frame);
            return Ok(());
        }
        for slot in (0..count).map(|index| Slot(first + index * stride)) {
            if run.shape.is_ambiguous {
                self.ambiguous_memory(Words::one(slot), &reader.frame);
            } else {
                // SAFETY: the first and the last word were checked.
                self.report(slot, unsafe { slot.read() }, &reader.frame);
                if !run.shape.is_private {
                    self.visitor.exposed(Words::one(slot));
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn bitmap_span(anchor: usize, start: i32, words: usize) -> Range<usize> {
    let first = anchor.wrapping_add_signed(start as isize);
    first..first.saturating_add(words * WORD)
}
