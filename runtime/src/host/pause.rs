//! Finds the roots of threads, fibers and globals, while the world is stopped.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rootle_collector::{Contents, Roots};
use rootle_stackmap::unwind::Obstacle;
use rootle_stackmap::{Session, WalkError};
use rustix_futex_sync::{Mutex, RwLockReadGuard};

use super::sink::Sink;
use crate::code::shadow::Head;
use crate::code::{Code, Run};
use crate::process::Runtime;
use crate::scan::rest::Rest;
use crate::scan::stacks::Stacks;
use crate::scan::{self, GLOBAL, RootSink, THREAD_LOCAL};
use crate::stub::StubFrame;
use crate::thread::Thread;
use crate::thread::fiber::{Fiber, Fibers};
use crate::thread::locals::Locals;
use crate::thread::settled::{Epoch, SettledFrames};

/// What stays fixed from the first root found to the last one updated.
pub struct Pause {
    runtime: &'static Runtime,
    /// It borrows from `code`, so it is declared, and dropped, first.
    session: Session<'static>,
    pub code: RwLockReadGuard<'static, Code>,
    pub fibers: RwLockReadGuard<'static, Fibers>,
    locals: RwLockReadGuard<'static, Locals>,
    /// The objects that interrupted code may write without a barrier once it goes on.
    pub written: Mutex<BTreeSet<Contents>>,
}

/// A stack of which collections keep what they learn.
struct KnownStack<'a> {
    settled: &'a mut SettledFrames,
    bounds: Range<usize>,
    /// Whether it has not run since the last collection.
    is_asleep: bool,
}

impl Pause {
    /// The world must be stopped.
    pub fn begin(runtime: &'static Runtime) -> Self {
        runtime.locals.write().release_ended();
        let code = runtime.code().read();
        let walker = &raw const code.walker;
        // SAFETY: the walker is in a static, and the guard beside the session keeps writers out.
        let session = unsafe { &*walker }.session();
        let (fibers, locals) = (runtime.fibers.read(), runtime.locals.read());
        Self { runtime, session, code, fibers, locals, written: Mutex::default() }
    }

    /// Gives `action` the fibers that a collection must look at.
    pub fn with_fibers<R>(&self, is_minor: bool, action: impl FnOnce(&[&'static Fiber]) -> R) -> R {
        if is_minor { action(&self.fibers.unsettled.read()) } else { action(&self.fibers.records) }
    }

    pub fn scan_globals(&self, roots: &mut Roots) {
        let (sink, fixed) = (&mut self.sink(roots), &self.code.globals().fixed);
        self.locals.kept().for_each(|word| sink.ambiguous(word, THREAD_LOCAL));
        sink.roots.count_words(words_in(fixed));
        // SAFETY: the threads that may write references are stopped.
        unsafe { scan::globals(fixed, 0, GLOBAL, sink) };
    }

    /// # Safety
    /// The thread must be stopped in the stub whose frame is `frame`.
    pub unsafe fn scan_thread(
        &self,
        thread: &Thread,
        frame: &StubFrame,
        now: Epoch,
        roots: &mut Roots,
    ) {
        self.runtime.forget_notes_in_frames(thread);
        for runs in [&self.code.globals().thread_local, &self.locals.runs(thread)] {
            roots.count_words(words_in(runs));
            // SAFETY: the thread is stopped.
            unsafe { scan::globals(runs, thread.address(), THREAD_LOCAL, &mut self.sink(roots)) };
        }
        let (attachment, top) = (thread.attachment(), frame.address());
        let fiber = self.fibers.containing(top).or(attachment.own_stack.get());
        let mut settled = fiber.map_or(&attachment.settled, |fiber| &fiber.settled).lock();
        let bounds = fiber.map_or(thread.own_stack(), Fiber::stack);
        let is_plain = thread.handlers.is_empty();
        let known = (is_plain && bounds.contains(&top) && !roots.is_inspection()).then(|| {
            let is_blocked = thread.blocked_at().is_some();
            let is_asleep = thread.is_asleep.swap(is_blocked, Relaxed) && is_blocked;
            KnownStack { settled: &mut settled, bounds, is_asleep }
        });
        // SAFETY: the caller's promise.
        unsafe {
            let Some(sink) = &mut self.sink_for(known, frame, now, roots) else { return };
            // Under a handler, a shadow stack may be half linked. Its slots are then found as ambiguous.
            let heads = scan::chain_heads(&self.code, thread.address()).filter(|_| is_plain);
            self.scan(frame, heads, Some(thread), &Stacks::of_thread(thread, &self.fibers), sink);
        }
    }

    pub fn scan_fiber(&self, fiber: &Fiber, now: Epoch, roots: &mut Roots) {
        // SAFETY: only a running thread can resume a fiber, and the chains are those it left.
        unsafe {
            let Some(frame) = fiber.suspended_at() else { return };
            let mut settled = fiber.settled.lock();
            let known = (!roots.is_inspection()).then(|| KnownStack {
                settled: &mut settled,
                bounds: fiber.stack(),
                is_asleep: fiber.is_asleep.swap(true, Relaxed),
            });
            let Some(sink) = &mut self.sink_for(known, frame, now, roots) else { return };
            self.runtime.forget_notes_below(fiber, frame.address());
            let chains = fiber.chains.lock();
            let heads = chains.iter().map(|(_, head)| *head);
            self.scan(frame, heads, None, &Stacks::of_fiber(fiber, &self.fibers), sink);
        }
    }

    fn sink<'a, 'r>(&'a self, roots: &'a mut Roots<'r>) -> Sink<'a, 'r> {
        let heap = self.runtime.heap_for("a collection");
        Sink { heap, roots, written: &self.written, walk: None }
    }

    /// The sink for a walk from `top`, unless none is needed.
    ///
    /// # Safety
    /// The stack must be at rest.
    unsafe fn sink_for<'a, 'r>(
        &'a self,
        known: Option<KnownStack<'a>>,
        top: &StubFrame,
        now: Epoch,
        roots: &'a mut Roots<'r>,
    ) -> Option<Sink<'a, 'r>> {
        let Some(KnownStack { settled, bounds, is_asleep }) = known else {
            return Some(self.sink(roots));
        };
        if roots.is_minor() {
            roots.count_words(settled.exposed_words());
            // SAFETY: the caller's promise.
            let is_old = unsafe { settled.review(top.address(), now, |it| roots.may_matter(it)) };
            if is_old && is_asleep {
                return None;
            }
        } else {
            settled.forget();
        }
        Some(Sink { walk: Some(settled.walk(bounds, now)), ..self.sink(roots) })
    }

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
        let mut walked_to = reach.rest.stack_pointer().0;
        if let Some(walk) = sink.walk.take() {
            let (settled, skipped) = walk.settled_and_skipped();
            sink.roots.count_settled_frames(
                if thread.is_some() { settled } else { reach.frames },
                skipped,
            );
            match reach.obstacle {
                None => walked_to = walk.finish(walked_to),
                Some(_) => walk.abandon(),
            }
        }
        // SAFETY: the caller's promise.
        let mut rest = unsafe { Rest::new(&self.session, stacks, sink) };
        // A leaf call may block, but one that collects is the frontend's mistake.
        let is_waiting =
            thread.is_some_and(|it| it.blocked_at().is_some() || !it.handlers.is_empty());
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

fn words_in(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.count).sum()
}
