//! For each object, the nearest one that every path to it passes through.
//!
//! This is Lengauer and Tarjan's algorithm with path compression, which takes time in proportion
//! to edges × log(nodes) on any graph. Nothing recurses, since a list may be millions of cells long.
//! Within this file a node goes by its number in depth-first order.

use super::graph::{Graph, NONE, Node, ROOT};

/// By node: its immediate dominator, or [`NONE`] if the root does not lead to it.
pub fn immediate(graph: &Graph) -> Vec<Node> {
    let Search { nodes, numbers, parents } = Search::of(graph);
    let (first_sources, sources) = predecessors(graph, &nodes, &numbers);
    let count = nodes.len();
    let mut forest = Forest {
        ancestors: vec![NONE; count],
        best: (0..count as u32).collect(),
        semi: (0..count as u32).collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; count];
    // Lists of the nodes that have each semidominator. A waiting node's link is in `dominators`.
    let mut waiting = vec![NONE; count];
    for node in (1..count).rev() {
        for &source in &sources[first_sources[node] as usize..first_sources[node + 1] as usize] {
            let best = forest.evaluate(source);
            forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
        }
        dominators[node] = std::mem::replace(&mut waiting[forest.semi[node] as usize], node as u32);
        let parent = parents[node];
        forest.ancestors[node] = parent;
        let mut next = std::mem::replace(&mut waiting[parent as usize], NONE);
        while next != NONE {
            let best = forest.evaluate(next);
            let is_higher = forest.semi[best as usize] < forest.semi[next as usize];
            let dominator = if is_higher { best } else { parent };
            next = std::mem::replace(&mut dominators[next as usize], dominator);
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    let mut by_node = numbers;
    for number in by_node.iter_mut().filter(|number| **number != NONE) {
        *number = nodes[dominators[*number as usize] as usize];
    }
    by_node
}

struct Search {
    nodes: Vec<Node>,
    /// By node of the graph.
    numbers: Vec<u32>,
    parents: Vec<u32>,
}

impl Search {
    fn of(graph: &Graph) -> Self {
        let mut search =
            Self { nodes: vec![ROOT], numbers: vec![NONE; graph.len()], parents: vec![0] };
        search.numbers[ROOT as usize] = 0;
        let (mut next_edges, mut at) = (vec![graph.edges(ROOT).start as u32], 0);
        loop {
            let edge = next_edges[at] as usize;
            if edge == graph.edges(search.nodes[at]).end {
                if at == 0 {
                    return search;
                }
                at = search.parents[at] as usize;
                continue;
            }
            next_edges[at] += 1;
            let target = graph.targets[edge];
            if search.numbers[target as usize] == NONE {
                search.parents.push(at as u32);
                at = search.nodes.len();
                search.numbers[target as usize] = at as u32;
                search.nodes.push(target);
                next_edges.push(graph.edges(target).start as u32);
            }
        }
    }
}

/// Where each node's sources begin, and the sources.
fn predecessors(graph: &Graph, nodes: &[Node], numbers: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let edges = || {
        nodes.iter().zip(0_u32..).flat_map(|(&node, source)| {
            let targets = graph.targets[graph.edges(node)].iter();
            targets.map(move |&target| (source, numbers[target as usize] as usize))
        })
    };
    let mut bounds = vec![0_u32; nodes.len() + 1];
    edges().for_each(|(_, target)| bounds[target] += 1);
    (1..bounds.len()).for_each(|node| bounds[node] += bounds[node - 1]);
    let mut sources = vec![0; bounds[nodes.len()] as usize];
    for (source, target) in edges() {
        bounds[target] -= 1;
        sources[bounds[target] as usize] = source;
    }
    (bounds, sources)
}

/// The part of the search's tree that has been processed.
struct Forest {
    ancestors: Vec<u32>,
    /// The node with the least semidominator on the path that each one's ancestor link skips.
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// The node with the least semidominator between `node` and the top of its tree, less the top.
    fn evaluate(&mut self, node: u32) -> u32 {
        let mut above = node as usize;
        while self.ancestors.get(self.ancestors[above] as usize).is_some_and(|&it| it != NONE) {
            self.path.push(above as u32);
            above = self.ancestors[above] as usize;
        }
        while let Some(below) = self.path.pop().map(|it| it as usize) {
            if self.semi[self.best[above] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
            above = below;
        }
        self.best[node as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(edges: &[Vec<Node>]) -> Graph {
        let ends = edges.iter().scan(0, |end, own| {
            *end += own.len() as u32;
            Some(*end)
        });
        let targets = edges.concat();
        Graph {
            names: vec![0; edges.len()],
            first_edges: std::iter::once(0).chain(ends).collect(),
            words: vec![NONE; targets.len()],
            targets,
            ..Graph::default()
        }
    }

    #[test]
    fn a_node_dominates_what_is_lost_without_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let count = random.u32(1..25);
            let edges: Vec<Vec<_>> = (0..count)
                .map(|_| (0..random.u32(1..4)).map(|_| random.u32(..count)).collect())
                .collect();
            let dominators = immediate(&graph(&edges));
            let reached = graph(&edges).shortest_paths().0;
            for cut in 0..count {
                assert_eq!(reached.contains(&cut), dominators[cut as usize] != NONE);
                let mut rest = edges.clone();
                rest[cut as usize].clear();
                let still_reached = graph(&rest).shortest_paths().0;
                for &node in &reached {
                    let above = |&at: &Node| (at != ROOT).then(|| dominators[at as usize]);
                    let is_under = std::iter::successors(above(&node), above).any(|it| it == cut);
                    assert_eq!(is_under, !still_reached.contains(&node), "{edges:?}");
                }
            }
        }
    }
}
