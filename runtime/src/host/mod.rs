//! The answers that the heap gets about roots.

mod pause;
mod sink;

use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rootle_collector::{
    Address, CollectionKind, Host, Report, Roots, Site, StackTop, Stopped, ThreadContext,
};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress};
use rustix_futex_sync::Mutex;

use self::pause::Pause;
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
use crate::process::{Collection, CollectionHook, Hooks, Runtime};
use crate::signals::actions;
use crate::signals::stragglers::Stragglers;
use crate::stub::StubFrame;
use crate::thread::Thread;
use crate::thread::settled::Epoch;

/// Workers share fibers out in sets of this many.
const FIBERS_IN_SET: usize = 64;
/// Looking for handlers that were installed past the wrappers takes a system call for each signal.
const ADOPTION_PERIOD: Duration = Duration::from_millis(100);

pub struct RuntimeHost {
    runtime: &'static Runtime,
    /// Set only during a pause. The collector orders it with its workers.
    pause: AtomicPtr<Pause>,
    /// The present [`Epoch`], which changes only in a pause.
    epoch: AtomicUsize,
    /// Only the thread that stops the world takes these two locks, and only with the roster's.
    stragglers: Mutex<Stragglers>,
    last_adoption: Mutex<Instant>,
}

impl RuntimeHost {
    pub fn new(runtime: &'static Runtime) -> Self {
        Self {
            runtime,
            pause: AtomicPtr::default(),
            epoch: AtomicUsize::new(1),
            stragglers: Mutex::default(),
            last_adoption: Mutex::new(Instant::now()),
        }
    }

    fn pause<'a>(&self, _: &'a Stopped) -> &'a Pause {
        // SAFETY: the collector asks for roots only between `world_stopped` and `world_resuming`.
        unsafe { &*self.pause.load(Relaxed) }
    }

    fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Relaxed))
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

impl Host for RuntimeHost {
    fn world_stopped(&self, _: &Stopped) {
        self.pause.store(Box::into_raw(Box::new(Pause::begin(self.runtime))), Relaxed);
    }

    fn survivors_promoted(&self, world: &Stopped) {
        self.epoch.fetch_add(1, Relaxed);
        self.pause(world).fibers.settle();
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

    fn barriers_serve_marking(&self, world: &Stopped) -> bool {
        self.pause(world).code.serves_marking()
    }

    fn are_ends_noted(&self, world: Option<&Stopped>) -> bool {
        !self.runtime.are_ends_anywhere.load(Relaxed)
            && match world {
                Some(world) => self.pause(world).code.notes_ends(),
                None => self.runtime.code().read().notes_ends(),
            }
    }

    fn run_releases(&self, run: &mut dyn FnMut()) {
        as_hook(run);
    }

    fn scan_stack(&self, world: &Stopped, top: StackTop, thread: ThreadContext, roots: &mut Roots) {
        // SAFETY: the thread is stopped in the stub whose frame is `top`, and this is its block.
        let (frame, block) = unsafe { (StubFrame::at(top.0.get()), Thread::at(thread.0)) };
        if let Some(trap) = self.runtime.observers().and_then(|it| it.stale.as_ref()) {
            trap.note_stack(thread.0, frame);
        }
        // SAFETY: as above.
        unsafe { self.pause(world).scan_thread(block, frame, self.epoch(), roots) };
    }

    /// The globals, and then the fibers.
    fn root_sets(&self, world: &Stopped, kind: CollectionKind) -> usize {
        let is_minor = kind == CollectionKind::Minor;
        1 + self.pause(world).with_fibers(is_minor, <[_]>::len).div_ceil(FIBERS_IN_SET)
    }

    fn scan_root_set(&self, world: &Stopped, index: usize, roots: &mut Roots) {
        let pause = self.pause(world);
        let Some(set) = index.checked_sub(1) else { return pause.scan_globals(roots) };
        pause.with_fibers(roots.is_minor(), |fibers| {
            for fiber in fibers[set * FIBERS_IN_SET..].iter().take(FIBERS_IN_SET) {
                pause.scan_fiber(fiber, self.epoch(), roots);
            }
        });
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

    fn allocation_site(&self, top: StackTop) -> (Site, usize) {
        // SAFETY: this thread is allocating, in the stub whose frame is `top`.
        let frame = unsafe { StubFrame::at(top.0.get()) };
        self.runtime.profiler().map_or((Site(0), 0), |profiler| profiler.site(frame))
    }

    fn describe_frame(&self, address: Address) -> String {
        format!("the frame of {}", CodeAddress::Return(ReturnAddress(address.get())))
    }

    fn warn(&self, message: &str) {
        fatal::warn(message);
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
