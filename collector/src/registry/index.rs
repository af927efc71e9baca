//! The places of objects in a side table's list.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::object::Object;

pub(super) enum Index {
    Quick(FxHashMap<Object, usize>),
    /// It is slower, but never grows all at once.
    Steady(BTreeMap<Object, usize>),
}

impl Default for Index {
    fn default() -> Self {
        Self::Quick(FxHashMap::default())
    }
}

macro_rules! either {
    ($index:expr, |$map:ident| $body:expr) => {
        match $index {
            Index::Quick($map) => $body,
            Index::Steady($map) => $body,
        }
    };
}

impl Index {
    /// Empties it, unless it is steady already.
    pub fn make_steady(&mut self) {
        if let Self::Quick(_) = self {
            *self = Self::Steady(BTreeMap::new());
        }
    }

    pub fn len(&self) -> usize {
        either!(self, |map| map.len())
    }

    pub fn get(&self, object: Object) -> Option<usize> {
        either!(self, |map| map.get(&object).copied())
    }

    pub fn remove(&mut self, object: Object) -> Option<usize> {
        either!(self, |map| map.remove(&object))
    }

    pub fn extend(&mut self, places: impl IntoIterator<Item = (Object, usize)>) {
        either!(self, |map| map.extend(places))
    }
}
