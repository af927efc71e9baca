//! Reads the process's own memory, without a fault if it has gone.
//!
//! `process_vm_readv` does that for many places at once. A sandbox may refuse it, qemu lacks it, and
//! it fails on pages that the program has only protected, so `/proc` is asked next. Where that is
//! missing too, the kernel is made to touch the page before it is read directly.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::address::Address;

pub(super) struct Reader {
    /// A thread's ID serves for the process, whose first thread may have ended.
    thread: libc::pid_t,
    is_refused: bool,
    memory_file: OnceCell<Option<OwnedFd>>,
}

impl Reader {
    pub fn new() -> Self {
        let thread = rustix::thread::gettid().as_raw_nonzero().get();
        Self { thread, is_refused: false, memory_file: OnceCell::new() }
    }

    /// Fills `into` from `from`, within one page. Returns whether the memory is there.
    pub fn read(&mut self, from: Address, into: &mut [u8]) -> bool {
        let place = libc::iovec { iov_base: from.as_ptr(), iov_len: into.len() };
        self.read_places(&[place], into) == into.len() || self.read_slowly(from, into)
    }

    /// Fills `into` from `places` in turn, for as long as that is quick. Returns how many bytes it read.
    pub fn read_places(&mut self, places: &[libc::iovec], into: &mut [u8]) -> usize {
        if self.is_refused {
            return 0;
        }
        let own = libc::iovec { iov_base: into.as_mut_ptr().cast::<c_void>(), iov_len: into.len() };
        // SAFETY: the kernel writes only to `into`, and checks the places.
        let read = keeping_errno(|| unsafe {
            libc::process_vm_readv(
                self.thread,
                &raw const own,
                1,
                places.as_ptr(),
                places.len() as _,
                0,
            ) as i64
        });
        self.is_refused = read.is_err_and(|error| error != Errno::FAULT);
        read.unwrap_or(0)
    }

    /// As [`read`](Self::read), for memory that [`read_places`](Self::read_places) has stopped at.
    pub fn read_slowly(&self, from: Address, into: &mut [u8]) -> bool {
        let file = self.memory_file.get_or_init(open_memory_file).as_ref();
        match file.map(|file| rustix::io::pread(file, &mut *into, from.get() as u64)) {
            Some(Ok(bytes)) if bytes == into.len() => true,
            Some(Err(Errno::IO)) => false,
            _ if is_readable(from) => {
                // SAFETY: the page is mapped, and `Notes::forget` keeps it so until the scan ends.
                unsafe { into.as_mut_ptr().copy_from(from.as_ptr(), into.len()) };
                true
            }
            _ => false,
        }
    }
}

/// Under an emulator the file may show other addresses than the program sees, so it is tried first.
fn open_memory_file() -> Option<OwnedFd> {
    static KNOWN: [u8; 16] = *b"Rootle reads it.";
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let file = rustix::fs::open(c"/proc/thread-self/mem", flags, Mode::empty()).ok()?;
    let mut copy = [0; KNOWN.len()];
    rustix::io::pread(&file, &mut copy, KNOWN.as_ptr().expose_provenance() as u64).ok()?;
    (copy == KNOWN).then_some(file)
}

/// Has the kernel compare a word of the page, in a futex operation that wakes and moves no thread.
fn is_readable(address: Address) -> bool {
    let (word, other) = (address.get() & !3, 0_u32);
    let operation = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel only reads the word.
    let compare = || unsafe {
        libc::syscall(libc::SYS_futex, word, operation, 0_usize, 0_usize, &raw const other, 0_usize)
    };
    keeping_errno(compare) != Err(Errno::FAULT)
}

fn keeping_errno(call: impl FnOnce() -> i64) -> Result<usize, Errno> {
    // SAFETY: every thread has an `errno` of its own.
    unsafe {
        let errno = libc::__errno_location();
        let before = errno.read();
        let result = call();
        let after = errno.replace(before);
        usize::try_from(result).map_err(|_| Errno::from_raw_os_error(after))
    }
}
