//! Attaching and detaching threads.

use rootle_collector::{Heap, Origin, ThreadContext};
use rootle_stackmap::Root;
use rootle_stackmap::unwind::with_registers;

use crate::fatal;
use crate::linux::stack::MappedStack;
use crate::linux::thread_end::{ExitKey, Round};
use crate::process::{RUNTIME, Runtime};
use crate::scan::{self, RootSink};
use crate::thread::locals::Locals;
use crate::thread::{Mode, Thread};

/// Mapping a stack would double the cost of a callback from a thread that is not attached.
const MAX_SPARE_STACKS: usize = 8;

impl Runtime {
    /// Leaves the calling thread running, whatever it was.
    pub fn attach(&self, heap: &'static Heap) {
        let thread = Thread::current();
        if thread.is_attached() {
            let blocked_at = thread.unblock();
            return thread.in_runtime(|| thread.attachment().nested.borrow_mut().push(blocked_at));
        }
        thread.set_mode(Mode::Runtime);
        self.exit_key().arm();
        thread.identify();
        let spare = self.spare_stacks.try_lock().and_then(|mut spare| spare.pop());
        let stack = spare.or_else(|| MappedStack::new().ok());
        with_registers(|start| {
            let look_around = &mut || {
                self.find_new_modules();
                self.find_own_frames(thread, start);
            };
            // SAFETY: the thread is in the runtime, and the stack is new or has been given back.
            unsafe { thread.run_on(stack.as_ref(), look_around) };
        });
        // SAFETY: the buffer is this thread's own, and the heap is never dropped.
        let mutator = unsafe { heap.attach(&thread.tlab, ThreadContext(thread.address())) };
        thread.set_attachment(mutator, stack);
        if Locals::has_record(thread) {
            self.locals.write().keep(thread, Vec::new());
        }
        thread.set_mode(thread.running_mode());
    }

    /// Undoes one [`attach`](Self::attach), for the exported `function`.
    pub fn detach(&self, function: &str) {
        let thread = Thread::current();
        self.insist_on_running(function);
        let Some(blocked_at) = thread.in_runtime(|| thread.attachment().nested.borrow_mut().pop())
        else {
            return self.detach_for_good(thread);
        };
        // A frame below this one has been left by `longjmp`.
        let here = (&raw const blocked_at).addr();
        // SAFETY: a blocking call that returned or was unwound has been forgotten.
        unsafe { thread.block_again(blocked_at.filter(|frame| frame.addr().get() > here)) };
    }

    fn detach_for_good(&self, thread: &Thread) {
        thread.unblock();
        thread.set_mode(Mode::Runtime);
        self.forget_left_handlers(thread, (&raw const thread).addr());
        if let Some(stack) = thread.attachment().own_stack.get() {
            self.fibers.write().release(stack);
        }
        self.keep_thread_locals(thread);
        self.forget_notes_in_frames(thread);
        // SAFETY: no call that uses the attachment is under way.
        let stack = unsafe { thread.drop_attachment() };
        if let Some(mut spare) =
            self.spare_stacks.try_lock().filter(|it| it.len() < MAX_SPARE_STACKS)
        {
            spare.extend(stack);
        }
        thread.handlers.sheltered.set(0);
        thread.set_mode(Mode::Unattached);
    }

    fn keep_thread_locals(&self, thread: &Thread) {
        struct Values(Vec<usize>);
        impl RootSink for Values {
            fn exact(&mut self, root: Root, _: Origin) {
                self.0.push(root.base);
            }
            fn ambiguous(&mut self, word: usize, _: Origin) {
                self.0.extend(Some(word).filter(|&word| word != 0));
            }
        }
        let (code, mut values) = (self.code().read(), Values(Vec::new()));
        for runs in [&code.globals().thread_local, &self.dynamic_thread_locals(thread)] {
            // SAFETY: the variables are the caller's own, and the lock keeps their units.
            unsafe { scan::globals(runs, thread.address(), scan::THREAD_LOCAL, &mut values) };
        }
        if !values.0.is_empty() {
            self.locals.write().keep(thread, values.0);
        }
    }

    fn exit_key(&self) -> &ExitKey {
        self.exit_key.get_or_init(|| {
            ExitKey::new(detach_at_exit).unwrap_or_else(|| {
                fatal::abort("cannot attach a thread: the process has used up its pthread keys")
            })
        })
    }
}

/// Other keys' destructors may still run managed code, so this lets rounds of them go by.
extern "C" fn detach_at_exit(round: Round) {
    let thread = Thread::current();
    if thread.is_attached() && !RUNTIME.exit_key().wait_a_round(round) {
        RUNTIME.detach_for_good(thread);
    }
}
