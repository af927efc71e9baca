//! Finalizers. A collection only queues them; the program runs them when it likes.

use std::collections::{BTreeMap, VecDeque};

use super::side_table::SideTable;
use crate::address::Address;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::{Marks, Space};
use crate::trace::{Roots, Trace};

/// The host's own name for a finalizer, such as a function's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finalizer(pub usize);

/// Unreached objects and their finalizers, by the numbers of their registrations.
#[derive(Default)]
pub(crate) struct Doomed(BTreeMap<u64, (Object, Finalizer)>);

impl Doomed {
    /// Up to `count` of them, from number `*cursor` on.
    pub fn next_few(&self, cursor: &mut u64, count: usize) -> Vec<Address> {
        let few = self.0.range(*cursor..).take(count);
        few.inspect(|&(number, _)| *cursor = number + 1).map(|(_, it)| it.0.address()).collect()
    }
}

#[derive(Default)]
pub(crate) struct Finalizers {
    /// Each with the number of its registration.
    registered: SideTable<(u64, Finalizer)>,
    registrations: u64,
    queue: VecDeque<(Object, Finalizer)>,
    /// How many have ever left it.
    popped: usize,
}

impl Finalizers {
    pub fn set(&mut self, space: &Space, object: Object, finalizer: Option<Finalizer>) {
        self.registrations += 1;
        self.registered.set(space, object, finalizer.map(|it| (self.registrations, it)));
    }

    pub(super) fn index_a_few(&mut self) {
        self.registered.index_a_few();
    }

    pub fn pop(&mut self) -> Option<(Object, Finalizer)> {
        if self.queue.len() < self.queue.capacity() / 4 {
            self.queue.shrink_to(self.queue.capacity() / 2);
        }
        self.queue.pop_front().inspect(|_| self.popped += 1)
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Queued objects are old, so only the verifier and snapshots need them as roots: a full
    /// collection keeps them in [`keep_queued`](Self::keep_queued).
    pub(super) fn report(&self, kind: CollectionKind, roots: &mut Roots) {
        if kind == CollectionKind::Full && roots.is_inspection() {
            self.queue.iter().for_each(|(object, _)| roots.ambiguous(object.address().get()));
        }
    }

    /// A step of [`queue_unreached`](Self::queue_unreached) beside the program. It adds to `doomed`.
    pub fn doom_some(
        &mut self,
        space: &Space,
        cursor: &mut usize,
        count: usize,
        marks: Marks,
        doomed: &mut Doomed,
    ) {
        let doom = |object, (number, finalizer)| _ = doomed.0.insert(number, (object, finalizer));
        self.registered.sweep_some(space, cursor, count, |it| marks.is_white(it), doom);
    }

    /// Queues up to `count` of those, once all that they reach is marked. Returns whether any are left.
    pub fn queue_some(&mut self, doomed: &mut Doomed, count: usize) -> bool {
        self.queue.extend((0..count).map_while(|_| Some(doomed.0.pop_first()?.1)));
        !doomed.0.is_empty()
    }

    /// Up to `count` of the queued objects, if there are any past the first `*cursor` that ever were.
    pub fn next_queued(&self, cursor: &mut usize, count: usize) -> Option<Vec<Address>> {
        let first = cursor.saturating_sub(self.popped);
        let few = self.queue.range(first..self.queue.len().min(first + count));
        *cursor = self.popped + first + few.len();
        (few.len() != 0).then(|| few.map(|(object, _)| object.address()).collect())
    }

    pub(super) fn promote(&mut self) {
        self.registered.promote();
    }

    pub fn keep_queued(&mut self, trace: &Trace) {
        if trace.kind == CollectionKind::Full {
            self.queue.iter_mut().for_each(|(object, _)| *object = trace.keep(*object));
        }
    }

    /// Queues the finalizers of all unreached objects at once, so that cycles are finalized too,
    /// oldest registration first. Returns whether there is now more to trace.
    pub fn queue_unreached(&mut self, trace: &Trace) -> bool {
        let mut dead = self.registered.sweep(trace);
        dead.sort_unstable_by_key(|&(_, (number, _))| number);
        self.queue.extend(dead.iter().map(|&(object, (_, it))| (trace.keep(object), it)));
        !dead.is_empty()
    }
}
