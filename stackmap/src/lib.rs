//! Finds the roots on a stack of LLVM statepoint frames, without frame pointers.
//!
//! A [`Walker`] joins LLVM's stack maps to the CFI that `rootle-unwind` evaluates, and hands each
//! root to a [`RootVisitor`]. It knows no heap, so any collector can use it. [`format`] reads stack
//! maps for tools. This crate depends on `rootle-unwind` and `rootle-contract`.
//!
//! ```
//! use rootle_stackmap::unwind::{Frame, Words, with_registers};
//! use rootle_stackmap::{Root, RootVisitor, Walker};
//!
//! #[derive(Default)]
//! struct Count {
//!     exact: usize,
//!     ambiguous: usize,
//! }
//!
//! impl RootVisitor for Count {
//!     fn exact(&mut self, _: Root, _: &Frame) {
//!         self.exact += 1;
//!     }
//!     fn ambiguous(&mut self, words: Words, _: &Frame) {
//!         self.ambiguous += words.count;
//!     }
//! }
//!
//! let walker = Walker::new(); // A real program now calls `register_section`.
//! let mut count = Count::default();
//! // SAFETY: the frames above `with_registers` stay in place while its closure runs.
//! with_registers(|start| unsafe { walker.session().walk(start, &mut count) })?;
//! assert!(count.exact == 0 && count.ambiguous > 0, "Rust frames are foreign");
//! # Ok::<(), rootle_stackmap::WalkError>(())
//! ```

mod error;
pub mod format;
mod frame_roots;
mod frame_view;
mod index;
mod reader;
mod root_list;
mod scan;
mod survey;
mod visitor;
mod walker;

pub use error::WalkError;
pub use frame_view::FrameView;
pub use rootle_unwind as unwind;
pub use survey::{Situation, Survey, Unmapped};
pub use visitor::{Root, RootVisitor};
pub use walker::{Session, Walker};
