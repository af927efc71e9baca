//! The managed code that is loaded: its stack maps, its global roots, and whether it has barriers.
//!
//! One lock guards it all. A collection holds it for reading, so a library that is being unloaded
//! waits. Whoever holds it for writing never reaches a safepoint, and never calls the loader.

mod discovery;
pub(crate) mod exit;
pub(crate) mod module;
mod registry;
mod safepoints;
mod sections;
pub(crate) mod unit;

use std::sync::LazyLock;

pub(crate) use discovery::{find_new_modules, is_in_own_module, without_cancellation};
pub(crate) use registry::{Code, JitCode};
use rootle_stackmap::Walker;
use rootle_stackmap::unwind::{CodeAddress, Start};
use rustix_futex_sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use safepoints::{is_known_safepoint, is_safepoint};

static CODE: LazyLock<RwLock<Code>> = LazyLock::new(|| RwLock::new(Code::default()));

pub(crate) fn read() -> RwLockReadGuard<'static, Code> {
    CODE.read()
}

pub(crate) fn write() -> RwLockWriteGuard<'static, Code> {
    CODE.write()
}

fn prepare() {
    LazyLock::force(&CODE);
}

/// The frames from `start` outwards, for a message. It does not wait, as this thread may hold the lock.
///
/// # Safety
/// The frames must stay in place meanwhile.
pub(crate) unsafe fn backtrace(start: &Start) -> Vec<CodeAddress> {
    // SAFETY: the caller's promise.
    let walk = |walker: &Walker| unsafe { walker.session().backtrace(start) };
    CODE.try_read().map_or_else(|| walk(&Walker::new()), |code| walk(&code.walker))
}
