//! Threads, as the kernel sees them.

use std::fmt;
use std::fs;
use std::time::Duration;

use super::cancellation::without_cancellation;

/// A thread of this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Task(i32);

/// What a thread was doing a moment ago.
pub enum Activity {
    /// It has a processor, waits for one, or waits for a page.
    Computing,
    Asleep(SystemCall),
    /// `/proc` does not say.
    Hidden,
}

#[derive(Clone, Copy)]
pub struct SystemCall {
    pub number: libc::c_long,
    pub arguments: [usize; 6],
    pub stack_pointer: usize,
    /// The address after the instruction.
    pub return_address: usize,
}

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

    /// The processor time that it has had.
    pub fn time_run(self) -> Option<Duration> {
        // As `pthread_getcpuclockid` makes it: the scheduler's clock, of one thread.
        let clock = !self.0 << 3 | 6;
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only fills in the record.
        (unsafe { libc::clock_gettime(clock, &raw mut time) } == 0)
            .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    pub fn activity(self) -> Activity {
        let Some(line) = self.read("syscall") else { return Activity::Hidden };
        let call = || {
            let mut words = line.split_whitespace();
            let number = words.next()?.parse().ok()?;
            let words: Option<Vec<_>> = words
                .map(|word| usize::from_str_radix(word.strip_prefix("0x")?, 16).ok())
                .collect();
            let [arguments @ .., stack_pointer, return_address] =
                <[usize; 8]>::try_from(words?).ok()?;
            Some(SystemCall { number, arguments, stack_pointer, return_address })
        };
        call().map_or(Activity::Computing, Activity::Asleep)
    }

    fn read(self, file: &str) -> Option<String> {
        without_cancellation(|| {
            fs::read_to_string(format!("/proc/self/task/{}/{file}", self.0)).ok()
        })
    }
}

/// Its number and its name.
impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.read("comm").unwrap_or_default();
        write!(out, "{} ({})", self.0, name.trim_end())
    }
}
