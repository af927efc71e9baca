//! One process's code, threads and stacks, joined to the heap of `rootle-collector` by the root
//! walker of `rootle-stackmap`. `rootle-ffi` gives it a C ABI.
//!
//! All its state hangs from [`RUNTIME`]. Each layer uses only those above it in this table:
//!
//! | layer | job |
//! |---|---|
//! | `linux` | all that is particular to Linux and glibc |
//! | [`stub`] | the stub that saves a caller's registers, for each processor |
//! | [`code`] | the stack maps and global roots of the code that is loaded |
//! | [`thread`] | what each thread is doing; suspended stacks; thread-local roots |
//! | [`fatal`] | messages that end the process |
//! | [`scan`] | the roots of one stack, or of global variables |
//! | `observe` | traps for stale references, traces, heap profiles and heap snapshots |
//! | `process` | [`Runtime`], and what needs several of its parts: safepoints, fiber switches, `fork` |
//! | `signals` | the program's handlers, and the signal that stops a straggler |
//! | `wrappers` | libc's blocking functions, and the modules that import them |
//! | `host` | the collector's view of all this |
//! | `lifecycle` | starting; attaching threads; registering code |
//!
//! ```
//! use rootle_runtime::{RUNTIME, thread::Thread};
//!
//! assert!(RUNTIME.heap().is_none() && !Thread::current().is_attached());
//! ```

pub mod code;
pub mod fatal;
mod host;
mod lifecycle;
mod linux;
mod observe;
mod process;
pub mod scan;
mod signals;
pub mod stub;
pub mod thread;
mod wrappers;

pub use lifecycle::{Exports, Settings};
pub use process::{Collection, CollectionHook, Hooks, RUNTIME, Runtime, Wait};
