//! The few instructions that lead to a stub, to this thread's state, or to another stack.

use std::arch::{asm, naked_asm};
use std::ffi::c_void;

use crate::thread::Thread;

/// This thread's `rootle_tlab`. Stable Rust cannot name an initial-exec variable.
#[inline(always)]
pub(crate) fn thread_block() -> *const Thread {
    let block;
    // SAFETY: this is the psABI's initial-exec sequence, and it only reads.
    unsafe {
        asm!(
            "mov {block}, fs:[0]",
            "add {block}, [rip + rootle_tlab@GOTTPOFF]",
            block = out(reg) block,
            options(pure, nomem, nostack),
        );
    }
    block
}

/// Calls `function(argument)` on the stack that ends at `top`.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_on_stack<T>(
    argument: &mut T,
    function: extern "C" fn(&mut T),
    top: *mut c_void,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "ret",
        ".cfi_endproc",
    )
}

/// The body of a naked function that gives `$descriptor` to `$stub`, after any `$lines`.
macro_rules! thunk {
    ($stub:ident, $descriptor:path $(, $lines:expr)*) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            $($lines,)*
            "lea r11, [rip + {descriptor}]",
            "jmp {stub}",
            ".cfi_endproc",
            descriptor = sym $descriptor,
            stub = sym $crate::arch::$stub,
        )
    };
}

/// The body of `rootle_alloc`: what `rootle cc` inlines, for objects of 1 to 44 words, whose
/// bitmaps always fit the header. Anything else goes to `$descriptor`.
macro_rules! bump_or_thunk {
    ($descriptor:path) => {
        $crate::arch::thunk!(
            entry_stub,
            $descriptor,
            "lea rcx, [rdi - 1]",
            "cmp rcx, 44 * 8",
            "jae 2f",
            "shr ecx, 3",
            "mov r8, [rip + rootle_tlab@GOTTPOFF]",
            "mov rax, fs:[r8]",
            "lea r9, [rax + 8 * rcx + 16]",
            "cmp r9, fs:[r8 + 8]",
            "ja 2f",
            "mov fs:[r8], r9",
            "mov edx, 2",
            "shl rdx, cl",
            "dec rdx",
            "and rdx, rsi",
            "shl rdx, 12",
            "lea rdx, [rdx + rcx + 2]",
            "shl rdx, 8",
            "mov [rax], rdx",
            "add rax, 8",
            "ret",
            "2:"
        )
    };
}

pub(crate) use {bump_or_thunk, thunk};
