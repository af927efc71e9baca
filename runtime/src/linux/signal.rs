//! Signal masks.

use std::ffi::c_int;
use std::ptr::null_mut;

pub const LAST_SIGNAL: c_int = 64;

/// Bit `n - 1` of `signals` stands for signal `n`.
#[cold]
pub fn change_mask(how: c_int, signals: u64) {
    // SAFETY: zero is the empty set.
    unsafe {
        let mut set = std::mem::zeroed();
        for signal in (1..=LAST_SIGNAL).filter(|signal| signals >> (signal - 1) & 1 != 0) {
            libc::sigaddset(&raw mut set, signal);
        }
        libc::pthread_sigmask(how, &raw const set, null_mut());
    }
}
