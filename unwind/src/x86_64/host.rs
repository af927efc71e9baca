//! What only an x86-64 process can do.

use std::arch::naked_asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ffi::c_void;

pub(crate) use super::ARCHITECTURE;
use crate::{Register, ReturnAddress, Slot, StackAddress, Start};

/// Calls `callback(argument, area, sp, return_address)`. `area` holds the callee-saved registers
/// in the order of their DWARF numbers; they are reloaded from it afterwards.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn save_registers(
    argument: *mut c_void,
    callback: unsafe extern "C" fn(*mut c_void, usize, usize, usize),
) {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, r15, r14, r13, r12, rbp, rbx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "mov rax, rsi",
        "mov rsi, rsp",
        "lea rdx, [rsp + 56]",
        "mov rcx, [rsp + 48]",
        "push 0",
        ".cfi_adjust_cfa_offset 8",
        "call rax",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
    )
}

/// The address of a symbol, or 0 if nothing defines it. Stable Rust cannot name a weak symbol.
macro_rules! weak_symbol {
    ($name:literal) => {{
        // `.weak` would clash with a definition in the same object, and an alias is made only once.
        #[inline(never)]
        fn address() -> usize {
            let address;
            // Not through the GOT: once `main` has an entry there, mold has a static PIE's `_start`
            // read it before it is relocated.
            // SAFETY: loads the word that it defines.
            unsafe {
                std::arch::asm!(
                    concat!(".weakref rootle_weak_", $name, ", ", $name),
                    concat!(".pushsection .data.rel.ro.rootle_weak_", $name, ", \"aw\""),
                    ".balign 8",
                    concat!("2: .quad rootle_weak_", $name),
                    ".popsection",
                    "mov {}, qword ptr [rip + 2b]",
                    out(reg) address,
                    options(pure, nomem, nostack),
                );
            }
            address
        }
        address()
    }};
}
pub(crate) use weak_symbol;

#[inline(always)]
pub(crate) fn prefetch(slot: Slot) {
    // SAFETY: a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(slot.0)) };
}

/// Where the function of a context fresh from `makecontext` will return. `None` if it has run.
///
/// # Safety
/// The context's stack must be readable.
pub(crate) unsafe fn entry_return_address(context: &libc::ucontext_t) -> Option<ReturnAddress> {
    let sp = context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
    // The stack pointer is a multiple of 16 at a call, and 8 off one at a function's entry.
    // SAFETY: the caller's promise.
    (sp % 16 == 8).then(|| ReturnAddress(unsafe { Slot(sp).read() }))
}

/// The state that `swapcontext` or `makecontext` stored.
///
/// # Safety
/// `context` must be valid.
pub(crate) unsafe fn suspended(context: *mut libc::ucontext_t) -> Start {
    use libc::{REG_R8, REG_R9, REG_R12, REG_R13, REG_R14, REG_R15};
    use libc::{REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP};
    #[rustfmt::skip]
    const STORED: [(u16, i32); 12] = [
        (1, REG_RDX), (2, REG_RCX), (3, REG_RBX), (4, REG_RSI), (5, REG_RDI), (6, REG_RBP),
        (8, REG_R8), (9, REG_R9), (12, REG_R12), (13, REG_R13), (14, REG_R14), (15, REG_R15),
    ];
    // SAFETY: the caller's promise.
    let registers = unsafe { &raw mut (*context).uc_mcontext.gregs }.expose_provenance();
    let slot = |index: i32| Slot(registers + size_of::<usize>() * index as usize);
    // SAFETY: both slots lie in the context.
    let (ip, sp) = unsafe { (slot(REG_RIP).read(), slot(REG_RSP).read()) };
    let mut start = Start::new(ReturnAddress(ip), StackAddress(sp));
    for (number, index) in STORED {
        start.set_saved(Register(number), slot(index));
    }
    start
}
