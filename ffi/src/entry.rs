//! The way into the runtime for every call that may collect, or that calls the program back.
//!
//! `entry_stub` saves the caller's registers in a [`Frame`] and asks an [`Entry`] for a [`Step`].
//! The stub, not Rust, calls the program's functions. So no Rust frame lies between two of the
//! program's, and they may throw, `longjmp`, switch stacks or be cancelled.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use crate::arch::Frame;

/// Describes one function that enters through a stub.
#[repr(C)]
pub(crate) struct Entry {
    /// How many leading arguments may point into the heap. They pin what they point at.
    pub pinned_arguments: usize,
    /// Whether it is called as `preserve_mostcc`, so that roots may be in scratch registers too.
    pub preserves_most: bool,
    pub begin: fn(&Frame) -> Step,
}

impl Entry {
    pub const fn new(begin: fn(&Frame) -> Step) -> Self {
        Self { pinned_arguments: 0, preserves_most: false, begin }
    }

    pub const fn pinning(self, pinned_arguments: usize) -> Self {
        Self { pinned_arguments, ..self }
    }

    pub const fn preserving_most(self) -> Self {
        Self { preserves_most: true, ..self }
    }
}

/// What the stub does next.
pub(crate) enum Step {
    Return(usize),
    ReturnNothing,
    /// Calls a function of the program with the frame's arguments.
    Call {
        function: usize,
        then: Continuation,
    },
    /// Leaves for a function, as if the caller had called it.
    Jump(usize),
}

/// Gets the result of a [`Step::Call`], or `None` if the call is being unwound.
pub(crate) type Continuation = fn(&Frame, Option<usize>) -> Step;

/// The runtime's part of a [`Frame`].
#[repr(C)]
pub(crate) struct Call {
    pub entry: &'static Entry,
    then: Cell<MaybeUninit<Continuation>>,
    /// What one step leaves for the next.
    pub notes: [Cell<usize>; 4],
}

impl Frame {
    /// # Safety
    /// A stub's frame must be at `address`, and stay there while the result is used.
    pub unsafe fn at<'stack>(address: usize) -> &'stack Self {
        // SAFETY: as the caller promises.
        unsafe { &*std::ptr::with_exposed_provenance(address) }
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// The stack pointer that the caller gets back.
    pub fn caller_stack_pointer(&self) -> usize {
        self.address() + size_of::<Self>()
    }

    /// The first `N` arguments.
    pub fn leading<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|index| self.arguments[index].get())
    }

    /// For an entry whose arguments are `(fn, arg)`: calls `fn(arg)`.
    pub fn call_argument(&self, then: Continuation) -> Step {
        let [function, argument] = self.leading();
        self.arguments[0].set(argument);
        Step::Call { function, then }
    }
}

/// Exports a C function that goes through `entry_stub`. The signature is for the reader, and for
/// the test that checks `rootle.h`.
macro_rules! export_entry {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? = $entry:expr;)*) => {$(
        const _: () = {
            static ENTRY: $crate::entry::Entry = $entry;

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
                $crate::arch::thunk!(entry_stub, ENTRY)
            }
        };
    )*};
}
pub(crate) use export_entry;

const RETURN: usize = 0;
pub(crate) const CALL: usize = 1;
pub(crate) const JUMP: usize = 2;

/// A [`Step`] as the stub gets it, in two registers.
#[repr(C)]
pub(crate) struct Order {
    target: usize,
    action: usize,
}

pub(crate) extern "C" fn begin(frame: &Frame) -> Order {
    order(frame, keeping_errno(|| (frame.call.entry.begin)(frame)))
}

pub(crate) extern "C" fn resume(frame: &Frame, result: usize) -> Order {
    order(frame, continue_with(frame, Some(result)))
}

/// Lets the continuation tidy up when an exception or a cancellation passes through the stub.
pub(crate) extern "C" fn personality(
    _version: c_int,
    actions: c_int,
    _class: u64,
    _exception: *mut c_void,
    context: *mut c_void,
) -> c_int {
    unsafe extern "C" {
        /// The stack pointer of the frame, at its call.
        fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    }
    when_unwound(actions, || {
        // SAFETY: the unwinder gives the context of a stub, whose frame starts at its stack pointer.
        continue_with(unsafe { Frame::at(_Unwind_GetCFA(context)) }, None);
    })
}

/// What a personality routine with no landing pad does: runs `tidy` when the frame is left.
pub(crate) fn when_unwound(actions: c_int, tidy: impl FnOnce()) -> c_int {
    const UA_CLEANUP_PHASE: c_int = 2;
    const URC_CONTINUE_UNWIND: c_int = 8;
    if actions & UA_CLEANUP_PHASE != 0 {
        tidy();
    }
    URC_CONTINUE_UNWIND
}

/// A safepoint may fall between a failed call and the reading of its `errno`.
#[inline]
pub(crate) fn keeping_errno<R>(action: impl FnOnce() -> R) -> R {
    // SAFETY: the location is this thread's, for as long as it lives.
    unsafe {
        let errno = libc::__errno_location();
        let saved = errno.read();
        let result = action();
        errno.write(saved);
        result
    }
}

fn continue_with(frame: &Frame, result: Option<usize>) -> Step {
    // SAFETY: the stub is resumed or unwound only in a `Step::Call`, which `order` recorded.
    let then = unsafe { frame.call.then.get().assume_init() };
    keeping_errno(|| then(frame, result))
}

#[inline]
fn order(frame: &Frame, step: Step) -> Order {
    let (target, action) = match step {
        Step::Return(value) => {
            frame.result().set(value);
            (0, RETURN)
        }
        Step::ReturnNothing => (0, RETURN),
        Step::Call { function, then } => {
            frame.call.then.set(MaybeUninit::new(then));
            (function, CALL)
        }
        Step::Jump(function) => (function, JUMP),
    };
    Order { target, action }
}
