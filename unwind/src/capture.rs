//! Takes the start of a walk from this process: from the caller's registers, or from a context.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

use crate::native::host;
use crate::{CodeAddress, NATIVE, ReturnAddress, Slot, StackAddress, Start};

impl Start {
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
