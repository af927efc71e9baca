//! Signal masks, actions and queues.

use std::ffi::c_int;
use std::ops::{BitAnd, BitOr, Not};
use std::ptr::null;

pub use libc::{sigaction as Action, siginfo_t as Info};

use super::context::system_call;
use super::task::Task;

pub const LAST_SIGNAL: c_int = 64;

/// A set of signals, as the kernel takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Mask(pub u64);

impl Mask {
    pub const ALL: Self = Self(!0);
    /// Those for cancellation and for `setuid`, which glibc lets no program block. See nptl(7).
    pub const GLIBC: Self = Self::of(&[32, 33]);
    /// Those that an instruction can cause. The kernel ends a thread that has its own fault blocked.
    pub const FAULTS: Self = Self::of(&[
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGFPE,
        libc::SIGILL,
        libc::SIGTRAP,
        libc::SIGSYS,
    ]);

    pub const fn of(signals: &[c_int]) -> Self {
        match signals {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << (*first - 1) | Self::of(rest).0),
        }
    }

    pub fn has(self, signal: c_int) -> bool {
        (self & Self::of(&[signal])).0 != 0
    }

    /// The calling thread's.
    pub fn current() -> Self {
        Self(0).block()
    }

    /// Adds these to the calling thread's, and returns what it had.
    #[cold]
    pub fn block(self) -> Self {
        self.apply(libc::SIG_BLOCK)
    }

    #[cold]
    pub fn unblock(self) {
        self.apply(libc::SIG_UNBLOCK);
    }

    /// The mask that `sigsetjmp` stored in `buffer`, if it stored one.
    ///
    /// # Safety
    /// `buffer` must be the address of a `jmp_buf`.
    pub unsafe fn saved_in(buffer: usize) -> Option<Self> {
        /// `struct __jmp_buf_tag` of `<setjmp.h>`.
        #[repr(C)]
        struct Tag {
            registers: [usize; if cfg!(target_arch = "x86_64") { 8 } else { 22 }],
            mask_was_saved: c_int,
            mask: Mask,
        }
        let tag = std::ptr::with_exposed_provenance::<Tag>(buffer);
        // SAFETY: the caller's promise.
        unsafe { ((*tag).mask_was_saved != 0).then(|| (*tag).mask) }
    }

    fn apply(self, how: c_int) -> Self {
        let mut before = Self(0);
        // SAFETY: both sets have the kernel's size.
        unsafe {
            system_call(
                libc::SYS_rt_sigprocmask,
                [
                    how as usize,
                    (&raw const self).expose_provenance(),
                    (&raw mut before).expose_provenance(),
                    size_of::<Self>(),
                ],
            )
        };
        before
    }
}

impl BitAnd for Mask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Mask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Mask {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Whether the thread's own instruction caused the signal, which then cannot wait.
pub fn is_fault(info: &Info) -> bool {
    Mask::FAULTS.has(info.si_signo) && info.si_code > 0
}

/// Whether the signal only says that one instruction has been stepped.
pub fn is_single_step(info: &Info) -> bool {
    info.si_signo == libc::SIGTRAP && info.si_code == libc::TRAP_TRACE
}

/// A record for [`queue`], as `sigqueue` makes it.
pub fn info(signal: c_int, code: c_int, value: usize) -> Info {
    /// Where `si_value` is, in words.
    const VALUE: usize = 3;
    // SAFETY: any bits are a valid record.
    let mut info: Info = unsafe {
        let mut words = [0; size_of::<Info>() / size_of::<usize>()];
        words[VALUE] = value;
        std::mem::transmute::<[usize; _], Info>(words)
    };
    (info.si_signo, info.si_code) = (signal, code);
    info
}

/// Whether [`info`] made this record, with `SI_QUEUE` and `value`.
pub fn carries(info: &Info, value: usize) -> bool {
    // SAFETY: a signal with this code has a value.
    info.si_code == libc::SI_QUEUE && unsafe { info.si_value() }.sival_ptr.addr() == value
}

/// Queues the signal that `info` describes. Returns false if that fails.
pub fn queue(task: Task, info: &Info) -> bool {
    let arguments = [
        std::process::id() as usize,
        task.id() as usize,
        info.si_signo as usize,
        std::ptr::from_ref(info).expose_provenance(),
    ];
    // SAFETY: the kernel only reads `info`.
    unsafe { system_call(libc::SYS_rt_tgsigqueueinfo, arguments) == 0 }
}

/// Has any signal that is on its way to the calling thread arrive now.
#[cold]
pub fn flush() {
    Mask::current();
}

/// The signal's action. `None` if there is no such signal.
pub fn action(signal: c_int) -> Option<Action> {
    // SAFETY: zeroes are a valid action.
    unsafe {
        let mut action = std::mem::zeroed();
        (libc::sigaction(signal, null(), &raw mut action) == 0).then_some(action)
    }
}

/// Sets the signal's action, and returns the one that it had.
///
/// # Safety
/// The handler must suit the flags.
pub unsafe fn replace_action(signal: c_int, new: &Action) -> Option<Action> {
    // SAFETY: zeroes are a valid action, and the caller vouches for the new one.
    unsafe {
        let mut old = std::mem::zeroed();
        (libc::sigaction(signal, new, &raw mut old) == 0).then_some(old)
    }
}
