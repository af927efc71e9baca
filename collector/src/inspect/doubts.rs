//! `ROOTLE_VERIFY`'s warnings: words that hold an object's exact address, and are not followed.
//!
//! Such a word may be a number that the program never follows either, so it ends nothing.

use rustc_hash::FxHashSet;

use super::hidden_words::{self, Flaw, HiddenWord};
use super::{Moment, Snapshot};
use crate::address::Address;
use crate::host::Host;
use crate::object::Form;
use crate::trace::Strength;

const MAX_WARNINGS: usize = 10;
/// Words past this one are most likely the elements of one array, and share a warning.
const LAST_OWN_INDEX: usize = 64;

#[derive(Default)]
pub(crate) struct Doubts {
    /// The objects that such words held before this collection.
    targets: FxHashSet<Address>,
    reported: FxHashSet<(Form, usize, Flaw)>,
}

impl Doubts {
    /// Only before a collection are the addresses true, and only after it is the garbage gone.
    pub fn review(&mut self, snapshot: &Snapshot, moment: Moment, host: &dyn Host) {
        match moment {
            _ if self.reported.len() >= MAX_WARNINGS => {}
            Moment::Before(_) => self.find_targets(snapshot),
            Moment::After(_) if self.targets.is_empty() => {}
            Moment::After(number) => snapshot.for_each_doubtful_word(|word, target| {
                let key = (word.holder.form(), word.index.min(LAST_OWN_INDEX), word.flaw);
                if self.targets.contains(&target)
                    && self.reported.len() < MAX_WARNINGS
                    && self.reported.insert(key)
                {
                    let what = format_args!("the address of the object that was at {target:?}");
                    host.warn(&format!(
                        "verification warns at collection {number}: {}. If it is meant as a \
                         reference, it does not keep its object or follow it",
                        word.describe(&snapshot.registry.names, what)
                    ));
                }
            }),
        }
    }

    fn find_targets(&mut self, snapshot: &Snapshot) {
        let object_at = |pointer| snapshot.locator.find(pointer).map(|it| it.address());
        self.targets.clear();
        snapshot.for_each_doubtful_word(|_, target| {
            self.targets.extend(object_at(target).filter(|&start| start == target));
        });
        if !self.targets.is_empty() {
            // The address of a pinned object may be kept anywhere.
            let pins = snapshot.roots.iter().filter(|root| root.strength == Strength::Ambiguous);
            pins.filter_map(|root| object_at(root.pointer))
                .for_each(|it| _ = self.targets.remove(&it));
        }
    }
}

impl Snapshot<'_> {
    /// Calls `visit` on each hidden word that may be meant as a reference, with its target.
    fn for_each_doubtful_word(&self, mut visit: impl FnMut(HiddenWord, Address)) {
        let tagging = &self.tagging;
        self.for_each_object(|object| {
            hidden_words::for_each(self.locator.space, tagging, object.1, |word| {
                let (value, pointer) = (word.value(), word.pointer());
                if tagging.is_reference(value) {
                    visit(word, Address::new(pointer.get() & tagging.address_mask as usize));
                } else if word.flaw == Flaw::Undeclared && value == pointer.get() {
                    // An allocator's result, with no tag yet, reads as an immediate in some schemes.
                    visit(word, pointer);
                }
            });
        });
    }
}
