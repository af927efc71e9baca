//! Rust values in the heap. The object is one word, which points to a box that never moves.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::handle::Handle;
use crate::raw;
use crate::trace::{Owner, Purpose, Trace, Tracer};
use crate::traced::Update;

#[repr(C)]
struct Boxed<T> {
    header: Header,
    value: T,
}

struct Header {
    owner: Owner,
    /// These two take the `Boxed` that this begins.
    trace: unsafe fn(*const Header, &mut Tracer),
    drop: unsafe fn(*mut Header),
}

impl<T: Trace + Send + Sync + 'static> Handle<T> {
    /// Moves `value` into the heap. The handle dereferences to it.
    ///
    /// The value is dropped after the collection that finds it dead, on the thread that collected.
    /// Its fields and collections are empty by then. Its destructor may drop handles, but if it uses
    /// the heap in any other way, or panics, the process ends.
    ///
    /// ```
    /// # use rootle_gc::Handle;
    /// # let _attached = rootle_gc::attach().unwrap();
    /// let numbers = Handle::new(vec![1, 2, 3]);
    /// rootle_gc::collect();
    /// assert_eq!(numbers.iter().sum::<i32>(), 6);
    /// ```
    pub fn new(value: T) -> Self {
        let bytes = size_of::<Boxed<T>>().saturating_add(value.owned_bytes());
        let owner = Owner { bytes: bytes.into(), ..Owner::default() };
        let header = Header { owner, trace: trace_boxed::<T>, drop: drop_boxed::<T> };
        // SAFETY: the object gets its box in an update, so no collection sees it half made.
        unsafe {
            let object = raw::rootle_alloc_layout(layout(), 0);
            Self::of_new(object, || {
                let boxed = Box::into_raw(Box::new(Boxed { header, value }));
                let owner = &raw const (*boxed).header.owner;
                (*boxed).value.trace(&mut Tracer(Purpose::Adopt(owner)));
                let mut update = Update::begin();
                (*owner).object.set(object);
                object.cast::<*mut Boxed<T>>().write(boxed);
                update.0 = object;
                drop(update);
                raw::rootle_set_outside_bytes(object, bytes);
            })
        }
    }
}

impl<T: Trace> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `new` made the object, and its box lives for as long as the handle keeps it.
        unsafe { &(*self.as_raw().cast::<*const Boxed<T>>().read()).value }
    }
}

fn layout() -> raw::rootle_layout {
    static LAYOUT: OnceLock<AtomicPtr<raw::rootle_layout_s>> = OnceLock::new();
    let make = || {
        let mut spec = raw::rootle_layout_spec::default();
        spec.prefix.bytes = size_of::<*mut Header>();
        spec.prefix.trace = Some(trace_object);
        // SAFETY: both functions expect one word, which is null or a box.
        let layout = unsafe {
            raw::rootle_layout_owning(raw::rootle_layout_new(&raw const spec), release_object)
        };
        // SAFETY: it is a layout, and a C string.
        unsafe { raw::rootle_name_layout(layout, c"Rust value".as_ptr()) };
        AtomicPtr::new(layout.cast_mut())
    };
    LAYOUT.get_or_init(make).load(Relaxed)
}

unsafe extern "C" fn trace_object(
    object: *mut c_void,
    _bytes: usize,
    visit: unsafe extern "C" fn(*mut c_void, *mut c_void),
    context: *mut c_void,
) {
    let tracer = &mut Tracer(Purpose::Visit(visit, context));
    // SAFETY: the word is null or a box, whose own slot refers to this object.
    unsafe {
        let header = object.cast::<*const Header>().read();
        if !header.is_null() {
            (*header).owner.object.visit(tracer);
            ((*header).trace)(header, tracer);
        }
    }
}

unsafe extern "C" fn release_object(object: *mut c_void) {
    // SAFETY: the word is null or a box, and the runtime releases each object once.
    unsafe {
        let header = object.cast::<*mut Header>().read();
        if !header.is_null() {
            ((*header).trace)(header, &mut Tracer(Purpose::Disown));
            ((*header).drop)(header);
        }
    }
}

unsafe fn trace_boxed<T: Trace>(header: *const Header, tracer: &mut Tracer) {
    // SAFETY: `new` put this function in the header of a `Boxed<T>`.
    unsafe { (*header.cast::<Boxed<T>>()).value.trace(tracer) };
}

unsafe fn drop_boxed<T>(header: *mut Header) {
    // SAFETY: as above.
    drop(unsafe { Box::from_raw(header.cast::<Boxed<T>>()) });
}
