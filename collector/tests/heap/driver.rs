//! Does each step on the heap and on the model, and compares them after every collection.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rootle_collector::*;

use crate::graph::{Body, Graph, Id, NULL, Value};
use crate::rig::{STACK_SLOTS, Thread, word_at};
use crate::species::{FieldKind, Scheme, Species};

/// Numbers named `root` are stack slots; `pick` chooses among whatever there is.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Allocate {
        root: usize,
        species: Species,
    },
    /// An array of so many small objects, which gives several workers something to share.
    Fan {
        root: usize,
        width: usize,
    },
    Store {
        into: usize,
        pick: usize,
        root: usize,
    },
    Load {
        from: usize,
        pick: usize,
        root: usize,
    },
    Clear {
        root: usize,
    },
    /// An immediate whose other bits are those of a live object's address.
    Disguise {
        root: usize,
    },
    Weak {
        root: usize,
        key: usize,
        value: Option<usize>,
    },
    Pin {
        root: usize,
    },
    Unpin {
        pick: usize,
    },
    Handle {
        root: usize,
    },
    FreeHandle {
        pick: usize,
    },
    Finalize {
        root: usize,
    },
    Hash {
        root: usize,
    },
    Minor,
    Full,
}

/// Where revived objects go, and where `Fan` builds.
const SPARE_ROOTS: [usize; 2] = [STACK_SLOTS - 1, STACK_SLOTS - 2];

pub struct Driver<'h> {
    pub thread: Thread<'h>,
    scheme: Scheme,
    graph: Graph,
    roots: [Value; STACK_SLOTS],
    pins: Vec<(usize, Value)>,
    handles: Vec<(Handle<'h>, Value)>,
    finalizable: BTreeSet<Id>,
    collections: u64,
    has_goal: bool,
    /// With a goal, the nodes that at some time only a queued finalizer has held.
    revived: BTreeSet<Id>,
}

impl<'h> Driver<'h> {
    pub fn new(heap: &'h Heap, scheme: Scheme, has_goal: bool) -> Self {
        Self {
            thread: Thread::new(heap),
            scheme,
            graph: Graph::default(),
            roots: [NULL; STACK_SLOTS],
            pins: Vec::new(),
            handles: Vec::new(),
            finalizable: BTreeSet::new(),
            collections: 0,
            has_goal,
            revived: BTreeSet::new(),
        }
    }

    pub fn step(&mut self, step: Step) {
        let heap = self.thread.heap;
        match step {
            Step::Allocate { root, species } => self.allocate(root, species),
            Step::Fan { root, width } => {
                self.allocate(root, Species::Array(2, width));
                for pick in 0..width {
                    self.allocate(SPARE_ROOTS[1], Species::Plain(2 + pick % 5, 0b10));
                    self.store(SPARE_ROOTS[1], 1, pick % root.max(1));
                    self.store(root, 2 + pick, SPARE_ROOTS[1]);
                }
            }
            Step::Store { into, pick, root } => self.store(into, pick, root),
            Step::Load { from, pick, root } => self.load(from, pick, root),
            Step::Clear { root } => self.set_root(root, 0, NULL),
            Step::Disguise { root } => {
                // As in a program, an immediate in a frame could pin: keep it in the heap only.
                if let Some((address, _)) = self.object_in(root) {
                    let bits = address | self.scheme.immediate;
                    self.set_root(SPARE_ROOTS[1], bits, Value::Bits(bits));
                    self.store(root, address / 8, SPARE_ROOTS[1]);
                    self.set_root(SPARE_ROOTS[1], 0, NULL);
                }
            }
            Step::Weak { root, key, value } => self.new_weak(root, key, value),
            Step::Pin { root } => {
                heap.pin(self.word(root));
                self.pins.push((self.word(root), self.roots[root]));
            }
            Step::Unpin { pick } if !self.pins.is_empty() => {
                assert!(heap.unpin(self.pins.swap_remove(pick % self.pins.len()).0));
            }
            Step::Handle { root } => {
                self.handles.push((heap.new_handle(self.word(root)), self.roots[root]))
            }
            Step::FreeHandle { pick } if !self.handles.is_empty() => {
                assert!(heap.free_handle(self.handles.swap_remove(pick % self.handles.len()).0));
            }
            Step::Unpin { .. } | Step::FreeHandle { .. } => {}
            Step::Finalize { root } => {
                if let Some((address, id)) = self.object_in(root) {
                    heap.set_finalizer(self.thread.object(address), Some(Finalizer(id)));
                    self.finalizable.insert(id);
                }
            }
            Step::Hash { root } => {
                if let Some((address, id)) = self.object_in(root) {
                    let hash = self.thread.hash(address);
                    assert_eq!(*self.graph.0[id].hash.get_or_insert(hash), hash);
                }
            }
            Step::Minor => {
                self.thread.collect(CollectionKind::Minor);
                self.compare(None);
            }
            Step::Full => {
                let mut objects = 0;
                self.thread
                    .mutator
                    .inspect(self.thread.top, |it| it.for_each_object(|_| objects += 1));
                self.compare(Some(objects));
            }
        }
    }

