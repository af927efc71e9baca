//! Attaching and detaching threads.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::c_void;
use std::ptr::{NonNull, without_provenance};
use std::sync::LazyLock;

use rootle_collector::{Heap, Mutator, ThreadContext};
use rustix::thread::{Pid, gettid};

use super::fiber::{self, Fiber};
use super::spare_stack::SpareStack;
use super::{BlockedAt, Mode, Thread};
use crate::{code, fatal};

/// glibc's `PTHREAD_DESTRUCTOR_ITERATIONS`.
const DESTRUCTOR_ROUNDS: usize = 4;

/// Its destructor detaches a thread that exits attached. Its value counts rounds of destructors.
static EXIT_KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: `key` is writable.
    if unsafe { libc::pthread_key_create(&raw mut key, Some(detach_at_exit)) } != 0 {
        fatal::abort("cannot attach a thread: the process has used up its pthread keys");
    }
    key
});

pub(super) struct Attachment {
    pub mutator: Mutator<'static>,
    pub id: Cell<Pid>,
    /// For each attach beyond the first, where the thread was blocked before it.
    nested: RefCell<Vec<BlockedAt>>,
    /// The thread's own stack, once it has been suspended.
    pub own_stack: Cell<Option<&'static Fiber>>,
    /// The stack that the thread runs on, if that is known.
    pub current_stack: Cell<Option<&'static Fiber>>,
    /// Made at once if its own is small, or else when the thread first switches stacks.
    pub spare_stack: OnceCell<SpareStack>,
}

impl Thread {
    pub fn is_attached(&self) -> bool {
        self.attachment.get().is_some()
    }

    #[inline]
    pub(super) fn spare_stack(&self) -> Option<&SpareStack> {
        self.is_attached().then(|| self.attachment().spare_stack.get())?
    }

    /// Leaves the thread running, whatever it was.
    pub fn attach(&'static self, heap: &'static Heap) {
        if self.is_attached() {
            let blocked_at = self.unblock();
            return self.in_runtime(|| self.attachment().nested.borrow_mut().push(blocked_at));
        }
        self.set_mode(Mode::Runtime);
        code::find_new_modules();
        set_round(1);
        let attachment = Box::new(Attachment {
            mutator: heap.attach(&self.tlab, ThreadContext(self.address())),
            id: Cell::new(gettid()),
            nested: RefCell::default(),
            own_stack: Cell::default(),
            current_stack: Cell::default(),
            spare_stack: SpareStack::if_wanted().map_or_else(OnceCell::new, OnceCell::from),
        });
        self.attachment.set(Some(NonNull::from(Box::leak(attachment))));
        self.set_mode(Mode::Running);
    }

    /// Undoes one [`attach`](Self::attach).
    pub fn detach(&self, function: &str) {
        self.insist_on_running(function);
        let Some(blocked_at) = self.in_runtime(|| self.attachment().nested.borrow_mut().pop())
        else {
            return self.detach_for_good();
        };
        // A frame below this one has been left by `longjmp`.
        let here = (&raw const blocked_at).addr();
        // SAFETY: a blocking call that returned or was unwound has been forgotten.
        unsafe { self.block_again(blocked_at.filter(|frame| frame.addr().get() > here)) };
    }

    /// Keeps a later detach from going back into a blocking call that has ended.
    #[cold]
    pub(super) fn forget_blocking_calls(&self) {
        if self.is_attached() {
            self.attachment().nested.borrow_mut().fill(None);
        }
    }

    fn detach_for_good(&self) {
        self.unblock();
        self.set_mode(Mode::Runtime);
        if let Some(stack) = self.attachment().own_stack.get() {
            fiber::forget(stack);
        }
        // SAFETY: `attach` leaked the box. It leaves the block only once no collection can ask for it.
        drop(self.attachment.get().map(|attachment| unsafe { Box::from_raw(attachment.as_ptr()) }));
        self.attachment.set(None);
        self.set_mode(Mode::Unattached);
    }
}

fn set_round(round: usize) {
    // SAFETY: the key exists, and its value is never read as a pointer.
    unsafe { libc::pthread_setspecific(*EXIT_KEY, without_provenance(round)) };
}

/// Other keys' destructors may still run managed code, so this lets a round of them go by.
unsafe extern "C" fn detach_at_exit(round: *mut c_void) {
    let thread = Thread::current();
    if !thread.is_attached() {
        return;
    }
    // Sanitizers retire a thread in the last round, and a key set by a destructor misses the first.
    if round.addr() < DESTRUCTOR_ROUNDS - 2 {
        set_round(round.addr() + 1);
    } else {
        thread.detach_for_good();
    }
}
