//! Empties sparse blocks of old objects, a few in each pause.
//!
//! One cycle's sweep chooses the blocks that will *leave*. The next cycle, and every minor collection
//! from its start on, list the lines that refer into each, and [anchor](Space::anchor) what is held in any
//! other way. A step then makes a few blocks young again and those lines dirty. The minor
//! collection of its pause does the rest.

use crate::address::Address;
use crate::object::Object;
use crate::space::{Block, BlockPool, BlockState, LINE_BYTES, Marks, Space};
use crate::trace::Referrer;

/// Once half as many different lines refer into a block, what further ones refer to may have to stay.
const MOST_LINES: usize = 2048;
const FEW_LINES: usize = 16;
/// The work of going through a block's tables, as the bytes that could be traced meanwhile.
const BLOCK_WORK: usize = 4 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    None,
    /// The blocks wait for a cycle.
    Chosen,
    /// It is looking for all that refers into them.
    Searching,
    /// It has ended.
    Moving,
}

#[derive(Default)]
pub(crate) struct Compaction {
    pub(super) stage: Stage,
    /// In order.
    leaving: Vec<Block>,
    /// By block.
    lines: Vec<Lines>,
}

/// The starts of the lines that may refer into a block. A line that is often written comes often.
#[derive(Default)]
struct Lines(Vec<Address>);

impl Lines {
    /// Returns false if there are too many. The list is then left full.
    #[inline]
    fn add(&mut self, line: Address) -> bool {
        if self.0.len() == self.0.capacity() {
            if self.0.len() >= MOST_LINES {
                return false;
            }
            self.tidy();
            self.0.reserve_exact(self.0.len().max(FEW_LINES));
        }
        self.0.push(line);
        true
    }

    fn tidy(&mut self) {
        self.0.sort_unstable();
        self.0.dedup();
    }
}

/// What a step leaves to its minor collection.
#[derive(Default)]
pub(crate) struct Step {
    pub blocks: Vec<Block>,
    /// Their objects that must be kept, and kept in place.
    pub anchored: Vec<Object>,
}

impl Compaction {
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Whether it needs to hear of roots and stores.
    pub fn is_watching(&self) -> bool {
        matches!(self.stage, Stage::Searching | Stage::Moving)
    }

    pub(super) fn choose(&mut self, block: Block) {
        self.stage = Stage::Chosen;
        self.leaving.push(block);
        self.lines.resize_with(block.index() + 1, Lines::default);
    }

    pub(super) fn take_in(&mut self, space: &Space, referrers: &mut Vec<Referrer>) {
        for Referrer { slot, pointer } in referrers.drain(..) {
            let line = Address::new(slot.get() / LINE_BYTES * LINE_BYTES);
            let lines = self.lines.get_mut(space.block_of(pointer - 1).index());
            if lines.is_some_and(|lines| !lines.add(line)) {
                space.anchor(pointer);
            }
        }
    }

    /// Takes a step of about so much `work`, if it is time. It comes just before a minor
    /// collection, which must promote its survivors.
    pub fn step(&mut self, space: &Space, pool: &mut BlockPool, marks: Marks, work: usize) -> Step {
        let (mut step, mut done, mut dirty) = (Step::default(), 0, Vec::new());
        // The highest go first, since copies take the lowest.
        while self.stage == Stage::Moving && done < work {
            let Some(block) = self.leaving.pop() else {
                *self = Self::default();
                space.remember_old_values(false);
                break;
            };
            let mut lines = std::mem::take(&mut self.lines[block.index()]);
            self.lines.truncate(block.index());
            lines.tidy();
            done += BLOCK_WORK;
            // It may have been freed, or come to hold objects that cannot move.
            if pool.stop_leaving(space, block) && !space.state(block).has(BlockState::ENDS) {
                done += pool.live_bytes(block) + lines.0.len() * LINE_BYTES;
                pool.make_young(space, block, marks, &mut step.anchored);
                step.blocks.push(block);
                dirty.extend(lines.0);
            }
        }
        // Those that have just become young are passed over.
        dirty.into_iter().for_each(|line| space.remember(&(line..line + 1)));
        step
    }

    /// Comes before a full collection.
    pub fn abandon(&mut self, space: &Space, pool: &mut BlockPool) {
        if self.is_watching() {
            space.remember_old_values(false);
        }
        std::mem::take(self).leaving.into_iter().for_each(|it| _ = pool.stop_leaving(space, it));
    }
}
