//! The model: a plain graph that knows nothing of addresses.

use std::collections::BTreeMap;

use crate::species::Species;

pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A word that must never change.
    Bits(usize),
    /// An object's address plus so much: a tag, or an offset.
    Node(Id, usize),
}

impl Value {
    pub fn node(self) -> Option<Id> {
        if let Self::Node(id, _) = self { Some(id) } else { None }
    }
}

pub const NULL: Value = Value::Bits(0);

pub enum Body {
    /// The words that have been written, by index.
    Strong(Species, BTreeMap<usize, Value>),
    /// A key and, for an ephemeron, a value.
    Weak(Value, Option<Value>),
}

pub struct Node {
    pub body: Body,
    pub hash: Option<u64>,
}

#[derive(Default)]
pub struct Graph(pub Vec<Node>);

impl Graph {
    pub fn add(&mut self, body: Body) -> Id {
        self.0.push(Node { body, hash: None });
        self.0.len() - 1
    }

    /// For each node, whether `roots` keep it.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> Vec<bool> {
        let mut reached = vec![false; self.0.len()];
        let mut pending: Vec<Value> = roots.into_iter().collect();
        let mut ephemerons = Vec::new();
        while !pending.is_empty() {
            while let Some(value) = pending.pop() {
                let Some(id) = value.node().filter(|&id| !reached[id]) else { continue };
                reached[id] = true;
                match &self.0[id].body {
                    Body::Strong(_, words) => pending.extend(words.values()),
                    Body::Weak(key, value) => ephemerons.extend(value.map(|value| (*key, value))),
                }
            }
            let ready =
                ephemerons.extract_if(.., |(key, _)| key.node().is_none_or(|id| reached[id]));
            pending.extend(ready.map(|(_, value)| value));
        }
        reached
    }
}
