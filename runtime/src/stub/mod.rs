//! The way into the runtime for every call that may collect, or that calls the program back.
//!
//! `entry_stub` saves the caller's registers in a [`StubFrame`] and asks an [`EntryPoint`] for a [`Step`].
//! The stub, not Rust, calls the program's functions. So no Rust frame lies between two of the
//! program's, and they may throw, `longjmp`, switch stacks or be cancelled.
//!
//! The twin folders hold what differs between processors, under the same names.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use rootle_collector::{Address, StackTop};
use rootle_stackmap::unwind::{Register, ReturnAddress, Slot, StackAddress, Start};

#[cfg(target_arch = "aarch64")]
pub use self::aarch64::*;
#[cfg(target_arch = "x86_64")]
pub use self::x86_64::*;
use crate::linux::errno::keeping_errno;
use crate::linux::stderr;
pub use crate::{bump_or_thunk, export_entry, thunk};

/// Describes one function that enters through a stub.
#[repr(C)]
pub struct EntryPoint {
    /// How many leading arguments may point into the heap. They pin what they point at.
    pub pinned_arguments: usize,
    /// Whether it is called as `preserve_mostcc`, so that roots may be in scratch registers too.
    pub preserves_most: bool,
    /// Decides the first step.
    pub begin: fn(&StubFrame) -> Step,
}

impl EntryPoint {
    /// An ordinary C function.
    pub const fn new(begin: fn(&StubFrame) -> Step) -> Self {
        Self { pinned_arguments: 0, preserves_most: false, begin }
    }

    /// The same, with this many leading arguments pinned.
    pub const fn pinning(self, pinned_arguments: usize) -> Self {
        Self { pinned_arguments, ..self }
    }

    /// The same, called as `preserve_mostcc`.
    pub const fn preserving_most(self) -> Self {
        Self { preserves_most: true, ..self }
    }
}

/// What the stub does next.
pub enum Step {
    /// Returns this to the caller.
    Return(usize),
    /// Returns, with the result's register as it was.
    ReturnNothing,
    /// Calls a function of the program with the frame's arguments. See [`StubFrame::call`].
    Call(Callee),
    /// Leaves for a function, as if the caller had called it.
    Jump(usize),
}

/// A function whose frame knows how to go on once it has returned.
pub struct Callee(usize);

/// Gets the result of a [`Step::Call`], or `None` if the call is being unwound.
type Continuation = unsafe fn(&StubFrame, Option<usize>) -> Step;

/// The runtime's part of a [`StubFrame`].
#[repr(C)]
pub(crate) struct Call {
    pub entry: &'static EntryPoint,
    then: Cell<MaybeUninit<Continuation>>,
    /// A [`Sequel`], of the type that `then` was made for.
    sequel: Cell<MaybeUninit<[usize; 4]>>,
}

/// What one step leaves for the next.
#[repr(C)]
struct Sequel<Notes, Then> {
    notes: Notes,
    then: Then,
}

impl StubFrame {
    /// The frame at `address`.
    ///
    /// # Safety
    /// A stub's frame must be at `address`, and stay there while the result is used.
    #[inline]
    pub unsafe fn at<'stack>(address: usize) -> &'stack Self {
        // SAFETY: as the caller promises.
        unsafe { &*std::ptr::with_exposed_provenance(address) }
    }

    /// Where it is.
    #[inline]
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

    /// The collector's name for a stack that is stopped in this frame.
    #[inline]
    pub fn top(&self) -> StackTop {
        StackTop(Address::new(self.address()))
    }

    /// Where a walk of the stub's callers begins.
    pub fn start(&self) -> Start {
        let mut start = Start::new(
            ReturnAddress(self.return_address()),
            StackAddress(self.caller_stack_pointer()),
        );
        let mut set = |(number, saved): (u16, &Cell<usize>)| {
            start.set_saved(Register(number), Slot(saved.as_ptr().expose_provenance()));
        };
        self.callee_saved().for_each(&mut set);
        if self.call.entry.preserves_most {
            self.mostly_preserved().for_each(set);
        }
        start
    }

    /// Has the stub call `function`. `then` gets the result, or `None` if the call is being
    /// unwound. What it captures is kept in the frame.
    #[inline]
    pub fn call(
        &self,
        function: usize,
        then: impl FnOnce(&Self, Option<usize>) -> Step + Copy + 'static,
    ) -> Step {
        self.call_noting(function, (), then)
    }

