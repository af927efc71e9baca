//! Signal contexts and system calls on AArch64.

use std::arch::{asm, naked_asm};
use std::ffi::c_long;
use std::mem::offset_of;

use super::Context;

/// From the stack pointer that a handler returns with, to its context.
pub const CONTEXT_OFFSET: usize = size_of::<libc::siginfo_t>();
/// `svc #0`.
pub const SYSTEM_CALL: [u8; 4] = [0x01, 0x00, 0x00, 0xD4];

impl Context {
    fn get(self, register: usize) -> usize {
        // SAFETY: the handler is running.
        unsafe { (*self.0).uc_mcontext.regs[register] as usize }
    }

    pub fn program_counter(self) -> usize {
        // SAFETY: the handler is running.
        unsafe { (*self.0).uc_mcontext.pc as usize }
    }

    pub fn stack_pointer(self) -> usize {
        // SAFETY: the handler is running.
        unsafe { (*self.0).uc_mcontext.sp as usize }
    }

    /// Here only a debugger can step a thread.
    pub fn stop_stepping(self) {}

    /// No instruction that `memcpy` uses stops inside a word.
    pub fn finish_word_of_copy(self) {}

    /// In the order of their DWARF numbers.
    pub(super) fn general_registers(self) -> impl Iterator<Item = usize> {
        (0..=30).map(move |register| self.get(register))
    }

    pub(super) fn system_call_number(self) -> c_long {
        self.get(8) as c_long
    }

    pub(super) fn system_call_result(self) -> isize {
        self.get(0) as isize
    }

    /// Once the call has failed, its result has taken the place of the first.
    pub(super) fn system_call_arguments(self) -> [usize; 6] {
        std::array::from_fn(|register| self.get(register))
    }

    pub(super) fn return_from_system_call(self, result: usize, address: usize) {
        // SAFETY: the handler is running.
        unsafe {
            (*self.0).uc_mcontext.regs[0] = result as u64;
            (*self.0).uc_mcontext.pc = address as u64;
        }
    }
}

pub fn start_stepping() {}

/// Makes a system call with the arguments in `context`.
#[unsafe(naked)]
pub unsafe extern "C" fn make_call(
    number: c_long,
    _: usize,
    context: *const libc::ucontext_t,
) -> isize {
    naked_asm!(
        ".cfi_startproc",
        "mov x8, x0",
        "add x9, x2, #{registers}",
        "ldp x0, x1, [x9]",
        "ldp x2, x3, [x9, #16]",
        "ldp x4, x5, [x9, #32]",
        "svc #0",
        "ret",
        ".cfi_endproc",
        registers = const offset_of!(libc::ucontext_t, uc_mcontext.regs),
    )
}

/// A system call that goes through no wrapper, and leaves `errno` alone.
///
/// # Safety
/// The call must be safe with these arguments.
pub unsafe fn system_call(number: c_long, arguments: [usize; 4]) -> isize {
    let result;
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "svc #0",
            in("x8") number,
            inlateout("x0") arguments[0] => result,
            in("x1") arguments[1],
            in("x2") arguments[2],
            in("x3") arguments[3],
            options(nostack),
        );
    }
    result
}
