//! The answers that the heap gets about roots.

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::Duration;

use rootle_collector::{
    Address, CollectionKind, Host, Origin, Report, Roots, Slot, StackTop, Stopped, ThreadContext,
};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress};
use rootle_stackmap::{Root, Session};
use rustix_futex_sync::RwLockReadGuard;

use crate::code::{Code, Run};
use crate::fatal;
use crate::process::{Collection, CollectionHook, Hooks, Runtime};
use crate::scan::{self, GLOBAL, RootSink, THREAD_LOCAL};
use crate::signals::stall;
use crate::stub::StubFrame;
use crate::thread::Thread;
use crate::thread::fiber::Fibers;
use crate::thread::locals::Locals;

/// Workers share fibers out in sets of this many.
const FIBERS_IN_SET: usize = 64;

pub struct RuntimeHost {
    runtime: &'static Runtime,
    /// Set only during a pause. The collector orders it with its workers.
    pause: AtomicPtr<Pause>,
}

/// What stays fixed from the first root found to the last one updated.
struct Pause {
    /// It borrows from `code`, so it is declared, and dropped, first.
    session: Session<'static>,
    code: RwLockReadGuard<'static, Code>,
    fibers: RwLockReadGuard<'static, Fibers>,
    locals: RwLockReadGuard<'static, Locals>,
}

impl RuntimeHost {
    pub fn new(runtime: &'static Runtime) -> Self {
        Self { runtime, pause: AtomicPtr::default() }
    }

    fn pause<'a>(&self, _: &'a Stopped) -> &'a Pause {
        // SAFETY: the collector asks for roots only between `world_stopped` and `world_resuming`.
        unsafe { &*self.pause.load(Relaxed) }
    }

    fn run_hook(&self, choose: fn(&Hooks) -> Option<CollectionHook>, collection: Collection) {
        if let Some(hooks) = self.runtime.hooks()
            && let Some(hook) = choose(hooks)
        {
            // SAFETY: the program gave this function and this argument.
            unsafe { hook(&raw const collection, hooks.data.load(Relaxed)) };
        }
    }
}

impl Host for RuntimeHost {
    fn world_stopped(&self, _: &Stopped) {
        let Runtime { fibers, locals, .. } = self.runtime;
        locals.write().release_ended();
        let code = self.runtime.code().read();
        let walker = &raw const code.walker;
        // SAFETY: the walker is in a static, and the guard beside the session keeps writers out.
        let session = unsafe { &*walker }.session();
        let pause = Pause { session, code, fibers: fibers.read(), locals: locals.read() };
        self.pause.store(Box::into_raw(Box::new(pause)), Relaxed);
    }

    fn world_resuming(&self, _: &Stopped) {
        // SAFETY: `world_stopped` made it, on this thread, and the workers are done with it.
        drop(unsafe { Box::from_raw(self.pause.swap(std::ptr::null_mut(), Relaxed)) });
    }

    fn has_barriers(&self, world: &Stopped) -> bool {
        self.pause(world).code.take_barrier_promise().unwrap_or_else(|error| fatal::abort(error))
    }

    fn scan_stack(&self, world: &Stopped, top: StackTop, thread: ThreadContext, roots: &mut Roots) {
        let Pause { session, code, locals, .. } = self.pause(world);
        // SAFETY: the thread is stopped in the stub whose frame is `top`, and this is its block.
        let (frame, block) = unsafe {
            (StubFrame::at(top.0.get()), &*std::ptr::with_exposed_provenance::<Thread>(thread.0))
        };
        if let Some(trap) = self.runtime.observers().and_then(|it| it.stale.as_ref()) {
            trap.note_stack(thread.0, frame);
        }
        self.runtime.forget_notes_in_frames(block);
        for runs in [&code.globals().thread_local, &locals.runs(block)] {
            roots.count_words(words_in(runs));
            // SAFETY: the thread is stopped.
            unsafe { scan::globals(runs, thread.0, THREAD_LOCAL, roots) };
        }
        // SAFETY: as above.
        let frames =
            unsafe { scan::stack(code, session, frame, scan::chain_heads(code, thread.0), roots) };
        roots.count_frames(frames as u64);
    }

    /// The globals, and then the fibers.
    fn root_sets(&self, world: &Stopped) -> usize {
        1 + self.pause(world).fibers.records.len().div_ceil(FIBERS_IN_SET)
    }

    fn scan_root_set(&self, world: &Stopped, index: usize, roots: &mut Roots) {
        let Pause { session, code, fibers, locals } = self.pause(world);
        let Some(set) = index.checked_sub(1) else {
            locals.kept().for_each(|word| RootSink::ambiguous(roots, word, THREAD_LOCAL));
            roots.count_words(words_in(&code.globals().fixed));
            // SAFETY: the threads that may write references are stopped.
            return unsafe { scan::globals(&code.globals().fixed, 0, GLOBAL, roots) };
        };
        for fiber in fibers.records[set * FIBERS_IN_SET..].iter().take(FIBERS_IN_SET) {
            // SAFETY: only a running thread can resume a fiber, and the chains are those it left.
            let frames = unsafe {
                let Some(frame) = fiber.suspended_at() else { continue };
                self.runtime.forget_notes_below(fiber, frame.address());
                scan::stack(
                    code,
                    session,
                    frame,
                    fiber.chains.lock().iter().map(|(_, head)| *head),
                    roots,
                )
            };
            roots.count_frames(frames as u64);
        }
    }

    fn before_pause(&self, number: u64) {
        if let Some(trap) = self.runtime.observers().and_then(|it| it.stale.as_ref()) {
            trap.note_pause(number);
        }
        self.run_hook(|hooks| hooks.before_collection, Collection { number, full: 0, pause_ns: 0 });
    }

    fn after_pause(&self, collections: &[Report]) {
        if let Some(trace) = self.runtime.observers().and_then(|it| it.trace.as_ref()) {
            trace.record(collections);
        }
        for Report { number, kind, pause, .. } in collections {
            let (full, pause_ns) =
                ((*kind == CollectionKind::Full).into(), pause.as_nanos() as u64);
            self.run_hook(
                |hooks| hooks.after_collection,
                Collection { number: *number, full, pause_ns },
            );
        }
    }

    fn slow_to_stop(&self, thread: ThreadContext, waited: Duration) {
        // SAFETY: the collector holds its list of threads.
        unsafe { stall::report(thread.0, waited) };
    }

    fn describe_frame(&self, address: Address) -> String {
        format!("the frame of {}", CodeAddress::Return(ReturnAddress(address.get())))
    }

    fn verification_failed(&self, message: &str) -> ! {
        fatal::abort(message)
    }
}

fn words_in(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.count).sum()
}

impl RootSink for Roots<'_> {
    #[inline(always)]
    fn exact(&mut self, root: Root, origin: Origin) {
        self.set_origin(origin);
        // SAFETY: the slot is on a stopped stack, or in a unit that stays until the pause ends.
        Roots::exact(self, unsafe { Slot::new(Address::new(root.slot.0)) }, root.base);
    }

    #[inline]
    fn ambiguous(&mut self, word: usize, origin: Origin) {
        self.set_origin(origin);
        Roots::ambiguous(self, word);
    }
}
