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

/// Faults now, if the stack has fewer than `BYTES` left.
#[inline(always)]
pub fn probe_stack<const BYTES: usize>() {
    // SAFETY: it reads below the stack pointer, and puts that back. Valgrind allows no read beyond it.
    unsafe {
        asm!("sub rsp, {bytes}", "mov {word}, [rsp]", "add rsp, {bytes}", bytes = const BYTES, word = out(reg) _)
    };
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
        ".cfi_personality 0x1b, {personality}",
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
        personality = sym crate::stub::refuse_to_unwind,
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

/// The body of a naked function that holds a thunk for each of the `$count` descriptors of an array.
macro_rules! thunk_table {
    ($descriptors:path, $count:expr, $size:expr) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            ".set .Lrootle_offset, 0",
            ".rept {count}",
            ".balign {alignment}",
            "endbr64",
            "lea r11, [rip + {descriptors} + .Lrootle_offset]",
            "jmp {stub}",
            ".set .Lrootle_offset, .Lrootle_offset + {size}",
            ".endr",
            ".cfi_endproc",
            descriptors = sym $descriptors,
            stub = sym $crate::stub::entry_stub,
            alignment = const $crate::stub::THUNK_BYTES,
            count = const $count,
            size = const $size,
        )
    };
}
pub(crate) use thunk_table;

/// The body of `rootle_alloc`: what `rootle cc` inlines, for objects so small that their bitmaps
/// always fit the header. Anything else goes to `$descriptor`. The hidden symbol `__rootle_bump` is its
/// true address, which that of `rootle_alloc` is not in a program that has a PLT entry for it.
#[macro_export]
macro_rules! bump_or_thunk {
    ($descriptor:path) => {
        $crate::stub::thunk!(
            $crate::stub::entry_stub,
            $descriptor,
            ".globl __rootle_bump",
            ".hidden __rootle_bump",
            "__rootle_bump:",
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
