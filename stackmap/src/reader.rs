//! Turns the places of one frame into addresses and values, within the walk's bounds.

use rootle_unwind::{Frame, FrameDetail, Slot, StepError, Words};

use crate::root_list::{Anchor, Operand, Place};

pub(crate) struct Reader<'a> {
    pub frame: Frame,
    pub detail: Option<&'a FrameDetail<'a>>,
    pub bounds: Words,
}

impl Reader<'_> {
    pub fn detail(&self) -> &FrameDetail<'_> {
        self.detail.expect("the annotation asked for detail")
    }

    #[inline]
    pub fn address(&self, place: Place) -> Result<usize, StepError> {
        let anchor = match place.anchor {
            Anchor::Cfa => self.frame.cfa.0,
            Anchor::StackPointer => self.frame.sp.0,
            Anchor::Register(register) => self.detail().value(register)?,
            Anchor::SaveSlot(register) => {
                self.detail()
                    .registers()
                    .slot(register)
                    .ok_or(StepError::UnsavedRegister(register))?
                    .0
            }
        };
        Ok(anchor.wrapping_add(place.offset as usize))
    }

    #[inline]
    pub fn checked(&self, address: usize) -> Result<Slot, StepError> {
        Some(Slot(address))
            .filter(|&slot| self.bounds.contains(slot))
            .ok_or(StepError::OutsideStack(address))
    }

    #[inline]
    pub fn slot(&self, place: Place) -> Result<Slot, StepError> {
        self.checked(self.address(place)?)
    }

    #[inline]
    pub fn value(&self, operand: Operand) -> Result<usize, StepError> {
        match operand {
            Operand::Constant(value) => Ok(value as usize),
            Operand::AddressOf(place) => self.address(place),
            // SAFETY: whoever began the walk vouched for the stack maps, or for all memory in the bounds.
            Operand::StoredAt(place) => self.slot(place).map(|slot| unsafe { slot.read() }),
        }
    }
}
