//! The entry stub. It is jumped to with its descriptor in x16, which no convention preserves.

use std::arch::naked_asm;

use crate::stub;

/// Moves pairs of registers to or from their places in a `StubFrame`, whose CFA is 336 bytes above sp.
macro_rules! registers {
    (save $($low:ident $high:ident $offset:literal)*) => { concat!(
        registers!(store $($low $high $offset)*),
        $(".cfi_offset ", stringify!($low), ", ", $offset, " - 336\n",
          ".cfi_offset ", stringify!($high), ", ", $offset, " - 328\n",)*
    ) };
    (store $($low:ident $high:ident $offset:literal)*) => { concat!($(
        "stp ", stringify!($low), ", ", stringify!($high), ", [sp, #", $offset, "]\n",
    )*) };
    (load $($low:ident $high:ident $offset:literal)*) => { concat!($(
        "ldp ", stringify!($low), ", ", stringify!($high), ", [sp, #", $offset, "]\n",
    )*) };
    (restore $($low:ident $high:ident $offset:literal)*) => { concat!(
        registers!(load $($low $high $offset)*),
        $(".cfi_restore ", stringify!($low), "\n.cfi_restore ", stringify!($high), "\n",)*
    ) };
}
macro_rules! arguments {
    ($action:ident) => { registers!($action x0 x1 48 x2 x3 64 x4 x5 80 x6 x7 96) };
}
macro_rules! scratch {
    ($action:ident) => { registers!($action x8 x9 112 x10 x11 128 x12 x13 144 x14 x15 160) };
}
macro_rules! callee_saved {
    ($action:ident) => {
        registers!($action x19 x20 240 x21 x22 256 x23 x24 272 x25 x26 288 x27 x28 304 x29 x30 320)
    };
}

pub(crate) use {arguments, callee_saved, registers};

/// Saves every register, and does what `begin` and then `resume` say.
///
/// # Safety
/// Only a thunk may jump here.
#[unsafe(naked)]
pub unsafe extern "C" fn entry_stub() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_personality 0x1b, {personality}",
        "sub sp, sp, #336",
        ".cfi_adjust_cfa_offset 336",
        arguments!(store),
        scratch!(save),
        registers!(store d8 d9 176 d10 d11 192 d12 d13 208 d14 d15 224),
        callee_saved!(save),
        "str x16, [sp]",
        "mov x0, sp",
        "bl {begin}",
        "2:",
        "mov x16, x0",
        "cmp w1, #{call}",
        "b.ne 3f",
        arguments!(load),
        "blr x16",
        "mov x1, x0",
        "mov x0, sp",
        "bl {resume}",
        "b 2b",
        "3:",
        "cmp w1, #{jump}",
        arguments!(load),
        scratch!(restore),
        callee_saved!(restore),
        "add sp, sp, #336",
        ".cfi_adjust_cfa_offset -336",
        "b.eq 4f",
        "ret",
        "4:",
        "br x16",
        ".cfi_endproc",
        personality = sym stub::personality,
        begin = sym stub::begin,
        resume = sym stub::resume,
        call = const stub::CALL,
        jump = const stub::JUMP,
    )
}
