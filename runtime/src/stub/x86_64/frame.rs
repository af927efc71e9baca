//! The frame that every stub builds.

use std::cell::Cell;
use std::mem::offset_of;

use crate::stub::Call;

/// The caller's registers. A collection may rewrite them, and the stub reloads them all.
#[repr(C)]
pub struct StubFrame {
    /// The seventh argument, where a callee expects it. Only `syscall` has one.
    stack_argument: usize,
    pub(crate) call: Call,
    /// rdi, rsi, rdx, rcx, r8, r9.
    pub arguments: [Cell<usize>; 6],
    r10: Cell<usize>,
    rax: Cell<usize>,
    /// rbx, rbp, r12 to r15.
    callee_saved: [Cell<usize>; 6],
    return_address: usize,
}

// The stubs spell these offsets out.
const _: () = {
    assert!(offset_of!(StubFrame, call) == 8 && offset_of!(StubFrame, arguments) == 56);
    assert!(offset_of!(StubFrame, callee_saved) == 120 && size_of::<StubFrame>() == 176);
};

impl StubFrame {
    /// The register that the stub's result is returned in.
    #[inline]
    pub(crate) fn result(&self) -> &Cell<usize> {
        &self.rax
    }

    #[inline]
    pub(crate) fn return_address(&self) -> usize {
        self.return_address
    }

    /// The registers that a C function preserves, by DWARF number.
    #[inline]
    pub(crate) fn callee_saved(&self) -> impl Iterator<Item = (u16, &Cell<usize>)> {
        [3, 6, 12, 13, 14, 15].into_iter().zip(&self.callee_saved)
    }

    /// The others that a `preserve_mostcc` function preserves.
    #[inline]
    pub(crate) fn mostly_preserved(&self) -> impl Iterator<Item = (u16, &Cell<usize>)> {
        let arguments = [5, 4, 1, 2, 8, 9].into_iter().zip(&self.arguments);
        arguments.chain([(10, &self.r10), (0, &self.rax)])
    }
}
