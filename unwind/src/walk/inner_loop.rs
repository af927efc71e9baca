//! Runs simple plans, frame after frame.
//!
//! Frames go in batches: one loop steps them and leaves a trail, and a second hands the trail to
//! the visitor. As one loop they need more registers than x86-64 has.
//!
//! There are two ways to the next plan. Guessing that a call site has the same caller as last time
//! is as fast as following frame pointers when it is right, and costs a mispredicted branch when it
//! is wrong. Looking the return address up takes twice as long as a right guess, whatever the stack.
//! The walk guesses for as long as that pays.

use std::hint::select_unpredictable;
use std::ptr;

use super::Cursor;
use super::trail::Trail;
use crate::native::host;
use crate::plan::{Base, Plan};
use crate::{
    Annotator, Cfa, CodeAddress, FrameVisitor, ReturnAddress, Session, Slot, StackAddress,
};

/// Guessing stops once more than one guess in this many has been wrong, beyond the first few.
const FRAMES_PER_MISS: usize = 3;
const FREE_MISSES: usize = 6;
/// It is tried again after this many batches.
const BATCHES_WITHOUT_GUESSING: usize = 4;
/// One wrong guess in this many is corrected. Correcting all would pass cache lines to and fro
/// between threads that walk the same code. It is prime so that it suits any cycle of calls.
const MISSES_PER_CORRECTION: usize = 31;
/// The processor's own prefetcher stops at the end of each page.
const PREFETCH_BYTES: usize = 2048;

/// Why a batch ended.
enum Ended<'a, Note> {
    /// The trail is full, and this plan is next.
    Full(&'a Plan<Note>),
    GuessingBadly(&'a Plan<Note>),
    /// This plan needs the general step.
    NotSimple(&'a Plan<Note>),
    /// This address has no plan yet, or is 0 at the end of the stack.
    Unplanned(ReturnAddress),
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
        let mut trail = Trail::new();
        let mut without_guessing = 0;
        loop {
            // SAFETY: the caller's promise.
            let ended = unsafe {
                if without_guessing == 0 {
                    self.step_batch::<true>(plan, cursor, &mut trail)
                } else {
                    without_guessing -= 1;
                    self.step_batch::<false>(plan, cursor, &mut trail)
                }
            };
            trail.follow(cursor, visitor)?;
            plan = match ended {
                Ended::Full(plan) => plan,
                Ended::GuessingBadly(plan) => {
                    without_guessing = BATCHES_WITHOUT_GUESSING;
                    plan
                }
                Ended::NotSimple(plan) => {
                    cursor.address = CodeAddress::Return(plan.return_address);
                    return Ok(Some(plan));
                }
                Ended::Unplanned(ReturnAddress(0)) => return Ok(None),
                Ended::Unplanned(address) => {
                    cursor.address = CodeAddress::Return(address);
                    self.plan(address)?
                }
            };
        }
    }

    /// Fills the trail with the frames from the cursor's outward, and leaves the cursor in place.
    #[inline(never)]
    unsafe fn step_batch<'a, const GUESSES: bool>(
        &'a self,
        mut plan: &'a Plan<A::Note>,
        cursor: &mut Cursor,
        trail: &mut Trail<'a, A>,
    ) -> Ended<'a, A::Note> {
        let frame_pointer = cursor.registers.slot(self.architecture().frame_pointer);
        let mut frame_pointer =
            frame_pointer.filter(|&slot| cursor.bounds.contains(slot)).map_or(0, |slot| slot.0);
        // The bounds are readable, so they end far below the top of the address space, unless there are none.
        let (StackAddress(mut sp), end) = (cursor.sp, cursor.bounds.end().min(usize::MAX / 2));
        let mut return_address_offset = usize::from(plan.step.return_address_offset);
        let (shortcuts, mask, mut misses) = (self.shortcuts(), self.address_mask(), 0);
        let mut trail = trail.begin();
        if sp > end {
            return Ended::NotSimple(plan);
        }
        while !trail.is_full() {
            let step = &plan.step;
            let base = if step.base == Base::StackPointer {
                sp
            } else if step.base == Base::FramePointer && frame_pointer != 0 {
                // SAFETY: the slot was checked above, or lies in a frame that was checked below.
                let base = unsafe { Slot(frame_pointer).read() };
                if !(sp..end).contains(&base) {
                    return Ended::NotSimple(plan);
                }
                base
            } else {
                return Ended::NotSimple(plan);
            };
            sp = base + usize::from(step.cfa_offset);
            if sp > end {
                return Ended::NotSimple(plan);
            }
            // SAFETY: a simple step's return address lies between its base and the CFA.
            let signed = ReturnAddress(unsafe { Slot(base + return_address_offset).read() });
            let depth = usize::from(step.frame_pointer_depth);
            frame_pointer = select_unpredictable(depth != 0, sp - depth, frame_pointer);
            trail.push(plan, Cfa(sp));
            host::prefetch(Slot(base + PREFETCH_BYTES));

            let (callee, guess) = (plan, if GUESSES { plan.likely_caller() } else { plan });
            if GUESSES && guess.return_address.0 == signed.0 & mask {
                (plan, return_address_offset) = (guess, guess.step.return_address_offset.into());
                continue;
            }
            (plan, return_address_offset) = match shortcuts.get(signed, mask) {
                Some(found) => found,
                None => match self.known_plan(ReturnAddress(signed.0 & mask)) {
                    Some(plan) => (plan, plan.step.return_address_offset.into()),
                    None => return Ended::Unplanned(ReturnAddress(signed.0 & mask)),
                },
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
                    return Ended::GuessingBadly(plan);
                }
            }
        }
        Ended::Full(plan)
    }
}
