//! Holds every lock of the runtime across `fork`, so that the child finds none taken.

use std::cell::Cell;
use std::sync::Once;

use rootle_collector::ForkGuard;
use rustix_futex_sync::RwLockWriteGuard;

use super::{Mode, Thread, fiber};
use crate::{code, host};

/// In the order of taking, which is also that of a collection.
struct Locks {
    modules: RwLockWriteGuard<'static, ()>,
    heap: Option<ForkGuard<'static>>,
    code: RwLockWriteGuard<'static, code::Code>,
    fibers: RwLockWriteGuard<'static, fiber::Fibers>,
    mode: Mode,
}

thread_local! {
    /// A raw pointer, since a destructor would have to be registered with the loader.
    static HELD: Cell<*mut Locks> = const { Cell::new(std::ptr::null_mut()) };
}

/// The sooner this runs the better: handlers registered later run first, and may still block.
pub(crate) fn install() {
    static INSTALLED: Once = Once::new();
    // SAFETY: the handlers are paired.
    INSTALLED.call_once(|| unsafe {
        libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
    });
}

extern "C" fn before() {
    let thread = Thread::current();
    let mode = thread.mode();
    thread.set_mode(Mode::Runtime);
    let modules = code::module::LIST_USERS.write();
    let heap = host::heap().map(|heap| heap.before_fork());
    let locks = Locks { modules, heap, code: code::write(), fibers: fiber::FIBERS.write(), mode };
    // The allocator's own handler runs after this one, and before the next two.
    HELD.set(Box::into_raw(Box::new(locks)));
}

extern "C" fn in_parent() {
    let mode = held().mode;
    Thread::current().set_mode(mode);
}

extern "C" fn in_child() {
    let Locks { modules, heap, code, mut fibers, mode } = held();
    let thread = Thread::current();
    let attachment = thread.is_attached().then(|| thread.attachment());
    fibers.forget_other_threads(attachment.and_then(|attachment| attachment.own_stack.get()));
    if let Some(attachment) = attachment {
        attachment.id.set(rustix::thread::gettid());
    }
    if let Some(heap) = heap {
        heap.in_child(attachment.map(|attachment| &attachment.mutator));
    }
    drop((modules, code, fibers));
    thread.set_mode(mode);
}

fn held() -> Locks {
    // SAFETY: `before` ran on this thread, and only one of the two handlers follows it.
    *unsafe { Box::from_raw(HELD.take()) }
}
