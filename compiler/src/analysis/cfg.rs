//! A snapshot of a function's control flow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{self, Edges};
use crate::llvm::{Block, Value};

/// The reachable blocks, numbered in reverse postorder: only a back edge leads to a lower number.
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub successors: Edges,
    pub predecessors: Edges,
    numbers: FxHashMap<Block, usize>,
}

impl Cfg {
    pub fn new(function: Value) -> Self {
        let laid_out = function.blocks();
        let (_, edges) = number(&laid_out);
        let order = graph::postorder(&edges, 0, &mut vec![false; laid_out.len()]);
        let blocks: Vec<_> = order.into_iter().rev().map(|index| laid_out[index]).collect();
        let (numbers, successors) = number(&blocks);
        Self { blocks, predecessors: graph::reversed(&successors), successors, numbers }
    }

    /// `None` for a block that cannot be reached.
    pub fn number(&self, block: Block) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// The reachable instructions. Phis apart, each comes after its operands.
    pub fn instructions(&self) -> Vec<Value> {
        self.blocks.iter().flat_map(|block| block.instructions()).collect()
    }

    /// The sources of the back edges into `header`.
    pub fn latches(&self, header: usize) -> Vec<usize> {
        self.predecessors[header].iter().copied().filter(|&from| from >= header).collect()
    }

    /// The blocks that lead back to `header` through `allowed` blocks alone, none before it.
    pub fn loop_body(&self, header: usize, allowed: impl Fn(usize) -> bool) -> FxHashSet<usize> {
        let mut body = FxHashSet::default();
        let mut pending = self.latches(header);
        while let Some(block) = pending.pop() {
            if block >= header && allowed(block) && body.insert(block) && block != header {
                pending.extend(&self.predecessors[block]);
            }
        }
        body
    }

    /// The blocks that may run more than once in one call.
    pub fn repeated_blocks(&self) -> FxHashSet<Block> {
        let is_cycle =
            |nodes: &Vec<usize>| nodes.len() > 1 || self.successors[nodes[0]].contains(&nodes[0]);
        graph::components(&self.successors)
            .into_iter()
            .filter(is_cycle)
            .flatten()
            .map(|number| self.blocks[number])
            .collect()
    }
}

fn number(blocks: &[Block]) -> (FxHashMap<Block, usize>, Edges) {
    let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
    let edges = blocks
        .iter()
        .map(|block| block.successors().iter().map(|next| numbers[next]).collect())
        .collect();
    (numbers, edges)
}
