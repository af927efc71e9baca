//! The C ABI of Rootle: `librootle.a` and `librootle.so`, as declared in `include/rootle.h`.
//!
//! It joins the root walker of `rootle-stackmap` to the heap of `rootle-collector`, and holds no
//! algorithm of either.
//!
//! ```c
//! rootle_init(NULL);
//! long ROOTLE_GC *number = rootle_alloc(sizeof(long), 0);
//! *number = 42;
//! rootle_collect();
//! printf("%ld\n", *number);
//! ```
//!
//! | module | job |
//! |---|---|
//! | `abi` | the exported functions and variables |
//! | `entry`, `arch` | the stubs that save a caller's registers |
//! | `thread` | a thread's mode; attaching, fibers, signals, `fork`, stalls |
//! | `wrappers` | libc's blocking functions |
//! | `code` | the stack maps and global roots of the code that is loaded |
//! | `scan` | the roots of one stack, or of the globals |
//! | `observe` | traps for stale references, traces and heap snapshots |
//! | `host` | the collector's view of all this |

extern crate rootle_allocator;

mod abi;
mod arch;
mod code;
mod entry;
mod fatal;
mod host;
mod observe;
mod scan;
mod thread;
mod wrappers;
