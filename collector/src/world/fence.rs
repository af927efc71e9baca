//! A fence whose cost falls on one side.
//!
//! A thread that leaves a blocking call stores its state and then reads the stop flag; the
//! collector stores the flag and then reads the state. One must see the other. `membarrier` lets
//! the collector pay for both, so that a blocking call costs no atomic instruction.

use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use rustix::thread::{MembarrierCommand, membarrier};

use crate::sync::fence;

pub(super) struct AsymmetricFence {
    /// False where the kernel or a sandbox refuses `membarrier`: both sides then fence.
    expedited: bool,
}

impl AsymmetricFence {
    pub fn new() -> Self {
        let register = || membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok();
        Self { expedited: !cfg!(loom) && register() }
    }

    #[inline]
    pub fn light(&self) {
        if self.expedited { compiler_fence(SeqCst) } else { fence(SeqCst) }
    }

    pub fn heavy(&self) {
        fence(SeqCst);
        if self.expedited {
            // The registration belongs to the address space, so a forked child has it too.
            membarrier(MembarrierCommand::PrivateExpedited).expect("membarrier is registered");
        }
    }
}
