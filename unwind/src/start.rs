//! Where a walk begins.

use crate::registers::Whereabouts;
use crate::{
    CodeAddress, Register, RegisterSet, Registers, ReturnAddress, Slot, StackAddress, Words,
};

/// The state of the innermost frame to visit.
#[derive(Clone, Debug)]
pub struct Start {
    pub(crate) address: CodeAddress,
    pub(crate) sp: StackAddress,
    pub(crate) registers: Registers,
    pub(crate) bounds: Words,
}

impl Start {
    /// The frame that resumes at `return_address`, whose stack pointer was `sp` before its call.
    pub fn new(return_address: ReturnAddress, sp: StackAddress) -> Self {
        Self {
            address: CodeAddress::Return(return_address),
            sp,
            registers: Registers::default(),
            bounds: Words::ANYWHERE,
        }
    }

    /// The frame that a signal stopped before the instruction at `address`.
    pub fn interrupted(address: usize, sp: StackAddress) -> Self {
        Self { address: CodeAddress::Interrupted(address), ..Self::new(ReturnAddress(0), sp) }
    }

    /// Says that `register` is saved in `slot`, and will be reloaded from there.
    /// Give at least every callee-saved register.
    pub fn set_saved(&mut self, register: Register, slot: Slot) {
        self.registers.set(register, Whereabouts::Saved(slot));
    }

    /// Gives the value of `register`, which a walk then cannot rewrite.
    pub fn set_value(&mut self, register: Register, value: usize) {
        self.registers.set(register, Whereabouts::Computed(value));
    }

    /// Where the frame resumes.
    pub fn address(&self) -> CodeAddress {
        self.address
    }

    /// Its stack pointer.
    pub fn stack_pointer(&self) -> StackAddress {
        self.sp
    }

    /// The values of its registers, as far as they are known.
    ///
    /// # Safety
    /// The slots in which they are saved must be readable.
    pub unsafe fn register_values(&self) -> impl Iterator<Item = usize> {
        RegisterSet::ALL.iter().filter_map(|register| match self.registers.get(register) {
            Whereabouts::Unknown => None,
            // SAFETY: the caller's promise.
            Whereabouts::Saved(slot) => Some(unsafe { slot.read() }),
            Whereabouts::Computed(value) => Some(value),
        })
    }

    /// The memory that the walk may touch.
    pub fn bounds(&self) -> Words {
        self.bounds
    }

    /// Makes it an error for the walk to touch memory outside `bounds`. They must hold the saved
    /// registers and every stack that the walk crosses.
    pub fn set_bounds(&mut self, bounds: Words) {
        self.bounds = bounds;
    }
}
