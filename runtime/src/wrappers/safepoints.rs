//! Remembers which callers of the libc wrappers are safepoints.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rootle_stackmap::unwind::ReturnAddress;

use crate::linux::errno::keeping_errno;
use crate::process::RUNTIME;
use crate::thread::Thread;

/// Each is zero, a return address that is a safepoint, or the complement of one that is not.
/// Relaxed: a word stands alone, and the loader orders `forget_all` before any new code runs.
static VERDICTS: [AtomicUsize; 1024] = [const { AtomicUsize::new(0) }; _];

/// Whether a stack may be scanned while a frame waits to resume at `return_address`.
pub fn is_safepoint(return_address: usize) -> bool {
    is_known_safepoint(return_address) || decide(verdict(return_address), return_address)
}

/// Whether [`is_safepoint`] has lately said so.
#[inline(always)]
pub fn is_known_safepoint(return_address: usize) -> bool {
    verdict(return_address).load(Relaxed) == return_address
}

#[inline(always)]
fn verdict(return_address: usize) -> &'static AtomicUsize {
    // Calls are at least four bytes apart, or nearly.
    &VERDICTS[return_address / 4 % VERDICTS.len()]
}

/// Called when the code has changed.
pub fn forget_all() {
    VERDICTS
        .iter()
        .filter(|verdict| verdict.load(Relaxed) != 0)
        .for_each(|verdict| verdict.store(0, Relaxed));
}

#[cold]
fn decide(verdict: &AtomicUsize, return_address: usize) -> bool {
    verdict.load(Relaxed) != !return_address
        && keeping_errno(|| {
            Thread::current().in_runtime(|| {
                let code = RUNTIME.code().read();
                let is_safepoint =
                    code.walker.session().is_safepoint(ReturnAddress(return_address));
                verdict.store(if is_safepoint { return_address } else { !return_address }, Relaxed);
                is_safepoint
            })
        })
}
