//! Finds the roots of a stack, or of global variables, for our collector or for another.

pub(crate) mod rest;
pub(crate) mod stacks;

use std::ops::ControlFlow;

use rootle_collector::{Address, Heap, Origin};
use rootle_stackmap::unwind::{self, Reach, Slot, Start, Words};
use rootle_stackmap::{Root, RootVisitor, Session, WalkError};

use crate::code::{Code, Place, Run, shadow};
use crate::fatal;
use crate::stub::StubFrame;

/// Where the roots of variables that all threads share are said to be.
pub const GLOBAL: Origin = Origin::Global(Address::new(0));
pub(crate) const THREAD_LOCAL: Origin = Origin::Named(Origin::ThreadLocal(0).in_general());

/// Takes the roots that a scan finds.
pub trait RootSink {
    /// `root.base` is not null.
    fn exact(&mut self, root: Root, origin: Origin);
    /// A word that may or may not be a reference.
    fn ambiguous(&mut self, word: usize, origin: Origin);
    /// See [`RootVisitor::exposed`].
    fn exposed(&mut self, _words: Words) {}
    /// See [`RootVisitor::watermark`].
    fn watermark(&mut self, _slot: Slot) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// The heads of the shadow stacks of the thread whose block is at `thread`.
///
/// # Safety
/// The thread must be at rest, or be the caller.
pub unsafe fn chain_heads(code: &Code, thread: usize) -> impl Iterator<Item = shadow::Head> {
    // SAFETY: the caller's promise.
    code.globals().chains.iter().map(move |chain| unsafe { chain.head(thread) })
}

/// Reports the roots from `frame` outwards, and returns the number of frames. A stack that cannot
/// be walked ends the process.
///
/// # Safety
/// The stack must have been at rest since before the session began, and `heads` be its own.
pub unsafe fn stack(
    code: &Code,
    session: &Session,
    frame: &StubFrame,
    heads: impl Iterator<Item = shadow::Head>,
    sink: &mut impl RootSink,
) -> usize {
    // SAFETY: the caller's promise.
    let mut scanner = unsafe { FrameScanner::new(frame, heads, sink) };
    let start = frame.start();
    // SAFETY: the caller's promise.
    unsafe {
        session.walk(&start, &mut scanner).unwrap_or_else(|error| cannot_walk(code, &error, &start))
    }
}

/// Like [`stack`], but only as far as the frames can be stepped and trusted.
///
/// # Safety
/// As for that.
pub(crate) unsafe fn stack_to_obstacle(
    session: &Session,
    frame: &StubFrame,
    heads: impl Iterator<Item = shadow::Head>,
    sink: &mut impl RootSink,
) -> Reach<WalkError> {
    // SAFETY: the caller's promise.
    unsafe { session.walk_to_obstacle(&frame.start(), &mut FrameScanner::new(frame, heads, sink)) }
}

/// Reports the words of global variables.
///
/// # Safety
/// The runs must be registered, `thread` be the block of the thread that they are wanted for, and
/// no thread be writing them.
pub unsafe fn globals(runs: &[Run], thread: usize, origin: Origin, sink: &mut impl RootSink) {
    for run in runs {
        let first = run.first.address(thread);
        let origin = match run.first {
            Place::ThreadLocal(distance) => Origin::ThreadLocal(distance),
            Place::Fixed(_) if matches!(origin, Origin::Global(_)) => {
                Origin::Global(Address::new(first))
            }
            Place::Fixed(_) => origin,
        };
        for slot in (0..run.count).map(|index| Slot(first + index * run.stride)) {
            // SAFETY: the caller's promise.
            unsafe {
                if run.is_ambiguous {
                    sink.ambiguous(slot.read(), origin)
                } else {
                    exact(slot, origin, sink)
                }
            }
        }
    }
}

/// Whether a managed frame of the caller's stack refers to the heap.
pub(crate) fn has_exact_roots(heap: &Heap, code: &Code, frame: &StubFrame, thread: usize) -> bool {
    struct Search<'a>(bool, &'a Heap);
    impl RootSink for Search<'_> {
        fn exact(&mut self, root: Root, _: Origin) {
            self.0 |= self.1.contains(self.1.config().tagging.untagged(root.base));
        }
        fn ambiguous(&mut self, _: usize, _: Origin) {}
    }
    let mut search = Search(false, heap);
    // SAFETY: these are the caller's own frames.
    unsafe {
        stack_to_obstacle(&code.walker.session(), frame, chain_heads(code, thread), &mut search)
    };
    search.0
}

