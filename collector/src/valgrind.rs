//! Keeps valgrind quiet while the collector looks for references among words that were never written.

/// Runs `action` with the calling thread's error reports switched off.
#[inline(always)]
pub(crate) fn unreported<R>(action: impl FnOnce() -> R) -> R {
    change_error_disablement(1);
    let result = action();
    change_error_disablement(-1);
    result
}

/// A client request, as `valgrind.h` defines it. On a real processor these instructions do nothing.
#[inline(always)]
fn change_error_disablement(by: isize) {
    const CHANGE_ERR_DISABLEMENT: isize = 0x1801;
    let request = [CHANGE_ERR_DISABLEMENT, by, 0, 0, 0, 0];
    // SAFETY: the rotations add up to whole turns, and valgrind only reads the request.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &raw const request, out("rdx") _, options(nostack),
        );
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") &raw const request, out("x3") _, options(nostack),
        );
    }
}
