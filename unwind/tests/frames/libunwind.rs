//! Walks this thread's stack with libunwind.

use std::ffi::{CStr, c_int};

use rootle_unwind::{NATIVE, Slot};

/// What both unwinders can say of a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub address: usize,
    pub sp: usize,
    /// Where each callee-saved register is.
    pub saved: Vec<Option<Slot>>,
}

const UNW_REG_IP: usize = 16;
const UNW_REG_SP: usize = 7;
const UNW_SLT_MEMORY: u32 = 1;

/// Each function that is used takes up to three words.
type Function = unsafe extern "C" fn(*mut usize, usize, *mut usize) -> c_int;

/// The library is loaded privately, since it would replace libgcc's unwinder for Rust's panics.
fn function(name: &CStr) -> Function {
    // SAFETY: both names are C strings, and the symbol is a function.
    unsafe {
        let library = libc::dlopen(c"libunwind.so.8".as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL);
        assert!(!library.is_null(), "libunwind is not installed");
        std::mem::transmute::<*mut libc::c_void, Option<Function>>(libc::dlsym(
            library,
            name.as_ptr(),
        ))
        .unwrap()
    }
}

#[inline(never)]
pub fn frames() -> Vec<Seen> {
    let [get_context, init, step, get_register, get_save_location] = [
        c"_Ux86_64_getcontext",
        c"_ULx86_64_init_local",
        c"_ULx86_64_step",
        c"_ULx86_64_get_reg",
        c"_ULx86_64_get_save_loc",
    ]
    .map(function);
    let (mut context, mut cursor) = ([0usize; 128], [0usize; 128]);
    let (context, cursor, none) = (context.as_mut_ptr(), cursor.as_mut_ptr(), std::ptr::null_mut());
    let ask = |function: Function, register: usize| {
        let mut answer = [0usize; 4];
        // SAFETY: the cursor is initialised, and either answer fits.
        assert_eq!(unsafe { function(cursor, register, answer.as_mut_ptr()) }, 0);
        answer
    };
    let saved = |register: rootle_unwind::Register| {
        let [kind, address, ..] = ask(get_save_location, register.0.into());
        (kind as u32 == UNW_SLT_MEMORY).then_some(Slot(address))
    };
    let mut frames = Vec::new();
    // SAFETY: the buffers are as large as `unw_context_t` and `unw_cursor_t`.
    unsafe {
        get_context(context, 0, none);
        assert_eq!(init(cursor, context.expose_provenance(), none), 0);
        while step(cursor, 0, none) > 0 {
            frames.push(Seen {
                address: ask(get_register, UNW_REG_IP)[0],
                sp: ask(get_register, UNW_REG_SP)[0],
                saved: NATIVE.callee_saved.iter().map(saved).collect(),
            });
        }
    }
    frames
}
