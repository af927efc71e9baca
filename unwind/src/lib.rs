//! Steps stack frames by their `.eh_frame` call frame information (CFI), and by nothing else.
//!
//! For each frame the unwinder recovers the CFA, the stack pointer, the return address and the
//! *addresses* at which registers were saved, so that a collector can rewrite them. The first visit
//! to a return address compiles its CFI row into a plan; later visits run the plan. A walk takes no
//! lock of the dynamic loader. This crate knows nothing of garbage collection.
//!
//! ```
//! use rootle_unwind::{Symbolizer, Unwinder, with_registers};
//!
//! let unwinder = Unwinder::new(());
//! // SAFETY: the frames above `with_registers` stay in place while its closure runs.
//! let frames = with_registers(|start| unsafe { unwinder.session().backtrace(start) })?;
//! assert!(Symbolizer::new().format_backtrace(&frames).contains("main"));
//! # Ok::<(), rootle_unwind::UnwindError>(())
//! ```

pub mod aarch64;
mod address;
mod annotator;
mod architecture;
mod capture;
pub mod cfi;
pub mod elf;
mod error;
mod modules;
mod named_code;
mod native;
mod plan;
mod plan_table;
mod registers;
mod row;
mod session;
mod shortcuts;
mod start;
mod symbolizer;
mod walk;
mod without_cfi;
pub mod x86_64;

pub use address::{Cfa, CodeAddress, ReturnAddress, Slot, StackAddress, Words};
pub use annotator::{Annotation, Annotator, CallSite};
pub use architecture::Architecture;
pub use capture::with_registers;
pub use error::{StepError, UnwindError};
pub use named_code::NamedCode;
pub use native::NATIVE;
pub use registers::{Register, RegisterSet, Registers};
pub use session::{Session, Unwinder};
pub use start::Start;
pub use symbolizer::Symbolizer;
pub use walk::{Frame, FrameDetail, FrameVisitor, Obstacle, Reach};
