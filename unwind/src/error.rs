//! Why a walk stopped.

use crate::cfi::CfiError;
use crate::{CodeAddress, Register};

/// A frame that cannot be stepped. The message names its function and the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot step the frame of {address}: {cause}")]
pub struct UnwindError {
    /// The frame's code.
    pub address: CodeAddress,
    /// What is wrong with it.
    pub cause: StepError,
}

/// What is wrong with a frame.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StepError {
    /// The address is in no module and in no registered JIT code.
    #[error(
        "no loaded module holds this code; if a JIT made it, register its .eh_frame; otherwise the stack is corrupt"
    )]
    UnknownCode,
    /// The module has no FDE for the address.
    #[error(
        "it has no call frame information; give the function the `uwtable` attribute, compile C with \
         -fasynchronous-unwind-tables, or add .cfi directives to assembly"
    )]
    NoCfi,
    /// The module has neither a `PT_GNU_EH_FRAME` header nor a readable `.eh_frame` section header.
    #[error("the .eh_frame of its module cannot be found; link with -Wl,--eh-frame-hdr")]
    NoEhFrame,
    /// The CFI does not parse or evaluate.
    #[error("{0}; rebuild the object that holds it")]
    Cfi(#[from] CfiError),
    /// A rule needs a register that nothing saved.
    #[error("it needs DWARF register {}, which no later frame saved; check the CFI of its callees and the entry stub", .0.0)]
    UnsavedRegister(Register),
    /// The callee may have been entered by a tail call that moved the stack, and its code does not say how far.
    #[error(
        "its `tailcc` call has led to {0}, whose code does not show the size of its stack arguments; build the caller \
         with `rootle cc`, or give it a dynamic alloca so that its frame is found from the frame pointer"
    )]
    UnknownTailCall(CodeAddress),
    /// Stepping would leave the stack, or go the wrong way.
    #[error(
        "its call frame information leads to {0:#x}, outside its stack; the stack or the CFI is corrupt, or the function \
         switches stacks, and each stack must then be walked by itself"
    )]
    OutsideStack(usize),
}