    /// The same, with `notes` that others may read while the call lasts.
    #[inline]
    pub fn call_noting<Notes, Then>(&self, function: usize, notes: Notes, then: Then) -> Step
    where
        Notes: Copy + 'static,
        Then: FnOnce(&Self, Option<usize>) -> Step + Copy + 'static,
    {
        const { assert!(size_of::<Sequel<Notes, Then>>() <= size_of::<[usize; 4]>()) };
        const { assert!(align_of::<Sequel<Notes, Then>>() <= align_of::<usize>()) };
        // SAFETY: the sequel fits, and the continuation reads it as the type that was written.
        unsafe {
            self.call.sequel.as_ptr().cast::<Sequel<Notes, Then>>().write(Sequel { notes, then });
            self.call.then.set(MaybeUninit::new(|frame, result| {
                (frame.call.sequel.as_ptr().cast::<Sequel<Notes, Then>>().read().then)(
                    frame, result,
                )
            }));
        }
        Step::Call(Callee(function))
    }

    /// What [`call_noting`](Self::call_noting) was given.
    ///
    /// # Safety
    /// The frame must be in a call whose notes have this type.
    pub unsafe fn notes<Notes: Copy>(&self) -> Notes {
        // SAFETY: the caller's promise. The notes come first in a sequel.
        unsafe { self.call.sequel.as_ptr().cast::<Notes>().read() }
    }

    /// Replaces what [`notes`](Self::notes) gives.
    ///
    /// # Safety
    /// As for that.
    pub(crate) unsafe fn set_notes<Notes: Copy>(&self, notes: Notes) {
        // SAFETY: the caller's promise.
        unsafe { self.call.sequel.as_ptr().cast::<Notes>().write(notes) }
    }

    /// For an entry point whose arguments are `(fn, arg)`: calls `fn(arg)`.
    #[inline]
    pub fn call_argument(
        &self,
        then: impl FnOnce(&Self, Option<usize>) -> Step + Copy + 'static,
    ) -> Step {
        let [function, argument] = self.leading();
        self.arguments[0].set(argument);
        self.call(function, then)
    }
}

/// The continuation that returns what the callee did.
pub fn pass_result(_: &StubFrame, result: Option<usize>) -> Step {
    Step::Return(result.unwrap_or(0))
}

/// Exports a C function that goes through `entry_stub`. The signature is for the reader, and for
/// the test that checks `rootle.h`.
#[macro_export]
macro_rules! export_entry {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? = $entry:expr;)*) => {$(
        const _: () = {
            static ENTRY: $crate::stub::EntryPoint = $entry;

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
                $crate::stub::thunk!($crate::stub::entry_stub, ENTRY)
            }
        };
    )*};
}

// `bump_or_thunk!` leaves the kind's bits zero.
const _: () = assert!(rootle_contract::header::Kind::Bitmap as u64 == 0);

/// The size and the alignment of each thunk of a `thunk_table!`.
pub(crate) const THUNK_BYTES: usize = 16;

const RETURN: usize = 0;
const CALL: usize = 1;
const JUMP: usize = 2;

/// A [`Step`] as the stub gets it, in two registers.
#[repr(C)]
struct Order {
    target: usize,
    action: usize,
}

extern "C" fn begin(frame: &StubFrame) -> Order {
    order(frame, keeping_errno(|| (frame.call.entry.begin)(frame)))
}

extern "C" fn resume(frame: &StubFrame, result: usize) -> Order {
    order(frame, continue_with(frame, Some(result)))
}

/// Lets the continuation tidy up when an exception or a cancellation passes through the stub.
#[unsafe(link_section = ".text.personality.stub")]
extern "C" fn personality(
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
        continue_with(unsafe { StubFrame::at(_Unwind_GetCFA(context)) }, None);
    })
}

/// The personality of `call_on_stack`, under which the runtime holds locks that nothing would release.
#[unsafe(link_section = ".text.personality.refusing")]
extern "C" fn refuse_to_unwind() -> ! {
    stderr::write(
        "rootle: a collection hook, a trace function or a visitor has thrown, or has ended its thread\n",
    );
    std::process::abort()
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

fn continue_with(frame: &StubFrame, result: Option<usize>) -> Step {
    // SAFETY: the stub is resumed or unwound only in a `Step::Call`, which `call_noting` made.
    keeping_errno(|| unsafe { frame.call.then.get().assume_init()(frame, result) })
}

#[inline]
fn order(frame: &StubFrame, step: Step) -> Order {
    let (target, action) = match step {
        Step::Return(value) => {
            frame.result().set(value);
            (0, RETURN)
        }
        Step::ReturnNothing => (0, RETURN),
        Step::Call(Callee(function)) => (function, CALL),
        Step::Jump(function) => (function, JUMP),
    };
    Order { target, action }
}
