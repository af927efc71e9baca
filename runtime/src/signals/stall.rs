//! Says which thread holds up a collection, and where it is.

use std::ffi::c_int;
use std::fs;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rootle_stackmap::unwind::{ReturnAddress, StackAddress, Start, Words, with_registers};
use rustix::thread::{Timespec, gettid, nanosleep};

use crate::fatal;
use crate::process::RUNTIME;
use crate::thread::{Mode, Thread};

/// Ignored by default, so a stray one does no harm.
const SIGNAL: c_int = libc::SIGURG;
const SIGNAL_PATIENCE: Duration = Duration::from_secs(1);

// These two are sequentially consistent, since speed does not matter here.

/// The thread that is being asked, until it answers or is given up on.
static ASKED: AtomicI32 = AtomicI32::new(0);
/// Its answer. It stays in its handler until this is cleared.
static ANSWER: AtomicPtr<Start> = AtomicPtr::new(null_mut());

/// # Safety
/// `thread` must be the block of a thread that cannot detach meanwhile.
pub unsafe fn report(thread: usize, waited: Duration) {
    // SAFETY: the caller's promise. A thread sets its ID only when it attaches and when it forks.
    let id = unsafe {
        let thread = &*std::ptr::with_exposed_provenance::<Thread>(thread);
        thread.is_attached().then(|| thread.attachment().task.get())
    };
    // Without one it is still attaching, and will be running in a moment.
    let Some(task) = id else { return };
    let id = task.id();
    let frames = in_system_call(id).or_else(|| by_signal(id));
    fatal::warn(format_args!(
        "thread {task} has not stopped after {:.1} s, and a collection is still waiting for it; \
         if it computes or waits in foreign code, run that inside rootle_blocking\n{}",
        waited.as_secs_f64(),
        frames.as_deref().unwrap_or("  (it gave no backtrace)"),
    ));
}

/// A signal could make the call fail with EINTR, so this asks the kernel, which knows only the
/// stack pointer and the program counter. The backtrace ends where it needs another register.
fn in_system_call(id: c_int) -> Option<String> {
    let hexadecimal = |text: &str| usize::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    let state = fs::read_to_string(format!("/proc/self/task/{id}/syscall")).ok()?;
    let mut last = state.split_whitespace().rev().map(hexadecimal);
    let (pc, sp) = (last.next()??, last.next()??);
    let stack_end = fs::read_to_string("/proc/self/maps").ok()?.lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some(hexadecimal(start)?..hexadecimal(end)?).filter(|mapping| mapping.contains(&sp))
    })?;
    let mut start = Start::new(ReturnAddress(pc), StackAddress(sp));
    start.set_bounds(Words::between(sp, stack_end.end));
    // SAFETY: should the thread wake, the walk still reads only its stack.
    Some(unsafe { RUNTIME.with_any_walker(|walker| fatal::backtrace(walker, &start)) })
}

fn by_signal(id: c_int) -> Option<String> {
    ASKED.store(id, SeqCst);
    // SAFETY: zeroes are a valid action, and the program's own is put back below.
    let previous = unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = answer as *const () as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(SIGNAL, &raw const action, &raw mut previous);
        libc::syscall(libc::SYS_tgkill, libc::getpid(), id, SIGNAL);
        previous
    };
    let asked = Instant::now();
    while ANSWER.load(SeqCst).is_null() {
        if asked.elapsed() > SIGNAL_PATIENCE && ASKED.swap(0, SeqCst) == id {
            break;
        }
        nap();
    }
    // SAFETY: the thread waits in its handler, below the frames that its answer describes.
    let frames = unsafe {
        ANSWER
            .load(SeqCst)
            .as_ref()
            .map(|start| RUNTIME.with_any_walker(|walker| fatal::backtrace(walker, start)))
    };
    ANSWER.store(null_mut(), SeqCst);
    // SAFETY: it was in force before.
    unsafe { libc::sigaction(SIGNAL, &raw const previous, null_mut()) };
    frames
}

extern "C" fn answer(_: c_int) {
    let id = gettid().as_raw_nonzero().get();
    // In the runtime it may hold a lock that the backtrace needs.
    if Thread::current().mode() == Mode::Runtime
        || ASKED.compare_exchange(id, 0, SeqCst, SeqCst).is_err()
    {
        return;
    }
    with_registers(|start| {
        let start = std::ptr::from_ref(start).cast_mut();
        ANSWER.store(start, SeqCst);
        while ANSWER.load(SeqCst) == start {
            nap();
        }
    });
}

fn nap() {
    let _ = nanosleep(&Timespec { tv_sec: 0, tv_nsec: 1_000_000 });
}
