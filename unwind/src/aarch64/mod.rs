//! AArch64, by the AAPCS64.

mod arguments;
mod calls;
#[cfg(target_arch = "aarch64")]
pub(crate) mod host;
mod signal;

use crate::{Architecture, Register, RegisterSet};

/// AArch64. DWARF numbers: x0 to x30 0 to 30, sp 31, v0 to v31 64 to 95.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "aarch64",
    stack_pointer: Register(31),
    frame_pointer: Register(29),
    callee_saved: RegisterSet::of(&[
        19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79,
    ]),
    red_zone: 0,
    call_pushes: 0,
    ends_with_call: calls::ends_with_call,
    program_counter: Register(32),
    #[cfg(target_arch = "aarch64")]
    constant: host::constant,
    #[cfg(not(target_arch = "aarch64"))]
    constant: |_| None,
    name_of: gimli::AArch64::register_name,
    vendor: gimli::Vendor::AArch64,
    #[cfg(target_arch = "aarch64")]
    address_mask: host::address_mask,
    #[cfg(not(target_arch = "aarch64"))]
    address_mask: || (1 << 48) - 1,
    signal_trampoline: Some((&signal::TRAMPOLINE, signal::row)),
    signal_context: signal::context,
    finalizer_row: |_| None,
    arguments: arguments::READER,
};
