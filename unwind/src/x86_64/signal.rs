//! The frame that Linux builds to deliver a signal (`asm/sigcontext.h`).

use crate::{StackAddress, Words};

/// The offset in `ucontext_t` of the pointer to the vector registers, which lie above it.
const FPSTATE_POINTER: usize = 224;
const FXSAVE_BYTES: usize = 512;
/// The offset in the FXSAVE area of a magic number and the size of the whole XSAVE area.
const SOFTWARE_BYTES: usize = 464;
const FP_XSTATE_MAGIC1: usize = 0x4650_5853;

pub(super) fn context(sp: StackAddress, read: &dyn Fn(usize) -> Option<usize>) -> Option<Words> {
    let pointer = sp.0.checked_add(FPSTATE_POINTER)?;
    let vectors = read(pointer)?;
    if vectors == 0 {
        return Some(Words::between(sp.0, pointer));
    }
    let software = read(vectors.checked_add(SOFTWARE_BYTES)?)?;
    let bytes =
        if software & 0xFFFF_FFFF == FP_XSTATE_MAGIC1 { software >> 32 } else { FXSAVE_BYTES };
    Some(Words::between(sp.0, vectors.checked_add(bytes)?))
}
