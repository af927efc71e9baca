//! A copy of the heap's shape, taken in a pause so that it can be written after it.

use std::hash::Hash;

use rootle_collector::{EdgeKind, Form, Origin, Site, Snapshot, StoppedObject};
use rustc_hash::FxHashMap;

/// Objects are looked up among those that start in the same stretch of this many bytes.
const STRETCH_BYTES: usize = 2048;

/// Objects are numbered in the order of their addresses.
#[derive(Default)]
pub struct Graph {
    pub objects: Vec<Node>,
    /// Those of the first object, then those of the second, and so on.
    pub edges: Vec<Edge>,
    pub classes: Vec<Class>,
    /// Each root with its object, in the order of the scan.
    roots: Vec<(Origin, usize)>,
    /// Each place that holds roots, by name, with the objects that it holds.
    pub holders: Vec<(String, Vec<usize>)>,
}

pub struct Node {
    pub class: usize,
    pub bytes: usize,
    pub edge_count: usize,
}

/// All that an object's name is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Named(&'static str),
    Unnamed { form: Form, bytes: usize, site: Option<Site> },
}

pub struct Edge {
    /// The word of the object that holds the reference.
    pub word: usize,
    pub kind: EdgeKind,
    pub target: usize,
}

impl Graph {
    pub fn copy(snapshot: &Snapshot) -> Self {
        let mut objects = Vec::new();
        snapshot.for_each_object(|object| objects.push(object));
        objects.sort_unstable_by_key(|object| object.address());
        // A search of all the objects would miss the cache at most of its steps.
        let (mut stretches, mut first) = (FxHashMap::default(), 0);
        let stretch = |object: &StoppedObject| object.address().get() / STRETCH_BYTES;
        for neighbours in objects.chunk_by(|left, right| stretch(left) == stretch(right)) {
            stretches.insert(stretch(&neighbours[0]), (first, neighbours));
            first += neighbours.len();
        }
        let number = |object: StoppedObject| {
            let (first, neighbours) = stretches.get(&stretch(&object))?;
            Some(
                first
                    + neighbours.binary_search_by_key(&object.address(), |it| it.address()).ok()?,
            )
        };
        let sites: FxHashMap<_, _> =
            snapshot.samples().map(|(object, site)| (object.address(), site)).collect();

        let (mut graph, mut classes) = (Self::default(), FxHashMap::default());
        for &object in &objects {
            let first_edge = graph.edges.len();
            object.for_each_edge(|offset, kind, target| {
                graph.edges.extend(number(target).map(|target| Edge {
                    word: offset / 8,
                    kind,
                    target,
                }));
            });
            let edge_count = graph.edges.len() - first_edge;
            let bytes = object.size();
            let unnamed = || {
                let site = sites.get(&object.address()).copied();
                Class::Unnamed { form: object.form(), bytes: object.own_bytes(), site }
            };
            let class = object.name().map_or_else(unnamed, Class::Named);
            let class = position(&mut classes, &mut graph.classes, class, || class);
            graph.objects.push(Node { class, bytes, edge_count });
        }
        let roots = snapshot.roots().filter_map(|(origin, it)| Some((origin, number(it)?)));
        graph.roots = roots.collect();
        graph
    }

    /// Gathers the roots into holders. The parts of one variable have one `name`, and so become one.
    pub fn merge_roots(&mut self, mut name: impl FnMut(Origin) -> String) {
        let (mut by_origin, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        for (origin, object) in std::mem::take(&mut self.roots) {
            let holder = *by_origin.entry(origin).or_insert_with(|| {
                let name = name(origin);
                position(&mut by_name, &mut self.holders, name.clone(), || (name, Vec::new()))
            });
            self.holders[holder].1.push(object);
        }
        for (_, held) in &mut self.holders {
            held.sort_unstable();
            held.dedup();
        }
    }
}

/// Where the item for `key` is in `items`, to which `new` adds it if need be.
fn position<K: Hash + Eq, T>(
    positions: &mut FxHashMap<K, usize>,
    items: &mut Vec<T>,
    key: K,
    new: impl FnOnce() -> T,
) -> usize {
    *positions.entry(key).or_insert_with(|| {
        items.push(new());
        items.len() - 1
    })
}
