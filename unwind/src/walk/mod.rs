//! The walk: the inner loop where plans are simple, and the general step elsewhere.

mod expression;
mod general_step;
mod inner_loop;
mod tail_call;
mod trail;

use std::collections::btree_map::{BTreeMap, Entry};

pub use general_step::FrameDetail;
use trail::restore;

use crate::cfi::Row;
use crate::plan::Base;
use crate::{
    Annotator, Cfa, CodeAddress, RegisterSet, Registers, ReturnAddress, Session, Slot,
    StackAddress, Start, StepError, UnwindError, Words,
};

/// Signal frames may lead to a lower address, so corrupt ones could loop. Each takes over 1 KiB of stack.
const MAX_STACK_SWITCHES: usize = 1 << 12;

/// One frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Where it resumes.
    pub address: CodeAddress,
    /// Its stack pointer, at its call: the low end of the frame.
    pub sp: StackAddress,
    /// Its CFA: the high end of the frame.
    pub cfa: Cfa,
}

/// Receives the frames of a walk, innermost first.
pub trait FrameVisitor<A: Annotator> {
    /// Whether the next frame must go to [`Self::detailed_frame`], which is several times slower.
    /// Asked at the start, and after each detailed frame.
    fn needs_detail(&self) -> bool {
        false
    }

    /// Whether the walk should end here. Asked after each detailed frame.
    fn has_seen_enough(&self) -> bool {
        false
    }

    /// A frame with a simple row, whose annotation did not ask for detail.
    fn frame(&mut self, frame: Frame, note: &A::Note) -> Result<(), A::Error>;

    /// Any other frame.
    fn detailed_frame(
        &mut self,
        frame: Frame,
        note: &A::Note,
        _detail: &FrameDetail<'_>,
    ) -> Result<(), A::Error> {
        self.frame(frame, note)
    }
}

/// How far a walk has got.
#[derive(Debug)]
pub struct Reach<E> {
    /// How many frames it has visited.
    pub frames: usize,
    /// A frame at or before the first that it has not finished. At the end, the outermost one.
    pub rest: Start,
    /// What ended it early.
    pub obstacle: Option<Obstacle<E>>,
}

/// What ends a walk before the end of its stack.
#[derive(Debug)]
pub enum Obstacle<E> {
    /// A signal stopped the next frame. CFI is often wrong between calls.
    Signal,
    /// The next frame cannot be stepped, or the visitor refused it.
    Error(E),
}

/// The frame that a walk will visit next.
pub(crate) struct Cursor {
    pub address: CodeAddress,
    /// The frame just visited, or 0 if there is none. For an interrupted one, its address plus one.
    pub callee: ReturnAddress,
    pub sp: StackAddress,
    pub registers: Registers,
    pub bounds: Words,
    /// How many have been visited.
    pub frames: usize,
    /// How many guesses of a caller have been wrong.
    pub misses: usize,
}

