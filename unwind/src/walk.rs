//! The walk: a tight loop over simple plans, which falls back on the general step.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ptr;

use crate::cfi::Row;
pub use crate::general_step::FrameDetail;
use crate::general_step::restore;
use crate::plan::{Base, Plan};
use crate::trail::{Logged, Trail};
use crate::{
    Annotator, Cfa, CodeAddress, Registers, ReturnAddress, Session, Slot, StackAddress, Start,
};
use crate::{StepError, UnwindError, Words};

/// One in this many wrong guesses of a caller is corrected. Correcting all would pass cache lines
/// to and fro between threads that walk the same code.
const MISSES_PER_CORRECTION: usize = 8;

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
    /// Whether every frame must go to [`Self::detailed_frame`], which is several times slower.
    const NEEDS_DETAIL: bool = false;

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

/// The frame that a walk will visit next.
struct Cursor<'a> {
    address: CodeAddress,
    callee: Option<CodeAddress>,
    sp: StackAddress,
    bounds: Words,
    logged: Logged,
    trail: Trail<'a>,
    frames: usize,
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
        let Start { address, sp, bounds, ref registers } = *start;
        let address = match address {
            CodeAddress::Return(signed) => {
                CodeAddress::Return(ReturnAddress(signed.0 & self.address_mask()))
            }
            interrupted => interrupted,
        };
        let trail = Trail::new(registers);
        let mut cursor = Cursor {
            address,
            callee: None,
            sp,
            bounds,
            logged: Logged::default(),
            trail,
            frames: 0,
        };
        let (mut switches, mut shifts) = (0, BTreeMap::new());
        loop {
            let sp_before;
            let more = match cursor.address {
                CodeAddress::Return(ReturnAddress(0)) => return Ok(cursor.frames),
                CodeAddress::Return(address) => {
                    let mut plan = self.plan(address)?;
                    if !V::NEEDS_DETAIL && plan.step.is_simple() {
                        // SAFETY: the caller's promise.
                        match unsafe { self.run_plans(plan, &mut cursor, visitor) }? {
                            Some(general) => plan = general,
                            None => return Ok(cursor.frames),
                        }
                    }
                    sp_before = cursor.sp;
                    if plan.step.base == Base::ShiftedStackPointer {
                        self.undo_tail_calls(plan.return_address, &mut cursor, &mut shifts)?;
                    }
                    self.general_step(&plan.row, &plan.note, &mut cursor, visitor)?
                }
                CodeAddress::Interrupted(_) => {
                    let site = self.compile(cursor.address)?;
                    sp_before = cursor.sp;
                    self.general_step(&site.row, &site.annotation.note, &mut cursor, visitor)?
                }
            };
            if !more {
                return Ok(cursor.frames);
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

    /// Visits frames while their plans are simple. Returns the first plan that it cannot run, or
    /// `None` at the end of the stack.
    #[inline(never)]
    unsafe fn run_plans<'a, V: FrameVisitor<A>>(
        &'a self,
        mut plan: &'a Plan<A::Note>,
        cursor: &mut Cursor<'a>,
        visitor: &mut V,
    ) -> Result<Option<&'a Plan<A::Note>>, A::Error> {
        // SAFETY: the cursor's `logged` is always up to date outside this function.
        let registers = unsafe { cursor.trail.settle(cursor.logged) };
        let frame_pointer = registers.slot(self.architecture().frame_pointer);
        let mut frame_pointer =
            frame_pointer.filter(|&slot| cursor.bounds.contains(slot)).map_or(0, |slot| slot.0);
        let (mut sp, end, mask) = (cursor.sp.0, cursor.bounds.end(), self.address_mask());
        let (mut logged, mut frames, mut misses) = (Logged::default(), cursor.frames, 0);
        let mut callee = None;
        let next = loop {
            let step = &plan.step;
            let base = match step.base {
                Base::StackPointer => sp,
                // SAFETY: the slot was checked above, or lies in a frame that was checked below.
                Base::FramePointer if frame_pointer != 0 => {
                    match unsafe { Slot(frame_pointer).read() } {
                        base if (sp..end).contains(&base) => base,
                        _ => break Some(plan),
                    }
                }
                _ => break Some(plan),
            };
            let cfa = base.saturating_add(step.cfa_offset.into());
            if cfa > end {
                break Some(plan);
            }
            let address = CodeAddress::Return(plan.return_address);
            visitor.frame(Frame { address, sp: StackAddress(sp), cfa: Cfa(cfa) }, &plan.note)?;

            // SAFETY: `logged` came from the last push, and the row is simple.
            logged = unsafe { cursor.trail.push(logged, &plan.row, Cfa(cfa)) };
            let depth = usize::from(step.frame_pointer_depth);
            frame_pointer = std::hint::select_unpredictable(depth != 0, cfa - depth, frame_pointer);
            // SAFETY: a simple step's return address lies between `sp` and the CFA.
            let address = ReturnAddress(
                unsafe { Slot(cfa - usize::from(step.return_address_depth)).read() } & mask,
            );
            (sp, frames, callee) = (cfa, frames + 1, Some(plan));

            let guess = plan.likely_caller();
            if guess.return_address == address {
                plan = guess;
                continue;
            }
            if address.0 == 0 {
                break None;
            }
            let caller = self.plan(address)?;
            misses += 1;
            if ptr::eq(guess, plan) || misses % MISSES_PER_CORRECTION == 1 {
                // SAFETY: both plans came from this session.
                unsafe { plan.expect_caller(caller) };
            }
            plan = caller;
        };
        cursor.callee =
            callee.map(|plan| CodeAddress::Return(plan.return_address)).or(cursor.callee);
        cursor.address = CodeAddress::Return(plan.return_address);
        (cursor.sp, cursor.logged, cursor.frames) = (StackAddress(sp), logged, frames);
        Ok(next)
    }

    fn undo_tail_calls(
        &self,
        site: ReturnAddress,
        cursor: &mut Cursor<'_>,
        known: &mut BTreeMap<(ReturnAddress, usize), isize>,
    ) -> Result<(), UnwindError> {
        let Some(callee) = cursor.callee else { return Ok(()) };
        let failed = |cause| UnwindError { address: CodeAddress::Return(site), cause };
        let shift = match known.entry((site, callee.get())) {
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
        cursor: &mut Cursor<'_>,
        visitor: &mut V,
    ) -> Result<bool, A::Error> {
        let Cursor { address, sp, bounds, .. } = *cursor;
        let failed = |cause| UnwindError { address, cause };

        // SAFETY: the cursor's `logged` is up to date, and is reset here.
        let registers: &mut Registers =
            unsafe { cursor.trail.settle(std::mem::take(&mut cursor.logged)) };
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
            None => restore(registers, row, frame.cfa),
        }
        let caller = caller & self.address_mask();
        cursor.address = if row.is_signal {
            CodeAddress::Interrupted(caller)
        } else {
            CodeAddress::Return(ReturnAddress(caller))
        };
        (cursor.sp, cursor.callee) = (sp, Some(address));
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
