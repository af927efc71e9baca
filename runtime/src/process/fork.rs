//! Holds every lock of the runtime across `fork`, so that the child finds none taken.

use std::cell::Cell;

use rootle_collector::ForkGuard;
use rustix_futex_sync::RwLockWriteGuard;

use super::{RUNTIME, Runtime};
use crate::code::Code;
use crate::linux::{fork, task::Task};
use crate::thread::fiber::Fibers;
use crate::thread::locals::Locals;
use crate::thread::{Mode, Thread};

/// In the order of taking, which is also that of a collection.
struct Locks {
    modules: RwLockWriteGuard<'static, ()>,
    gate: RwLockWriteGuard<'static, ()>,
    heap: Option<ForkGuard<'static>>,
    code: RwLockWriteGuard<'static, Code>,
    fibers: RwLockWriteGuard<'static, Fibers>,
    locals: RwLockWriteGuard<'static, Locals>,
    mode: Mode,
}

thread_local! {
    /// A raw pointer, since a destructor would have to be registered with the loader.
    static HELD: Cell<*mut Locks> = const { Cell::new(std::ptr::null_mut()) };
}

impl Runtime {
    /// The sooner this runs the better: handlers registered later run first, and may still block.
    pub(crate) fn prepare_for_forks(&self) {
        self.fork_handlers.call_once(|| fork::surround(before, in_parent, in_child));
    }
}

extern "C" fn before() {
    let thread = Thread::current();
    let mode = thread.mode();
    thread.set_mode(Mode::Runtime);
    let modules = RUNTIME.loader.before_fork();
    let gate = RUNTIME.fork_gate.write();
    let heap = RUNTIME.heap().map(|heap| heap.before_fork());
    let locks = Locks {
        modules,
        gate,
        heap,
        code: RUNTIME.code().write(),
        fibers: RUNTIME.fibers.write(),
        locals: RUNTIME.locals.write(),
        mode,
    };
    // The allocator's own handler runs after this one, and before the next two.
    HELD.set(Box::into_raw(Box::new(locks)));
}

extern "C" fn in_parent() {
    let mode = held().mode;
    Thread::current().set_mode(mode);
}

extern "C" fn in_child() {
    let Locks { modules, gate, heap, code, mut fibers, mut locals, mode } = held();
    let thread = Thread::current();
    let attachment = thread.is_attached().then(|| thread.attachment());
    fibers.forget_other_threads(attachment.and_then(|attachment| attachment.own_stack.get()));
    locals.forget_other_threads(thread);
    thread.task.set(Task::current());
    thread.hold.reset();
    if let Some(heap) = heap {
        heap.in_child(attachment.map(|attachment| &attachment.mutator));
    }
    drop((modules, gate, code, fibers, locals));
    thread.set_mode(mode);
}

fn held() -> Locks {
    // SAFETY: `before` ran on this thread, and only one of the two handlers follows it.
    *unsafe { Box::from_raw(HELD.take()) }
}
