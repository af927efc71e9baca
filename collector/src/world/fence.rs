//! A fence whose cost falls on one side.
//!
//! A thread that leaves a blocking call stores its state and then reads the stop flag; the
//! collector stores the flag and then reads the state. One must see the other. `membarrier` lets
//! the collector pay for both, so that a blocking call costs no atomic instruction.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

#[cfg(not(loom))]
use kernel::Membarrier;
#[cfg(loom)]
pub(super) use model::Membarrier;

use crate::sync::fence;

pub(super) struct AsymmetricFence {
    membarrier: Membarrier,
    /// False once the kernel or a sandbox has refused `membarrier`: both sides then fence.
    is_expedited: AtomicBool,
}

impl AsymmetricFence {
    pub fn new() -> Self {
        let membarrier = Membarrier::default();
        Self { is_expedited: AtomicBool::new(membarrier.register()), membarrier }
    }

    #[inline]
    pub fn light(&self) {
        // The caller's store comes before the choice, so a late refusal has only that store to wait for.
        compiler_fence(SeqCst);
        if self.is_expedited.load(Relaxed) {
            self.membarrier.may_interrupt_here()
        } else {
            fence(SeqCst)
        }
    }

    pub fn heavy(&self) {
        fence(SeqCst);
        if self.is_expedited.load(Relaxed) && !self.membarrier.interrupt_all() {
            self.is_expedited.store(false, SeqCst);
            self.membarrier.outwait_stores();
        }
    }
}

#[cfg(not(loom))]
mod kernel {
    use std::sync::atomic::{Ordering::SeqCst, compiler_fence, fence};
    use std::time::{Duration, Instant};

    use rustix::thread::{MembarrierCommand, membarrier};

    use crate::sync::back_off;

    /// A processor shows a store to the others within microseconds, and at any interrupt.
    const LONGEST_UNSEEN_STORE: Duration = Duration::from_millis(20);

    #[derive(Default)]
    pub struct Membarrier(());

    impl Membarrier {
        /// The registration belongs to the address space, so a forked child has it too.
        pub fn register(&self) -> bool {
            membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok()
        }

        /// Has every other thread run a full fence. Returns whether it could.
        pub fn interrupt_all(&self) -> bool {
            membarrier(MembarrierCommand::PrivateExpedited).is_ok()
        }

        #[inline]
        pub fn may_interrupt_here(&self) {
            compiler_fence(SeqCst);
        }

        /// Stands in, once, for a call that a newly installed sandbox has refused.
        #[cold]
        pub fn outwait_stores(&self) {
            let start = Instant::now();
            while start.elapsed() < LONGEST_UNSEEN_STORE {
                back_off(u32::MAX);
            }
            fence(SeqCst);
        }
    }
}

/// What `membarrier(2)` promises: in each other thread, a fence falls either before or after any
/// given point. An exchange on a cell that only that thread and the caller share says just that.
#[cfg(loom)]
mod model {
    use std::cell::Cell;
    use std::sync::atomic::Ordering::{AcqRel, Relaxed};

    use crate::sync::AtomicUsize;

    std::thread_local!(static IS_OFFERED: Cell<bool> = const { Cell::new(false) });
    loom::thread_local!(static OWN_CELL: Cell<Option<usize>> = Cell::new(None));

    #[derive(Default)]
    pub struct Membarrier {
        cells: [AtomicUsize; 2],
        cells_taken: std::sync::atomic::AtomicUsize,
    }

    impl Membarrier {
        /// Chooses whether the worlds that this test makes have the system call.
        #[cfg(test)]
        pub fn offer(is_offered: bool) {
            IS_OFFERED.set(is_offered);
        }

        pub fn register(&self) -> bool {
            IS_OFFERED.get()
        }

        pub fn interrupt_all(&self) -> bool {
            self.cells.iter().for_each(|cell| _ = cell.fetch_add(1, AcqRel));
            true
        }

        pub fn may_interrupt_here(&self) {
            let own =
                OWN_CELL.with(Cell::get).unwrap_or_else(|| self.cells_taken.fetch_add(1, Relaxed));
            OWN_CELL.with(|cell| cell.set(Some(own)));
            self.cells[own].fetch_add(1, AcqRel);
        }

        pub fn outwait_stores(&self) {
            unreachable!("the model never refuses");
        }
    }
}
