//! Looks at a stopped heap without changing it: for snapshots, and for verification.

mod checkmark;
mod doubts;
mod graves;
mod hidden_words;
mod profile;
mod verify;

pub(crate) use doubts::Doubts;
pub use graves::Grave;
pub(crate) use graves::Graves;
pub(crate) use hidden_words::for_each as for_each_hidden_word;
pub(crate) use verify::Moment;

use crate::address::{Address, Slot};
use crate::notes::Notes;
use crate::object::{Form, Kind, Object, SlotVisitor};
use crate::registry::Registry;
use crate::root_sources::RootSources;
use crate::space::{BlockPool, Locator};
use crate::tagging::Tagging;
use crate::trace::{Origin, RootRecord, Roots};

/// How one object refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// It keeps it alive.
    Strong,
    /// It keeps it alive, through a field that may point inside it.
    Interior,
    /// It keeps it alive and in place, through a word that may be a number.
    Ambiguous,
    /// The target of a weak reference, or the key of an ephemeron.
    Weak,
    /// The value of an ephemeron, which lives while the key does.
    EphemeronValue,
}

/// The heap's objects and roots, while the world is stopped.
pub struct Snapshot<'a> {
    locator: Locator<'a>,
    pool: &'a BlockPool,
    tagging: Tagging,
    registry: &'a Registry,
    notes: Notes<'a>,
    roots: Vec<RootRecord>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn new(
        locator: Locator<'a>,
        pool: &'a BlockPool,
        tagging: Tagging,
        sources: &RootSources<'a>,
    ) -> Self {
        let mut roots = Vec::new();
        let mut recorder = Roots::recording(locator, tagging, &mut roots);
        (0..sources.tasks()).for_each(|task| sources.scan(task, &mut recorder));
        sources.scan_notes(&mut recorder, false);
        Self { locator, pool, tagging, registry: sources.registry, notes: sources.notes, roots }
    }

    /// Each root that refers to an object, with where it was found.
    pub fn roots(&self) -> impl Iterator<Item = (Origin, StoppedObject<'_>)> {
        let object =
            |root: &RootRecord| Some(StoppedObject(self, self.locator.find(root.pointer)?));
        self.roots.iter().filter_map(move |root| Some((root.origin, object(root)?)))
    }

    /// Calls `visit` on every object, in the order of their addresses.
    pub fn for_each_object<'s>(&'s self, mut visit: impl FnMut(StoppedObject<'s>)) {
        for_each_object(self.locator, self.pool, |object| visit(StoppedObject(self, object)));
    }

    /// Calls `visit` on each slot of `object` that points into the heap.
    fn for_each_pointer(&self, object: Object, mut visit: impl FnMut(Slot, EdgeKind, Address)) {
        let mut slots = EachSlot(|slot: Slot, kind| {
            let pointer = match kind {
                EdgeKind::Interior | EdgeKind::Ambiguous => Some(self.tagging.pointee(slot.load())),
                _ if self.tagging == Tagging::NONE => Some(Address::new(slot.load())),
                _ => self.tagging.target(slot.load()),
            };
            if let Some(pointer) = pointer.filter(|&it| self.locator.space.contains(it - 1)) {
                visit(slot, kind, pointer);
            }
        });
        match object.header().kind() {
            Kind::Weak => slots.0(object.key(), EdgeKind::Weak),
            Kind::Ephemeron => {
                slots.0(object.key(), EdgeKind::Weak);
                slots.0(object.value(), EdgeKind::EphemeronValue);
            }
            _ => object.scan(object.header(), &mut slots),
        }
    }
}

pub(crate) fn for_each_object(locator: Locator, pool: &BlockPool, mut visit: impl FnMut(Object)) {
    for block in pool.used_blocks(locator.space) {
        locator.for_each_object(block, &mut visit);
    }
    let is_known = |&it: &Object| locator.space.is_young(it.address()) || locator.marks.knows(it);
    locator.large.objects().filter(is_known).for_each(visit);
}

/// An object of a [`Snapshot`], which it cannot outlive.
#[derive(Clone, Copy)]
pub struct StoppedObject<'s>(&'s Snapshot<'s>, Object);

impl StoppedObject<'_> {
    /// The address of its first word.
    pub fn address(self) -> Address {
        self.1.address()
    }

    /// The bytes that it takes in the heap, with its header.
    pub fn size(self) -> usize {
        self.1.size()
    }

    /// The bytes that the program asked for, in whole words.
    pub fn own_bytes(self) -> usize {
        self.1.own_words() * size_of::<usize>()
    }

    /// How it was allocated.
    pub fn form(self) -> Form {
        self.1.form()
    }

    /// What the program calls it.
    pub fn name(self) -> Option<&'static str> {
        self.0.registry.names.of(self.1)
    }

    /// Calls `visit` with the byte offset, kind and target of each of its references to an object.
    /// Those in memory that it owns have an offset past its end.
    pub fn for_each_edge(self, mut visit: impl FnMut(usize, EdgeKind, Self)) {
        let Self(snapshot, object) = self;
        snapshot.for_each_pointer(object, |slot, kind, pointer| {
            if let Some(target) = snapshot.locator.find(pointer) {
                let offset = (slot.address() - object.address()).min(object.size());
                visit(offset, kind, Self(snapshot, target));
            }
        });
    }
}

struct EachSlot<F>(F);

impl<F: FnMut(Slot, EdgeKind)> SlotVisitor for EachSlot<F> {
    fn reference(&mut self, slot: Slot) {
        self.0(slot, EdgeKind::Strong);
    }

    fn interior(&mut self, slot: Slot) {
        self.0(slot, EdgeKind::Interior);
    }

    fn ambiguous(&mut self, slot: Slot) {
        self.0(slot, EdgeKind::Ambiguous);
    }
}