impl<A: Annotator> Session<'_, A> {
    /// Visits every frame from `start` to the end of its stack, and returns how many there were.
    ///
    /// # Safety
    /// The frames must stay in place during the walk, and their code must have been loaded since
    /// before the session began. Either their CFI is true, or `start` has bounds that are readable.
    pub unsafe fn walk<V: FrameVisitor<A>>(
        &self,
        start: &Start,
        visitor: &mut V,
    ) -> Result<usize, A::Error> {
        let mut cursor = self.cursor_at(start);
        // SAFETY: the caller's promise.
        unsafe { self.advance(&mut cursor, true, visitor) }.map(|_| cursor.frames)
    }

    /// Like [`Self::walk`], but goes no further than a signal frame, and says where it has got to.
    ///
    /// # Safety
    /// As for [`Self::walk`].
    pub unsafe fn walk_to_obstacle<V: FrameVisitor<A>>(
        &self,
        start: &Start,
        visitor: &mut V,
    ) -> Reach<A::Error> {
        let mut cursor = self.cursor_at(start);
        // SAFETY: the caller's promise.
        let obstacle = unsafe { self.advance(&mut cursor, false, visitor) };
        let Cursor { address, sp, registers, bounds, frames, .. } = cursor;
        let obstacle = obstacle.unwrap_or_else(|error| Some(Obstacle::Error(error)));
        Reach { frames, rest: Start { address, sp, registers, bounds }, obstacle }
    }

    #[inline]
    fn cursor_at(&self, start: &Start) -> Cursor {
        let Start { address, sp, bounds, ref registers } = *start;
        let address = match address {
            CodeAddress::Return(signed) => {
                CodeAddress::Return(ReturnAddress(signed.0 & self.address_mask()))
            }
            interrupted => interrupted,
        };
        Cursor {
            address,
            callee: ReturnAddress(0),
            sp,
            registers: registers.clone(),
            bounds,
            frames: 0,
            misses: 0,
        }
    }

    unsafe fn advance<V: FrameVisitor<A>>(
        &self,
        cursor: &mut Cursor,
        crosses_signals: bool,
        visitor: &mut V,
    ) -> Result<Option<Obstacle<A::Error>>, A::Error> {
        let (mut switches, mut shifts) = (0, BTreeMap::new());
        loop {
            let sp_before;
            let more = match cursor.address {
                CodeAddress::Return(ReturnAddress(0)) => return Ok(None),
                CodeAddress::Return(address) => {
                    let mut plan = self.plan(address)?;
                    if plan.step.is_simple() && !visitor.needs_detail() {
                        // SAFETY: the caller's promise.
                        match unsafe { self.run_plans(plan, cursor, visitor) }? {
                            Some(general) => plan = general,
                            None => return Ok(None),
                        }
                    }
                    sp_before = cursor.sp;
                    if plan.step.base == Base::ShiftedStackPointer {
                        self.undo_tail_calls(plan.return_address, cursor, &mut shifts)?;
                    }
                    self.general_step(&plan.row, &plan.note, cursor, visitor)?
                }
                CodeAddress::Interrupted(_) if !crosses_signals => {
                    return Ok(Some(Obstacle::Signal));
                }
                CodeAddress::Interrupted(_) => {
                    let site = self.compile(cursor.address)?;
                    sp_before = cursor.sp;
                    self.general_step(&site.row, &site.annotation.note, cursor, visitor)?
                }
            };
            if !more || visitor.has_seen_enough() {
                return Ok(None);
            }
            switches += usize::from(cursor.sp <= sp_before);
            if switches > MAX_STACK_SWITCHES {
                return Err(UnwindError {
                    address: cursor.address,
                    cause: StepError::OutsideStack(cursor.sp.0),
                }
                .into());
            }
        }
    }

    /// The code address of every frame from `start` outward.
    ///
    /// # Safety
    /// As for [`Self::walk`].
    pub unsafe fn backtrace(&self, start: &Start) -> Result<Vec<CodeAddress>, A::Error> {
        let mut addresses = Vec::new();
        // SAFETY: the caller's promise.
        unsafe { self.walk(start, &mut addresses) }?;
        Ok(addresses)
    }

    fn undo_tail_calls(
        &self,
        site: ReturnAddress,
        cursor: &mut Cursor,
        known: &mut BTreeMap<(ReturnAddress, ReturnAddress), isize>,
    ) -> Result<(), UnwindError> {
        if cursor.frames == 0 {
            return Ok(());
        }
        let callee = CodeAddress::Return(cursor.callee);
        let failed = |cause| UnwindError { address: CodeAddress::Return(site), cause };
        let shift = match known.entry((site, cursor.callee)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                *entry.insert(self.tail_call_shift(site, callee).map_err(failed)?)
            }
        };
        let sp = cursor.sp.0.wrapping_add_signed(shift);
        cursor.sp = StackAddress(sp);
        if cursor.bounds.contains(Slot(sp)) {
            Ok(())
        } else {
            Err(failed(StepError::OutsideStack(sp)))
        }
    }

    /// Visits one frame and moves to its caller. Returns whether there is one.
    fn general_step<V: FrameVisitor<A>>(
        &self,
        row: &Row,
        note: &A::Note,
        cursor: &mut Cursor,
        visitor: &mut V,
    ) -> Result<bool, A::Error> {
        let Cursor { address, sp, bounds, .. } = *cursor;
        let failed = |cause| UnwindError { address, cause };

        let registers = &mut cursor.registers;
        let detail =
            FrameDetail { architecture: self.architecture(), address, sp, bounds, row, registers };
        let frame = detail.frame().map_err(failed)?;
        visitor.detailed_frame(frame, note, &detail)?;
        cursor.frames += 1;

        let Some((caller, sp)) = detail.caller(frame.cfa).map_err(failed)? else {
            return Ok(false);
        };
        match detail.dependent_registers(frame.cfa).map_err(failed)? {
            Some(restored) => *registers = *restored,
            None => restore(registers, row, frame.cfa, RegisterSet::ALL),
        }
        let caller = caller & self.address_mask();
        cursor.address = if row.is_signal {
            CodeAddress::Interrupted(caller)
        } else {
            CodeAddress::Return(ReturnAddress(caller))
        };
        (cursor.sp, cursor.callee) = (sp, ReturnAddress(address.for_lookup().wrapping_add(1)));
        Ok(true)
    }
}

/// Collects a backtrace. After an error it holds the frames before the faulty one.
impl<A: Annotator> FrameVisitor<A> for Vec<CodeAddress> {
    #[inline]
    fn frame(&mut self, frame: Frame, _: &A::Note) -> Result<(), A::Error> {
        self.push(frame.address);
        Ok(())
    }
}
