//! The one value that all the runtime's state hangs from.

mod exhaustion;
mod fork;
mod notes;
mod profile;
mod safepoint;
mod settle;
mod switch;
mod update;

use std::ffi::c_void;
use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use rootle_collector::{Heap, Mutator, StopFlag};
use rootle_stackmap::Walker;
use rustix_futex_sync::{Mutex, RwLock, RwLockReadGuard};

pub use self::safepoint::Wait;
use crate::code::{Code, Run};
use crate::fatal;
use crate::linux::exit;
use crate::linux::imports::Bindings;
use crate::linux::loader::Loader;
use crate::linux::stack::MappedStack;
use crate::linux::stop_signal::StopSignal;
use crate::linux::thread_end::ExitKey;
use crate::observe::{Observers, snapshot};
use crate::stub::StubFrame;
use crate::thread::fiber::Fibers;
use crate::thread::locals::Locals;
use crate::thread::{Mode, Thread};

/// The process's runtime. Only the functions that the program, libc or the kernel calls name it.
pub static RUNTIME: Runtime = Runtime {
    loader: Loader::new(),
    bindings: OnceLock::new(),
    code: OnceLock::new(),
    has_shadow_stacks: AtomicBool::new(false),
    fibers: RwLock::new(Fibers::new()),
    locals: RwLock::new(Locals::new()),
    spare_stacks: Mutex::new(Vec::new()),
    has_missed_barriers: AtomicBool::new(false),
    are_ends_anywhere: AtomicBool::new(false),
    stop_signal: StopSignal::new(),
    exit_key: OnceLock::new(),
    fork_handlers: Once::new(),
    fork_gate: RwLock::new(()),
    starting: Mutex::new(()),
    started: OnceLock::new(),
    has_failed_to_start: AtomicBool::new(false),
};

/// The code, threads and heap of a process. Its locks are taken in the order of its fields.
pub struct Runtime {
    pub(crate) starting: Mutex<()>,
    pub(crate) loader: Loader,
    pub(crate) bindings: OnceLock<Bindings>,
    pub(crate) started: OnceLock<Started>,
    code: OnceLock<RwLock<Code>>,
    pub(crate) fibers: RwLock<Fibers>,
    pub(crate) locals: RwLock<Locals>,
    /// The runtime's stacks of threads that have detached. Nothing waits for this lock.
    pub(crate) spare_stacks: Mutex<Vec<MappedStack>>,
    /// A thread has been cut off, perhaps between a store and its barrier. Relaxed: it sets this
    /// before it next stops.
    pub(crate) has_missed_barriers: AtomicBool,
    /// Whether a pointer just past an object may be kept with no word to the heap.
    pub are_ends_anywhere: AtomicBool,
    pub(crate) stop_signal: StopSignal,
    /// Spares fiber switches a lock in the programs that have no shadow stack. Relaxed: it is set by
    /// a constructor, before the code that has one can run.
    pub(crate) has_shadow_stacks: AtomicBool,
    /// Its destructor detaches a thread that exits attached.
    pub(crate) exit_key: OnceLock<ExitKey>,
    fork_handlers: Once,
    /// Written by a thread that forks. A straggler's handler takes no other lock unless it can read this.
    pub(crate) fork_gate: RwLock<()>,
    /// It only chooses a message, so relaxed accesses will do.
    pub(crate) has_failed_to_start: AtomicBool,
}

/// What there is once the program has asked for a heap.
pub(crate) struct Started {
    pub heap: &'static Heap,
    pub stop_flag: &'static StopFlag,
    pub hooks: Hooks,
    pub observers: Observers,
    /// The address of `rootle_alloc`, which allocates as managed code does.
    pub inline_allocator: usize,
}

/// `rootle_collection`.
#[repr(C)]
pub struct Collection {
    pub(crate) number: u64,
    pub(crate) full: u64,
    pub(crate) pause_ns: u64,
}

/// What the program runs before or after a collection.
pub type CollectionHook = unsafe extern "C" fn(*const Collection, *mut c_void);

/// The program's functions that the runtime calls.
pub struct Hooks {
    /// Gets the size of an allocation that does not fit.
    pub out_of_memory: Option<unsafe extern "C" fn(usize)>,
    /// Runs before the threads stop.
    pub before_collection: Option<CollectionHook>,
    /// Runs after they resume.
    pub after_collection: Option<CollectionHook>,
    /// For those two. It never changes, and is atomic only so that threads may share it.
    pub data: AtomicPtr<c_void>,
}

