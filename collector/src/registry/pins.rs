//! Pins: objects that stay alive and in place until the program says otherwise.

use rustc_hash::FxHashMap;

use super::count_down;
use crate::address::Address;
use crate::report::CollectionKind;
use crate::trace::Roots;

/// How often each address is pinned.
#[derive(Default)]
pub(crate) struct Pins {
    /// Since the last collection.
    recent: FxHashMap<Address, usize>,
    /// In objects that are old, which a minor collection neither moves nor frees.
    settled: FxHashMap<Address, usize>,
}

impl Pins {
    pub fn pin(&mut self, address: Address) {
        *self.recent.entry(address).or_default() += 1;
    }

    /// Returns false if the address was not pinned.
    pub fn unpin(&mut self, address: Address) -> bool {
        count_down(&mut self.recent, address) || count_down(&mut self.settled, address)
    }

    pub(super) fn report(&self, kind: CollectionKind, roots: &mut Roots) {
        let settled = (kind == CollectionKind::Full).then(|| self.settled.keys());
        let all = self.recent.keys().chain(settled.into_iter().flatten());
        all.for_each(|address| roots.ambiguous(address.get()));
    }

    pub(super) fn promote(&mut self) {
        for (address, count) in std::mem::take(&mut self.recent) {
            *self.settled.entry(address).or_default() += count;
        }
    }
}
