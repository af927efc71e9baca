//! What the runtime needs from Linux and glibc. It knows nothing of the heap or of other layers.

pub mod allocator;
pub mod cancellation;
pub mod context;
pub mod errno;
pub mod exit;
pub mod fork;
mod frame_tables;
pub mod imports;
pub mod loader;
pub mod memory;
pub mod module;
pub mod sections;
pub mod signal;
pub mod signal_store;
pub mod stack;
pub mod stderr;
pub mod stop_signal;
pub mod task;
pub mod thread_end;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("Rootle runs on Linux, on x86-64 and AArch64");
