//! What the program has told the collector about objects, from outside the heap.
//!
//! Each table keeps its young entries apart, so that a minor collection never looks at the rest.

mod finalizers;
mod handles;
mod index;
mod names;
mod pins;
mod samples;
mod side_table;
mod tracked;

use rustc_hash::FxHashMap;

pub(crate) use finalizers::Doomed;
pub use finalizers::Finalizer;
pub use handles::Handle;
pub(crate) use names::Names;
pub use names::Pattern;
pub(crate) use samples::Sample;
pub use samples::{Amount, Profile, Site, Source, Usage};
pub(crate) use tracked::{NewlyTracked, Releases, Tracked};

use crate::address::Slot;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::{Marks, Space};
use crate::trace::{Origin, Roots, Trace};

#[derive(Default)]
pub(crate) struct Registry {
    pub handles: handles::Handles,
    pub pins: pins::Pins,
    pub finalizers: finalizers::Finalizers,
    pub names: Names,
    pub samples: samples::Samples,
    pub tracked: Tracked,
    /// Root slots outside the heap, and how often each was added.
    slots: FxHashMap<Slot, usize>,
    outside: side_table::SideTable<usize>,
    outside_bytes: usize,
}

impl Registry {
    pub fn add_root(&mut self, slot: Slot) {
        *self.slots.entry(slot).or_default() += 1;
    }

    pub fn remove_root(&mut self, slot: Slot) -> bool {
        count_down(&mut self.slots, slot)
    }

    /// The memory outside the heap that objects own.
    pub fn outside_bytes(&self) -> usize {
        self.outside_bytes
    }

    /// Returns what the object owned before.
    pub fn set_outside_bytes(&mut self, space: &Space, object: Object, bytes: usize) -> usize {
        let before = self.outside.set(space, object, (bytes != 0).then_some(bytes)).unwrap_or(0);
        self.outside_bytes = self.outside_bytes.saturating_sub(before).saturating_add(bytes);
        before
    }

    /// Spreads out the work of finding old objects in the tables, at some cost to throughput.
    pub fn index_a_few(&mut self) {
        self.finalizers.index_a_few();
        self.outside.index_a_few();
    }

    pub fn report_roots(&self, kind: CollectionKind, roots: &mut Roots) {
        for &slot in self.slots.keys() {
            roots.set_origin(Origin::Added(slot.address()));
            roots.exact(slot, slot.load_root());
        }
        roots.set_origin(Origin::Named("a handle"));
        // Marking beside the program reads the others a few at a time.
        self.handles
            .report(if roots.is_for_marking() { CollectionKind::Minor } else { kind }, roots);
        roots.set_origin(Origin::Named("a pin"));
        self.pins.report(kind, roots);
        roots.set_origin(Origin::Named("the finalizer queue"));
        self.finalizers.report(kind, roots);
    }

    /// Comes before a trace, while the objects that have died can still be read.
    pub fn name_new_samples(&mut self, space: &Space) {
        self.samples.name_new(space, &self.names);
    }

    /// Follows a collection that has made all its survivors old.
    pub fn promote(&mut self) {
        self.handles.promote();
        self.pins.promote();
        self.finalizers.promote();
        self.samples.promote();
        self.tracked.ambiguous.promote();
        self.tracked.owners.promote();
        self.outside.promote();
    }

    /// A step of [`sweep`](Self::sweep) beside the program. Each of the `cursors` starts at
    /// `usize::MAX`, and ends at zero.
    pub fn sweep_some(
        &mut self,
        space: &Space,
        cursors: &mut [usize; 4],
        count: usize,
        marks: Marks,
    ) {
        let ([samples, ambiguous, owners, outside], is_dead) = (cursors, |it| marks.is_white(it));
        let Self { tracked, outside_bytes, .. } = self;
        self.samples.sweep_some(space, samples, count, marks);
        tracked.ambiguous.sweep_some(space, ambiguous, count, is_dead, |_, ()| {});
        tracked.owners.sweep_some(space, owners, count, is_dead, |it, ()| tracked.releases.add(it));
        let subtract = |_, bytes| *outside_bytes = outside_bytes.saturating_sub(bytes);
        self.outside.sweep_some(space, outside, count, is_dead, subtract);
    }

    /// Brings the tables up to date with a finished trace.
    pub fn sweep(&mut self, trace: &Trace) {
        self.samples.sweep(trace);
        self.tracked.sweep(trace);
        let freed = self.outside.sweep(trace).into_iter().map(|(_, bytes)| bytes);
        self.outside_bytes = freed.fold(self.outside_bytes, usize::saturating_sub);
    }
}

/// Lowers the count of `key`, and forgets it at zero. Returns whether it was there.
fn count_down<K: std::hash::Hash + Eq>(counts: &mut FxHashMap<K, usize>, key: K) -> bool {
    let std::collections::hash_map::Entry::Occupied(mut entry) = counts.entry(key) else {
        return false;
    };
    *entry.get_mut() -= 1;
    if *entry.get() == 0 {
        entry.remove();
    }
    true
}
