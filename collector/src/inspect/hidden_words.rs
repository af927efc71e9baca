//! Finds the words of objects that hold a heap address which the collector does not follow.

use std::fmt;

use rootle_contract::heap_bounds::ADDRESS_MASK;
use rootle_contract::run::PIN_LIST_MAGIC;

use super::EachSlot;
use crate::address::{Address, Slot, WORD};
use crate::object::{Form, Object};
use crate::registry::Names;
use crate::space::Space;
use crate::tagging::Tagging;

/// Why a word is not followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Flaw {
    Undeclared,
    UnknownTag,
}

#[derive(Clone, Copy)]
pub(crate) struct HiddenWord {
    pub holder: Object,
    pub index: usize,
    pub flaw: Flaw,
}

impl HiddenWord {
    pub fn value(self) -> usize {
        self.holder.slot(self.index).load()
    }

    /// The word without the tag that it may have above the address.
    pub fn pointer(self) -> Address {
        Address::new(self.value() & ADDRESS_MASK as usize)
    }

    /// Says where the word is, that it holds `what`, and what to do.
    pub fn describe(self, names: &Names, what: impl fmt::Display) -> String {
        let Self { holder, index, flaw } = self;
        let name = names.of(holder).map(|name| format!(" ({name:?})")).unwrap_or_default();
        let (bytes, form) = (holder.own_words() * WORD, holder.form());
        let cure = match (flaw, form) {
            (Flaw::UnknownTag, _) => format!(
                " as {:#x}, whose tag the config's tagging does not describe as a reference's",
                self.value()
            ),
            (_, Form::Layout(_)) => format!(
                ", but its layout does not list byte {} as a reference, and no trace function visits it",
                index * WORD
            ),
            _ if index >= u64::BITS as usize => {
                ", but ref_words ends at word 63: declare it with a layout".to_owned()
            }
            (_, Form::Array { .. }) => {
                format!(", but bit {index} of its prefix_ref_words is not set")
            }
            _ => format!(", but bit {index} of its ref_words is not set"),
        };
        let (kind, address) = (form.kind_name(), holder.address());
        format!("word {index} of the {bytes}-byte {kind} at {address:?}{name} holds {what}{cure}")
    }
}

pub(crate) fn for_each(
    space: &Space,
    tagging: &Tagging,
    holder: Object,
    mut visit: impl FnMut(HiddenWord),
) {
    let (form, mut listed) = (holder.form(), None);
    if !matches!(form, Form::Plain { .. } | Form::Array { .. } | Form::Layout(_))
        || holder.slot(0).load() as u64 == PIN_LIST_MAGIC
    {
        return;
    }
    for index in 0..holder.own_words() {
        let (slot, has_bit) =
            (holder.slot(index), |bits: u64| index < 64 && bits >> index & 1 != 0);
        let word = slot.load();
        if !space.contains(Address::new(word & ADDRESS_MASK as usize)) {
            continue;
        }
        let is_declared = match form {
            Form::Plain { ref_words, .. } => has_bit(ref_words),
            Form::Array { prefix_words, ref_words } => index >= prefix_words || has_bit(ref_words),
            _ => listed
                .get_or_insert_with(|| declared_slots(holder))
                .binary_search(&slot.address())
                .is_ok(),
        };
        if !is_declared {
            visit(HiddenWord { holder, index, flaw: Flaw::Undeclared });
        } else if !tagging.target(word).is_some_and(|target| space.contains(target)) {
            visit(HiddenWord { holder, index, flaw: Flaw::UnknownTag });
        }
    }
}

fn declared_slots(object: Object) -> Vec<Address> {
    let mut slots = Vec::new();
    object.scan(object.header(), &mut EachSlot(|slot: Slot, _| slots.push(slot.address())));
    slots.sort_unstable();
    slots
}
