//! Refuses the `musttail` calls that LLVM would give stale references.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{CallingConvention, Place, TailKind, Value};
use crate::refusal::Refusal;
use crate::strategy;

pub fn refuse_restored_arguments(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().try_for_each(refuse_in)
}

/// Such a function's epilogue restores the argument registers just before the jump.
fn refuse_in(function: Value) -> Result<()> {
    let passes_references = |call: &Value| {
        let is_restored = |index| {
            call.convention().preserves_arguments()
                || (call.convention() != CallingConvention::SWIFT_TAIL
                    && call.attribute(Place::Parameter(index), "swiftself").is_some())
        };
        let mut arguments = call.arguments().into_iter().enumerate();
        call.tail_kind() == TailKind::MustTail
            && arguments
                .any(|(index, argument)| argument.ty().holds_references() && is_restored(index))
    };
    let Some(call) = function.calls().into_iter().find(passes_references) else { return Ok(()) };
    let problem = "a `musttail` call passes references in registers that its calling convention restores to their old values";
    Err(Refusal::new(call, problem, "use the C convention, fastcc, tailcc or swifttailcc").into())
}
