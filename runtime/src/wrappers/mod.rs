//! Wrappers that let collections run while a thread waits in libc.
//!
//! They define no symbol of libc's, so they clash with nothing. In a dynamic program, [`discovery`]
//! points each module's imports at them. In a static one the linker does, through `--wrap`.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod stubs;

mod allocator;
mod blocking;
mod discovery;
mod loader;
mod once;
mod table;

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::stub::EntryPoint;

/// Describes one wrapper to its stub.
#[repr(C)]
pub struct Wrapper {
    /// First, so that the stubs can take the whole for it.
    pub entry: EntryPoint,
    /// Holds the address of the function that is wrapped: zero until it is known.
    pub real: &'static AtomicUsize,
    /// The same, for what `blocking_stub` calls. It differs for a variadic function.
    pub callee: &'static AtomicUsize,
    /// For `lock_stub`.
    pub try_lock: *const (),
    /// For `intercept_stub`: a bit for each `Mode` in which the wrapper acts.
    pub modes: u32,
    pub name: &'static CStr,
    pub thunk: unsafe extern "C" fn(),
}

// SAFETY: the only raw pointer is the address of a function.
unsafe impl Sync for Wrapper {}

impl Wrapper {
    pub fn real(&self) -> usize {
        // Relaxed: the word is filled before any import leads here, and never changes.
        self.real.load(Relaxed)
    }
}

const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(string) => string,
        Err(_) => panic!("the text ends with its one NUL"),
    }
}

/// One module, with the wrapper's descriptor, its thunk, and the word for the real function.
macro_rules! wrapper {
    ($linking:ident $name:ident, $stub:ident, $pinned:literal, $begin:expr, $callee:ident, $try_lock:expr, $modes:expr) => {
        #[allow(non_snake_case, reason = "libc chose the name")]
        mod $name {
            use super::*;

            unsafe extern "C" {
                #[link_name = concat!("__rootle_real_", stringify!($name))]
                pub safe static REAL: std::sync::atomic::AtomicUsize;
            }

            pub static WRAPPER: $crate::wrappers::Wrapper = $crate::wrappers::Wrapper {
                entry: $crate::stub::EntryPoint::new(|frame| $begin(frame, WRAPPER.real())).pinning($pinned),
                real: &REAL,
                callee: &super::$callee::REAL,
                try_lock: $try_lock,
                modes: $modes,
                name: $crate::wrappers::c_string(concat!(stringify!($name), "\0")),
                thunk,
            };

            #[unsafe(naked)]
            unsafe extern "C" fn thunk() {
                $crate::stub::thunk!($crate::wrappers::stubs::$stub, WRAPPER, $crate::wrappers::symbols!($linking $name))
            }
        }
    };
}

/// Defines the word for the real function. Under `--wrap=f` the linker sends calls of `f` to
/// `__wrap_f`, and fills the word in; without it, the weak `__real_f` is zero.
macro_rules! symbols {
    (any $name:ident) => {
        concat!(".hidden __real_", stringify!($name), "\n", $crate::wrappers::symbols!(exported $name))
    };
    // The program may define this function for libc too, so the linker must not hide it.
    (exported $name:ident) => {
        concat!(
            ".weak __wrap_", stringify!($name), ", __real_", stringify!($name), "\n",
            ".hidden __wrap_", stringify!($name), "\n",
            ".type __wrap_", stringify!($name), ", @function\n",
            "__wrap_", stringify!($name), ":\n",
            $crate::wrappers::symbols!(word $name, concat!("__real_", stringify!($name))),
        )
    };
    (dynamic $name:ident) => { $crate::wrappers::symbols!(word $name, "0") };
    (word $name:ident, $value:expr) => {
        concat!(
            ".pushsection .data.rootle_real, \"aw\"\n.balign 8\n",
            ".globl __rootle_real_", stringify!($name), "\n",
            ".hidden __rootle_real_", stringify!($name), "\n",
            "__rootle_real_", stringify!($name), ": .quad ", $value, "\n.popsection",
        )
    };
}

/// Defines the wrappers, and `ALL`. A `$begin` gets the stub's frame and the real function.
macro_rules! wrappers {
    (
        blocking { $($blocking:ident $blocking_pins:literal,)* }
        blocking_if_dynamic { $($dynamic:ident $dynamic_pins:literal,)* }
        lock { $($lock:ident $lock_pins:literal => $try_lock:path,)* }
        variadic { $($variadic:ident $fixed:literal => $takes_list:ident,)* }
        once { $($once:ident,)* }
        intercept { $($caught:ident $caught_pins:literal $modes:tt => $begin:path,)* }
        intercept_if_dynamic { $($loader:ident $loader_pins:literal $loader_modes:tt => $loader_begin:path,)* }
    ) => {
        use std::ptr::null;
        use $crate::wrappers::{blocking::call_real, mode_bits, wrapper};

        $(wrapper!(any $blocking, blocking_stub, $blocking_pins, call_real, $blocking, null(), 0);)*
        $(wrapper!(dynamic $dynamic, blocking_stub, $dynamic_pins, call_real, $dynamic, null(), 0);)*
        $(wrapper!(any $lock, lock_stub, $lock_pins, call_real, $lock, $try_lock as *const (), 0);)*
        $(wrapper!(any $variadic, variadic_stub, $fixed, call_real, $takes_list, null(), 0);)*
        $(wrapper!(any $once, once_stub, 1, once::wait_or_run, $once, null(), mode_bits!([Running, Unsettled]));)*
        $(wrapper!(any $caught, intercept_stub, $caught_pins, $begin, $caught, null(), mode_bits!($modes));)*
        $(wrapper!(dynamic $loader, intercept_stub, $loader_pins, $loader_begin, $loader, null(), mode_bits!($loader_modes));)*

        pub(super) static ALL: &[&$crate::wrappers::Wrapper] = &[
            $(&$blocking::WRAPPER,)* $(&$dynamic::WRAPPER,)* $(&$lock::WRAPPER,)*
            $(&$variadic::WRAPPER,)* $(&$once::WRAPPER,)* $(&$caught::WRAPPER,)*
            $(&$loader::WRAPPER,)*
        ];
    };
}

macro_rules! mode_bits {
    ([Program]) => { !(1 << $crate::thread::Mode::Runtime as u32) };
    ([$($mode:ident),*]) => { 0 $(| 1 << $crate::thread::Mode::$mode as u32)* };
}

use {mode_bits, symbols, wrapper, wrappers};
