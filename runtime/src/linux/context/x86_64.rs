//! Signal contexts and system calls on x86-64.

use std::arch::{asm, naked_asm};
use std::ffi::{c_int, c_long};
use std::mem::offset_of;

use libc::{
    REG_R8, REG_R9, REG_R10, REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RIP,
    REG_RSI, REG_RSP,
};

use super::{Context, has_bytes};

/// From the stack pointer that a handler returns with, to its context.
pub const CONTEXT_OFFSET: usize = 0;
pub const SYSTEM_CALL: [u8; 2] = [0x0F, 0x05];
const TRAP_FLAG: usize = 1 << 8;
const REP_MOVSB: [u8; 2] = [0xF3, 0xA4];

const fn offset(register: c_int) -> usize {
    offset_of!(libc::ucontext_t, uc_mcontext.gregs) + size_of::<usize>() * register as usize
}

impl Context {
    fn get(self, register: c_int) -> usize {
        // SAFETY: the handler is running.
        unsafe { self.0.byte_add(offset(register)).cast::<usize>().read() }
    }

    fn set(self, register: c_int, value: usize) {
        // SAFETY: the handler is running.
        unsafe { self.0.byte_add(offset(register)).cast::<usize>().write(value) }
    }

    pub fn program_counter(self) -> usize {
        self.get(REG_RIP)
    }

    pub fn stack_pointer(self) -> usize {
        self.get(REG_RSP)
    }

    /// Has the interrupted code run on without a trap after each instruction.
    pub fn stop_stepping(self) {
        self.set(libc::REG_EFL, self.get(libc::REG_EFL) & !TRAP_FLAG);
    }

    /// If `memcpy` has been stopped inside a word, copies the rest of it, since it may be a reference.
    /// The signal must not be that instruction's own fault.
    pub fn finish_word_of_copy(self) {
        const BACKWARDS: usize = 1 << 10;
        let (to, from, count) = (self.get(REG_RDI), self.get(REG_RSI), self.get(REG_RCX));
        let rest = to.wrapping_neg() % size_of::<usize>();
        let is_of_words = to % size_of::<usize>() == from % size_of::<usize>()
            && self.get(libc::REG_EFL) & BACKWARDS == 0;
        if is_of_words
            && (1..=count).contains(&rest)
            && has_bytes(self.program_counter(), &REP_MOVSB)
            && super::is_readable(from & !7)
        {
            // SAFETY: the program is about to copy these same bytes.
            unsafe {
                std::ptr::copy(
                    std::ptr::with_exposed_provenance::<u8>(from),
                    std::ptr::with_exposed_provenance_mut(to),
                    rest,
                )
            };
            [(REG_RDI, to + rest), (REG_RSI, from + rest), (REG_RCX, count - rest)]
                .into_iter()
                .for_each(|(register, value)| self.set(register, value));
        }
    }

    /// In the order of their DWARF numbers.
    pub(super) fn general_registers(self) -> impl Iterator<Item = usize> {
        let first = [REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP];
        first.into_iter().chain(REG_R8..=libc::REG_R15).map(move |register| self.get(register))
    }

    pub(super) fn system_call_number(self) -> c_long {
        self.get(REG_RAX) as c_long
    }

    pub(super) fn system_call_result(self) -> isize {
        self.get(REG_RAX) as isize
    }

    pub(super) fn system_call_arguments(self) -> [usize; 6] {
        [REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9].map(|register| self.get(register))
    }

    pub(super) fn return_from_system_call(self, result: usize, address: usize) {
        self.set(REG_RAX, result);
        self.set(REG_RIP, address);
    }
}

/// Undoes [`Context::stop_stepping`].
#[unsafe(naked)]
pub extern "C" fn start_stepping() {
    naked_asm!(
        ".cfi_startproc",
        "pushfq",
        ".cfi_adjust_cfa_offset 8",
        "or qword ptr [rsp], {flag}",
        "popfq",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        flag = const TRAP_FLAG,
    )
}

/// Makes a system call with the arguments in `context`.
#[unsafe(naked)]
pub unsafe extern "C" fn make_call(
    number: c_long,
    _: usize,
    context: *const libc::ucontext_t,
) -> isize {
    naked_asm!(
        ".cfi_startproc",
        "mov rax, rdi",
        "mov rdi, [rdx + {rdi}]",
        "mov rsi, [rdx + {rsi}]",
        "mov r10, [rdx + {r10}]",
        "mov r8, [rdx + {r8}]",
        "mov r9, [rdx + {r9}]",
        "mov rdx, [rdx + {rdx}]",
        "syscall",
        "ret",
        ".cfi_endproc",
        rdi = const offset(REG_RDI),
        rsi = const offset(REG_RSI),
        rdx = const offset(REG_RDX),
        r10 = const offset(REG_R10),
        r8 = const offset(REG_R8),
        r9 = const offset(REG_R9),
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
            "syscall",
            inlateout("rax") number => result,
            in("rdi") arguments[0],
            in("rsi") arguments[1],
            in("rdx") arguments[2],
            in("r10") arguments[3],
            out("rcx") _,
            out("r11") _,
            options(nostack),
        );
    }
    result
}
