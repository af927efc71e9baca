//! A value for each of some objects, which follows them when they move and does not keep them.
//!
//! A minor collection looks only at the young entries, so each old one anchors its object.
//! A pause only runs down a list. The index by object is rebuilt outside it, when it is next needed.

use super::index::Index;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::Space;
use crate::trace::Trace;

pub(crate) struct SideTable<V> {
    young: Generation<V>,
    old: Generation<V>,
}

struct Generation<V> {
    /// Each object once. A value that has been removed leaves `None` until the next sweep.
    values: Vec<(Object, Option<V>)>,
    /// The places of the first so many.
    index: Index,
}

impl<V> Default for SideTable<V> {
    fn default() -> Self {
        let new = || Generation { values: Vec::new(), index: Index::default() };
        Self { young: new(), old: new() }
    }
}

impl<V: Copy> SideTable<V> {
    /// Sets or removes the value, and returns the one before.
    pub fn set(&mut self, space: &Space, object: Object, value: Option<V>) -> Option<V> {
        space.anchor(object.address());
        let generation =
            if space.is_young(object.address()) { &mut self.young } else { &mut self.old };
        generation.index_more(usize::MAX);
        let Generation { values, index } = generation;
        match index.get(object) {
            Some(at) => std::mem::replace(&mut values[at].1, value),
            None => {
                values.extend(value.map(|value| (object, Some(value))));
                None
            }
        }
    }

    /// Called with each [`set`](Self::set), it spares a later one from indexing all old entries at once.
    pub fn index_a_few(&mut self) {
        self.old.index.make_steady();
        self.old.index_more(4);
    }

    /// Gives a value to an object that has none.
    pub fn insert(&mut self, space: &Space, object: Object, value: V) {
        space.anchor(object.address());
        let is_young = space.is_young(object.address());
        if is_young { &mut self.young } else { &mut self.old }.values.push((object, Some(value)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Object, V)> {
        let all = self.old.values.iter().chain(&self.young.values);
        all.filter_map(|&(object, value)| Some((object, value?)))
    }

    pub fn young(&self) -> impl Iterator<Item = Object> {
        self.young.objects()
    }

    pub fn old(&self) -> impl Iterator<Item = Object> {
        self.old.objects()
    }

    /// Follows the objects that moved, and removes and returns the values of the unreached.
    pub fn sweep(&mut self, trace: &Trace) -> Vec<(Object, V)> {
        let mut dead = Vec::new();
        if trace.kind == CollectionKind::Full {
            self.old.sweep(trace, &mut dead);
        }
        self.young.sweep(trace, &mut dead);
        dead
    }

    /// Goes down through up to `count` of the old entries below `*cursor`, and gives `dead` those
    /// that are `is_dead`. Entries that have been added since the first call must be alive.
    pub fn sweep_some(
        &mut self,
        space: &Space,
        cursor: &mut usize,
        count: usize,
        is_dead: impl Fn(Object) -> bool,
        mut dead: impl FnMut(Object, V),
    ) {
        let Generation { values, index } = &mut self.old;
        let end = values.len().min(*cursor);
        *cursor = end.saturating_sub(count);
        for at in (*cursor..end).rev() {
            let (object, value) = values[at];
            if value.is_none() || is_dead(object) {
                values.swap_remove(at);
                if index.remove(object).is_some() {
                    index.extend(values.get(at).map(|&(moved, _)| (moved, at)));
                }
                value.into_iter().for_each(|value| dead(object, value));
            } else {
                space.anchor(object.address());
            }
        }
    }

    /// Follows a collection that has made all its survivors old.
    pub fn promote(&mut self) {
        self.old.values.append(&mut self.young.values);
        self.young.index = Index::default();
    }
}

impl<V: Copy> Generation<V> {
    fn index_more(&mut self, most: usize) {
        let indexed = self.index.len();
        let more = self.values[indexed..].iter().zip(indexed..).take(most);
        self.index.extend(more.map(|(&(object, _), at)| (object, at)));
    }

    fn objects(&self) -> impl Iterator<Item = Object> {
        self.values.iter().filter(|(_, value)| value.is_some()).map(|&(object, _)| object)
    }

    fn sweep(&mut self, trace: &Trace, dead: &mut Vec<(Object, V)>) {
        let (before, mut has_moved) = (self.values.len(), false);
        self.values.retain_mut(|(object, value)| {
            let Some(value) = *value else { return false };
            let Some(survivor) = trace.survivor(*object) else {
                dead.push((*object, value));
                return false;
            };
            has_moved |= std::mem::replace(object, survivor) != survivor;
            true
        });
        if has_moved || self.values.len() < before {
            self.index = Index::default();
        }
        self.values.shrink_to(2 * before);
    }
}