/// Ends the process over a walk that has failed.
///
/// # Safety
/// The frames from `start` must be at rest.
#[cold]
pub unsafe fn cannot_walk(code: &Code, error: &WalkError, start: &Start) -> ! {
    // SAFETY: the caller's promise.
    fatal::abort(format_args!("{error}\n{}", unsafe { fatal::backtrace(&code.walker, start) }))
}

unsafe fn exact(slot: Slot, origin: Origin, sink: &mut impl RootSink) {
    // SAFETY: the caller gives a readable slot.
    let base = unsafe { slot.read() };
    if base != 0 {
        sink.exact(Root { slot, base }, origin);
    }
}

struct FrameScanner<'a, S> {
    sink: &'a mut S,
    /// A function with a shadow stack has no stack map, so its frame is scanned as foreign. These
    /// slots are left out, or they would pin what they hold. Sorted.
    shadow_roots: Vec<Words>,
}

impl<'a, S: RootSink> FrameScanner<'a, S> {
    /// Reports the roots that no walk finds: the stub's arguments, and the shadow stacks.
    ///
    /// # Safety
    /// As for [`stack`].
    unsafe fn new(
        frame: &StubFrame,
        heads: impl Iterator<Item = shadow::Head>,
        sink: &'a mut S,
    ) -> Self {
        for argument in &frame.arguments[..frame.call.entry.pinned_arguments] {
            sink.ambiguous(argument.get(), Origin::Named("an argument of a blocking call"));
        }
        // SAFETY: the caller's promise.
        let mut shadow_roots: Vec<Words> =
            heads.flat_map(|head| unsafe { head.frames() }).map(|frame| frame.roots).collect();
        shadow_roots.sort_unstable_by_key(|roots| roots.first);
        for slot in shadow_roots.iter().flat_map(|roots| roots.slots()) {
            // SAFETY: the slot is in a frame of this stack.
            unsafe { exact(slot, Origin::Named("an llvm.gcroot slot"), sink) };
        }
        Self { sink, shadow_roots }
    }
}

impl<S: RootSink> RootVisitor for FrameScanner<'_, S> {
    #[inline(always)]
    fn exact(&mut self, root: Root, frame: &unwind::Frame) {
        self.sink.exact(root, origin(frame));
    }

    fn ambiguous(&mut self, words: Words, frame: &unwind::Frame) {
        let mut exact = &self.shadow_roots
            [self.shadow_roots.partition_point(|roots| roots.end() <= words.first.0)..];
        for slot in words.slots() {
            while exact.first().is_some_and(|roots| roots.end() <= slot.0) {
                exact = &exact[1..];
            }
            if !exact.first().is_some_and(|roots| roots.contains(slot)) {
                // SAFETY: the walker reports only words of the stack.
                self.sink.ambiguous(unsafe { slot.read() }, origin(frame));
            }
        }
    }

    #[inline]
    fn exposed(&mut self, words: Words) {
        self.sink.exposed(words);
    }

    #[inline(always)]
    fn watermark(&mut self, slot: Slot) -> ControlFlow<()> {
        self.sink.watermark(slot)
    }
}

#[inline(always)]
fn origin(frame: &unwind::Frame) -> Origin {
    Origin::Frame(Address::new(frame.address.get()))
}
