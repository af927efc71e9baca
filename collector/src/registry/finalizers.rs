//! Finalizers. A collection only queues them; the program runs them when it likes.

use std::collections::VecDeque;

use super::side_table::SideTable;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::Space;
use crate::trace::{Roots, Trace};

/// The host's own name for a finalizer, such as a function's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finalizer(pub usize);

#[derive(Default)]
pub(crate) struct Finalizers {
    /// Each with the number of its registration.
    registered: SideTable<(u64, Finalizer)>,
    registrations: u64,
    queue: VecDeque<(Object, Finalizer)>,
}

impl Finalizers {
    pub fn set(&mut self, space: &Space, object: Object, finalizer: Option<Finalizer>) {
        self.registrations += 1;
        self.registered.set(space, object, finalizer.map(|it| (self.registrations, it)));
    }

    pub fn pop(&mut self) -> Option<(Object, Finalizer)> {
        if self.queue.len() < self.queue.capacity() / 4 {
            self.queue.shrink_to(self.queue.capacity() / 2);
        }
        self.queue.pop_front()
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
