//! The frame that every stub builds.

use std::cell::Cell;
use std::mem::offset_of;

use crate::stub::Call;

/// The caller's registers. A collection may rewrite them, and the stub reloads them all.
#[repr(C)]
pub struct StubFrame {
    pub(crate) call: Call,
    /// x0 to x7.
    pub arguments: [Cell<usize>; 8],
    /// x8 to x15.
    scratch: [Cell<usize>; 8],
    /// d8 to d15, where compilers park pointers. They are never rewritten, so never reloaded.
    vectors: [Cell<usize>; 8],
    /// x19 to x29.
    callee_saved: [Cell<usize>; 11],
    /// x30. The stubs do not sign it.
    return_address: usize,
}

// The stubs spell these offsets out.
const _: () = {
    assert!(offset_of!(StubFrame, call) == 0 && offset_of!(StubFrame, arguments) == 48);
    assert!(offset_of!(StubFrame, callee_saved) == 240 && size_of::<StubFrame>() == 336);
};

impl StubFrame {
    /// The register that the stub's result is returned in.
    #[inline]
    pub(crate) fn result(&self) -> &Cell<usize> {
        &self.arguments[0]
    }

    #[inline]
    pub(crate) fn return_address(&self) -> usize {
        self.return_address
    }

    /// The registers that a C function preserves, by DWARF number.
    #[inline]
    pub(crate) fn callee_saved(&self) -> impl Iterator<Item = (u16, &Cell<usize>)> {
        (19..).zip(&self.callee_saved).chain((72..).zip(&self.vectors))
    }

    /// The others that a `preserve_mostcc` function preserves.
    #[inline]
    pub(crate) fn mostly_preserved(&self) -> impl Iterator<Item = (u16, &Cell<usize>)> {
        (9..).zip(&self.scratch[1..])
    }
}
