//! Beginnings and ends: of the heap, of a thread's use of it, and of managed code.

mod attach;
mod end;
mod register;
mod start;

pub use start::{Exports, Settings};
