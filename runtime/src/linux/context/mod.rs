//! The state that the kernel saves for a signal handler, and the system call that it may show.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;

use std::ffi::c_long;
use std::ops::Range;

pub use processor::{make_call, start_stepping, system_call};
use rootle_stackmap::unwind::{NATIVE, Register, StackAddress, Start};

use super::memory::{SMALLEST_PAGE, has_bytes, is_readable};
use super::signal::Mask;
use super::task::SystemCall;

/// A frame that overflows its stack is taken to reach no further than this below it.
const MAX_OVERSHOOT: usize = 16 << 20;

/// Calls that only wait and transfer, so that a handler can make them in place of what it interrupted.
const REPEATABLE: &[c_long] = {
    use libc::*;
    &[
        SYS_read,
        SYS_readv,
        SYS_write,
        SYS_writev,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_recvmmsg,
        SYS_sendto,
        SYS_sendmsg,
        SYS_accept,
        SYS_accept4,
        SYS_futex,
        SYS_wait4,
        SYS_waitid,
        SYS_flock,
        SYS_ppoll,
        SYS_pselect6,
        SYS_epoll_pwait,
        SYS_epoll_pwait2,
        SYS_clock_nanosleep,
        SYS_rt_sigsuspend,
        SYS_rt_sigtimedwait,
        SYS_msgrcv,
        SYS_msgsnd,
        SYS_semop,
        SYS_semtimedop,
        SYS_mq_timedreceive,
        SYS_mq_timedsend,
        SYS_io_uring_enter,
        SYS_io_getevents,
        #[cfg(target_arch = "x86_64")]
        SYS_select,
        #[cfg(target_arch = "x86_64")]
        SYS_epoll_wait,
        #[cfg(target_arch = "x86_64")]
        SYS_pause,
    ]
};

/// A running handler's `ucontext_t`.
#[derive(Clone, Copy)]
pub struct Context(*mut libc::ucontext_t);

/// A system call that a signal has broken off, and that [`make_call`] can finish.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub number: c_long,
    /// Whether the kernel would start it again by itself. If not, it is about to fail with `EINTR`.
    pub restarts: bool,
}

impl Context {
    /// The context that a handler was given, if the kernel called it, and not another handler.
    ///
    /// # Safety
    /// `caller_stack_pointer` must be the handler's, and it must not return while this is used.
    pub unsafe fn of_handler(argument: usize, caller_stack_pointer: usize) -> Option<Self> {
        (argument == caller_stack_pointer + processor::CONTEXT_OFFSET)
            .then(|| Self(std::ptr::with_exposed_provenance_mut(argument)))
    }

    /// The interrupted frame.
    pub fn start(self) -> Start {
        let mut start =
            Start::interrupted(self.program_counter(), StackAddress(self.stack_pointer()));
        for (number, value) in (0..).zip(self.general_registers()) {
            start.set_value(Register(number), value);
        }
        start
    }

    /// The thread's alternate stack, if the handler runs on it.
    pub fn alternate_stack(self) -> Option<Range<usize>> {
        // SAFETY: the handler is running.
        let stack = unsafe { (*self.0).uc_stack };
        Some(stack.ss_sp.addr()..stack.ss_sp.addr() + stack.ss_size)
            .filter(|stack| stack.contains(&self.0.addr()))
    }

    /// The mask that the thread gets back.
    pub fn mask(self) -> Mask {
        // SAFETY: the handler is running, and the kernel's set begins glibc's.
        unsafe { (&raw const (*self.0).uc_sigmask).cast::<Mask>().read() }
    }

    pub fn set_mask(self, mask: Mask) {
        // SAFETY: as above.
        unsafe { (&raw mut (*self.0).uc_sigmask).cast::<Mask>().write(mask) }
    }

    /// Whether the thread was in a system call, or just before or after one.
    pub fn is_at_system_call(self) -> bool {
        let (here, instruction) = (self.program_counter(), processor::SYSTEM_CALL);
        has_bytes(here, &instruction)
            || has_bytes(here.wrapping_sub(instruction.len()), &instruction)
    }

    /// The rest of `seen`, the call in which the thread slept just before the signal was sent.
    pub fn unfinished(self, seen: &SystemCall) -> Option<Unfinished> {
        let (arguments, here) = (self.system_call_arguments(), self.program_counter());
        if self.stack_pointer() != seen.stack_pointer || arguments[1..] != seen.arguments[1..] {
            return None;
        }
        let is_repeatable = REPEATABLE.contains(&seen.number) && arguments[0] == seen.arguments[0];
        if here + processor::SYSTEM_CALL.len() == seen.return_address {
            let is_same = self.system_call_number() == seen.number;
            return (is_repeatable && is_same)
                .then_some(Unfinished { number: seen.number, restarts: true });
        }
        if here != seen.return_address || self.system_call_result() != -libc::EINTR as isize {
            return None;
        }
        // Until the handler returns, the kernel remembers the deadline of these.
        let has_deadline = match seen.number {
            libc::SYS_clock_nanosleep => seen.arguments[1] & libc::TIMER_ABSTIME as usize == 0,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => true,
            number => {
                [libc::SYS_nanosleep, libc::SYS_futex, libc::SYS_restart_syscall].contains(&number)
            }
        };
        let number = if has_deadline { libc::SYS_restart_syscall } else { seen.number };
        (has_deadline || is_repeatable).then_some(Unfinished { number, restarts: false })
    }

    /// Has the thread go on as if its own call had returned `result`.
    pub fn finish(self, call: Unfinished, result: usize) {
        let length = if call.restarts { processor::SYSTEM_CALL.len() } else { 0 };
        self.return_from_system_call(result, self.program_counter() + length);
    }
}

/// The start of the red zone below `stack_pointer` or, after an overflow, the start of the stack.
pub fn lowest_readable(stack_pointer: usize) -> usize {
    let lowest = stack_pointer.saturating_sub(NATIVE.red_zone) & !(size_of::<usize>() - 1);
    let pages =
        (lowest.next_multiple_of(SMALLEST_PAGE)..lowest + MAX_OVERSHOOT).step_by(SMALLEST_PAGE);
    std::iter::once(lowest).chain(pages).find(|&address| is_readable(address)).unwrap_or(lowest)
}
