//! A value for each of some objects, which follows them when they move and does not keep them.

use rustc_hash::FxHashMap;

use crate::object::Object;
use crate::report::CollectionKind;
use crate::trace::Trace;

pub(super) struct SideTable<V> {
    /// Added since the last collection.
    recent: FxHashMap<Object, V>,
    /// For objects that are old.
    settled: FxHashMap<Object, V>,
}

impl<V> Default for SideTable<V> {
    fn default() -> Self {
        Self { recent: FxHashMap::default(), settled: FxHashMap::default() }
    }
}

impl<V> SideTable<V> {
    /// Sets or removes the value, and returns the one before.
    pub fn set(&mut self, object: Object, value: Option<V>) -> Option<V> {
        let before = self.recent.remove(&object).or_else(|| self.settled.remove(&object));
        self.recent.extend(value.map(|value| (object, value)));
        before
    }

    /// Follows the objects that moved, and removes and returns the entries of the unreached.
    pub fn sweep(&mut self, trace: &Trace) -> Vec<(Object, V)> {
        // Taken, not drained: a table that was once big would be slow to walk ever after.
        let mut changed: Vec<_> = std::mem::take(&mut self.recent).into_iter().collect();
        if trace.kind == CollectionKind::Full {
            changed.extend(self.settled.extract_if(|&key, _| trace.survivor(key) != Some(key)));
            self.settled.shrink_to(2 * (self.settled.len() + changed.len()));
        }
        let mut dead = Vec::new();
        for (object, value) in changed {
            match trace.survivor(object) {
                Some(survivor) => drop(self.settled.insert(survivor, value)),
                None => dead.push((object, value)),
            }
        }
        dead
    }
}
