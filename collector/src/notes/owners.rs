//! Notes in the memory that an object owns.

use super::Notes;
use crate::address::Slot;
use crate::object::{Object, SlotVisitor};

struct Forget<'a>(Notes<'a>);

impl SlotVisitor for Forget<'_> {
    fn reference(&mut self, _: Slot) {}
    fn ambiguous(&mut self, _: Slot) {}
    fn interior(&mut self, slot: Slot) {
        self.0.forget_reference(slot.address());
    }
}

impl Notes<'_> {
    /// Drops those on the words that the trace function of `owner` reports. It runs in a pause.
    pub(crate) fn forget_those_of(self, owner: Object) {
        owner.scan(owner.header(), &mut Forget(self));
    }
}
