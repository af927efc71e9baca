//! Runs simple plans, frame after frame.
//!
//! There are two ways to the next plan. Guessing that a call site has the same caller as last time
//! is as fast as following frame pointers when it is right, and costs a mispredicted branch when it
//! is wrong. Looking the return address up takes twice as long as a right guess, whatever the stack.
//! The walk guesses for as long as that pays.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ptr;

use crate::plan::{Base, Plan};
use crate::trail::{BATCH, Log, Trail};
use crate::walk::Cursor;
use crate::{
    Annotator, Cfa, CodeAddress, Frame, FrameVisitor, ReturnAddress, Session, Slot, StackAddress,
};

/// Guessing stops once more than one guess in this many has been wrong, beyond the first few.
const FRAMES_PER_MISS: usize = 3;
const FREE_MISSES: usize = 6;
/// It is tried again after this many batches.
const BATCHES_WITHOUT_GUESSING: usize = 4;
/// One wrong guess in this many is corrected. Correcting all would pass cache lines to and fro
/// between threads that walk the same code. It is prime so that it suits any cycle of calls.
const MISSES_PER_CORRECTION: usize = 31;

/// Why a batch ended.
enum Ended {
    /// The next plan can be run too.
    Full,
    GuessingBadly,
    /// The next plan needs the general step.
    NotSimple,
    EndOfStack,
}

impl<A: Annotator> Session<'_, A> {
    /// Visits frames while their plans are simple. Returns the first plan that it cannot run, or
    /// `None` at the end of the stack.
    ///
    /// # Safety
    /// As for `walk`. `plan` must be the cursor's, from this session.
    pub(crate) unsafe fn run_plans<'a, V: FrameVisitor<A>>(
        &'a self,
        mut plan: &'a Plan<A::Note>,
        cursor: &mut Cursor,
        visitor: &mut V,
    ) -> Result<Option<&'a Plan<A::Note>>, A::Error> {
        let mut log = [MaybeUninit::uninit(); BATCH];
        let mut without_guessing = 0;
        loop {
            // SAFETY: the caller's promise.
            let ended = unsafe {
                if without_guessing == 0 {
                    self.run_batch::<V, true>(&mut plan, cursor, &mut log, visitor)
                } else {
                    without_guessing -= 1;
                    self.run_batch::<V, false>(&mut plan, cursor, &mut log, visitor)
                }
            };
            match ended? {
                Ended::Full => {}
                Ended::GuessingBadly => without_guessing = BATCHES_WITHOUT_GUESSING,
                Ended::NotSimple => return Ok(Some(plan)),
                Ended::EndOfStack => return Ok(None),
            }
        }
    }

    #[inline(never)]
    unsafe fn run_batch<'a, V: FrameVisitor<A>, const GUESSES: bool>(
        &'a self,
        next_plan: &mut &'a Plan<A::Note>,
        cursor: &mut Cursor,
        log: &mut Log<'a>,
        visitor: &mut V,
    ) -> Result<Ended, A::Error> {
        let frame_pointer = cursor.registers.slot(self.architecture().frame_pointer);
        let mut frame_pointer =
            frame_pointer.filter(|&slot| cursor.bounds.contains(slot)).map_or(0, |slot| slot.0);
        // The bounds are readable, so they end far below the top of the address space, unless there are none.
        let (mut sp, end, mask) =
            (cursor.sp.0, cursor.bounds.end().min(usize::MAX / 2), self.address_mask());
        let (mut plan, mut trail, mut misses) = (*next_plan, Trail::new(log), 0);
        let mut return_address_offset = usize::from(plan.step.return_address_offset);
        let shortcuts = self.shortcuts();
        if sp > end {
            return Ok(Ended::NotSimple);
        }
        let ended = loop {
            let step = &plan.step;
            let base = if step.base == Base::StackPointer {
                sp
            } else if step.base == Base::FramePointer && frame_pointer != 0 {
                // SAFETY: the slot was checked above, or lies in a frame that was checked below.
                let base = unsafe { Slot(frame_pointer).read() };
                if !(sp..end).contains(&base) {
                    break Ended::NotSimple;
                }
                base
            } else {
                break Ended::NotSimple;
            };
            let cfa = base + usize::from(step.cfa_offset);
            if cfa > end {
                break Ended::NotSimple;
            }
            if trail.frames() == BATCH {
                break Ended::Full;
            }
            // SAFETY: a simple step's return address lies between its base and the CFA.
            let signed = ReturnAddress(unsafe { Slot(base + return_address_offset).read() });
            let depth = usize::from(step.frame_pointer_depth);
            frame_pointer = select_unpredictable(depth != 0, cfa - depth, frame_pointer);
            trail.push(&plan.row, Cfa(cfa));
            let address = CodeAddress::Return(plan.return_address);
            visitor.frame(Frame { address, sp: StackAddress(sp), cfa: Cfa(cfa) }, &plan.note)?;
            (sp, cursor.callee) = (cfa, plan.return_address);

            let (callee, guess) = (plan, if GUESSES { plan.likely_caller() } else { plan });
            if GUESSES && guess.return_address.0 == signed.0 & mask {
                (plan, return_address_offset) = (guess, guess.step.return_address_offset.into());
                continue;
            }
            (plan, return_address_offset) = match shortcuts.get(signed, mask) {
                Some(found) => found,
                None if signed.0 & mask == 0 => break Ended::EndOfStack,
                None => {
                    let plan = self.plan_and_shortcut(ReturnAddress(signed.0 & mask))?;
                    (plan, plan.step.return_address_offset.into())
                }
            };
            if GUESSES {
                let is_first_caller = ptr::eq(guess, callee);
                cursor.misses += 1;
                if is_first_caller || cursor.misses % MISSES_PER_CORRECTION == 1 {
                    // SAFETY: both plans came from this session.
                    unsafe { callee.expect_caller(plan) };
                }
                misses += usize::from(!is_first_caller);
                if misses > FREE_MISSES + trail.frames() / FRAMES_PER_MISS {
                    break Ended::GuessingBadly;
                }
            }
        };
        *next_plan = plan;
        (cursor.address, cursor.sp) = (CodeAddress::Return(plan.return_address), StackAddress(sp));
        cursor.frames += trail.frames();
        trail.settle(&mut cursor.registers);
        Ok(ended)
    }
}
