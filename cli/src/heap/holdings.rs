//! Sums a heap up as a small tree of paths from its roots.
//!
//! An object goes under its dominator, or under the last step of its shortest path if several
//! roots lead to it. Objects of one name under one group are a group. A name that the path has
//! had already goes back to that group, so a list or a tree of any size is one line.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::dominators;
use super::graph::{Graph, NONE, ROOT};

/// All that lies deeper is one group.
const MAX_DEPTH: usize = 40;
const DEEPER: &str = "(objects further down)";
const UNREACHED: &str = "(no root)";
/// Unnamed objects of more bytes than this are likely to be of any size, so they go together.
const MAX_TELLING_BYTES: u64 = 256;

/// Signed, since it may be a difference.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub objects: i64,
    pub bytes: i64,
}

impl Amount {
    fn add(&mut self, other: Self, sign: i64) {
        self.objects += sign * other.objects;
        self.bytes += sign * other.bytes;
    }
}

pub struct Group {
    pub parent: usize,
    pub name: Rc<str>,
    /// Other roots lead to these objects too.
    pub is_shared: bool,
    /// The word of its parent's objects that refers to these, if it is always the same.
    pub word: Option<u32>,
    pub own: Amount,
    depth: usize,
}

pub struct Holdings {
    /// Each after its parent. The first is the whole heap.
    pub groups: Vec<Group>,
    /// By parent, name and sharing.
    index: FxHashMap<(usize, Rc<str>, bool), usize>,
}

impl Holdings {
    pub fn of(graph: &Graph) -> Self {
        let dominators = dominators::immediate(graph);
        let (order, steps) = graph.shortest_paths();
        let names: Vec<Rc<str>> = graph.strings.iter().map(|it| broadened(it).into()).collect();

        let whole = Group {
            parent: 0,
            name: "".into(),
            is_shared: false,
            word: None,
            own: Amount::default(),
            depth: 0,
        };
        let mut holdings = Self { groups: vec![whole], index: FxHashMap::default() };
        let (mut groups, mut known) = (vec![0_u32; graph.len()], FxHashMap::default());
        for &node in &order[1..] {
            let (node, step) = (node as usize, steps[node as usize]);
            let is_shared = dominators[node] == ROOT && step.from != ROOT;
            let holder = if is_shared { step.from } else { dominators[node] };
            let is_field = holder == step.from && graph.bytes[holder as usize] != 0;
            let word = Some(step.word).filter(|&word| is_field && word != NONE);
            let (parent, name) = (groups[holder as usize] as usize, graph.names[node]);
            let group = *known.entry((parent, name, is_shared)).or_insert_with(|| {
                holdings.group_under(parent, &names[name as usize], is_shared, word)
            });
            groups[node] = group as u32;
            let group = &mut holdings.groups[group];
            group.word.take_if(|known| group.parent == parent && Some(*known) != word);
            group.own.add(amount(graph.bytes[node]), 1);
        }
        for node in (0..graph.len()).filter(|&node| steps[node].from == NONE) {
            let unreached = holdings.child(0, &UNREACHED.into(), false, None);
            let group = holdings.child(unreached, &names[graph.names[node] as usize], false, None);
            holdings.groups[group].own.add(amount(graph.bytes[node]), 1);
        }
        holdings
    }

    /// What has been added to each path since `earlier`.
    pub fn since(mut self, earlier: &Self) -> Self {
        let mut twins = vec![0];
        for group in &earlier.groups[1..] {
            let twin = self.child(twins[group.parent], &group.name, group.is_shared, group.word);
            self.groups[twin].own.add(group.own, -1);
            twins.push(twin);
        }
        self
    }

    /// The objects of each name, wherever they are.
    pub fn by_name(&self) -> FxHashMap<&str, Amount> {
        let mut totals = FxHashMap::<&str, Amount>::default();
        self.groups.iter().for_each(|it| totals.entry(&it.name).or_default().add(it.own, 1));
        totals
    }

    fn group_under(
        &mut self,
        parent: usize,
        name: &Rc<str>,
        is_shared: bool,
        word: Option<u32>,
    ) -> usize {
        let mut above = parent;
        while let group @ Group { depth: 1.., .. } = &self.groups[above] {
            if group.name == *name && (group.is_shared || !is_shared) || group.depth > MAX_DEPTH {
                return above;
            }
            // What lies above does not retain what lies below.
            if group.is_shared && !is_shared {
                break;
            }
            above = group.parent;
        }
        match self.groups[parent].depth {
            MAX_DEPTH => self.child(parent, &DEEPER.into(), false, None),
            _ => self.child(parent, name, is_shared, word),
        }
    }

    fn child(
        &mut self,
        parent: usize,
        name: &Rc<str>,
        is_shared: bool,
        word: Option<u32>,
    ) -> usize {
        *self.index.entry((parent, Rc::clone(name), is_shared)).or_insert_with(|| {
            let (name, depth) = (Rc::clone(name), self.groups[parent].depth + 1);
            self.groups.push(Group {
                parent,
                name,
                is_shared,
                word,
                own: Amount::default(),
                depth,
            });
            self.groups.len() - 1
        })
    }
}

/// A place that holds roots is no object.
fn amount(bytes: u64) -> Amount {
    Amount { objects: (bytes != 0).into(), bytes: bytes as i64 }
}

/// Takes the size out of a name such as `array, 808 bytes`, so that an array keeps it as it grows.
fn broadened(name: &str) -> Cow<'_, str> {
    let sized = name.strip_suffix(" bytes").and_then(|it| it.split_once(", "));
    match sized.and_then(|(kind, bytes)| Some((kind, bytes.parse::<u64>().ok()?))) {
        Some(("array", _)) => "array".into(),
        Some(("object", bytes)) if bytes > MAX_TELLING_BYTES => {
            format!("object, over {MAX_TELLING_BYTES} bytes").into()
        }
        _ => name.into(),
    }
}
