//! The few instructions that lead to a stub, to this thread's state, or to another stack.

use std::arch::{asm, naked_asm};
use std::ffi::c_void;

/// This thread's `rootle_tlab`. Stable Rust cannot name an initial-exec variable.
#[inline(always)]
pub fn thread_block() -> *const () {
    let block;
    // SAFETY: this is the ABI's initial-exec sequence, and it only reads.
    unsafe {
        asm!(
            "adrp {offset}, :gottprel:rootle_tlab",
            "ldr {offset}, [{offset}, :gottprel_lo12:rootle_tlab]",
            "mrs {block}, tpidr_el0",
            "add {block}, {block}, {offset}",
            block = out(reg) block,
            offset = out(reg) _,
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
        asm!("sub sp, sp, #{bytes}", "ldr {word}, [sp]", "add sp, sp, #{bytes}", bytes = const BYTES, word = out(reg) _)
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
        "stp x29, x30, [sp, #-16]!",
        ".cfi_adjust_cfa_offset 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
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
            "adrp x16, {descriptor}",
            "add x16, x16, :lo12:{descriptor}",
            "b {stub}",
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
            "hint #34", // bti c
            "adrp x16, {descriptors} + .Lrootle_offset",
            "add x16, x16, :lo12:{descriptors} + .Lrootle_offset",
            "b {stub}",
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
            "sub x2, x0, #1",
            "cmp x2, #{most_words} * 8",
            "b.hs 2f",
            "lsr x2, x2, #3",
            "adrp x3, :gottprel:rootle_tlab",
            "ldr x3, [x3, :gottprel_lo12:rootle_tlab]",
            "mrs x4, tpidr_el0",
            "add x3, x3, x4",
            "ldr x4, [x3, #{cursor}]",
            "ldr x5, [x3, #{limit}]",
            "add x6, x2, #2",
            "add x7, x4, x6, lsl #3",
            "cmp x7, x5",
            "b.hi 2f",
            "str x7, [x3, #{cursor}]",
            "mov x5, #-2",
            "lsl x5, x5, x2",
            "bic x1, x1, x5",
            "lsl x6, x6, #{words_shift}",
            "orr x6, x6, x1, lsl #{detail_shift}",
            "str x6, [x4]",
            // A thread that finds the object through a plain store must also find its header.
            "dmb ishst",
            "add x0, x4, #8",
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
