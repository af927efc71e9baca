//! The signal that stops a thread which reaches no safepoint.
//!
//! It is the one that glibc sends to every thread for `setuid` (see nptl(7)). So glibc lets no program
//! handle it, block it or wait for it, and each signal that a program can use stays the program's.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Acquire, Ordering::Release};

use super::context::system_call;
use super::signal::{self, Info, Mask};
use super::task::Task;

pub const SIGNAL: c_int = 33;
/// glibc's own have `SI_TKILL`. `execve` discards a pending signal that has this code, and any other
/// would kill the new program.
const CODE: c_int = libc::SI_TIMER;

/// The kernel's `struct sigaction`.
#[derive(Default)]
#[repr(C)]
struct KernelAction {
    handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

pub struct StopSignal {
    /// glibc's handler. Storing it comes before installing ours, which loads it.
    displaced: AtomicUsize,
}

impl StopSignal {
    pub const fn new() -> Self {
        Self { displaced: AtomicUsize::new(0) }
    }

    /// Has `task` run `handler` with all signals blocked. Returns false if that fails.
    ///
    /// # Safety
    /// `handler` must take three arguments, and jump to what [`Self::other_handler`] gives.
    pub unsafe fn send(&self, task: Task, handler: usize) -> bool {
        let sigaction = |new: *const KernelAction, old: *mut KernelAction| {
            // SAFETY: each record is null or valid, and the caller vouches for the handler.
            unsafe {
                system_call(
                    libc::SYS_rt_sigaction,
                    [
                        SIGNAL as usize,
                        new.expose_provenance(),
                        old.expose_provenance(),
                        size_of::<Mask>(),
                    ],
                ) == 0
            }
        };
        // Each copy of glibc installs its own when it starts its first thread, so look every time.
        let mut action = KernelAction::default();
        if !sigaction(std::ptr::null(), &raw mut action) || action.handler <= libc::SIG_IGN {
            return false;
        }
        if action.handler != handler {
            self.displaced.store(action.handler, Release);
            let flags =
                action.flags | (libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK) as u64;
            if !sigaction(
                &KernelAction { handler, flags, mask: Mask::ALL.0, ..action },
                std::ptr::null_mut(),
            ) {
                return false;
            }
        }
        send_again(task)
    }

    /// The function that should get this signal, if [`Self::send`] did not send it.
    pub fn other_handler(&self, info: &Info) -> Option<usize> {
        (info.si_code != CODE).then(|| self.displaced.load(Acquire))
    }
}

/// For a thread that has been sent the signal, so that the handler is in place.
pub fn send_again(task: Task) -> bool {
    signal::queue(task, &signal::info(SIGNAL, CODE, 0))
}
