//! The Rootle garbage collector, for language runtimes written in Rust.
//!
//! A [`Handle`] keeps an object from anywhere, and follows it when it moves. The object may come
//! from managed code, or be a Rust value. Such a value refers to other objects through [`Field`],
//! [`TracedVec`] and [`TracedMap`], which are no roots, so cycles through them are collected.
//!
//! ```
//! use rootle_gc::{Handle, TracedMap, impl_trace};
//!
//! #[derive(Default)]
//! struct Scope {
//!     variables: TracedMap<String, Scope>,
//! }
//! impl_trace!(Scope { variables });
//!
//! let _attached = rootle_gc::attach()?;
//! let scope = Handle::new(Scope::default());
//! scope.variables.insert("this".to_owned(), &scope);
//! rootle_gc::collect();
//! assert_eq!(scope.variables.get("this"), Some(scope));
//! # Ok::<(), rootle_gc::StartError>(())
//! ```
//!
//! Whatever uses the heap needs an [attached](attach) thread. On any other, the process ends with
//! a message. The crate links the runtime of the `rootle` command, which must be on the path or be
//! named by `ROOTLE`. It depends on no other crate.

pub mod build;
mod bytes;
mod collections;
mod command;
mod handle;
mod pin;
pub mod raw;
mod store;
mod thread;
mod trace;
mod traced;
mod value;
mod weak;

pub use bytes::Bytes;
pub use collections::{Field, TracedMap, TracedVec};
pub use handle::{Handle, Opaque};
pub use pin::Pinned;
pub use thread::{
    Attached, Config, StartError, attach, blocking, collect, collect_minor, poll, stat,
};
pub use trace::{Slot, Slots, Trace, Tracer};
pub use traced::Traced;
pub use weak::Weak;

#[cfg(doctest)]
#[doc = include_str!("../manual.md")]
struct ExamplesOfTheManual;
