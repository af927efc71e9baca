//! The managed code that is loaded: its stack maps, its global roots, and whether it has barriers.
//!
//! One lock guards it all. A collection holds it for reading, so a library that is being unloaded
//! waits. Whoever holds it for writing never reaches a safepoint, and never calls the loader.

mod registry;
pub mod shadow;
mod unit;

pub use registry::{Code, Globals, JitCode};
pub use unit::{Place, Run, Unit};
