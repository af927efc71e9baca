//! Builds programs with the release build of `rootle`, runs them, and checks what they did.
//!
//! This crate depends on no other of the workspace: it sees Rootle as a user does. A failed check
//! panics with the command and its output. `docs/testing.md` describes the case format.
//!
//! ```no_run
//! let scratch = rootle_tests::Scratch::new();
//! scratch.copy("examples/hello.c");
//! scratch.link("-static hello.c -o hello").succeeds();
//! scratch.program("hello").stress().succeeds().collected_and_moved();
//! ```

pub mod case;
mod command;
pub mod generator;
mod inspection;
mod llvm;
mod outcome;
mod pattern;
mod product;
mod scratch;
mod target;
mod through_jit;

pub use command::Command;
pub use llvm::{LLVM_VERSIONS, llvm_23_folder};
pub use outcome::Outcome;
pub use product::{checkout, release_folder};
pub use scratch::Scratch;
pub use target::Target;
