//! AArch64, under the AAPCS64.

mod entry;
mod frame;
mod thunks;

pub use entry::entry_stub;
pub(crate) use entry::{arguments, callee_saved, registers};
pub use frame::StubFrame;
pub(crate) use thunks::{call_on_stack, probe_stack, thread_block, thunk_table};
