//! The entry stub. It is jumped to with its descriptor in r11, which no convention preserves.

use std::arch::naked_asm;

use crate::stub;

/// Moves registers to or from their places in a `StubFrame`, whose CFA is 176 bytes above rsp.
macro_rules! registers {
    (save $($register:ident $offset:literal)*) => { concat!($(
        "mov [rsp + ", $offset, "], ", stringify!($register), "\n",
        ".cfi_offset ", stringify!($register), ", ", $offset, " - 176\n",
    )*) };
    (load $($register:ident $offset:literal)*) => { concat!($(
        "mov ", stringify!($register), ", [rsp + ", $offset, "]\n",
    )*) };
    (restore $($register:ident $offset:literal)*) => { concat!(
        registers!(load $($register $offset)*),
        $(".cfi_restore ", stringify!($register), "\n",)*
    ) };
}
macro_rules! arguments {
    ($action:ident) => { registers!($action rdi 56 rsi 64 rdx 72 rcx 80 r8 88 r9 96) };
}
macro_rules! scratch {
    ($action:ident) => { registers!($action r10 104 rax 112) };
}
macro_rules! callee_saved {
    ($action:ident) => { registers!($action rbx 120 rbp 128 r12 136 r13 144 r14 152 r15 160) };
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
        "sub rsp, 168",
        ".cfi_adjust_cfa_offset 168",
        arguments!(save),
        scratch!(save),
        callee_saved!(save),
        "mov [rsp + 8], r11",
        "mov rdi, rsp",
        "call {begin}",
        "2:",
        "mov r11, rax",
        "cmp edx, {call}",
        "jne 3f",
        arguments!(load),
        "mov rax, [rsp + 176]",
        "mov [rsp], rax",
        "call r11",
        "mov rdi, rsp",
        "mov rsi, rax",
        "call {resume}",
        "jmp 2b",
        "3:",
        "cmp edx, {jump}",
        arguments!(restore),
        scratch!(restore),
        callee_saved!(restore),
        "lea rsp, [rsp + 168]",
        ".cfi_adjust_cfa_offset -168",
        "je 4f",
        "ret",
        "4:",
        "jmp r11",
        ".cfi_endproc",
        personality = sym stub::personality,
        begin = sym stub::begin,
        resume = sym stub::resume,
        call = const stub::CALL,
        jump = const stub::JUMP,
    )
}
