//! Runs work in a child process.
//!
//! LLVM crashes on some valid IR, ends the process on a fatal error, prints, leaks, and keeps its
//! options in globals. In a child, none of that reaches the caller or another thread's compilation.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::marker::PhantomData;
use std::os::fd::{AsRawFd, FromRawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, ptr};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// LLVM recurses along chains of instructions. The caller's thread may have far less than this.
pub const STACK_BYTES: usize = 64 << 20;
/// Some IR makes LLVM loop and allocate without end. Past this much, that counts as a crash.
const MEMORY_BYTES: u64 = 2 << 30;
const MEMORY_PER_INPUT_BYTE: u64 = 2 << 10;
const CRASH_SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];

/// Where the child writes what the parent should know, whether or not it goes on to finish.
pub struct Journal<'a, T>(&'a File, PhantomData<T>);

impl<T: Serialize> Journal<'_, T> {
    pub fn write(&self, entry: &T) {
        let bytes = postcard::to_stdvec(entry).expect("an entry is plain data");
        { self.0 }.write_all(&bytes).expect("there is memory for the journal");
    }
}

/// What a child left.
pub struct Remains<T> {
    /// The last whole entry of its journal.
    pub last: Option<T>,
    /// Its standard error.
    pub printed: String,
    /// The signal that it crashed with.
    pub signal: Option<c_int>,
}

/// A crash of the child is a result. Any other signal, as from the kernel's lack of memory, is an error.
pub fn run<T: Serialize + DeserializeOwned>(
    input_bytes: usize,
    work: impl FnOnce(&Journal<T>),
) -> Result<Remains<T>> {
    let (journal, printed) = (memory_file(c"journal")?, memory_file(c"stderr")?);
    let parent = std::process::id();
    // SAFETY: the child needs only malloc, which glibc keeps usable, and LLVM, which no thread of
    // the parent runs once it is loaded.
    let child = unsafe { libc::fork() };
    if child == 0 {
        detach(parent, &printed);
        let mut work = Some(work);
        with_memory_limit(input_bytes, || {
            on_large_stack(&mut || {
                work.take().into_iter().for_each(|work| work(&Journal(&journal, PhantomData)))
            })
        });
        leave();
    }
    if child < 0 {
        return Err(io::Error::last_os_error()).context("cannot start a process for LLVM");
    }
    let signal = wait(child);
    if let Some(signal) = signal.filter(|signal| !CRASH_SIGNALS.contains(signal)) {
        bail!("LLVM was ended by signal {signal}, perhaps for want of memory or time");
    }
    let entries = contents(&journal)?;
    let (mut rest, mut last) = (&entries[..], None);
    while let Ok((entry, after)) = postcard::take_from_bytes(rest) {
        (last, rest) = (Some(entry), after);
    }
    Ok(Remains {
        last,
        printed: String::from_utf8_lossy(&contents(&printed)?).into_owned(),
        signal,
    })
}

pub fn memory_file(name: &CStr) -> Result<File> {
    // SAFETY: the name ends in NUL.
    let descriptor = unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error()).context("cannot make a file in memory");
    }
    // SAFETY: nothing else owns the new descriptor.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

pub fn contents(mut file: &File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The child dies with its parent.
fn detach(parent: u32, printed: &File) {
    // SAFETY: it changes only a setting of this process.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    crash_quietly(printed);
    if std::os::unix::process::parent_id() != parent {
        leave();
    }
}

/// This process is to crash with no handler and no core file, and to print only to `printed`.
pub fn crash_quietly(printed: &File) {
    // SAFETY: these change only settings of this process, and read only the limit given.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::dup2(printed.as_raw_fd(), libc::STDERR_FILENO);
        CRASH_SIGNALS.into_iter().for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
    }
}

/// The size of this process's address space.
pub fn mapped_bytes() -> Option<u64> {
    let sizes = std::fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = sizes.split(' ').next()?.parse().ok()?;
    // SAFETY: it takes no pointer.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

/// Meanwhile the address space may grow only as that much input needs, or less if it has a limit.
pub fn with_memory_limit<T>(input_bytes: usize, work: impl FnOnce() -> T) -> T {
    let Some(mapped) = mapped_bytes() else { return work() };
    let wanted = mapped + MEMORY_BYTES + MEMORY_PER_INPUT_BYTE * input_bytes as u64;
    let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: these read and write only the limits given.
    unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &raw mut old);
        libc::setrlimit(
            libc::RLIMIT_AS,
            &libc::rlimit { rlim_cur: old.rlim_cur.min(wanted), ..old },
        );
    }
    let result = work();
    // SAFETY: as above.
    unsafe { libc::setrlimit(libc::RLIMIT_AS, &raw const old) };
    result
}

/// Not with `std::thread`, whose locks another thread may have held at the fork.
fn on_large_stack(mut work: &mut dyn FnMut()) {
    extern "C" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: it is the argument below, whose owner waits.
        let work = unsafe { &mut *work.cast::<&mut dyn FnMut()>() };
        _ = catch_unwind(AssertUnwindSafe(work));
        leave()
    }
    let work = (&raw mut work).cast();
    // SAFETY: the attributes are initialised before use, and `work` outlives the thread.
    unsafe {
        let (mut attributes, mut thread) = (std::mem::zeroed(), 0);
        libc::pthread_attr_init(&raw mut attributes);
        libc::pthread_attr_setstacksize(&raw mut attributes, STACK_BYTES);
        if libc::pthread_create(&raw mut thread, &raw const attributes, start, work) != 0 {
            start(work);
        }
        libc::pthread_join(thread, ptr::null_mut());
    }
}

/// Ends the child with none of the parent's exit handlers.
pub fn leave() -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(0) }
}

/// The signal that ended `child`, if one did.
fn wait(child: libc::pid_t) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: the status is writable. If the host ignores SIGCHLD, this fails once the child has ended.
    while unsafe { libc::waitpid(child, &raw mut status, 0) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status))
}
