//! AArch64, under the AAPCS64.

mod frame;
mod stubs;
mod thunks;

pub(crate) use frame::Frame;
pub(crate) use stubs::*;
pub(crate) use thunks::*;

/// The relocations that put a function's address in a word, and the one of them that may be lazy.
pub(crate) const ADDRESS_RELOCATIONS: [u32; 3] =
    [object::elf::R_AARCH64_ABS64.0, object::elf::R_AARCH64_GLOB_DAT.0, LAZY_RELOCATION];
pub(crate) const LAZY_RELOCATION: u32 = object::elf::R_AARCH64_JUMP_SLOT.0;
