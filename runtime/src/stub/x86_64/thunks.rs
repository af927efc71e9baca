//! The few instructions that lead to a stub, to this thread's state, or to another stack.

use std::arch::{asm, naked_asm};
use std::ffi::c_void;

/// This thread's `rootle_tlab`. Stable Rust cannot name an initial-exec variable.
#[inline(always)]
pub fn thread_block() -> *const () {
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
pub unsafe extern "C" fn call_on_stack<T>(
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
#[macro_export]
macro_rules! thunk {
    ($stub:path, $descriptor:path $(, $lines:expr)* $(; $($operands:tt)*)?) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // The jump must not go through a PLT, which would lose the descriptor.
            ".hidden {stub}",
            $($lines,)*
            "lea r11, [rip + {descriptor}]",
            "jmp {stub}",
            ".cfi_endproc",
            descriptor = sym $descriptor,
            stub = sym $stub,
            $($($operands)*)?
        )
    };
}

/// The body of `rootle_alloc`: what `rootle cc` inlines, for objects so small that their bitmaps
/// always fit the header. Anything else goes to `$descriptor`.
#[macro_export]
macro_rules! bump_or_thunk {
    ($descriptor:path) => {
        $crate::stub::thunk!(
            $crate::stub::entry_stub,
            $descriptor,
            "lea rcx, [rdi - 1]",
            "cmp rcx, {most_words} * 8",
            "jae 2f",
            "shr ecx, 3",
            "mov r8, [rip + rootle_tlab@GOTTPOFF]",
            "mov rax, fs:[r8 + {cursor}]",
            "lea r9, [rax + 8 * rcx + 16]",
            "cmp r9, fs:[r8 + {limit}]",
            "ja 2f",
            "mov fs:[r8 + {cursor}], r9",
            "mov edx, 2",
            "shl rdx, cl",
            "dec rdx",
            "and rdx, rsi",
            "shl rdx, {detail_shift}",
            "add ecx, 2",
            "shl rcx, {words_shift}",
            "or rdx, rcx",
            "mov [rax], rdx",
            "add rax, 8",
            "ret",
            "2:";
            most_words = const rootle_contract::header::MAX_BITMAP_WORDS,
            words_shift = const rootle_contract::header::WORDS.shift,
            detail_shift = const rootle_contract::header::DETAIL.shift,
            cursor = const rootle_contract::tlab::CURSOR_OFFSET,
            limit = const rootle_contract::tlab::LIMIT_OFFSET,
        )
    };
}
