//! Allocation, and layouts.

use std::sync::atomic::Ordering::Relaxed;

use rootle_collector::{
    Address, Field, Layout, Mutator, OutOfMemory, Part, ReleaseFn, Shape, TraceFn,
};
use rootle_runtime::stub::{EntryPoint, Step, StubFrame, bump_or_thunk, export_entry};
use rootle_runtime::thread::{Mode, Thread};
use rootle_runtime::{RUNTIME, fatal};

use crate::arguments::{Ref, insist_on, object, slice};

static ALLOC: EntryPoint = EntryPoint::new(|frame| {
    let [bytes, ref_words] = frame.leading();
    allocate(frame, "rootle_alloc", &Shape::plain(bytes, ref_words as u64))
});

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_alloc(bytes: usize, ref_words: u64) -> Ref {
    bump_or_thunk!(ALLOC)
}

export_entry! {
    fn rootle_alloc_array(prefix_bytes: usize, prefix_ref_words: u64, count: usize) -> Ref = EntryPoint::new(array);
    fn rootle_alloc_layout(layout: *const Layout, element_count: usize) -> Ref = EntryPoint::new(of_layout);
    fn rootle_alloc_ambiguous(bytes: usize) -> Ref = EntryPoint::new(ambiguous);
    fn rootle_alloc_slow(header: u64) -> Ref = EntryPoint::new(of_header).preserving_most();
}

fn array(frame: &StubFrame) -> Step {
    let [prefix_bytes, ref_words, count] = frame.leading();
    match Shape::array(prefix_bytes, ref_words as u64, count) {
        Ok(shape) => allocate(frame, "rootle_alloc_array", &shape),
        Err(error) => RUNTIME.misuse(format_args!("rootle_alloc_array: {error}")),
    }
}

fn of_layout(frame: &StubFrame) -> Step {
    let [layout, count] = frame.leading();
    let function = "rootle_alloc_layout";
    // SAFETY: the program gave a layout.
    let layout = unsafe { given_layout(function, std::ptr::with_exposed_provenance(layout)) };
    if layout.is_tracked() {
        return allocating(frame, function, |it| it.allocate_tracked(frame.top(), layout, count));
    }
    allocate(frame, function, &Shape::of_layout(layout, count))
}

fn ambiguous(frame: &StubFrame) -> Step {
    let [bytes] = frame.leading();
    allocating(frame, "rootle_alloc_ambiguous", |mutator| {
        mutator.allocate_tracked(frame.top(), Layout::ambiguous(), bytes.div_ceil(size_of::<Ref>()))
    })
}

/// # Safety
/// `layout` must be null, or have come from `rootle_layout_new` or its like, and so is never freed.
#[inline]
unsafe fn given_layout(function: &str, layout: *const Layout) -> &'static Layout {
    insist_on(layout.addr(), function, "layout");
    // SAFETY: the caller's promise.
    unsafe { &*layout }
}

fn of_header(frame: &StubFrame) -> Step {
    let [header] = frame.leading();
    match Shape::of_header(header as u64) {
        // The program wrote a call of `rootle_alloc`, so messages name that.
        Some(shape) => allocate(frame, "rootle_alloc", &shape),
        None => RUNTIME.misuse(format_args!(
            "rootle_alloc_slow was given {header:#x}, which is not the header of a small object"
        )),
    }
}

#[inline]
fn allocate(frame: &StubFrame, function: &str, shape: &Shape) -> Step {
    let thread = Thread::current();
    let try_buffer = || thread.tlab.try_allocate(shape);
    if thread.mode() == Mode::Running
        && let Some(object) = thread.uninterrupted(try_buffer)
    {
        return Step::Return(object.get());
    }
    allocating(frame, function, |mutator| {
        try_buffer().map_or_else(|| mutator.allocate(frame.top(), shape), Ok)
    })
}

/// Returns the new object to the program, or tells it that memory has run out.
#[inline]
pub fn allocating(
    frame: &StubFrame,
    function: &str,
    allocate: impl FnOnce(&Mutator) -> Result<Address, OutOfMemory>,
) -> Step {
    let allocate = |mutator: &Mutator| match RUNTIME.is_in_exhaustion_handler(frame) {
        false => allocate(mutator),
        true => mutator.with_reserve(|| allocate(mutator)).map_err(|error| {
            fatal::abort(format_args!(
                "{error}, in the out_of_memory handler, whose reserve is used up"
            ))
        }),
    };
    match RUNTIME.with_mutator(function, allocate) {
        Ok(object) => Step::Return(object.get()),
        Err(error) => out_of_memory(frame, &error),
    }
}

