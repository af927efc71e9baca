//! A precise, moving, generational, parallel, stop-the-world collector: sticky-mark Immix with
//! evacuation.
//!
//! It knows nothing of DWARF or LLVM, and of Rootle's crates depends only on the contract. Roots
//! come from a [`Host`].
//!
//! ```
//! use rootle_collector::*;
//!
//! /// A runtime whose only roots are handles.
//! struct Runtime;
//!
//! impl Host for Runtime {
//!     fn scan_stack(&self, _: &Stopped, _: StackTop, _: ThreadContext, _: &mut Roots) {}
//!     fn has_barriers(&self, _: &Stopped) -> bool { true }
//!     fn verification_failed(&self, message: &str) -> ! { panic!("{message}") }
//! }
//!
//! static FLAG: StopFlag = StopFlag::new();
//! let heap = Heap::new(Config::default(), Runtime, &FLAG)?;
//! // SAFETY: the buffer is this mutator's alone.
//! let mutator = unsafe { heap.attach(Box::leak(Box::default()), ThreadContext::default()) };
//! let top = StackTop(Address::default());
//!
//! let object = mutator.allocate(top, &Shape::plain(16, 0b01))?.get();
//! let handle = heap.new_handle(object);
//! mutator.collect(top, CollectionKind::Full);
//!
//! assert_ne!(handle.get(), Some(object), "the object has moved");
//! assert_eq!(heap.stat("live_bytes"), Some(24));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod autopsy;
mod collection;
mod config;
mod ends;
mod fast_path;
mod fork;
mod heap;
mod host;
mod inspect;
mod marking;
mod mutator;
mod notes;
mod object;
mod pause;
mod policy;
mod registry;
mod report;
mod root_sources;
mod space;
mod sync;
mod tagging;
mod thread_record;
mod trace;
mod valgrind;
mod world;

pub use address::{Address, Slot};
pub use config::{Config, ConfigError, Sampling};
pub use fast_path::{Barrier, HeapBounds, StopFlag, Tlab};
pub use fork::ForkGuard;
pub use heap::Heap;
pub use host::{Host, StackTop, ThreadContext};
pub use inspect::{EdgeKind, Grave, Snapshot, StoppedObject};
pub use mutator::{Mutator, OutOfMemory};
pub use notes::{Alignment, Escrow, NoRoomForNotes, Notes};
pub use object::{
    Field, Form, Layout, LayoutError, Object, Part, ReleaseFn, Shape, ShapeError, TraceFn, VisitFn,
};
pub use registry::{Amount, Finalizer, Handle, Pattern, Profile, Site, Source, Usage};
pub use report::{Cause, CollectionKind, Marked, Report};
pub use space::POISON;
pub use tagging::Tagging;
pub use trace::{Contents, Origin, Roots};
pub use world::Stopped;
