//! The part of a function in which an object is still needed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;
use crate::llvm::{Opcode, Value};

/// The searches of one function may follow this many edges for each of its instructions.
const EDGES_PER_INSTRUCTION: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub block: usize,
    /// An index into the block. A use by a phi comes after the terminator.
    pub place: usize,
}

/// A snapshot of where each instruction is.
pub struct Positions {
    pub cfg: Cfg,
    pub bodies: Vec<Vec<Value>>,
    positions: FxHashMap<Value, Position>,
}

impl Positions {
    pub fn new(function: Value) -> Self {
        let cfg = Cfg::new(function);
        let bodies: Vec<_> = cfg.blocks.iter().map(|block| block.instructions()).collect();
        let mut positions = FxHashMap::default();
        for (block, body) in bodies.iter().enumerate() {
            positions.extend((0..).zip(body).map(|(place, &it)| (it, Position { block, place })));
        }
        Self { cfg, bodies, positions }
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.bodies.concat()
    }

    /// `None` for what cannot be reached.
    pub fn of(&self, instruction: Value) -> Option<Position> {
        self.positions.get(&instruction).copied()
    }

    pub fn of_use(&self, user: Value, operand: usize) -> Option<Position> {
        if !user.is(Opcode::Phi) {
            return self.of(user);
        }
        Some(self.end_of(self.cfg.number(user.incoming_block(operand))?))
    }

    pub fn end_of(&self, block: usize) -> Position {
        Position { block, place: self.bodies[block].len() }
    }

    /// The instruction before which code for `at` goes.
    pub fn instruction(&self, at: Position) -> Value {
        let body = &self.bodies[at.block];
        body[at.place.min(body.len() - 1)]
    }

    /// The first place in `block` that code may go.
    pub fn start_of(&self, block: usize) -> Position {
        self.of(self.cfg.blocks[block].start()).expect("nothing has been added")
    }

    /// What keeps the searches of one function linear.
    pub fn budget(&self) -> usize {
        self.positions.len() * EDGES_PER_INSTRUCTION
    }
}

pub struct Life {
    home: usize,
    live_in: FxHashSet<usize>,
    last_uses: FxHashMap<usize, Position>,
}

/// Where a life ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    LastUse(Position),
    Edge { from: usize, to: usize },
}

impl Life {
    /// Of a value made in the block `home`. Each edge followed takes one from `budget`; `None` if that runs out.
    pub fn new(
        cfg: &Cfg,
        home: usize,
        uses: impl Iterator<Item = Position>,
        budget: &mut usize,
    ) -> Option<Self> {
        let mut last_uses = FxHashMap::default();
        for at in uses {
            let last = last_uses.entry(at.block).or_insert(at);
            *last = at.max(*last);
        }
        let mut live_in = FxHashSet::default();
        let mut pending: Vec<_> = last_uses.keys().copied().collect();
        *budget = budget.checked_sub(cfg.successors[home].len())?;
        while let Some(block) = pending.pop() {
            if block != home && live_in.insert(block) {
                let earlier = &cfg.predecessors[block];
                *budget = budget.saturating_sub(earlier.len() + cfg.successors[block].len());
                (*budget > 0).then_some(())?;
                pending.extend(earlier);
            }
        }
        Some(Self { home, live_in, last_uses })
    }

    pub fn enters(&self, block: usize) -> bool {
        self.live_in.contains(&block)
    }

    pub fn leaves(&self, cfg: &Cfg, block: usize) -> bool {
        cfg.successors[block].iter().any(|&next| self.enters(next))
    }

    pub fn is_needed_after(&self, cfg: &Cfg, at: Position) -> bool {
        self.last_uses.get(&at.block).is_some_and(|&last| last > at) || self.leaves(cfg, at.block)
    }

    pub fn blocks(&self) -> impl Iterator<Item = usize> {
        self.live_in.iter().copied().chain([self.home])
    }

    /// In a fixed order.
    pub fn ends(&self, cfg: &Cfg) -> Vec<End> {
        let mut ends = Vec::new();
        for from in self.blocks() {
            if self.leaves(cfg, from) {
                let dead = cfg.successors[from].iter().filter(|&&to| !self.enters(to));
                ends.extend(dead.map(|&to| End::Edge { from, to }));
            } else {
                ends.extend(self.last_uses.get(&from).copied().map(End::LastUse));
            }
        }
        ends.sort_unstable();
        ends.dedup();
        ends
    }
}
