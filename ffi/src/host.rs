//! The process's one heap, and the answers that it gets about roots.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::Duration;

use rootle_collector::{
    Address, CollectionKind, Heap, Host, Origin, Report, Roots, Slot, StackTop, Stopped,
    ThreadContext,
};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress};
use rootle_stackmap::{Root, Session};
use rustix_futex_sync::RwLockReadGuard;

use crate::abi::start::{self, Collection, CollectionHook};
use crate::arch::Frame;
use crate::code::unit::Run;
use crate::code::{self, Code};
use crate::fatal;
use crate::observe::{stale, trace};
use crate::scan::{self, RootSink};
use crate::thread::fiber::{FIBERS, Fibers};
use crate::thread::stall;

/// Workers share fibers out in sets of this many.
const FIBERS_IN_SET: usize = 64;

pub(crate) static HEAP: OnceLock<&Heap> = OnceLock::new();

#[inline]
pub(crate) fn heap() -> Option<&'static Heap> {
    HEAP.get().copied()
}

/// The heap, without which the exported `function` cannot work.
#[inline]
pub(crate) fn heap_for(function: &str) -> &'static Heap {
    heap().unwrap_or_else(|| start::end_without_heap(function))
}

#[derive(Default)]
pub(crate) struct Runtime {
    pub before_collection: Option<CollectionHook>,
    pub after_collection: Option<CollectionHook>,
    /// Never changes. It is atomic only so that threads may share it.
    pub hook_data: AtomicPtr<c_void>,
    /// Set only during a pause. The collector orders it with its workers.
    pub pause: AtomicPtr<Pause>,
}

/// What stays fixed from the first root found to the last one updated.
pub(crate) struct Pause {
    /// It borrows from `code`, so it is declared, and dropped, first.
    session: Session<'static>,
    code: RwLockReadGuard<'static, Code>,
    fibers: RwLockReadGuard<'static, Fibers>,
}

impl Runtime {
    fn pause<'a>(&self, _: &'a Stopped) -> &'a Pause {
        // SAFETY: the collector asks for roots only between `world_stopped` and `world_resuming`.
        unsafe { &*self.pause.load(Relaxed) }
    }

    fn run_hook(&self, hook: Option<CollectionHook>, collection: Collection) {
        if let Some(hook) = hook {
            // SAFETY: the program gave this function and this argument.
            unsafe { hook(&raw const collection, self.hook_data.load(Relaxed)) };
        }
    }
}

impl Host for Runtime {
    fn world_stopped(&self, _: &Stopped) {
        let code = code::read();
        let walker = &raw const code.walker;
        // SAFETY: the walker is in a static, and the guard beside the session keeps writers out.
        let session = unsafe { &*walker }.session();
        let pause = Pause { session, code, fibers: FIBERS.read() };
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
        let Pause { session, code, .. } = self.pause(world);
        // SAFETY: the thread is stopped in the stub whose frame is `top`.
        let frames = unsafe {
            stale::note_stack(thread.0, Frame::at(top.0.get()));
            scan::globals(
                &code.globals().thread_local,
                thread.0,
                Origin::Named("a thread-local variable"),
                roots,
            );
            scan::stack(session, Frame::at(top.0.get()), scan::chain_heads(code, thread.0), roots)
        };
        roots.count_frames(frames as u64);
        roots.count_words(words_in(&code.globals().thread_local));
    }

    /// The globals, and then the fibers.
    fn root_sets(&self, world: &Stopped) -> usize {
        1 + self.pause(world).fibers.records.len().div_ceil(FIBERS_IN_SET)
    }

    fn scan_root_set(&self, world: &Stopped, index: usize, roots: &mut Roots) {
        let Pause { session, code, fibers } = self.pause(world);
        let Some(set) = index.checked_sub(1) else {
            roots.count_words(words_in(&code.globals().fixed));
            // SAFETY: the threads that may write references are stopped.
            return unsafe {
                scan::globals(&code.globals().fixed, 0, Origin::Named("a global variable"), roots)
            };
        };
        for fiber in fibers.records[set * FIBERS_IN_SET..].iter().take(FIBERS_IN_SET) {
            // SAFETY: only a running thread can resume a fiber, and the chains are those it left.
            let frames = unsafe {
                let Some(frame) = fiber.suspended_at() else { continue };
                scan::stack(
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
        stale::note_pause(number);
        self.run_hook(self.before_collection, Collection { number, full: 0, pause_ns: 0 });
    }

    fn after_pause(&self, collections: &[Report]) {
        trace::record(collections);
        for Report { number, kind, pause, .. } in collections {
            let (full, pause_ns) =
                ((*kind == CollectionKind::Full).into(), pause.as_nanos() as u64);
            self.run_hook(self.after_collection, Collection { number: *number, full, pause_ns });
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
