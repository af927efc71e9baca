//! Identity hashes, weak references, ephemerons and finalizers.

use rootle_collector::{Finalizer, Heap, Object};
use rootle_runtime::RUNTIME;
use rootle_runtime::stub::{EntryPoint, Step, StubFrame, export_entry};
use rootle_runtime::thread::Thread;

use crate::allocate::allocating;
use crate::arguments::{Ref, object};

export_entry! {
    fn rootle_weak_new(target: Ref) -> Ref = EntryPoint::new(new_weak);
    fn rootle_ephemeron_new(key: Ref, value: Ref) -> Ref = EntryPoint::new(new_ephemeron);
    fn rootle_run_finalizers() -> usize = EntryPoint::new(|frame| run_next_finalizer(frame, 0));
}

fn new_weak(frame: &StubFrame) -> Step {
    let [target] = frame.leading();
    // SAFETY: the program gave a reference.
    allocating(frame, "rootle_weak_new", |mutator| unsafe { mutator.new_weak(frame.top(), target) })
}

fn new_ephemeron(frame: &StubFrame) -> Step {
    let [key, value] = frame.leading();
    // SAFETY: the program gave references.
    allocating(frame, "rootle_ephemeron_new", |mutator| unsafe {
        mutator.new_ephemeron(frame.top(), key, value)
    })
}

unsafe fn field(
    function: &str,
    word: Ref,
    kind: &str,
    read: fn(&Heap, Object) -> Option<Ref>,
) -> Ref {
    // SAFETY: the program gave a reference.
    let value = read(RUNTIME.heap_for(function), unsafe { object(function, word) });
    value.unwrap_or_else(|| {
        RUNTIME.misuse(format_args!("{function} was given an object that is not {kind}"))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_hash(object: Ref) -> u64 {
    if !Thread::current().is_updating() {
        RUNTIME.insist_on_running("rootle_hash");
    }
    // SAFETY: the program gave a reference.
    Thread::current().uninterrupted(|| unsafe { RUNTIME.heap_for("rootle_hash").hash(object) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_weak_get(weak: Ref) -> Ref {
    // SAFETY: the program gave a reference.
    unsafe { field("rootle_weak_get", weak, "a weak reference", Heap::weak_target) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_ephemeron_key(ephemeron: Ref) -> Ref {
    // SAFETY: the program gave a reference.
    unsafe { field("rootle_ephemeron_key", ephemeron, "an ephemeron", Heap::weak_target) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_ephemeron_value(ephemeron: Ref) -> Ref {
    // SAFETY: the program gave a reference.
    unsafe { field("rootle_ephemeron_value", ephemeron, "an ephemeron", Heap::ephemeron_value) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_finalize(word: Ref, finalizer: Option<unsafe extern "C" fn(Ref)>) {
    // SAFETY: the program gave a reference.
    let object = unsafe { object("rootle_finalize", word) };
    let finalizer = finalizer.map(|function| Finalizer(function as usize));
    Thread::current()
        .in_runtime(|| RUNTIME.heap_for("rootle_finalize").set_finalizer(object, finalizer));
}

/// Has the stub call one finalizer, and come back here.
fn run_next_finalizer(frame: &StubFrame, finished: usize) -> Step {
    let function = "rootle_run_finalizers";
    let next = RUNTIME.with_mutator(function, |mutator| {
        mutator.poll(frame.top());
        RUNTIME.heap_for(function).pop_finalizer()
    });
    let Some((object, Finalizer(finalizer))) = next else { return Step::Return(finished) };
    frame.arguments[0].set(object.get());
    frame.call(finalizer, move |frame, result| match result {
        Some(_) => run_next_finalizer(frame, finished + 1),
        None => Step::ReturnNothing,
    })
}