    fn word(&self, root: usize) -> usize {
        self.thread.root(root).load()
    }

    fn set_root(&mut self, root: usize, word: usize, value: Value) {
        self.thread.root(root).store(word);
        self.roots[root] = value;
    }

    fn object_in(&self, root: usize) -> Option<(usize, Id)> {
        let Value::Node(id, tag) = self.roots[root] else { return None };
        Some((self.word(root) - tag, id))
    }

    fn hold(&mut self, root: usize, address: usize, id: Id) {
        let tag = self.scheme.tags[id % 2];
        self.set_root(root, address + tag, Value::Node(id, tag));
    }

    fn allocate(&mut self, root: usize, species: Species) {
        let address = self.thread.allocate(&species.shape());
        assert!((0..species.words()).all(|index| word_at(address + 8 * index).load() == 0));
        self.compare(None);
        let id = self.graph.0.len();
        word_at(address).store(id);
        self.graph.add(Body::Strong(species, BTreeMap::from([(0, Value::Bits(id))])));
        self.hold(root, address, id);
    }

    fn new_weak(&mut self, root: usize, key: usize, value: Option<usize>) {
        let weak = match value {
            Some(value) => self.thread.new_ephemeron(self.word(key), self.word(value)),
            None => self.thread.new_weak(self.word(key)),
        };
        let id = self.graph.add(Body::Weak(self.roots[key], value.map(|value| self.roots[value])));
        self.compare(None);
        self.hold(root, weak, id);
    }

    fn store(&mut self, into: usize, pick: usize, root: usize) {
        let Some((address, id)) = self.object_in(into) else { return };
        let (mut word, mut value) = (self.word(root), self.roots[root]);
        let Body::Strong(species, _) = self.graph.0[id].body else { return };
        let mut indices = (0..species.words()).map(|step| (pick + step) % species.words());
        let Some((index, kind)) = indices.find_map(|at| Some((at, species.field(at)?))) else {
            return;
        };
        if kind == FieldKind::Interior {
            (word, value) = self.object_in(root).map_or((0, NULL), |(target, id)| {
                let Body::Strong(species, _) = self.graph.0[id].body else { return (0, NULL) };
                // The end of a bare object would keep its neighbour, which the model cannot know.
                let offset = if pick.is_multiple_of(3) && species.words() > 4 {
                    8 * species.words()
                } else {
                    pick % (8 * species.words())
                };
                (target + offset, Value::Node(id, offset))
            });
        }
        let Body::Strong(_, words) = &mut self.graph.0[id].body else { unreachable!() };
        if kind == FieldKind::Union {
            let is_reference = usize::from(value.node().is_some());
            word_at(address + 8 * (index - 1)).store(is_reference);
            words.insert(index - 1, Value::Bits(is_reference));
        }
        self.thread.store(address + 8 * index, word);
        words.insert(index, value);
    }

    fn load(&mut self, from: usize, pick: usize, root: usize) {
        let Some((address, id)) = self.object_in(from) else { return };
        let edges = self.edges(id, address);
        if let Some(&(word, Value::Node(id, offset))) = edges.get(pick % edges.len()) {
            self.hold(root, word - offset, id);
        }
    }

