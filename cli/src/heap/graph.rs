//! A snapshot's objects and strong references, in flat tables.

/// The number of a node. Node 0 is the root, and leads to one node for each place that holds roots.
pub type Node = u32;
pub const ROOT: Node = 0;
/// Stands for no node, and for no word.
pub const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Graph {
    pub strings: Vec<String>,
    /// By node: the number of its name among the strings.
    pub names: Vec<u32>,
    /// By node. A place that holds roots has none.
    pub bytes: Vec<u64>,
    /// By node, and one more: where its edges begin.
    pub first_edges: Vec<u32>,
    /// By edge.
    pub targets: Vec<Node>,
    /// By edge: the word of the object that holds the reference.
    pub words: Vec<u32>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn edges(&self, node: Node) -> std::ops::Range<usize> {
        self.first_edges[node as usize] as usize..self.first_edges[node as usize + 1] as usize
    }

    /// The nodes that the root leads to, nearest first, and by node the one that first led to it.
    pub fn shortest_paths(&self) -> (Vec<Node>, Vec<Step>) {
        let mut steps = vec![Step { from: NONE, word: NONE }; self.len()];
        let (mut order, mut visited) = (vec![ROOT], 0);
        steps[ROOT as usize].from = ROOT;
        while let Some(&from) = order.get(visited) {
            visited += 1;
            for edge in self.edges(from) {
                let target = self.targets[edge];
                if steps[target as usize].from == NONE {
                    steps[target as usize] = Step { from, word: self.words[edge] };
                    order.push(target);
                }
            }
        }
        (order, steps)
    }
}

/// The last edge of a path.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: Node,
    pub word: u32,
}
