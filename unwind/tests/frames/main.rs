//! The unwinder on real CFI, held to other readers of it.

mod backtraces;
mod library_rows;
#[cfg(target_arch = "x86_64")]
mod libunwind;
#[cfg(target_arch = "x86_64")]
mod live_stacks;
mod registered_code;
