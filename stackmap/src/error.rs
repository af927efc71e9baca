//! Why the roots of a stack cannot be found.

use rootle_unwind::{CodeAddress, StepError, UnwindError};

use crate::format::{FormatError, RecordError};

/// A walk that cannot be finished. The message names the function and the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum WalkError {
    /// A frame cannot be stepped.
    #[error(transparent)]
    Unwind(#[from] UnwindError),
    /// A managed function made a call that is not a safepoint, and that call led to the walk.
    #[error(
        "no stack map record for the call in {0}, so its roots are unknown; a call that can collect must be a statepoint: \
         do not mark it or its callee \"gc-leaf-function\", and mark it `nobuiltin` if LLVM knows the callee as part of libc"
    )]
    NoRecord(CodeAddress),
    /// A signal stopped a managed function between safepoints, and its handler led to the walk.
    #[error(
        "a signal interrupted {0} between safepoints, where its roots are unknown; a handler that can interrupt managed \
         code must not allocate, poll or block: set a flag and return"
    )]
    Interrupted(CodeAddress),
    /// A record cannot be used.
    #[error("cannot use the stack map record of {0}: {1}")]
    Record(CodeAddress, RecordError),
    /// A registered section does not parse.
    #[error(
        "cannot read the stack map section at {start:#x}: {cause}; register exactly the section, and check the file with `rootle check`"
    )]
    Section {
        /// Where it begins.
        start: usize,
        /// What is wrong with it.
        cause: FormatError,
    },
    /// Carries the visitor's wish out of the walk, and is never returned.
    #[doc(hidden)]
    #[error("the walk was ended at a watermark")]
    Watermark,
}

impl WalkError {
    pub(crate) fn step(address: CodeAddress, cause: StepError) -> Self {
        UnwindError { address, cause }.into()
    }
}
