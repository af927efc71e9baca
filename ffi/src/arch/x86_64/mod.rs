//! x86-64, under the System V psABI.

mod frame;
mod stubs;
mod thunks;

pub(crate) use frame::Frame;
pub(crate) use stubs::*;
pub(crate) use thunks::*;

/// The relocations that put a function's address in a word, and the one of them that may be lazy.
pub(crate) const ADDRESS_RELOCATIONS: [u32; 3] =
    [object::elf::R_X86_64_64.0, object::elf::R_X86_64_GLOB_DAT.0, LAZY_RELOCATION];
pub(crate) const LAZY_RELOCATION: u32 = object::elf::R_X86_64_JUMP_SLOT.0;