    /// What the object's words are, with what they should be.
    fn edges(&self, id: Id, address: usize) -> Vec<(usize, Value)> {
        match &self.graph.0[id].body {
            Body::Strong(_, words) => words
                .iter()
                .map(|(index, &value)| (word_at(address + 8 * index).load(), value))
                .collect(),
            Body::Weak(key, value) => {
                let weak = self.thread.object(address);
                let value =
                    value.map(|value| (self.thread.heap.ephemeron_value(weak).unwrap(), value));
                [(self.thread.heap.weak_target(weak).unwrap(), *key)]
                    .into_iter()
                    .chain(value)
                    .collect()
            }
        }
    }

    /// If there has been a collection, checks the heap. After a full one it has `objects` in it.
    fn compare(&mut self, objects: Option<usize>) {
        let collections = self.thread.stat("collections");
        if std::mem::replace(&mut self.collections, collections) == collections {
            return;
        }
        let mut held: Vec<_> =
            (0..STACK_SLOTS).map(|root| (self.word(root), self.roots[root])).collect();
        held.extend(&self.pins);
        held.extend(self.handles.iter().map(|&(handle, value)| (handle.get().unwrap(), value)));
        let strong = self.graph.reachable(held.iter().map(|&(_, value)| value));

        let finalized: Vec<_> = std::iter::from_fn(|| self.thread.heap.pop_finalizer()).collect();
        for &(object, Finalizer(id)) in &finalized {
            assert!(!strong[id] && self.finalizable.remove(&id), "node {id} was finalized wrongly");
            held.push((object.get(), Value::Node(id, 0)));
        }
        // A cycle of marking may have queued those before a full collection, which then keeps what they reach.
        let kept = self.has_goal.then(|| self.graph.reachable(held.iter().map(|it| it.1)));
        let kept = kept.as_ref().unwrap_or(&strong);
        self.revived.extend((0..kept.len()).filter(|&id| kept[id] && !strong[id]));
        let found = self.walk(held, &strong, kept, objects.is_some());
        if let Some(objects) = objects {
            assert!(self.finalizable.iter().all(|&id| kept[id]), "a finalizer was not queued");
            assert_eq!(objects, found, "the heap holds objects that nothing reaches");
        }
        if let Some(&(object, Finalizer(id))) = finalized.first() {
            self.hold(SPARE_ROOTS[0], object.get(), id);
        }
    }

    /// Follows the heap and the model together. Returns how many objects there are to find.
    fn walk(
        &mut self,
        mut pending: Vec<(usize, Value)>,
        strong: &[bool],
        kept: &[bool],
        full: bool,
    ) -> usize {
        let mut addresses = HashMap::new();
        while let Some((word, value)) = pending.pop() {
            let Value::Node(id, offset) = value else {
                assert_eq!(Value::Bits(word), value);
                continue;
            };
            let address = word.wrapping_sub(offset);
            if let Some(known) = addresses.insert(id, address) {
                assert_eq!(known, address, "node {id} is in two places");
                continue;
            }
            let node = &mut self.graph.0[id];
            assert!(node.hash.is_none_or(|hash| hash == self.thread.hash(address)));
            match &mut node.body {
                Body::Strong(Species::Slices(_), _) => assert_eq!(address % 16, 0),
                Body::Weak(key @ Value::Node(..), value) => {
                    let target = key.node().unwrap();
                    if self.thread.heap.weak_target(self.thread.object(address)) == Some(0) {
                        // A cycle also clears weak objects that died during it, and come back later.
                        assert!(
                            !strong[target] || self.revived.contains(&target),
                            "node {id} lost a living key"
                        );
                        (*key, *value) = (NULL, value.map(|_| NULL));
                    } else {
                        assert!(kept[target] || !full || !strong[id], "node {id} kept a dead key");
                    }
                }
                _ => {}
            }
            pending.extend(self.edges(id, address));
        }
        addresses.len()
    }
}
