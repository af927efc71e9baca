//! Where a walk begins.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

use crate::registers::Whereabouts;
use crate::{
    CodeAddress, NATIVE, Register, RegisterSet, Registers, ReturnAddress, Slot, StackAddress,
    Words, host,
};

/// The state of the innermost frame to visit.
#[derive(Clone, Debug)]
pub struct Start {
    pub(crate) address: CodeAddress,
    pub(crate) sp: StackAddress,
    pub(crate) registers: Registers,
    pub(crate) bounds: Words,
}

impl Start {
    /// The frame that resumes at `return_address`, whose stack pointer was `sp` before its call.
    pub fn new(return_address: ReturnAddress, sp: StackAddress) -> Self {
        Self {
            address: CodeAddress::Return(return_address),
            sp,
            registers: Registers::default(),
            bounds: Words::ANYWHERE,
        }
    }

    /// The frame that a signal stopped before the instruction at `address`.
    pub fn interrupted(address: usize, sp: StackAddress) -> Self {
        Self { address: CodeAddress::Interrupted(address), ..Self::new(ReturnAddress(0), sp) }
    }

    /// The state in a context that `swapcontext` or `getcontext` stored, or `makecontext` made.
    /// One that has never run has a single, empty frame whose argument registers are live.
    ///
    /// # Safety
    /// `context` and its stack must be valid, and stay in place while the result is used.
    pub unsafe fn from_context(context: *mut libc::ucontext_t) -> Self {
        // SAFETY: the caller's promise.
        let (mut start, entry_return) =
            unsafe { (host::suspended(context), host::entry_return_address(&*context)) };
        if let Some(end) = fiber_end().filter(|&end| Some(end) == entry_return) {
            start.address = CodeAddress::Interrupted(end.0);
        }
        start
    }

    /// Says that `register` is saved in `slot`, and will be reloaded from there.
    /// Give at least every callee-saved register.
    pub fn set_saved(&mut self, register: Register, slot: Slot) {
        self.registers.set(register, Whereabouts::Saved(slot));
    }

    /// Gives the value of `register`, which a walk then cannot rewrite.
    pub fn set_value(&mut self, register: Register, value: usize) {
        self.registers.set(register, Whereabouts::Computed(value));
    }

    /// Where the frame resumes.
    pub fn address(&self) -> CodeAddress {
        self.address
    }

    /// Its stack pointer.
    pub fn stack_pointer(&self) -> StackAddress {
        self.sp
    }

    /// The values of its registers, as far as they are known.
    ///
    /// # Safety
    /// The slots in which they are saved must be readable.
    pub unsafe fn register_values(&self) -> impl Iterator<Item = usize> {
        RegisterSet::ALL.iter().filter_map(|register| match self.registers.get(register) {
            Whereabouts::Unknown => None,
            // SAFETY: the caller's promise.
            Whereabouts::Saved(slot) => Some(unsafe { slot.read() }),
            Whereabouts::Computed(value) => Some(value),
        })
    }

    /// The memory that the walk may touch.
    pub fn bounds(&self) -> Words {
        self.bounds
    }

    /// Makes it an error for the walk to touch memory outside `bounds`. They must hold the saved
    /// registers and every stack that the walk crosses.
    pub fn set_bounds(&mut self, bounds: Words) {
        self.bounds = bounds;
    }
}

/// Runs `body` with the state of the calling frame. Its registers are saved in memory, and are
/// reloaded from there afterwards, so a walk may rewrite them.
pub fn with_registers<T, F: FnOnce(&Start) -> T>(body: F) -> T {
    struct Call<T, F>(Option<F>, Option<std::thread::Result<T>>);

    unsafe extern "C" fn enter<T, F: FnOnce(&Start) -> T>(
        call: *mut c_void,
        area: usize,
        sp: usize,
        ip: usize,
    ) {
        // SAFETY: this is the `Call` below, which nothing else uses meanwhile.
        let Call(body, result) = unsafe { &mut *call.cast::<Call<T, F>>() };
        let mut start = Start::new(ReturnAddress(ip), StackAddress(sp));
        for (index, register) in NATIVE.callee_saved.iter().enumerate() {
            start.set_saved(register, Slot(area + index * size_of::<usize>()));
        }
        *result = body.take().map(|body| catch_unwind(AssertUnwindSafe(|| body(&start))));
    }

    let mut call = Call(Some(body), None);
    // SAFETY: `enter` gets the argument that it expects.
    unsafe { host::save_registers((&raw mut call).cast(), enter::<T, F>) };
    call.1.expect("the stub calls back").unwrap_or_else(|panic| resume_unwind(panic))
}

/// Where functions started by `makecontext` return. No call precedes that address, so CFI cannot
/// mark it as the end of a stack, and the C library does not export it: make a context and look.
pub(crate) fn fiber_end() -> Option<ReturnAddress> {
    static END: OnceLock<Option<ReturnAddress>> = OnceLock::new();
    extern "C" fn never_run() {}
    *END.get_or_init(|| {
        let mut stack = [0u128; 16];
        // SAFETY: zeroes are a valid `ucontext_t`, and `makecontext` only writes to it and to the
        // top of its stack. The context is never resumed.
        unsafe {
            let mut context: libc::ucontext_t = std::mem::zeroed();
            context.uc_stack.ss_sp = stack.as_mut_ptr().cast();
            context.uc_stack.ss_size = size_of_val(&stack);
            libc::makecontext(&raw mut context, never_run, 0);
            host::entry_return_address(&context)
        }
    })
}
