//! The one frame that may lack CFI: a `main` that makes its call at once.
//!
//! Under `panic = "abort"` the C `main` that rustc writes has no CFI, and no flag gives it any. It
//! need not be stepped: only the C library's start-up lies beyond it, so the rest of the stack is
//! taken as its frame.

use gimli::constants::*;

use crate::cfi::{CfaRule, Row, Rule};
use crate::{CodeAddress, NATIVE, Slot, host};

/// rustc's call ends less than 64 bytes into `main`, in every profile and on both architectures.
const MAX_CALL_OFFSET: usize = 64;
/// A frame further than this from the end of the first thread's stack is not on it.
const MAX_FRAME_BYTES: u16 = u16::MAX;

/// The row for an address that has no CFI, if it is that of such a `main`.
pub(crate) fn row(address: CodeAddress) -> Option<Row> {
    let (main, variable) = (host::weak_symbol!("main"), host::weak_symbol!("__libc_stack_end"));
    if main == 0 || variable == 0 || address.for_lookup().wrapping_sub(main) >= MAX_CALL_OFFSET {
        return None;
    }
    // SAFETY: glibc sets the variable before any code of ours runs.
    let end = unsafe { Slot(variable).read() };
    // end * (end - sp < MAX_FRAME_BYTES): on another stack this is 0, which the walk refuses.
    let cfa = [
        &[DW_OP_const8u.0][..],
        &end.to_le_bytes(),
        &[DW_OP_dup.0, DW_OP_bregx.0, NATIVE.stack_pointer.0 as u8, 0, DW_OP_minus.0],
        &[DW_OP_const2u.0],
        &MAX_FRAME_BYTES.to_le_bytes(),
        &[DW_OP_lt.0, DW_OP_mul.0],
    ];
    let no_caller = Rule::IsExpression([DW_OP_lit0.0].into());
    Some(Row::new(CfaRule::Expression(cfa.concat().into()), no_caller, Vec::new(), false))
}
