//! The wrappers' stubs. Each is jumped to with its descriptor in x16, which no convention preserves.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::{Wrapper, blocking, once};
use crate::stub::{arguments, callee_saved, entry_stub, registers};
use crate::thread::{Mode, Thread};

/// A lone thread has nobody to wait for, and nobody waits for it.
macro_rules! if_alone_go_to_2 {
    () => {
        "adrp x9, :got:__libc_single_threaded
         ldr x9, [x9, :got_lo12:__libc_single_threaded]
         ldrb w9, [x9]
         cbnz w9, 2f"
    };
}

/// Leaves the thread's mode in w9.
macro_rules! load_mode {
    () => {
        "adrp x9, :gottprel:rootle_tlab
         ldr x9, [x9, :gottprel_lo12:rootle_tlab]
         mrs x17, tpidr_el0
         add x9, x9, x17
         ldrb w9, [x9, #{mode}]"
    };
}

macro_rules! jump_to_real {
    () => {
        "ldr x16, [x16, #{real}]
         ldr x16, [x16]
         br x16"
    };
}

/// Calls the real function, with a running thread marked as blocked meanwhile.
#[unsafe(naked)]
pub unsafe extern "C" fn blocking_stub() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_personality 0x1b, {personality}",
        if_alone_go_to_2!(),
        load_mode!(),
        "cmp w9, #{running}",
        "b.lo 2f",
        "sub sp, sp, #336",
        ".cfi_adjust_cfa_offset 336",
        arguments!(store),
        registers!(store d8 d9 176 d10 d11 192 d12 d13 208 d14 d15 224),
        callee_saved!(save),
        "str x16, [sp]",
        "ldr x19, [x16, #{callee}]",
        "mov x0, sp",
        "bl {enter}",
        arguments!(load),
        "ldr x16, [x19]",
        "blr x16",
        "mov x19, x0",
        "bl {leave}",
        "mov x0, x19",
        callee_saved!(restore),
        "add sp, sp, #336",
        ".cfi_adjust_cfa_offset -336",
        "ret",
        "2:",
        jump_to_real!(),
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
        if_alone_go_to_2!(),
        "stp x0, x1, [sp, #-48]!",
        ".cfi_adjust_cfa_offset 48",
        "stp x2, x3, [sp, #16]",
        "stp x30, x16, [sp, #32]",
        ".cfi_offset x30, -16",
        "ldr x16, [x16, #{try_lock}]",
        "blr x16",
        "ldp x30, x16, [sp, #32]",
        ".cfi_restore x30",
        "ldp x2, x3, [sp, #16]",
        "ldp x9, x1, [sp], #48",
        ".cfi_adjust_cfa_offset -48",
        "cmp w0, #{busy}",
        "b.eq 3f",
        "ret",
        "3:",
        "mov x0, x9",
        "b {blocking}",
        "2:",
        jump_to_real!(),
        ".cfi_endproc",
        blocking = sym blocking_stub,
        busy = const libc::EBUSY,
        try_lock = const offset_of!(Wrapper, try_lock),
        real = const offset_of!(Wrapper, real),
    )
}

/// A stub cannot pass on stack arguments that it cannot count, so this one builds a `va_list` and
/// calls the function that takes one. The list is at sp, x0 to x7 at sp + 48, q0 to q7 at sp + 112.
#[unsafe(naked)]
pub unsafe extern "C" fn variadic_stub() {
    naked_asm!(
        ".cfi_startproc",
        if_alone_go_to_2!(),
        load_mode!(),
        "cmp w9, #{running}",
        "b.lo 2f",
        "ldr x9, [x16, #{callee}]",
        "ldr x9, [x9]",
        "cbz x9, 2f",
        "sub sp, sp, #240",
        ".cfi_adjust_cfa_offset 240",
        "str x30, [sp, #32]",
        ".cfi_offset x30, -208",
        arguments!(store),
        "stp q0, q1, [sp, #112]",
        "stp q2, q3, [sp, #144]",
        "stp q4, q5, [sp, #176]",
        "stp q6, q7, [sp, #208]",
        "add x9, sp, #240",
        "add x10, sp, #112",
        "stp x9, x10, [sp]",
        "str x9, [sp, #16]",
        "ldr x11, [x16, #{fixed}]",
        "lsl w9, w11, #3",
        "sub w9, w9, #64",
        "mov w10, #-128",
        "stp w9, w10, [sp, #24]",
        // The list follows one, two or three fixed arguments.
        "mov x3, sp",
        "cmp x11, #2",
        "csel x2, x3, x2, ls",
        "csel x1, x3, x1, lo",
        "bl {blocking}",
        "ldr x30, [sp, #32]",
        ".cfi_restore x30",
        "add sp, sp, #240",
        ".cfi_adjust_cfa_offset -240",
        "ret",
        "2:",
        jump_to_real!(),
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
        // A plain load will do: the real function reads the word again, and acquires.
        "ldr w9, [x0]",
        "tst w9, #{done}",
        "b.ne 2f",
        "b {intercept}",
        "2:",
        jump_to_real!(),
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
        load_mode!(),
        "ldr w17, [x16, #{modes}]",
        "lsr w17, w17, w9",
        "tbz w17, #0, 2f",
        "b {entry}",
        "2:",
        jump_to_real!(),
        ".cfi_endproc",
        entry = sym entry_stub,
        mode = const Thread::MODE_OFFSET,
        modes = const offset_of!(Wrapper, modes),
        real = const offset_of!(Wrapper, real),
    )
}
