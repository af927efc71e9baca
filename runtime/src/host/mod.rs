//! The answers that the heap gets about roots.

mod sink;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rootle_collector::{
    Address, CollectionKind, Contents, Host, Report, Roots, Site, StackTop, Stopped, ThreadContext,
};
use rootle_stackmap::unwind::{CodeAddress, Obstacle, ReturnAddress};
use rootle_stackmap::{Session, WalkError};
use rustix_futex_sync::{Mutex, RwLockReadGuard};

use self::sink::Sink;
use crate::code::shadow::Head;
use crate::code::{Code, Run};
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
use crate::process::{Collection, CollectionHook, Hooks, Runtime};
use crate::scan::rest::Rest;
use crate::scan::stacks::Stacks;
use crate::scan::{self, GLOBAL, RootSink, THREAD_LOCAL};
use crate::signals::actions;
use crate::signals::stragglers::Stragglers;
use crate::stub::StubFrame;
use crate::thread::Thread;
use crate::thread::fiber::Fibers;
use crate::thread::locals::Locals;

/// Workers share fibers out in sets of this many.
const FIBERS_IN_SET: usize = 64;
/// Looking for handlers that were installed past the wrappers takes a system call for each signal.
const ADOPTION_PERIOD: Duration = Duration::from_millis(100);

pub struct RuntimeHost {
    runtime: &'static Runtime,
    /// Set only during a pause. The collector orders it with its workers.
    pause: AtomicPtr<Pause>,
    /// Only the thread that stops the world takes these two locks, and only with the roster's.
    stragglers: Mutex<Stragglers>,
    last_adoption: Mutex<Instant>,
}

/// What stays fixed from the first root found to the last one updated.
struct Pause {
    /// It borrows from `code`, so it is declared, and dropped, first.
    session: Session<'static>,
    code: RwLockReadGuard<'static, Code>,
    fibers: RwLockReadGuard<'static, Fibers>,
    locals: RwLockReadGuard<'static, Locals>,
    /// The objects that interrupted code may write without a barrier once it goes on.
    written: Mutex<BTreeSet<Contents>>,
}

impl RuntimeHost {
    pub fn new(runtime: &'static Runtime) -> Self {
        Self {
            runtime,
            pause: AtomicPtr::default(),
            stragglers: Mutex::default(),
            last_adoption: Mutex::new(Instant::now()),
        }
    }

    fn pause<'a>(&self, _: &'a Stopped) -> &'a Pause {
        // SAFETY: the collector asks for roots only between `world_stopped` and `world_resuming`.
        unsafe { &*self.pause.load(Relaxed) }
    }

    fn sink<'a, 'r>(&self, pause: &'a Pause, roots: &'a mut Roots<'r>) -> Sink<'a, 'r> {
        Sink { heap: self.runtime.heap_for("a collection"), roots, written: &pause.written }
    }

    fn run_hook(&self, choose: fn(&Hooks) -> Option<CollectionHook>, collection: Collection) {
        if let Some(hooks) = self.runtime.hooks()
            && let Some(hook) = choose(hooks)
        {
            // SAFETY: the program gave this function and this argument.
            as_hook(|| unsafe { hook(&raw const collection, hooks.data.load(Relaxed)) });
        }
    }
}

impl Pause {
    /// Reports the roots from `frame` outwards: exactly as far as it can, and ambiguously beyond.
    ///
    /// # Safety
    /// The stack must be at rest, and the other arguments be its own.
    unsafe fn scan(
        &self,
        frame: &StubFrame,
        heads: impl Iterator<Item = Head>,
        thread: Option<&Thread>,
        stacks: &Stacks,
        sink: &mut Sink,
    ) {
        // SAFETY: the caller's promise.
        let reach = unsafe { scan::stack_to_obstacle(&self.session, frame, heads, sink) };
        sink.roots.count_frames(reach.frames as u64);
        let walked_to = reach.rest.stack_pointer().0;
        // SAFETY: the caller's promise.
        let mut rest = unsafe { Rest::new(&self.session, stacks, sink) };
        // A leaf call may block, but one that collects is the frontend's mistake.
        let is_waiting =
            thread.is_some_and(|it| it.blocked_at.get().is_some() || !it.handlers.is_empty());
        match reach.obstacle {
            None => {}
            Some(Obstacle::Error(WalkError::Unwind(_))) => rest.frames_from(&reach.rest),
            Some(Obstacle::Signal) => rest.interrupted_frames_from(reach.rest),
            Some(Obstacle::Error(WalkError::NoRecord(_))) if is_waiting => {
                rest.interrupted_frames_from(reach.rest)
            }
            // SAFETY: the caller's promise.
            Some(Obstacle::Error(error)) => unsafe {
                scan::cannot_walk(&self.code, &error, &frame.start())
            },
        }
        for handler in thread.iter().flat_map(|thread| thread.handlers.iter()) {
            rest.stack_from(handler.frame().address());
            rest.interrupted_frames_from(handler.context().start());
        }
        rest.finish(walked_to);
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
        let pause = Pause {
            session,
            code,
            fibers: fibers.read(),
            locals: locals.read(),
            written: Mutex::default(),
        };
        self.pause.store(Box::into_raw(Box::new(pause)), Relaxed);
    }

