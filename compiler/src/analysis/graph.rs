//! Orders over directed graphs whose nodes are indices.

/// For each node, the nodes that it leads to.
pub type Edges = Vec<Vec<usize>>;

/// The nodes not yet `seen` that `root` reaches, each after all that it leads to.
pub fn postorder(edges: &Edges, root: usize, seen: &mut [bool]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut path = Vec::new();
    if !std::mem::replace(&mut seen[root], true) {
        path.push((root, edges[root].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, edges[next].iter()));
        } else {
            order.push(*node);
            path.pop();
        }
    }
    order
}

pub fn reversed(edges: &Edges) -> Edges {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The strongly connected components, each after all that it leads to.
pub fn components(edges: &Edges) -> Vec<Vec<usize>> {
    let backwards = reversed(edges);
    let mut seen = vec![false; edges.len()];
    let order: Vec<_> =
        (0..edges.len()).flat_map(|node| postorder(&backwards, node, &mut seen)).collect();
    seen.fill(false);
    order
        .into_iter()
        .rev()
        .map(|node| postorder(edges, node, &mut seen))
        .filter(|nodes| !nodes.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn components_come_after_those_they_lead_to() {
        let mut found = super::components(&vec![vec![1], vec![2], vec![1, 3], vec![]]);
        found.iter_mut().for_each(|nodes| nodes.sort_unstable());
        assert_eq!(found, [vec![3], vec![1, 2], vec![0]]);
    }
}
