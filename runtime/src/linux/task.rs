//! Threads, as the kernel sees them.

use std::fmt;
use std::fs;

/// A thread of this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Task(pub(super) i32);

impl Task {
    pub fn current() -> Self {
        Self(rustix::thread::gettid().as_raw_pid())
    }

    pub fn is_first(self) -> bool {
        self.0 == std::process::id() as i32
    }

    pub fn exists(self) -> bool {
        // SAFETY: signal 0 is never sent.
        unsafe {
            libc::syscall(libc::SYS_tgkill, libc::getpid(), self.0, 0) == 0
                || *libc::__errno_location() != libc::ESRCH
        }
    }

    pub fn id(self) -> i32 {
        self.0
    }
}

/// Its number and its name.
impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name =
            fs::read_to_string(format!("/proc/self/task/{}/comm", self.0)).unwrap_or_default();
        write!(out, "{} ({})", self.0, name.trim_end())
    }
}
