//! The one interface behind which the architectures differ.

mod arguments;

pub(crate) use arguments::{ArgumentReader, FunctionCode};

use crate::row::Row;
use crate::{Register, RegisterSet, StackAddress, Words};

type Trampoline = (&'static [u8], fn() -> Row);
type ReadWord<'a> = dyn Fn(usize) -> Option<usize> + 'a;

/// What the unwinder knows of an instruction set and its psABI. Each works on any host.
#[derive(Debug)]
pub struct Architecture {
    /// As in a target triple.
    pub name: &'static str,
    /// The stack pointer.
    pub stack_pointer: Register,
    /// The register that frames of dynamic size use as their base.
    pub frame_pointer: Register,
    /// The registers that the C convention preserves across a call.
    pub callee_saved: RegisterSet,
    /// Bytes below the stack pointer that a signal leaves alone.
    pub red_zone: usize,
    /// Bytes that a call instruction pushes.
    pub call_pushes: usize,
    /// Whether this code can end with a call, or with the padding reserved for one.
    pub ends_with_call: fn(code: &[u8]) -> bool,
    pub(crate) program_counter: Register,
    /// The value of a register that no frame changes, and that CFI may use.
    pub(crate) constant: fn(Register) -> Option<usize>,
    pub(crate) name_of: fn(gimli::Register) -> Option<&'static str>,
    pub(crate) vendor: gimli::Vendor,
    /// The bits of a saved return address that are not a signature.
    pub(crate) address_mask: fn() -> usize,
    /// The code and the row of a signal trampoline that has no usable CFI.
    pub(crate) signal_trampoline: Option<Trampoline>,
    /// The interrupted state that the kernel stored, given the trampoline's stack pointer.
    pub(crate) signal_context: fn(StackAddress, &ReadWord) -> Option<Words>,
    /// The row of the start files' call of `__cxa_finalize`, if this code ends with it and it lacks CFI.
    pub(crate) finalizer_row: fn(code: &[u8]) -> Option<Row>,
    pub(crate) arguments: ArgumentReader,
}

impl Architecture {
    /// The register's name in assembly, or `r` and its DWARF number.
    pub fn register_name(&self, register: Register) -> String {
        (self.name_of)(gimli::Register(register.0))
            .map_or_else(|| format!("r{}", register.0), str::to_lowercase)
    }
}

impl PartialEq for Architecture {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
