//! A frame, for a runtime that wants more than its roots.

use rootle_unwind::{Frame, FrameDetail, Session, Slot, Words};

use crate::WalkError;
use crate::format::{Location, Statepoint};
use crate::frame_roots::FrameRoots;
use crate::index::Sections;
use crate::reader::Reader;
use crate::root_list::{Anchor, Place};

/// A frame in the middle of a walk.
pub struct FrameView<'a> {
    pub(crate) frame: Frame,
    pub(crate) detail: &'a FrameDetail<'a>,
    pub(crate) roots: &'a FrameRoots,
    pub(crate) session: &'a Session<'a, Sections>,
    pub(crate) bounds: Words,
}

impl<'a> FrameView<'a> {
    /// Its code address, stack pointer and CFA.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Its CFI row, and where its registers are saved.
    pub fn detail(&self) -> &FrameDetail<'a> {
        self.detail
    }

    /// Whether a stack map describes its function.
    pub fn is_managed(&self) -> bool {
        !matches!(self.roots, FrameRoots::Foreign)
    }

    /// The statepoint at which it stopped, with its ID and deopt values. `None` in a foreign frame.
    /// This is looked up anew on each call.
    pub fn statepoint(&self) -> Option<Statepoint<'a>> {
        if matches!(self.roots, FrameRoots::Foreign | FrameRoots::Unrecorded) {
            return None;
        }
        let address = self.frame.address;
        let mut found = None;
        let search = self.session.with_call_site(address, |site| {
            let function = site.code.as_ptr().addr();
            self.session.annotator().for_each_entry(function, |entry| {
                let digest = entry.digest(site);
                if found.is_none() && digest.describes_code {
                    found = entry.statepoint(&digest, address.get() - function);
                }
                Ok(())
            })
        });
        search.ok()?.ok()?;
        found
    }

    /// The value at one of its statepoint's locations, zero-extended. Of a wider value, such as a
    /// vector, this is the first word; [`Self::slot`] leads to the rest.
    pub fn read(&self, location: Location) -> Result<u64, WalkError> {
        let size = match location {
            Location::Constant(value) => return Ok(value as u64),
            Location::Direct { .. } => {
                return Ok(self.slot(location)?.map_or(0, |slot| slot.0 as u64));
            }
            Location::Register { size, .. } | Location::Indirect { size, .. } => size.clamp(1, 8),
        };
        // SAFETY: whoever began the walk vouched for the stack maps, or for all memory in the bounds.
        let word = self.slot(location)?.map_or(0, |slot| unsafe { slot.read() });
        Ok(word as u64 & u64::MAX >> (64 - 8 * size))
    }

    /// The memory that a location names: a spill slot, an alloca, or where a register was saved.
    /// `None` for a constant.
    pub fn slot(&self, location: Location) -> Result<Option<Slot>, WalkError> {
        let place = match location {
            Location::Constant(_) => return Ok(None),
            Location::Register { register, .. } => {
                Place { anchor: Anchor::SaveSlot(register), offset: 0 }
            }
            Location::Direct { register, offset } | Location::Indirect { register, offset, .. } => {
                Place { anchor: Anchor::Register(register), offset: offset.into() }
            }
        };
        let reader = Reader { frame: self.frame, detail: Some(self.detail), bounds: self.bounds };
        reader.slot(place).map(Some).map_err(|cause| WalkError::step(self.frame.address, cause))
    }
}
