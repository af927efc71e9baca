//! Room for one of each real-time signal, which a handler can get without a lock.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use super::signal::{Info, LAST_SIGNAL};

/// From here on, signals queue.
const FIRST_REAL_TIME: c_int = 33;

/// A signal whose number is 0 is none.
type Page = [Info; (LAST_SIGNAL - FIRST_REAL_TIME + 1) as usize];

/// All zero is empty. The page is mapped only while it holds a signal, since static TLS is scarce.
/// Signals must be blocked while it changes.
pub struct SignalStore(Cell<Option<NonNull<Page>>>);

impl SignalStore {
    fn holds(&self, signal: c_int) -> bool {
        // SAFETY: the page is mapped.
        self.0
            .get()
            .zip(index(signal))
            .is_some_and(|(page, index)| unsafe { page.as_ref() }[index].si_signo != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    /// Returns false if it is not a real-time signal, or there is no room.
    pub fn put(&self, info: &Info) -> bool {
        let Some(index) = index(info.si_signo).filter(|_| !self.holds(info.si_signo)) else {
            return false;
        };
        let access = ProtFlags::READ | ProtFlags::WRITE;
        let map = || {
            // SAFETY: the kernel picks the address.
            unsafe { mmap_anonymous(null_mut(), size_of::<Page>(), access, MapFlags::PRIVATE) }.ok()
        };
        self.0.set(self.0.get().or_else(|| NonNull::new(map()?.cast())));
        // SAFETY: the page is mapped, and is this thread's.
        self.0.get().map(|mut page| unsafe { page.as_mut()[index] = *info }).is_some()
    }

    pub fn take(&self, signal: c_int) -> Option<Info> {
        let (mut page, index) = self.0.get().zip(index(signal)).filter(|_| self.holds(signal))?;
        // SAFETY: the page is this thread's, and is unmapped only once it is forgotten.
        unsafe {
            let info = page.as_ref()[index];
            page.as_mut()[index].si_signo = 0;
            if page.as_ref().iter().all(|info| info.si_signo == 0) {
                self.0.set(None);
                let _ = munmap(page.as_ptr().cast(), size_of::<Page>());
            }
            Some(info)
        }
    }
}

fn index(signal: c_int) -> Option<usize> {
    usize::try_from(signal - FIRST_REAL_TIME).ok()
}
