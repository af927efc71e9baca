//! `ROOTLE_VERIFY`: checks every root and every field.
//!
//! Unreachable objects are checked too. They can be: all that an object refers to stays in the
//! heap for as long as the object itself does.

use std::fmt;

use super::{EdgeKind, Snapshot};
use crate::address::{Address, Slot, WORD};
use crate::host::Host;
use crate::object::{Header, Kind, MAX_SMALL_BYTES, Object};
use crate::space::BlockState;
use crate::trace::{Origin, RootRecord, Strength};

/// Which side of which collection is being checked.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Before(u64),
    After(u64),
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Before(number) => write!(f, "before collection {number}"),
            Self::After(number) => write!(f, "after collection {number}"),
        }
    }
}

impl Snapshot<'_> {
    /// The first fault, in words. With `barriers`, old slots that hold young objects must be
    /// remembered.
    pub(crate) fn verify(
        &self,
        moment: Moment,
        barriers: bool,
        host: &dyn Host,
    ) -> Result<(), String> {
        // Headers first: with one damaged, nothing else can be trusted.
        let fault = self
            .find_object_fault(|object| self.header_fault(object))
            .or_else(|| self.roots.iter().find_map(|root| self.root_fault(root, host)))
            .or_else(|| self.find_object_fault(|object| self.field_fault(object, barriers)));
        fault.map_or(Ok(()), |fault| Err(format!("verification failed {moment}: {fault}")))
    }

    fn root_fault(&self, root: &RootRecord, host: &dyn Host) -> Option<String> {
        let Strength::Exact(slot) = root.strength else { return None };
        if self.locator.find(root.pointer).is_some() {
            return None;
        }
        let place = match root.origin {
            Origin::Frame(address) => host.describe_frame(address),
            other => other.in_general().to_owned(),
        };
        Some(format!(
            "the slot at {:?} in {place} holds {:?}, {}. It was not reported as a root at an \
             earlier collection; build the code that held it with `rootle cc`, or run `rootle \
             check` on it",
            slot.address(),
            root.pointer,
            self.describe_stale(root.pointer),
        ))
    }

    fn find_object_fault(&self, check: impl Fn(Object) -> Option<String>) -> Option<String> {
        let mut fault = None;
        self.for_each_object(|object| fault = fault.take().or_else(|| check(object.1)));
        fault
    }

    fn header_fault(&self, object: Object) -> Option<String> {
        let (space, header) = (self.locator.space, object.header());
        let sound_size = if space.state_at(object.start()).has(BlockState::LARGE) {
            header.is_large()
        } else {
            (2 * WORD..=MAX_SMALL_BYTES).contains(&header.bytes())
                && space.fits_block(object.start(), object.size_by(header))
        };
        let transient = header.has(Header::FORWARDED | Header::CLAIMED | Header::AWAITED);
        (!sound_size || transient || header.kind() == Kind::Filler).then(|| {
            format!(
                "the header of the object at {:?} is {:#x}, which is no header. Look for a write \
                 past the end of the object before it",
                object.address(),
                header.0,
            )
        })
    }

    fn field_fault(&self, object: Object, barriers: bool) -> Option<String> {
        let mut fault = None;
        self.for_each_pointer(object, |slot, kind, pointer| {
            fault = fault.take().or_else(|| {
                let problem = self.slot_fault(object, slot, kind, pointer, barriers)?;
                let place = match object.span().contains(&slot.address()) {
                    true => format!("offset {} of", slot.address() - object.address()),
                    false => format!("{:?}, in the memory owned by", slot.address()),
                };
                Some(format!(
                    "the slot at {place} the {}-byte object at {:?} holds {pointer:?}, {problem}",
                    object.span().end - object.address(),
                    object.address(),
                ))
            });
        });
        fault
    }

    fn slot_fault(
        &self,
        object: Object,
        slot: Slot,
        kind: EdgeKind,
        pointer: Address,
        barriers: bool,
    ) -> Option<String> {
        let space = self.locator.space;
        if kind == EdgeKind::Ambiguous {
            return None;
        }
        let Some(target) = self.locator.find(pointer) else {
            return Some(format!(
                "{}. A stale reference was stored there, or the word is data that the object's \
                 layout calls a reference",
                self.describe_stale(pointer),
            ));
        };
        if kind != EdgeKind::Interior && target.address() != pointer {
            return Some(format!(
                "which points inside the object at {:?}. Only a layout's interior fields may{}",
                target.address(),
                if pointer - target.address() < WORD {
                    ". If its low bits are a tag, describe it in the config's tagging"
                } else {
                    ""
                },
            ));
        }
        if !space.contains(slot.address()) {
            let is_known = space.is_young(object.address())
                || space.is_remembered(object.address())
                || self.notes.are_any_in(slot.address()..slot.address() + WORD);
            return (barriers && space.is_young(target.address()) && !is_known).then(|| {
                "a young object, but the store missed its write barrier. It belongs between \
                 rootle_update_begin and rootle_update_end"
                    .to_owned()
            });
        }
        let old_to_young = !space.is_young(slot.address()) && space.is_young(target.address());
        (barriers && old_to_young && !space.is_remembered(slot.address())).then(|| {
            "a young object, but the store missed its write barrier. Foreign code must store \
             references with rootle_store"
                .to_owned()
        })
    }

    fn describe_stale(&self, pointer: Address) -> String {
        match self.pool.emptied_by(self.locator.space, pointer) {
            Some(number) => format!("whose object collection {number} moved or freed"),
            None => "where there is no object".to_owned(),
        }
    }
}
