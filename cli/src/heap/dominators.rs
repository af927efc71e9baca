//! For each object, the nearest one that every path to it passes through.
//!
//! This is the Semi-NCA variant of Lengauer and Tarjan's algorithm, with jump pointers so that it
//! takes time in proportion to edges × log(nodes) on any graph. Nothing recurses, since a list may
//! be millions of cells long. Within this file a node goes by its number in depth-first order.

use super::graph::{Graph, NONE, Node, ROOT};

/// By node: its immediate dominator, or [`NONE`] if the root does not lead to it.
pub fn immediate(graph: &Graph) -> Vec<Node> {
    let search = Search::of(graph);
    let semidominators = semidominators(graph, &search);
    let mut tree = vec![Branch::default()];
    for (&parent, &semidominator) in search.parents.iter().zip(&semidominators).skip(1) {
        let mut dominator = parent;
        while dominator > semidominator {
            let Branch { parent, jump, .. } = tree[dominator as usize];
            dominator = if jump >= semidominator { jump } else { parent };
        }
        tree.push(Branch::under(dominator, &tree));
    }
    let Search { nodes, numbers: mut by_node, .. } = search;
    for number in by_node.iter_mut().filter(|number| **number != NONE) {
        *number = nodes[tree[*number as usize].parent as usize];
    }
    by_node
}

/// A node of the dominator tree.
#[derive(Clone, Copy, Default)]
struct Branch {
    parent: u32,
    /// An ancestor, such that any other is a logarithmic number of steps away.
    jump: u32,
    /// How far up that is.
    span: u32,
}

impl Branch {
    fn under(parent: u32, tree: &[Self]) -> Self {
        let first = tree[parent as usize];
        let second = tree[first.jump as usize];
        match first.span == second.span {
            true => Self { parent, jump: second.jump, span: 2 * first.span + 1 },
            false => Self { parent, jump: parent, span: 1 },
        }
    }
}

fn semidominators(graph: &Graph, Search { nodes, numbers, parents }: &Search) -> Vec<u32> {
    let (first_sources, sources) = predecessors(graph, nodes, numbers);
    let links = parents.iter().map(|&ancestor| Link { ancestor, least: 0 }).collect();
    let mut forest = Forest { links, path: Vec::new() };
    let mut semidominators = vec![0; nodes.len()];
    for node in (1..nodes.len()).rev() {
        let sources = &sources[first_sources[node] as usize..first_sources[node + 1] as usize];
        let candidates = sources.iter().map(|&source| forest.least_above(source, node as u32));
        semidominators[node] = candidates.fold(parents[node], u32::min);
        forest.links[node].least = semidominators[node];
    }
    semidominators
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

/// The search's tree, with shortcuts through the nodes that have been processed.
struct Forest {
    links: Vec<Link>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Link {
    ancestor: u32,
    /// The least semidominator from the node up to that ancestor, which does not count.
    least: u32,
}

impl Forest {
    /// What an edge from `source` offers as the semidominator of `current`, the node in hand.
    fn least_above(&mut self, source: u32, current: u32) -> u32 {
        if source <= current {
            return source;
        }
        let mut node = source;
        while self.links[node as usize].ancestor > current {
            self.path.push(node);
            node = self.links[node as usize].ancestor;
        }
        let mut above = self.links[node as usize];
        while let Some(below) = self.path.pop() {
            above.least = above.least.min(self.links[below as usize].least);
            self.links[below as usize] = above;
        }
        above.least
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
