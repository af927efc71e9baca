//! What differs between processors: the stubs, and the frame in which they save registers.
//!
//! Each twin gives:
//! - [`Frame`], with the same methods;
//! - `thread_block()`, the address of this thread's `rootle_tlab`, and `call_on_stack`;
//! - `entry_stub`, through which C reaches anything that may collect or call the program back;
//! - `blocking_stub`, `lock_stub`, `variadic_stub`, `once_stub` and `intercept_stub`, the bodies
//!   of the libc wrappers;
//! - `thunk!`, the body of a function that passes a descriptor to one of those stubs, and
//!   `bump_or_thunk!`, the body of `rootle_alloc`.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use aarch64::*;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86_64::*;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("Rootle runs on Linux, on x86-64 and AArch64");
