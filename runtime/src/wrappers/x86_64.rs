//! The wrappers' stubs. Each is jumped to with its descriptor in r11, which no convention preserves.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::{Wrapper, blocking, once};
use crate::stub::{arguments, callee_saved, entry_stub, registers};
use crate::thread::{Mode, Thread};

/// A lone thread has nobody to wait for, and nobody waits for it.
macro_rules! if_alone_go_to {
    ($label:literal) => {
        concat!(
            "mov r10, [rip + __libc_single_threaded@GOTPCREL]\ncmp byte ptr [r10], 0\njne ",
            $label
        )
    };
}

/// Calls the real function, with a running thread marked as blocked meanwhile.
#[unsafe(naked)]
pub unsafe extern "C" fn blocking_stub() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_personality 0x1b, {personality}",
        if_alone_go_to!("2f"),
        "mov r10, [rip + rootle_tlab@GOTTPOFF]",
        "cmp byte ptr fs:[r10 + {mode}], {running}",
        "jb 2f",
        "sub rsp, 168",
        ".cfi_adjust_cfa_offset 168",
        arguments!(save),
        callee_saved!(save),
        "mov [rsp + 8], r11",
        "mov rbx, [r11 + {callee}]",
        "mov rdi, rsp",
        "call {enter}",
        arguments!(load),
        "call [rbx]",
        "mov rbx, rax",
        "call {leave}",
        "mov rax, rbx",
        callee_saved!(restore),
        "add rsp, 168",
        ".cfi_adjust_cfa_offset -168",
        "ret",
        "2:",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9",
        ".cfi_restore \\register",
        ".endr",
        "mov r11, [r11 + {real}]",
        "jmp [r11]",
        ".cfi_endproc",
        personality = sym blocking::personality,
        enter = sym blocking::enter,
        leave = sym blocking::leave,
        callee = const offset_of!(Wrapper, callee),
        mode = const Thread::MODE_OFFSET,
        running = const Mode::Running as u8,
        real = const offset_of!(Wrapper, real),
    )
}

/// Calls a function that does the job without waiting, and blocks only if that returns `EBUSY`.
#[unsafe(naked)]
pub unsafe extern "C" fn lock_stub() {
    naked_asm!(
        ".cfi_startproc",
        if_alone_go_to!("3f"),
        "sub rsp, 40",
        ".cfi_adjust_cfa_offset 40",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r11",
        "call [r11 + {try_lock}]",
        "cmp eax, {busy}",
        "je 2f",
        "add rsp, 40",
        ".cfi_adjust_cfa_offset -40",
        "ret",
        "2:",
        ".cfi_adjust_cfa_offset 40",
        "mov rdi, [rsp]",
        "mov rsi, [rsp + 8]",
        "mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]",
        "mov r11, [rsp + 32]",
        "add rsp, 40",
        ".cfi_adjust_cfa_offset -40",
        "jmp {blocking}",
        "3:",
        "mov r11, [r11 + {real}]",
        "jmp [r11]",
        ".cfi_endproc",
        blocking = sym blocking_stub,
        busy = const libc::EBUSY,
        try_lock = const offset_of!(Wrapper, try_lock),
        real = const offset_of!(Wrapper, real),
    )
}

/// A stub cannot pass on stack arguments that it cannot count, so this one builds a `va_list` and
/// calls the function that takes one. The list is at rsp, and its register save area at rsp + 32.
#[unsafe(naked)]
pub unsafe extern "C" fn variadic_stub() {
    naked_asm!(
        ".cfi_startproc",
        if_alone_go_to!("3f"),
        "mov r10, [rip + rootle_tlab@GOTTPOFF]",
        "cmp byte ptr fs:[r10 + {mode}], {running}",
        "jb 3f",
        "mov r10, [r11 + {callee}]",
        "cmp qword ptr [r10], 0",
        "je 3f",
        "sub rsp, 216",
        ".cfi_adjust_cfa_offset 216",
        "mov [rsp + 40], rsi",
        "mov [rsp + 48], rdx",
        "mov [rsp + 56], rcx",
        "mov [rsp + 64], r8",
        "mov [rsp + 72], r9",
        "test al, al",
        "je 2f",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movaps [rsp + 80 + 16 * \\n], xmm\\n",
        ".endr",
        "2:",
        "mov r10, [r11 + {fixed}]",
        "lea eax, [8 * r10]",
        "mov [rsp], eax",
        "mov dword ptr [rsp + 4], 48",
        "lea rax, [rsp + 224]",
        "mov [rsp + 8], rax",
        "lea rax, [rsp + 32]",
        "mov [rsp + 16], rax",
        // The list follows one, two or three fixed arguments.
        "mov rcx, rsp",
        "cmp r10, 2",
        "cmovbe rdx, rsp",
        "cmovb rsi, rsp",
        "call {blocking}",
        "add rsp, 216",
        ".cfi_adjust_cfa_offset -216",
        "ret",
        "3:",
        "mov r11, [r11 + {real}]",
        "jmp [r11]",
        ".cfi_endproc",
        blocking = sym blocking_stub,
        mode = const Thread::MODE_OFFSET,
        running = const Mode::Running as u8,
        fixed = const offset_of!(Wrapper, entry.pinned_arguments),
        callee = const offset_of!(Wrapper, callee),
        real = const offset_of!(Wrapper, real),
    )
}

/// Steps aside if the routine has run.
#[unsafe(naked)]
pub unsafe extern "C" fn once_stub() {
    naked_asm!(
        ".cfi_startproc",
        "test byte ptr [rdi], {done}",
        "jz {intercept}",
        "mov r11, [r11 + {real}]",
        "jmp [r11]",
        ".cfi_endproc",
        done = const once::DONE,
        intercept = sym intercept_stub,
        real = const offset_of!(Wrapper, real),
    )
}

/// Enters the runtime if the thread is in one of the wrapper's modes, and otherwise steps aside.
#[unsafe(naked)]
pub unsafe extern "C" fn intercept_stub() {
    naked_asm!(
        ".cfi_startproc",
        "mov r10, [rip + rootle_tlab@GOTTPOFF]",
        "movzx r10d, byte ptr fs:[r10 + {mode}]",
        "mov eax, [r11 + {modes}]",
        "bt eax, r10d",
        "jc {entry}",
        "mov r11, [r11 + {real}]",
        "jmp [r11]",
        ".cfi_endproc",
        entry = sym entry_stub,
        mode = const Thread::MODE_OFFSET,
        modes = const offset_of!(Wrapper, modes),
        real = const offset_of!(Wrapper, real),
    )
}
