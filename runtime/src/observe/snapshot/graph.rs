//! A copy of the heap's shape, taken in a pause so that it can be written after it.

use std::collections::HashMap;

use rootle_collector::{EdgeKind, Origin, Snapshot, StoppedObject};

/// Objects are numbered in the order of their addresses.
#[derive(Default)]
pub struct Graph {
    pub objects: Vec<Node>,
    /// Those of the first object, then those of the second, and so on.
    pub edges: Vec<Edge>,
    /// Each place that holds roots, with the objects that it holds, in the order of the scan.
    pub roots: Vec<(Origin, Vec<usize>)>,
}

pub struct Node {
    pub kind: &'static str,
    pub bytes: usize,
    pub edge_count: usize,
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
        let number = |object: StoppedObject| {
            objects.binary_search_by_key(&object.address(), |it| it.address()).ok()
        };

        let mut graph = Self::default();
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
            graph.objects.push(Node { kind: object.kind_name(), bytes: object.size(), edge_count });
        }

        let mut positions = HashMap::new();
        for (origin, object) in snapshot.roots() {
            let position = *positions.entry(origin).or_insert_with(|| {
                graph.roots.push((origin, Vec::new()));
                graph.roots.len() - 1
            });
            graph.roots[position].1.extend(number(object));
        }
        for (_, held) in &mut graph.roots {
            held.sort_unstable();
            held.dedup();
        }
        graph
    }
}
