//! A batch of frames that have been stepped and not yet visited.
//!
//! Most frames save several registers that nobody asks about. So the inner loop only notes each
//! frame's plan and CFA, and after a batch the last few entries give the registers' locations.

use std::mem::MaybeUninit;

use super::Cursor;
use crate::cfi::{Row, Rule};
use crate::plan::Plan;
use crate::registers::Whereabouts;
use crate::{
    Annotator, Cfa, CodeAddress, Frame, FrameVisitor, RegisterSet, Registers, Slot, StackAddress,
};

/// Finding the registers costs about as much as ten frames, so a longer batch would gain little.
const BATCH: usize = 256;

type Footprint<'a, A> = (&'a Plan<<A as Annotator>::Note>, Cfa);

/// Frames that save registers only at offsets from their CFA.
pub(crate) struct Trail<'a, A: Annotator> {
    entries: [MaybeUninit<Footprint<'a, A>>; BATCH],
    frames: usize,
}

/// Keeps the count apart from the trail until it is dropped, so that it can stay in a register.
pub(crate) struct Writer<'trail, 'a, A: Annotator> {
    trail: &'trail mut Trail<'a, A>,
    frames: usize,
}

impl<'a, A: Annotator> Trail<'a, A> {
    pub fn new() -> Self {
        Self { entries: [const { MaybeUninit::uninit() }; BATCH], frames: 0 }
    }

    /// Begins a new batch.
    #[inline(always)]
    pub fn begin(&mut self) -> Writer<'_, 'a, A> {
        Writer { trail: self, frames: 0 }
    }

    /// Visits the frames, and moves the cursor's stack pointer and registers to the last one's caller.
    #[inline(never)]
    pub fn follow(
        &self,
        cursor: &mut Cursor,
        visitor: &mut impl FrameVisitor<A>,
    ) -> Result<(), A::Error> {
        // SAFETY: a writer wrote every entry below `frames`.
        let entries = unsafe { self.entries[..self.frames].assume_init_ref() };
        let Some(&(last, _)) = entries.last() else { return Ok(()) };
        let (mut sp, mut changed) = (cursor.sp, RegisterSet::default());
        for &(plan, cfa) in entries {
            let address = CodeAddress::Return(plan.return_address);
            changed.0 |= plan.row.changed.0;
            visitor.frame(Frame { address, sp, cfa }, &plan.note)?;
            sp = StackAddress(cfa.0);
        }
        for &(plan, cfa) in entries.iter().rev() {
            if changed.0 == 0 {
                break;
            }
            if changed.0 & plan.row.changed.0 != 0 {
                restore(&mut cursor.registers, &plan.row, cfa, changed);
                changed.0 &= !plan.row.changed.0;
            }
        }
        (cursor.sp, cursor.callee) = (sp, last.return_address);
        cursor.frames += entries.len();
        Ok(())
    }
}

impl<'a, A: Annotator> Writer<'_, 'a, A> {
    #[inline(always)]
    pub fn frames(&self) -> usize {
        self.frames
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.frames >= BATCH
    }

    #[inline(always)]
    pub fn push(&mut self, plan: &'a Plan<A::Note>, cfa: Cfa) {
        self.trail.entries[self.frames].write((plan, cfa));
        self.frames += 1;
    }
}

impl<A: Annotator> Drop for Writer<'_, '_, A> {
    #[inline(always)]
    fn drop(&mut self) {
        self.trail.frames = self.frames;
    }
}

/// Notes where a frame saved those of the `wanted` registers that lie at offsets from its CFA.
#[inline]
pub(crate) fn restore(registers: &mut Registers, row: &Row, cfa: Cfa, wanted: RegisterSet) {
    for (register, rule) in &row.registers {
        if let (true, Rule::AtCfa(offset)) = (wanted.contains(*register), rule) {
            registers
                .set(*register, Whereabouts::Saved(Slot(cfa.0.wrapping_add(*offset as usize))));
        }
    }
}