impl Runtime {
    /// The heap, once there is one.
    #[inline]
    pub fn heap(&self) -> Option<&'static Heap> {
        self.started.get().map(|started| started.heap)
    }

    /// The heap, without which the exported `function` cannot work.
    #[inline]
    pub fn heap_for(&self, function: &str) -> &'static Heap {
        self.heap().unwrap_or_else(|| self.end_without_heap(function))
    }

    /// The program's functions, once there is a heap.
    pub fn hooks(&self) -> Option<&Hooks> {
        self.started.get().map(|started| &started.hooks)
    }

    pub(crate) fn observers(&self) -> Option<&Observers> {
        self.started.get().map(|started| &started.observers)
    }

    /// The first call takes the loader's lock.
    pub(crate) fn code(&self) -> &RwLock<Code> {
        self.code.get_or_init(|| RwLock::new(Code::new(self.loader.landmarks().program.clone())))
    }

    /// A thread's variables in dynamic TLS. The caller must be in the runtime.
    pub fn dynamic_thread_locals(&self, thread: &Thread) -> Vec<Run> {
        self.locals.read().runs(thread)
    }

    /// Runs `action` for the exported `function`, which uses the heap. A blocked thread is made to
    /// run, and stays so until its blocking call returns, since it may now hold references.
    #[inline]
    pub fn with_mutator<R>(&self, function: &str, action: impl FnOnce(&Mutator) -> R) -> R {
        let thread = Thread::current();
        self.insist_on_running(function);
        thread.in_runtime(|| action(&thread.attachment().mutator))
    }

    /// Ends the process unless the calling thread may use the heap, as `function` does.
    #[inline]
    pub fn insist_on_running(&self, function: &str) {
        if Thread::current().mode() != Mode::Running {
            self.start_running(function);
        }
    }

    /// Collects, and writes the heap to the file at `path`. Returns false after a message.
    pub fn write_snapshot(&self, frame: &StubFrame, path: &Path) -> bool {
        // The path may lie in the heap, so it is copied before anything can move.
        self.with_mutator("rootle_write_heap_snapshot", |mutator| {
            let copy = path.to_path_buf();
            snapshot::write_or_warn(mutator, frame, self.namers(), &copy)
        })
    }

    /// Memory has run out for the call in `frame`.
    pub fn note_exhaustion(&self, frame: &StubFrame) {
        self.with_mutator("an allocation", |mutator| {
            if let Some(path) = self.observers().and_then(|it| it.snapshots.note_exhaustion()) {
                snapshot::write_or_warn(mutator, frame, self.namers(), &path);
            }
        });
    }

    fn namers(&self) -> snapshot::Namers<'_> {
        snapshot::Namers { loader: &self.loader, profiler: self.profiler() }
    }

    /// Aborts, and shows where the program made the call that is at fault.
    #[cold]
    pub fn misuse(&self, message: impl Display) -> ! {
        self.with_any_walker(|walker| fatal::misuse(walker, message))
    }

    /// Writes the frames of the stub's callers to standard error.
    pub fn print_backtrace(&self, frame: &StubFrame) {
        // SAFETY: these are the caller's own frames.
        let text = |walker: &Walker| unsafe { fatal::backtrace(walker, &frame.start()) };
        Thread::current().in_runtime(|| fatal::write(&self.with_any_walker(text)));
    }

    /// A walker for a message. It does not wait, as this thread may hold the code's lock.
    pub(crate) fn with_any_walker<R>(&self, action: impl FnOnce(&Walker) -> R) -> R {
        let code: Option<RwLockReadGuard<Code>> = self.code.get().and_then(RwLock::try_read);
        match code {
            Some(code) => action(&code.walker),
            None => action(&Walker::new()),
        }
    }

    /// The message for a call that needs the heap before there is one.
    pub fn too_early(&self, function: &str) -> String {
        if self.has_failed_to_start.load(Relaxed) {
            format!("{function} was called after rootle_init had failed")
        } else {
            format!("{function} was called before rootle_init: call rootle_init(NULL) first")
        }
    }

    #[cold]
    fn end_without_heap(&self, function: &str) -> ! {
        if self.has_failed_to_start.load(Relaxed) {
            // The cause has been given, and most often lies in the environment and not in the program.
            fatal::write(&format!("  so there is no heap for {function}, and the program ends\n"));
            exit::now(1)
        }
        self.misuse(self.too_early(function))
    }

    #[cold]
    fn start_running(&self, function: &str) {
        let thread = Thread::current();
        match thread.mode() {
            Mode::Running => {}
            Mode::Unsettled | Mode::Waiting => self.let_handler_use_heap(thread),
            Mode::Blocked => drop(thread.unblock()),
            Mode::Runtime => self.misuse(format_args!(
                "{function} was called from a collection hook, a visitor, a release function or an update, which must not use the heap, or after a jump out of one"
            )),
            Mode::Unattached => {
                self.heap_for(function);
                self.misuse(format_args!(
                    "{function} was called from a thread that is not attached: call rootle_thread_attach first"
                ))
            }
        }
    }
}
