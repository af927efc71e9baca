//! x86-64, by the System V psABI.

mod arguments;
mod calls;
mod finalizer;
#[cfg(target_arch = "x86_64")]
pub(crate) mod host;
mod signal;

use crate::{Architecture, Register, RegisterSet};

/// x86-64. DWARF numbers: rax 0, rdx 1, rcx 2, rbx 3, rsi 4, rdi 5, rbp 6, rsp 7, r8 to r15 8 to 15.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "x86_64",
    stack_pointer: Register(7),
    frame_pointer: Register(6),
    callee_saved: RegisterSet::of(&[3, 6, 12, 13, 14, 15]),
    red_zone: 128,
    call_pushes: 8,
    ends_with_call: calls::ends_with_call,
    program_counter: Register(16),
    constant: |_| None,
    name_of: gimli::X86_64::register_name,
    vendor: gimli::Vendor::Default,
    address_mask: || usize::MAX,
    signal_trampoline: None,
    signal_context: signal::context,
    finalizer_row: finalizer::row,
    arguments: arguments::READER,
};
