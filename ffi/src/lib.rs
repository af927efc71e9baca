//! The C ABI of Rootle: `librootle.a` and `librootle.so`, as declared in `include/rootle.h`.
//!
//! It checks arguments and calls `rootle-runtime`. Each module is a part of `rootle.h`, which says
//! what each function does and what it asks of its caller.
//!
//! ```c
//! rootle_init(NULL);
//! long ROOTLE_GC *number = rootle_alloc(sizeof(long), 0);
//! *number = 42;
//! rootle_collect();
//! printf("%ld\n", *number);
//! ```

extern crate rootle_allocator;

mod allocate;
mod arguments;
mod code;
mod collect;
mod copy;
mod frames;
mod keep;
mod names;
mod start;
mod store;
mod threads;
mod variables;
mod visit;
mod weak;