#[cold]
fn out_of_memory(frame: &StubFrame, error: &OutOfMemory) -> Step {
    RUNTIME.note_exhaustion(frame);
    let Some(handler) = RUNTIME.hooks().and_then(|hooks| hooks.out_of_memory) else {
        RUNTIME.write_last_profile(frame);
        fatal::abort(error)
    };
    RUNTIME.enter_exhaustion_handler(frame);
    // The caller of `rootle_alloc_slow` may expect its argument's register to be preserved.
    let argument = frame.arguments[0].replace(error.requested);
    frame.call(handler as usize, move |frame, _| {
        frame.arguments[0].set(argument);
        Step::Return(0)
    })
}

/// `rootle_fields`.
#[repr(C)]
struct Fields {
    bytes: usize,
    refs: *const usize,
    ref_count: usize,
    interior_refs: *const usize,
    interior_ref_count: usize,
    trace: Option<TraceFn>,
}

/// `rootle_layout_spec`.
#[repr(C)]
struct LayoutSpec {
    prefix: Fields,
    element: Fields,
    alignment: usize,
}

impl Fields {
    unsafe fn part(&self) -> Part {
        let mut fields = Vec::new();
        for (offsets, count, interior) in [
            (self.refs, self.ref_count, false),
            (self.interior_refs, self.interior_ref_count, true),
        ] {
            if count != 0 {
                insist_on(offsets.addr(), "rootle_layout_new", "offsets");
            }
            // SAFETY: the program gave an array of that length.
            fields.extend(
                unsafe { slice(offsets, count) }.iter().map(|&offset| Field { offset, interior }),
            );
        }
        Part { bytes: self.bytes, fields, trace: self.trace }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_layout_new(spec: *const LayoutSpec) -> *const Layout {
    insist_on(spec.addr(), "rootle_layout_new", "spec");
    // SAFETY: the program vouches for the description and for its trace functions.
    let layout = Thread::current().in_runtime(|| unsafe {
        let LayoutSpec { prefix, element, alignment } = &*spec;
        // Foreign code may store such a field.
        let is_interior = prefix.interior_ref_count != 0 || element.interior_ref_count != 0;
        RUNTIME.are_ends_anywhere.fetch_or(is_interior, Relaxed);
        Layout::new(prefix.part(), element.part(), if *alignment == 0 { 8 } else { *alignment })
    });
    layout.unwrap_or_else(|error| RUNTIME.misuse(format_args!("rootle_layout_new: {error}")))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_layout_with_ambiguous(
    layout: *const Layout,
    offsets: *const usize,
    count: usize,
) -> *const Layout {
    let function = "rootle_layout_with_ambiguous";
    if count != 0 {
        insist_on(offsets.addr(), function, "offsets");
    }
    // SAFETY: the program gave a layout, and an array of that length.
    let (layout, offsets) = unsafe { (given_layout(function, layout), slice(offsets, count)) };
    let layout = Thread::current().in_runtime(|| layout.with_ambiguous(offsets));
    layout.unwrap_or_else(|error| RUNTIME.misuse(format_args!("{function}: {error}")))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_layout_owning(
    layout: *const Layout,
    release: Option<ReleaseFn>,
) -> *const Layout {
    let function = "rootle_layout_owning";
    let Some(release) = release else {
        RUNTIME.misuse(format_args!("{function} was given NULL for its release function"))
    };
    // SAFETY: the program gave a layout, and vouches for the function.
    let layout =
        Thread::current().in_runtime(|| unsafe { given_layout(function, layout).owning(release) });
    layout.unwrap_or_else(|error| RUNTIME.misuse(format_args!("{function}: {error}")))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rootle_set_outside_bytes(object: Ref, bytes: usize) {
    let function = "rootle_set_outside_bytes";
    // SAFETY: the program gave a reference.
    let object = unsafe { self::object(function, object) };
    RUNTIME.with_mutator(function, |mutator| mutator.set_outside_bytes(object, bytes));
}
