//! What only an AArch64 process can do.

use std::arch::{asm, naked_asm};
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
        "hint #34", // bti c
        "sub sp, sp, #160",
        ".cfi_def_cfa_offset 160",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29",
        "str x\\n, [sp, #8 * (\\n - 19)]",
        ".cfi_rel_offset x\\n, 8 * (\\n - 19)",
        ".endr",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "str d\\n, [sp, #8 * (\\n + 3)]",
        ".cfi_rel_offset d\\n, 8 * (\\n + 3)",
        ".endr",
        "str x30, [sp, #152]",
        ".cfi_rel_offset x30, 152",
        "mov x9, x1",
        "mov x1, sp",
        "add x2, sp, #160",
        "mov x3, x30",
        "blr x9",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29",
        "ldr x\\n, [sp, #8 * (\\n - 19)]",
        ".cfi_restore x\\n",
        ".endr",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "ldr d\\n, [sp, #8 * (\\n + 3)]",
        ".cfi_restore d\\n",
        ".endr",
        "ldr x30, [sp, #152]",
        ".cfi_restore x30",
        "add sp, sp, #160",
        ".cfi_def_cfa_offset 0",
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
            // SAFETY: loads one entry of the GOT.
            unsafe {
                std::arch::asm!(
                    concat!(".weakref rootle_weak_", $name, ", ", $name),
                    concat!("adrp {0}, :got:rootle_weak_", $name),
                    concat!("ldr {0}, [{0}, :got_lo12:rootle_weak_", $name, "]"),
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
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) slot.0, options(nomem, nostack, preserves_flags))
    };
}

/// The signature's width depends on the size of the address space, so ask the processor.
pub(super) fn address_mask() -> usize {
    // Bit 55 is clear in a user address, and stripping copies it over the signature.
    let mut mask: usize = (1 << 55) - 1;
    // SAFETY: `hint #7` is xpaclri, which changes only x30, and is a no-op without signing.
    unsafe { asm!("hint #7", inout("x30") mask, options(pure, nomem, nostack)) };
    mask
}

/// VG, the number of 8-byte granules in an SVE vector, in which frames that spill one give their size.
pub(super) fn constant(register: Register) -> Option<usize> {
    const VG: Register = Register(46);
    const PR_SVE_GET_VL: i32 = 51;
    const PR_SVE_VL_LEN_MASK: usize = 0xFFFF;
    // SAFETY: the call only reads the thread's vector length.
    let length = (register == VG).then(|| unsafe { libc::prctl(PR_SVE_GET_VL) })?;
    Some((usize::try_from(length).ok()? & PR_SVE_VL_LEN_MASK) / 8)
}

/// Where the function of a context fresh from `makecontext` will return. `None` if it has run.
///
/// # Safety
/// The context's stack must be readable.
pub(crate) unsafe fn entry_return_address(context: &libc::ucontext_t) -> Option<ReturnAddress> {
    // `swapcontext` stores its return address as both x30 and the pc.
    let machine = &context.uc_mcontext;
    (machine.regs[30] != machine.pc).then_some(ReturnAddress(machine.regs[30] as usize))
}

/// The state that `swapcontext` or `makecontext` stored.
///
/// # Safety
/// `context` must be valid.
pub(crate) unsafe fn suspended(context: *mut libc::ucontext_t) -> Start {
    /// From `regs`: the `fpsimd_context`, then its 16 bytes of header and status.
    const VECTORS: usize = 280 + 16;
    // SAFETY: the caller's promise.
    let (general, ip, sp) = unsafe {
        let machine = &raw mut (*context).uc_mcontext;
        ((&raw mut (*machine).regs).expose_provenance(), (*machine).pc, (*machine).sp)
    };
    let mut start = Start::new(ReturnAddress(ip as usize), StackAddress(sp as usize));
    for number in (0..8).chain(18..30) {
        start.set_saved(Register(number), Slot(general + 8 * usize::from(number)));
    }
    for number in 8..16 {
        start.set_saved(Register(64 + number), Slot(general + VECTORS + 16 * usize::from(number)));
    }
    start
}