    fn world_resuming(&self, _: &Stopped) {
        // SAFETY: `world_stopped` made it, on this thread, and the workers are done with it.
        let pause = unsafe { Box::from_raw(self.pause.swap(std::ptr::null_mut(), Relaxed)) };
        for object in pause.written.lock().iter() {
            // SAFETY: the collections are over, and the threads still stopped.
            unsafe { self.runtime.heap_for("a collection").remember(object.start, object.bytes) };
        }
        let mut last_adoption = self.last_adoption.lock();
        if last_adoption.elapsed() > ADOPTION_PERIOD {
            *last_adoption = Instant::now();
            actions::adopt_all();
        }
    }

    fn has_barriers(&self, world: &Stopped) -> bool {
        let promise = self.pause(world).code.take_barrier_promise();
        promise.unwrap_or_else(|error| fatal::abort(error))
            & !self.runtime.has_missed_barriers.swap(false, Relaxed)
    }

    fn numbers_have_barriers(&self, world: &Stopped) -> bool {
        !self.pause(world).code.numbers_lack_barriers
    }

    fn run_releases(&self, run: &mut dyn FnMut()) {
        as_hook(run);
    }

    fn scan_stack(&self, world: &Stopped, top: StackTop, thread: ThreadContext, roots: &mut Roots) {
        let pause @ Pause { code, locals, fibers, .. } = self.pause(world);
        // SAFETY: the thread is stopped in the stub whose frame is `top`, and this is its block.
        let (frame, block) = unsafe { (StubFrame::at(top.0.get()), Thread::at(thread.0)) };
        let sink = &mut self.sink(pause, roots);
        if let Some(trap) = self.runtime.observers().and_then(|it| it.stale.as_ref()) {
            trap.note_stack(thread.0, frame);
        }
        self.runtime.forget_notes_in_frames(block);
        for runs in [&code.globals().thread_local, &locals.runs(block)] {
            sink.roots.count_words(words_in(runs));
            // SAFETY: the thread is stopped.
            unsafe { scan::globals(runs, thread.0, THREAD_LOCAL, sink) };
        }
        // Under a handler, a shadow stack may be half linked. Its slots are then found as ambiguous.
        // SAFETY: as above.
        unsafe {
            let heads = scan::chain_heads(code, thread.0).filter(|_| block.handlers.is_empty());
            pause.scan(frame, heads, Some(block), &Stacks::of_thread(block, fibers), sink);
        }
    }

    /// The globals, and then the fibers.
    fn root_sets(&self, world: &Stopped) -> usize {
        1 + self.pause(world).fibers.records.len().div_ceil(FIBERS_IN_SET)
    }

    fn scan_root_set(&self, world: &Stopped, index: usize, roots: &mut Roots) {
        let pause @ Pause { code, fibers, locals, .. } = self.pause(world);
        let sink = &mut self.sink(pause, roots);
        let Some(set) = index.checked_sub(1) else {
            locals.kept().for_each(|word| sink.ambiguous(word, THREAD_LOCAL));
            sink.roots.count_words(words_in(&code.globals().fixed));
            // SAFETY: the threads that may write references are stopped.
            return unsafe { scan::globals(&code.globals().fixed, 0, GLOBAL, sink) };
        };
        for fiber in fibers.records[set * FIBERS_IN_SET..].iter().take(FIBERS_IN_SET) {
            // SAFETY: only a running thread can resume a fiber, and the chains are those it left.
            unsafe {
                let Some(frame) = fiber.suspended_at() else { continue };
                self.runtime.forget_notes_below(fiber, frame.address());
                let chains = fiber.chains.lock();
                pause.scan(
                    frame,
                    chains.iter().map(|(_, head)| *head),
                    None,
                    &Stacks::of_fiber(fiber, fibers),
                    sink,
                );
            }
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

    fn hold_stragglers(&self, threads: &[ThreadContext], waited: Duration) -> bool {
        let slow = self.runtime.heap_for("a collection").config().slow_stop;
        // SAFETY: the collector holds its list of threads, now and throughout the pause.
        unsafe { self.stragglers.lock().hold(self.runtime, threads, waited, slow) }
    }

    fn release_stragglers(&self, _: &Stopped) {
        // SAFETY: as above.
        unsafe { self.stragglers.lock().release() };
    }

    fn allocation_site(&self, top: StackTop) -> Site {
        // SAFETY: this thread is allocating, in the stub whose frame is `top`.
        let frame = unsafe { StubFrame::at(top.0.get()) };
        self.runtime.profiler().map_or(Site(0), |profiler| profiler.site(frame))
    }

    fn describe_frame(&self, address: Address) -> String {
        format!("the frame of {}", CodeAddress::Return(ReturnAddress(address.get())))
    }

    fn verification_failed(&self, message: &str) -> ! {
        fatal::abort(message)
    }
}

/// Runs code of the program's in the runtime, which it must leave only by returning.
fn as_hook(run: impl FnOnce()) {
    Thread::current().is_in_hook.set(true);
    without_cancellation(run);
    Thread::current().is_in_hook.set(false);
}

fn words_in(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.count).sum()
}
