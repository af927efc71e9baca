//! The root walker, for a program with a collector of its own.

use std::ffi::{c_int, c_void};
use std::mem::transmute;

use rootle_collector::Origin;
use rootle_stackmap::Root;

use super::frames::{Frames, VisitFrame};
use super::insist_on;
use crate::arch::Frame;
use crate::code::{self, Code};
use crate::entry::{Entry, Step, export_entry};
use crate::fatal;
use crate::scan::{self, RootSink};
use crate::thread::Thread;

/// `rootle_stack`: the frame of `rootle_with_stack`, whose first note is its thread's block.
type Stack = *const Frame;
type Data = *mut c_void;
type StackBody = unsafe extern "C" fn(Stack, Data) -> Data;
type VisitRoot = unsafe extern "C" fn(usize, Data) -> usize;
type VisitWord = unsafe extern "C" fn(usize, Data);
type VisitShadowRoot = unsafe extern "C" fn(*mut usize, *const c_void, Data);

const GLOBAL: Origin = Origin::Named("a global variable");

export_entry! {
    fn rootle_with_stack(body: StackBody, argument: Data) -> Data = Entry::new(with_stack);
    fn rootle_visit_roots(stack: Stack, visit: VisitRoot, data: Data) = Entry::new(visit_roots);
    fn rootle_visit_ambiguous_roots(stack: Stack, visit: VisitWord, data: Data) = Entry::new(visit_ambiguous_roots);
    fn rootle_visit_shadow_roots(stack: Stack, visit: VisitShadowRoot, data: Data) = Entry::new(visit_shadow_roots);
    fn rootle_visit_frames(stack: Stack, visit: VisitFrame, data: Data) -> c_int = Entry::new(visit_frames);
    fn rootle_print_backtrace() = Entry::new(print_backtrace);
}

fn with_stack(frame: &Frame) -> Step {
    let function = frame.arguments[0].replace(frame.address());
    insist_on(function, "rootle_with_stack", "function");
    frame.call.notes[0].set(Thread::current().address());
    Step::Call { function, then: |_, result| Step::Return(result.unwrap_or(0)) }
}

/// The arguments that the visits share.
struct Visit<'a> {
    code: &'a Code,
    top: &'a Frame,
    thread: usize,
    visitor: usize,
    data: Data,
}

fn with_code<R>(action: impl FnOnce(&Code) -> R) -> R {
    Thread::current().in_runtime(|| {
        code::find_new_modules();
        action(&code::read())
    })
}

fn visit<R>(frame: &Frame, function: &str, action: impl FnOnce(Visit) -> R) -> R {
    let [stack, visitor, data] = frame.leading();
    insist_on(visitor, function, "visitor");
    // SAFETY: the program keeps `rootle_with_stack` from returning meanwhile.
    let other = (stack != 0).then(|| unsafe { Frame::at(stack) });
    let thread = other.map_or(Thread::current().address(), |top| top.call.notes[0].get());
    let data = std::ptr::with_exposed_provenance_mut(data);
    with_code(|code| action(Visit { code, top: other.unwrap_or(frame), thread, visitor, data }))
}

impl Visit<'_> {
    fn scan(&self, sink: &mut impl RootSink) {
        // SAFETY: the stack is the caller's own, or at rest in `rootle_with_stack`.
        unsafe {
            scan::stack(
                &self.code.walker.session(),
                self.top,
                scan::chain_heads(self.code, self.thread),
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

fn visit_roots(frame: &Frame) -> Step {
    visit(frame, "rootle_visit_roots", |it| {
        // SAFETY: the argument has that type, and is not null.
        it.scan(&mut Relocate(unsafe { transmute::<usize, VisitRoot>(it.visitor) }, it.data))
    });
    Step::ReturnNothing
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_visit_global_roots(visit: Option<VisitRoot>, data: Data) {
    let visit = visit.unwrap_or_else(|| {
        fatal::misuse("rootle_visit_global_roots was given NULL for its visitor")
    });
    with_code(|code| globals(code, Thread::current().address(), &mut Relocate(visit, data)));
}

fn globals(code: &Code, thread: usize, sink: &mut impl RootSink) {
    for runs in [&code.globals().fixed, &code.globals().thread_local] {
        // SAFETY: the program has stopped its threads.
        unsafe { scan::globals(runs, thread, GLOBAL, sink) };
    }
}

fn visit_ambiguous_roots(frame: &Frame) -> Step {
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
    visit(frame, "rootle_visit_ambiguous_roots", |it| {
        // SAFETY: the argument has that type, and is not null.
        let mut keep = Keep(unsafe { transmute::<usize, VisitWord>(it.visitor) }, it.data);
        it.scan(&mut keep);
        globals(it.code, it.thread, &mut keep);
    });
    Step::ReturnNothing
}

fn visit_shadow_roots(frame: &Frame) -> Step {
    // SAFETY: the argument has that type, and the stack is at rest.
    visit(frame, "rootle_visit_shadow_roots", |it| unsafe {
        let visitor = transmute::<usize, VisitShadowRoot>(it.visitor);
        for entry in scan::chain_heads(it.code, it.thread).flat_map(|head| head.entries()) {
            for (index, slot) in entry.roots.slots().enumerate() {
                visitor(
                    slot.as_ptr(),
                    entry.metadata.get(index).copied().unwrap_or_default(),
                    it.data,
                );
            }
        }
    });
    Step::ReturnNothing
}

fn visit_frames(frame: &Frame) -> Step {
    // SAFETY: the argument has that type, and the stack is at rest.
    let verdict = visit(frame, "rootle_visit_frames", |it| unsafe {
        let mut frames = Frames::new(transmute::<usize, VisitFrame>(it.visitor), it.data);
        let start = it.top.start();
        let walked = it.code.walker.session().walk(&start, &mut frames);
        frames.finish(walked).unwrap_or_else(|error| scan::cannot_walk(&error, &start))
    });
    Step::Return(verdict as usize)
}

fn print_backtrace(frame: &Frame) -> Step {
    // SAFETY: these are the caller's own frames.
    Thread::current().in_runtime(|| fatal::write(&unsafe { fatal::backtrace(&frame.start()) }));
    Step::ReturnNothing
}
