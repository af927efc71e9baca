//! Finds the roots of a stack, or of global variables, for our collector or for another.

pub(crate) mod shadow;

use rootle_collector::{Address, Origin};
use rootle_stackmap::unwind::{self, Register, ReturnAddress, Slot, StackAddress, Start, Words};
use rootle_stackmap::{Root, RootVisitor, Session, WalkError};

use crate::arch::Frame;
use crate::code::Code;
use crate::code::unit::Run;
use crate::thread::Thread;
use crate::{fatal, host};

/// Takes the roots that a scan finds.
pub(crate) trait RootSink {
    /// `root.base` is not null.
    fn exact(&mut self, root: Root, origin: Origin);
    fn ambiguous(&mut self, word: usize, origin: Origin);
}

impl Frame {
    /// Where a walk of the stub's callers begins.
    pub fn start(&self) -> Start {
        let mut start = Start::new(
            ReturnAddress(self.return_address()),
            StackAddress(self.caller_stack_pointer()),
        );
        let mut set = |(number, saved): (u16, &std::cell::Cell<usize>)| {
            start.set_saved(Register(number), Slot(saved.as_ptr().expose_provenance()));
        };
        self.callee_saved().for_each(&mut set);
        if self.call.entry.preserves_most {
            self.mostly_preserved().for_each(set);
        }
        start
    }
}

/// The heads of the shadow stacks of the thread whose block is at `thread`.
///
/// # Safety
/// The thread must be at rest, or be the caller.
pub(crate) unsafe fn chain_heads(code: &Code, thread: usize) -> impl Iterator<Item = shadow::Head> {
    // SAFETY: the caller's promise.
    code.globals().chains.iter().map(move |chain| unsafe { chain.head(thread) })
}

/// Reports the roots from `frame` outwards, and returns the number of frames. A stack that cannot
/// be walked ends the process.
///
/// # Safety
/// The stack must have been at rest since before the session began, and `heads` be its own.
pub(crate) unsafe fn stack(
    session: &Session,
    frame: &Frame,
    heads: impl Iterator<Item = shadow::Head>,
    sink: &mut impl RootSink,
) -> usize {
    for argument in &frame.arguments[..frame.call.entry.pinned_arguments] {
        sink.ambiguous(argument.get(), Origin::Named("an argument of a blocking call"));
    }
    // SAFETY: the caller's promise.
    let mut shadow_roots: Vec<Words> =
        heads.flat_map(|head| unsafe { head.entries() }).map(|entry| entry.roots).collect();
    shadow_roots.sort_unstable_by_key(|roots| roots.first);
    for slot in shadow_roots.iter().flat_map(|roots| roots.slots()) {
        // SAFETY: the slot is in a frame of this stack.
        unsafe { exact(slot, Origin::Named("an llvm.gcroot slot"), sink) };
    }
    let start = frame.start();
    // SAFETY: the caller's promise.
    unsafe {
        session
            .walk(&start, &mut Frames { sink, shadow_roots })
            .unwrap_or_else(|error| cannot_walk(&error, &start))
    }
}

/// # Safety
/// The runs must be registered, `thread` be the block of the thread that they are wanted for, and
/// no thread be writing them.
pub(crate) unsafe fn globals(
    runs: &[Run],
    thread: usize,
    origin: Origin,
    sink: &mut impl RootSink,
) {
    for run in runs {
        let first = run.first.address(thread);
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
pub(crate) fn has_exact_roots(code: &Code, frame: &Frame, thread: &Thread) -> bool {
    struct Search(bool);
    impl RootSink for Search {
        fn exact(&mut self, root: Root, _: Origin) {
            self.0 |= host::heap()
                .is_some_and(|heap| heap.contains(heap.config().tagging.untagged(root.base)));
        }
        fn ambiguous(&mut self, _: usize, _: Origin) {}
    }
    let mut search = Search(false);
    // SAFETY: these are the caller's own frames.
    unsafe {
        stack(&code.walker.session(), frame, chain_heads(code, thread.address()), &mut search)
    };
    search.0
}

/// # Safety
/// The frames from `start` must be at rest.
#[cold]
pub(crate) unsafe fn cannot_walk(error: &WalkError, start: &Start) -> ! {
    // SAFETY: the caller's promise.
    fatal::abort(format_args!("{error}\n{}", unsafe { fatal::backtrace(start) }))
}

unsafe fn exact(slot: Slot, origin: Origin, sink: &mut impl RootSink) {
    // SAFETY: the caller gives a readable slot.
    let base = unsafe { slot.read() };
    if base != 0 {
        sink.exact(Root { slot, base }, origin);
    }
}

struct Frames<'a, S> {
    sink: &'a mut S,
    /// A function with a shadow stack has no stack map, so its frame is scanned as foreign. These
    /// slots are left out, or they would pin what they hold. Sorted.
    shadow_roots: Vec<Words>,
}

impl<S: RootSink> RootVisitor for Frames<'_, S> {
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
}

#[inline(always)]
fn origin(frame: &unwind::Frame) -> Origin {
    Origin::Frame(Address::new(frame.address.get()))
}
