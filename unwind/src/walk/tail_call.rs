//! Recovers a caller's stack pointer under conventions that guarantee tail calls.
//!
//! Under LLVM's `tailcc` the callee pops its stack arguments, and a tail call may replace it with a
//! function that has more or fewer. What stays fixed is the *top* of the arguments, so
//!
//! ```text
//! caller's stack pointer = callee's CFA + bytes the callee pops - bytes the call passed
//! ```
//!
//! No table holds those two sizes, so they are read from the instructions that undo them.

use crate::architecture::FunctionCode;
use crate::cfi::RowContext;
use crate::{Annotator, CodeAddress, ReturnAddress, Session, StepError};

impl<A: Annotator> Session<'_, A> {
    /// What to add to the CFA of `callee` to get the stack pointer of the call that returns to `site`.
    #[cold]
    pub(crate) fn tail_call_shift(
        &self,
        site: ReturnAddress,
        callee: CodeAddress,
    ) -> Result<isize, StepError> {
        let reader = &self.architecture().arguments;
        let (target, passed_here) = self.read_function(CodeAddress::Return(site), |caller| {
            let offset = site.0 - caller.bytes.as_ptr().addr();
            let target = (reader.call_target)(&caller.bytes[..offset])
                .map(|distance| site.0.wrapping_add_signed(distance));
            (target, (reader.passed)(caller, offset))
        })?;
        let start_and_popped = |function: &FunctionCode<'_>| {
            (function.bytes.as_ptr().addr(), (reader.popped)(function))
        };
        let (callee_start, popped) = self.read_function(callee, start_and_popped)?;
        if target == Some(callee_start) {
            return Ok(0);
        }
        // A PLT entry is no function's start, and has no return.
        let popped_by_target = target.and_then(|target| {
            let (start, popped) =
                self.read_function(CodeAddress::Interrupted(target), start_and_popped).ok()?;
            popped.filter(|_| start == target)
        });
        let shift = popped
            .zip(popped_by_target.or(passed_here))
            .and_then(|(popped, passed)| popped.checked_sub(passed));
        shift.map(|bytes| bytes as isize).ok_or(StepError::UnknownTailCall(callee))
    }

    fn read_function<T>(
        &self,
        address: CodeAddress,
        read: impl FnOnce(&FunctionCode<'_>) -> T,
    ) -> Result<T, StepError> {
        self.find_fde(address.for_lookup(), |fde, bytes, _| {
            let rows = fde.rows(&mut RowContext::default())?.into_iter();
            let rows = rows
                .map(|(code, row)| (code.start.wrapping_sub(fde.code().start) as usize, row))
                .collect();
            Ok(read(&FunctionCode { bytes, rows, architecture: self.architecture() }))
        })?
    }
}
