//! Whether a value is live across certain calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use crate::llvm::{Opcode, Value};

const END: usize = usize::MAX;

/// The calls of one function that pass a test, indexed by position.
pub struct Crossings<'a> {
    cfg: &'a Cfg,
    /// The block of each instruction, and its place there, counted from 1.
    positions: FxHashMap<Value, (usize, usize)>,
    calls: Vec<Vec<(usize, Value)>>,
    has_calls: bool,
}

impl<'a> Crossings<'a> {
    pub fn new(cfg: &'a Cfg, test: impl Fn(Value) -> bool) -> Self {
        let mut positions = FxHashMap::default();
        let mut calls = vec![Vec::new(); cfg.blocks.len()];
        for (number, block) in cfg.blocks.iter().enumerate() {
            for (place, instruction) in (1..).zip(block.instructions()) {
                positions.insert(instruction, (number, place));
                if instruction.is_call() && test(instruction) {
                    calls[number].push((place, instruction));
                }
            }
        }
        Self { cfg, positions, has_calls: calls.iter().any(|calls| !calls.is_empty()), calls }
    }

    /// One of the calls that `value` is live across.
    pub fn crossed_by(&self, value: Value) -> Option<Value> {
        self.between(value, &value.users())
    }

    /// One of the calls on a path from `source`, an instruction or argument, to one of `users`.
    pub fn between(&self, source: Value, users: &[Value]) -> Option<Value> {
        if !self.has_calls {
            return None;
        }
        let (source_block, source_place) = self.positions.get(&source).copied().unwrap_or((0, 0));
        let mut pending = Vec::new();
        for user in users {
            if user.is(Opcode::Phi) {
                let edges = user.incoming().into_iter().filter(|&(value, _)| value == source);
                pending.extend(edges.filter_map(|(_, block)| Some((self.cfg.number(block)?, END))));
            } else {
                pending.extend(self.positions.get(user));
            }
        }
        let mut seen = FxHashSet::default();
        while let Some((block, place)) = pending.pop() {
            let starts_here = block == source_block && source_place < place;
            let calls = &self.calls[block];
            if let Some(&(call_place, call)) =
                calls[..calls.partition_point(|&(at, _)| at < place)].last()
                && !(starts_here && call_place <= source_place)
            {
                return Some(call);
            }
            if !starts_here {
                pending.extend(
                    self.cfg.predecessors[block]
                        .iter()
                        .filter(|&&from| seen.insert(from))
                        .map(|&from| (from, END)),
                );
            }
        }
        None
    }
}
