//! What an object that is compiled for [`Loading`](crate::Loading) says about itself.
//!
//! A JIT's linker runs no constructors, makes no thread-local storage, and does not say where it
//! put a section. So the object lists all that in its own data, for the process to act on.

use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// The name of the [`Manifest`] in an object that has no start function.
pub const MANIFEST_SYMBOL: &str = "rootle.manifest";

/// The sections whose addresses a [`Manifest`] gives, in order. All code is in the second.
pub const LOCATED_SECTIONS: [&str; 6] =
    [".eh_frame", ".text", ".data", ".bss", ".rodata", ".data.rel.ro"];

/// After a thread-local variable's name, this makes the name of its [`ThreadLocal`].
pub const THREAD_LOCAL_SUFFIX: &str = ".thread_local";

/// A constructor or a destructor. Those of ELF may take the arguments of `main`.
pub type Procedure = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// Its address is also the object's `__dso_handle`. Each list ends with a null.
#[repr(C)]
pub struct Manifest {
    /// Where each of [`LOCATED_SECTIONS`] starts.
    pub sections: [usize; LOCATED_SECTIONS.len()],
    /// The object's `rootle_unit`, which is also its key.
    pub unit: usize,
    /// Not zero if a constructor registers that. Nothing in the object unregisters it.
    pub registers_unit: usize,
    /// In the order to run them.
    pub constructors: *const Option<Procedure>,
    /// Likewise.
    pub destructors: *const Option<Procedure>,
    /// The variables that it defines. A weak one may be another object's.
    pub thread_locals: *const Option<&'static ThreadLocal>,
}

/// What stands for a thread-local variable. Code passes it to
/// [`Loading::thread_local_address`](crate::Loading::thread_local_address).
#[derive(Default)]
#[repr(C)]
pub struct ThreadLocal {
    /// Zero, for the process to fill in.
    pub slot: AtomicUsize,
    /// Likewise.
    pub serial: AtomicU64,
    /// The size of a copy.
    pub bytes: usize,
    /// Its alignment.
    pub alignment: usize,
    /// The address of its first contents, or zero if they are zeros.
    pub template: usize,
}
