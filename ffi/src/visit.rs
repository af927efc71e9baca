//! The root walker, for a program with a collector of its own.

use std::ffi::{c_int, c_void};
use std::mem::transmute;

use rootle_collector::{Heap, Origin};
use rootle_runtime::RUNTIME;
use rootle_runtime::code::Code;
use rootle_runtime::scan::{self, GLOBAL, RootSink};
use rootle_runtime::stub::{EntryPoint, Step, StubFrame, export_entry, pass_result};
use rootle_runtime::thread::Thread;
use rootle_stackmap::Root;

use crate::arguments::insist_on;
use crate::frames::{FrameReporter, VisitFrame};

/// `rootle_stack`: the frame of `rootle_with_stack`, whose notes are its thread.
type Stack = *const StubFrame;
type Data = *mut c_void;
type StackBody = unsafe extern "C" fn(Stack, Data) -> Data;
type VisitRoot = unsafe extern "C" fn(usize, Data) -> usize;
type VisitWord = unsafe extern "C" fn(usize, Data);
type VisitShadowRoot = unsafe extern "C" fn(*mut usize, *const c_void, Data);

export_entry! {
    fn rootle_with_stack(body: StackBody, argument: Data) -> Data = EntryPoint::new(with_stack);
    fn rootle_visit_roots(stack: Stack, visit: VisitRoot, data: Data) = EntryPoint::new(visit_roots);
    fn rootle_visit_ambiguous_roots(stack: Stack, visit: VisitWord, data: Data) = EntryPoint::new(visit_ambiguous_roots);
    fn rootle_visit_shadow_roots(stack: Stack, visit: VisitShadowRoot, data: Data) = EntryPoint::new(visit_shadow_roots);
    fn rootle_visit_frames(stack: Stack, visit: VisitFrame, data: Data) -> c_int = EntryPoint::new(visit_frames);
    fn rootle_print_backtrace() = EntryPoint::new(print_backtrace);
}

fn with_stack(frame: &StubFrame) -> Step {
    let function = frame.arguments[0].replace(frame.address());
    insist_on(function, "rootle_with_stack", "function");
    frame.call_noting(function, Thread::current(), pass_result)
}

/// The arguments that the visits share.
struct Visit<'a> {
    code: &'a Code,
    top: &'a StubFrame,
    thread: &'a Thread,
    visitor: usize,
    data: Data,
}

fn visit<R>(frame: &StubFrame, function: &str, action: impl FnOnce(Visit) -> R) -> R {
    let [stack, visitor, data] = frame.leading();
    insist_on(visitor, function, "visitor");
    // SAFETY: the program keeps `rootle_with_stack` from returning meanwhile.
    let other = (stack != 0).then(|| unsafe { StubFrame::at(stack) });
    // SAFETY: that is what `with_stack` noted.
    let thread = other.map_or(Thread::current(), |top| unsafe { top.notes::<&Thread>() });
    let data = std::ptr::with_exposed_provenance_mut(data);
    RUNTIME.with_code(|code| {
        action(Visit { code, top: other.unwrap_or(frame), thread, visitor, data })
    })
}

impl Visit<'_> {
    fn scan(&self, sink: &mut impl RootSink) {
        // SAFETY: the stack is the caller's own, or at rest in `rootle_with_stack`.
        unsafe {
            scan::stack(
                self.code,
                &self.code.walker.session(),
                self.top,
                scan::chain_heads(self.code, self.thread.address()),
                sink,
            )
        };
    }
}

struct Relocate(VisitRoot, Data);

impl RootSink for Relocate {
    #[inline]
    fn exact(&mut self, root: Root, _: Origin) {
        // SAFETY: the program gave the function. Derived slots come before their bases.
        unsafe {
            let moved = self.0(root.base, self.1);
            if moved != root.base {
                root.relocate(moved);
            }
        }
    }

    fn ambiguous(&mut self, _: usize, _: Origin) {}
}

fn visit_roots(frame: &StubFrame) -> Step {
    visit(frame, "rootle_visit_roots", |it| {
        // SAFETY: the argument has that type, and is not null.
        it.scan(&mut Relocate(unsafe { transmute::<usize, VisitRoot>(it.visitor) }, it.data))
    });
    Step::ReturnNothing
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_visit_global_roots(visit: Option<VisitRoot>, data: Data) {
    let visit = visit.unwrap_or_else(|| {
        RUNTIME.misuse("rootle_visit_global_roots was given NULL for its visitor")
    });
    RUNTIME.with_code(|code| globals(code, Thread::current(), &mut Relocate(visit, data)));
}

fn globals(code: &Code, thread: &Thread, sink: &mut impl RootSink) {
    for runs in [
        &code.globals().fixed,
        &code.globals().thread_local,
        &RUNTIME.dynamic_thread_locals(thread),
    ] {
        // SAFETY: the program has stopped its threads.
        unsafe { scan::globals(runs, thread.address(), GLOBAL, sink) };
    }
}

fn visit_ambiguous_roots(frame: &StubFrame) -> Step {
    struct Keep(VisitWord, Data);
    impl RootSink for Keep {
        fn exact(&mut self, _: Root, _: Origin) {}
        fn ambiguous(&mut self, word: usize, _: Origin) {
            if word != 0 {
                // SAFETY: the program gave the function.
                unsafe { self.0(word, self.1) };
            }
        }
    }
    // First, since a collection may hold the heap's lock while it waits for the code's.
    let noted =
        Thread::current().in_runtime(|| RUNTIME.heap().map_or_else(Vec::new, Heap::noted_words));
    visit(frame, "rootle_visit_ambiguous_roots", |it| {
        // SAFETY: the argument has that type, and is not null.
        let mut keep = Keep(unsafe { transmute::<usize, VisitWord>(it.visitor) }, it.data);
        it.scan(&mut keep);
        globals(it.code, it.thread, &mut keep);
        noted.into_iter().for_each(|word| keep.ambiguous(word, GLOBAL));
    });
    Step::ReturnNothing
}

fn visit_shadow_roots(frame: &StubFrame) -> Step {
    // SAFETY: the argument has that type, and the stack is at rest.
    visit(frame, "rootle_visit_shadow_roots", |it| unsafe {
        let visitor = transmute::<usize, VisitShadowRoot>(it.visitor);
        for shadow in scan::chain_heads(it.code, it.thread.address()).flat_map(|head| head.frames())
        {
            for (index, slot) in shadow.roots.slots().enumerate() {
                visitor(
                    slot.as_ptr(),
                    shadow.metadata.get(index).copied().unwrap_or_default(),
                    it.data,
                );
            }
        }
    });
    Step::ReturnNothing
}

fn visit_frames(frame: &StubFrame) -> Step {
    // SAFETY: the argument has that type, and the stack is at rest.
    let verdict = visit(frame, "rootle_visit_frames", |it| unsafe {
        let mut frames = FrameReporter::new(transmute::<usize, VisitFrame>(it.visitor), it.data);
        let start = it.top.start();
        let walked = it.code.walker.session().walk(&start, &mut frames);
        frames.finish(walked).unwrap_or_else(|error| scan::cannot_walk(it.code, &error, &start))
    });
    Step::Return(verdict as usize)
}

fn print_backtrace(frame: &StubFrame) -> Step {
    RUNTIME.print_backtrace(frame);
    Step::ReturnNothing
}
