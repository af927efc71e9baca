//! Steps one frame by interpreting its row. This handles all that CFI can say.

use super::expression;
use crate::cfi::{CfaRule, CfiError, Row, Rule};
use crate::registers::Whereabouts;
use crate::{
    Architecture, Cfa, CodeAddress, Frame, Register, RegisterSet, Registers, Slot, StackAddress,
    StepError, Words,
};

/// A frame's row and registers.
#[derive(Debug)]
pub struct FrameDetail<'a> {
    pub(crate) architecture: &'static Architecture,
    pub(crate) address: CodeAddress,
    pub(crate) sp: StackAddress,
    pub(crate) bounds: Words,
    pub(crate) row: &'a Row,
    pub(crate) registers: &'a Registers,
}

impl FrameDetail<'_> {
    /// The frame's CFI row.
    #[inline]
    pub fn row(&self) -> &Row {
        self.row
    }

    /// Where later frames saved this frame's registers.
    #[inline]
    pub fn registers(&self) -> &Registers {
        self.registers
    }

    /// The slots of the registers that may hold this frame's values: the callee-saved ones, or
    /// all of them if the frame was interrupted.
    #[inline]
    pub fn live_registers(&self) -> impl Iterator<Item = (Register, Slot)> {
        self.registers.slots(match self.address {
            CodeAddress::Return(_) => self.architecture.callee_saved,
            CodeAddress::Interrupted(_) => RegisterSet::ALL,
        })
    }

    /// The stack words that belong to this frame. They take in the red zone of an interrupted
    /// frame. For a signal trampoline they are the state that the kernel saved.
    #[inline]
    pub fn extent(&self, cfa: Cfa) -> Result<Words, StepError> {
        let words = match self.address {
            _ if self.row.is_signal => (self.architecture.signal_context)(self.sp, &|address| {
                self.read(Slot(address)).ok()
            })
            .ok_or(StepError::OutsideStack(self.sp.0))?,
            CodeAddress::Interrupted(_) if self.row.return_address != Rule::Undefined => {
                Words::between(self.sp.0.saturating_sub(self.architecture.red_zone), cfa.0)
            }
            _ => Words::between(self.sp.0, cfa.0),
        };
        Ok(Words::between(
            words.first.0.max(self.bounds.first.0),
            words.end().min(self.bounds.end()),
        ))
    }

    /// The value that a register has in this frame.
    #[inline]
    pub fn value(&self, register: Register) -> Result<usize, StepError> {
        self.load(self.whereabouts(register)).unwrap_or(Err(StepError::UnsavedRegister(register)))
    }

    /// Reads a word that this frame's tables point to, if it is within the walk's bounds.
    #[inline]
    pub(crate) fn read(&self, slot: Slot) -> Result<usize, StepError> {
        if !self.bounds.contains(slot) {
            return Err(StepError::OutsideStack(slot.0));
        }
        // SAFETY: whoever began the walk vouched for the CFI, or for all memory in the bounds.
        Ok(unsafe { slot.read() })
    }

    #[inline]
    fn whereabouts(&self, register: Register) -> Whereabouts {
        if register == self.architecture.stack_pointer {
            Whereabouts::Computed(self.sp.0)
        } else {
            self.registers.get(register)
        }
    }

    #[inline]
    fn load(&self, whereabouts: Whereabouts) -> Option<Result<usize, StepError>> {
        match whereabouts {
            Whereabouts::Unknown => None,
            Whereabouts::Saved(slot) => Some(self.read(slot)),
            Whereabouts::Computed(value) => Some(Ok(value)),
        }
    }

    #[inline]
    pub(crate) fn frame(&self) -> Result<Frame, StepError> {
        let cfa = match &self.row.cfa {
            CfaRule::Offset { register, offset } => {
                self.value(*register)?.wrapping_add(*offset as usize)
            }
            CfaRule::Expression(bytes) => expression::evaluate(bytes, None, self)?,
        };
        // A signal handler may run on another stack. The outermost frame's CFA means nothing.
        let on_stack = (self.sp.0..=self.bounds.end()).contains(&cfa);
        let cfa = match self.row.return_address {
            Rule::Undefined => self.sp.0,
            _ if on_stack || self.row.is_signal => cfa,
            _ => return Err(StepError::OutsideStack(cfa)),
        };
        Ok(Frame { address: self.address, sp: self.sp, cfa: Cfa(cfa) })
    }

    #[inline]
    fn apply(&self, rule: &Rule, cfa: Cfa) -> Result<Whereabouts, StepError> {
        Ok(match rule {
            Rule::Undefined => Whereabouts::Unknown,
            Rule::AtCfa(offset) => Whereabouts::Saved(Slot(cfa.0.wrapping_add(*offset as usize))),
            Rule::IsCfa(offset) => Whereabouts::Computed(cfa.0.wrapping_add(*offset as usize)),
            Rule::InRegister(other) => self.whereabouts(*other),
            Rule::AtExpression(bytes) => {
                Whereabouts::Saved(Slot(expression::evaluate(bytes, Some(cfa), self)?))
            }
            Rule::IsExpression(bytes) => {
                Whereabouts::Computed(expression::evaluate(bytes, Some(cfa), self)?)
            }
        })
    }

    /// The caller's address, not yet stripped of a signature, and its stack pointer.
    #[inline]
    pub(crate) fn caller(&self, cfa: Cfa) -> Result<Option<(usize, StackAddress)>, StepError> {
        if self.row.return_address == Rule::Undefined {
            return Ok(None);
        }
        let address = self
            .load(self.apply(&self.row.return_address, cfa)?)
            .ok_or(CfiError::NoReturnAddress)??;
        let stack_pointer = self.architecture.stack_pointer;
        let sp = match self
            .row
            .changed
            .contains(stack_pointer)
            .then(|| self.row.rule(stack_pointer))
            .flatten()
        {
            Some(rule) => self
                .load(self.apply(rule, cfa)?)
                .ok_or(StepError::UnsavedRegister(stack_pointer))??,
            None => cfa.0,
        };
        // Only a frame without a call of its own can be empty, so every walk ends.
        let lowest =
            self.sp.0.saturating_add(usize::from(matches!(self.address, CodeAddress::Return(_))));
        let lowest = if self.row.is_signal { self.bounds.first.0 } else { lowest };
        if !(lowest..=self.bounds.end()).contains(&sp) {
            return Err(StepError::OutsideStack(sp));
        }
        Ok(Some((address, StackAddress(sp))))
    }

    /// The caller's registers, if a rule depends on this frame's. `None` if `restore` will do.
    #[inline]
    pub(crate) fn dependent_registers(
        &self,
        cfa: Cfa,
    ) -> Result<Option<Box<Registers>>, StepError> {
        if self.row.registers.iter().all(|(_, rule)| matches!(rule, Rule::AtCfa(_))) {
            return Ok(None);
        }
        let mut registers = Box::new(self.registers.clone());
        for (register, rule) in &self.row.registers {
            registers.set(*register, self.apply(rule, cfa)?);
        }
        Ok(Some(registers))
    }
}
