//! Whether a value is live across certain calls, and where it dies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use crate::llvm::{Opcode, Value};

/// The place of a use by a phi, in the block that the value comes from.
const END: usize = usize::MAX;

/// A block's number, and a place in it, counted from 1.
type Position = (usize, usize);

/// The calls of one function that pass a test, indexed by position.
pub struct Crossings<'a> {
    cfg: &'a Cfg,
    positions: FxHashMap<Value, Position>,
    /// For a value and a phi that takes it, the blocks that it comes from.
    edges: FxHashMap<(Value, Value), Vec<usize>>,
    calls: Vec<Vec<(usize, Value)>>,
    has_calls: bool,
}

/// All of a value's life.
pub struct LiveRange {
    /// How many of the calls it is live across.
    pub calls: usize,
    /// The instructions from which on it is dead, but for their own use of it.
    pub ends: Vec<Value>,
    /// Whether it never leaves the block that defines it.
    pub is_local: bool,
}

impl<'a> Crossings<'a> {
    pub fn new(cfg: &'a Cfg, test: impl Fn(Value) -> bool) -> Self {
        let (mut positions, mut edges) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        let mut calls = vec![Vec::new(); cfg.blocks.len()];
        for (number, block) in cfg.blocks.iter().enumerate() {
            for (place, instruction) in (1..).zip(block.instructions()) {
                positions.insert(instruction, (number, place));
                if instruction.is_call() && test(instruction) {
                    calls[number].push((place, instruction));
                } else if instruction.is(Opcode::Phi) {
                    for (value, from) in instruction.incoming() {
                        edges.entry((value, instruction)).or_default().extend(cfg.number(from));
                    }
                }
            }
        }
        let has_calls = calls.iter().any(|calls| !calls.is_empty());
        Self { cfg, positions, edges, calls, has_calls }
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
        let (source_block, source_place) = self.definition(source);
        let mut pending: Vec<_> = self.uses(source, users).into_iter().map(|it| it.0).collect();
        let mut seen = FxHashSet::default();
        while let Some((block, place)) = pending.pop() {
            let starts_here = block == source_block && source_place < place;
            let after = if starts_here { source_place } else { 0 };
            if let Some(&(_, call)) = self.calls_within(block, after, place).last() {
                return Some(call);
            }
            if !starts_here {
                let earlier = self.cfg.predecessors[block].iter();
                pending.extend(earlier.filter(|&&from| seen.insert(from)).map(|&from| (from, END)));
            }
        }
        None
    }

    /// Whether `user` follows `value` in one block, with none of the calls between them.
    pub fn is_adjacent(&self, value: Value, user: Value) -> bool {
        let (block, start) = self.definition(value);
        self.positions.get(&user).is_some_and(|&(used_in, place)| {
            used_in == block
                && !user.is(Opcode::Phi)
                && start < place
                && self.calls_within(block, start, place).is_empty()
        })
    }

    /// Each edge of control flow that the search follows takes one from `budget`. `None` if it runs out.
    pub fn live_range(&self, value: Value, budget: &mut usize) -> Option<LiveRange> {
        let (home, start) = self.definition(value);
        let mut last_uses = FxHashMap::default();
        for ((block, place), user) in self.uses(value, &value.users()) {
            let last = last_uses.entry(block).or_insert((place, user));
            *last = if place > last.0 { (place, user) } else { *last };
        }
        let (mut live_in, mut live_out) = (FxHashSet::default(), FxHashSet::default());
        let mut pending: Vec<_> = last_uses.keys().copied().collect();
        while let Some(block) = pending.pop() {
            if block != home && live_in.insert(block) {
                let earlier = &self.cfg.predecessors[block];
                spend(budget, earlier.len())?;
                pending.extend(earlier.iter().filter(|&&from| live_out.insert(from)));
            }
        }

        let mut range = LiveRange { calls: 0, ends: Vec::new(), is_local: live_in.is_empty() };
        let mut left_for = FxHashSet::default();
        for block in live_in.iter().copied().chain([home]) {
            let mut end = END;
            if live_out.contains(&block) {
                let later = &self.cfg.successors[block];
                spend(budget, later.len())?;
                // A phi is defined anew as soon as its block is entered.
                let is_dead = |next: &&usize| {
                    !live_in.contains(*next) && (**next != home || !value.is(Opcode::Phi))
                };
                let dead = later.iter().filter(is_dead).filter(|&&next| left_for.insert(next));
                range.ends.extend(dead.map(|&next| self.cfg.blocks[next].start()));
            } else if let Some(&(place, user)) = last_uses.get(&block) {
                end = place;
                range.ends.push(user);
            } else {
                continue;
            }
            range.calls +=
                self.calls_within(block, if block == home { start } else { 0 }, end).len();
        }
        Some(range)
    }

    fn definition(&self, value: Value) -> Position {
        self.positions.get(&value).copied().unwrap_or((0, 0))
    }

    /// Where `users` need `value`, each with the instruction that is there.
    fn uses(&self, value: Value, users: &[Value]) -> Vec<(Position, Value)> {
        let (mut uses, mut phis) = (Vec::new(), FxHashSet::default());
        for &user in users {
            if !user.is(Opcode::Phi) {
                uses.extend(self.positions.get(&user).map(|&position| (position, user)));
            } else if phis.insert(user) {
                let blocks = self.edges.get(&(value, user)).into_iter().flatten();
                uses.extend(blocks.map(|&from| ((from, END), self.cfg.blocks[from].terminator())));
            }
        }
        uses
    }

    fn calls_within(&self, block: usize, after: usize, before: usize) -> &[(usize, Value)] {
        let calls = &self.calls[block];
        let end = calls.partition_point(|&(place, _)| place < before);
        &calls[calls[..end].partition_point(|&(place, _)| place <= after)..end]
    }
}

fn spend(budget: &mut usize, edges: usize) -> Option<()> {
    *budget = budget.saturating_sub(edges);
    (*budget > 0).then_some(())
}
