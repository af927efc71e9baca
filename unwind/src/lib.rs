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
pub mod cfi;
pub mod elf;
mod error;
mod general_step;
mod inner_loop;
mod modules;
mod plan;
mod plan_table;
mod registers;
mod session;
mod shortcuts;
mod start;
mod symbolizer;
mod tail_call;
mod trail;
mod unwinder;
mod walk;
mod without_cfi;
pub mod x86_64;

pub use address::{Cfa, CodeAddress, ReturnAddress, Slot, StackAddress, Words};
pub use annotator::{Annotation, Annotator, CallSite};
pub use architecture::{Architecture, NATIVE};
pub use error::{StepError, UnwindError};
pub use general_step::FrameDetail;
pub use registers::{Register, RegisterSet, Registers};
pub use session::Session;
pub use start::{Start, with_registers};
pub use symbolizer::Symbolizer;
pub use unwinder::Unwinder;
pub use walk::{Frame, FrameVisitor, Obstacle, Reach};

#[cfg(target_arch = "aarch64")]
use aarch64::host;
#[cfg(target_arch = "x86_64")]
use x86_64::host;
