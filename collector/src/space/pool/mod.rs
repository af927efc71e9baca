//! Keeps the blocks: which are empty, which have holes, and which a collection must sweep.

mod paced;

use std::ops::Range;

use super::block_set::BlockSet;
use super::quarantine::Quarantine;
use super::{
    BLOCK_BYTES, Block, BlockState, Holes, LINE_BYTES, LINES_IN_BLOCK, LineSet, Marks, Space,
    UNUSED_START,
};
use crate::address::{Address, length};
use crate::object::Class;
use crate::report::CollectionKind;

/// The list that a block with holes waits in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HoleSize {
    Roomy,
    Cramped,
}

/// Says which list a block's holes belong in, if any.
type SortHoles = fn(Holes) -> Option<HoleSize>;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Those that can be allocated again.
    free_lines: u16,
    /// What the last full collection found alive, and what has been promoted since.
    live_bytes: u32,
    /// The pages of its holes that the kernel has. No hole of such a block is allocated in.
    released_bytes: u16,
    /// Whether the coming sweep must leave it alone.
    is_aged: bool,
    /// The last [`BlockPool::lazy_sweeps`] that need not look at it again.
    swept_in: u32,
}

/// A block to allocate in.
#[derive(Clone, Copy)]
pub(crate) struct Grant {
    pub block: Block,
    pub free_bytes: usize,
    /// Whether it is nobody's to allocate in, since those bytes hold aged objects.
    pub is_aged: bool,
}

impl Grant {
    pub fn is_empty(&self) -> bool {
        self.free_bytes == BLOCK_BYTES
    }
}

const FIRST_BLOCK: usize = UNUSED_START / BLOCK_BYTES;

#[derive(Default)]
pub(crate) struct BlockPool {
    /// For each block below the extent.
    usage: Vec<Usage>,
    /// Empty and still resident. The lowest go first, which keeps the nursery in the same cached
    /// memory and leaves the top free to be given back.
    spare: BlockSet,
    /// Empty, and the kernel's.
    released: BlockSet,
    /// For each class, the blocks with long holes.
    roomy: [Vec<Block>; Class::END],
    /// And those with short ones.
    cramped: [Vec<Block>; Class::END],
    /// Handed out since the last sweep, or left young by it.
    granted: Vec<Grant>,
    /// The latter, until that sweep ends.
    aged: Vec<Grant>,
    /// How many sweeps have been begun beside the program.
    lazy_sweeps: u32,
    used: usize,
    hole_bytes: usize,
    released_hole_bytes: usize,
    leaving_bytes: usize,
    quarantine: Option<Quarantine>,
}

impl BlockPool {
    pub fn new(stress: bool) -> Self {
        let usage = vec![Usage::default(); FIRST_BLOCK];
        Self { usage, quarantine: stress.then(Quarantine::default), ..Self::default() }
    }

    /// The bytes in blocks that are not empty.
    pub fn used_bytes(&self) -> usize {
        self.used * BLOCK_BYTES - self.released_hole_bytes
    }

    /// The part of them that can still be allocated.
    pub fn hole_bytes(&self) -> usize {
        self.hole_bytes
    }

    /// The part that compaction in steps is about to free.
    pub fn leaving_bytes(&self) -> usize {
        self.leaving_bytes
    }

    pub fn spare_bytes(&self) -> usize {
        self.spare.len() * BLOCK_BYTES
    }

    /// Whether a block below the extent is empty.
    pub fn has_empty(&self) -> bool {
        self.used < self.blocks().len()
    }

    /// The number of the first block that has never been used.
    pub fn extent(&self) -> usize {
        self.usage.len()
    }

    /// The numbers of the blocks that have ever been used.
    pub fn blocks(&self) -> Range<usize> {
        FIRST_BLOCK..self.extent()
    }

    pub fn used_blocks(&self, space: &Space) -> impl Iterator<Item = Block> {
        self.blocks().map(Block::new).filter(|&block| space.state(block).has(BlockState::SMALL))
    }

    pub fn granted(&self) -> &[Grant] {
        &self.granted
    }

    pub fn live_bytes(&self, block: Block) -> usize {
        self.usage[block.index()].live_bytes as usize
    }

    /// The dead bytes that cannot be allocated again while the block's other objects stay.
    pub fn wasted_bytes(&self, block: Block) -> usize {
        let Usage { free_lines, released_bytes, .. } = self.usage[block.index()];
        let holes = usize::from(free_lines) * LINE_BYTES + usize::from(released_bytes);
        (BLOCK_BYTES - holes).saturating_sub(self.live_bytes(block))
    }

    pub fn add_live_bytes(&mut self, block: Block, bytes: usize) {
        self.usage[block.index()].live_bytes += bytes as u32;
    }

    pub fn forget_live_bytes(&mut self) {
        self.usage.iter_mut().for_each(|usage| usage.live_bytes = 0);
    }

    pub fn take_empty(&mut self, space: &Space, class: Class) -> Option<Grant> {
        let reused = self.spare.pop_lowest().or_else(|| self.released.pop_lowest());
        let block = reused.or_else(|| self.extend(space))?;
        self.usage[block.index()] = Usage {
            free_lines: LINES_IN_BLOCK as u16,
            swept_in: self.lazy_sweeps,
            ..Usage::default()
        };
        self.used += 1;
        space.set_state(block, BlockState::small(class));
        Some(self.grant(block))
    }

    pub fn can_take_empty(&self, space: &Space) -> bool {
        self.spare.len() + self.released.len() > 0 || self.can_extend(space)
    }

    pub fn take_roomy(&mut self, class: Class) -> Option<Grant> {
        let block = self.roomy[usize::from(class.0)].pop()?;
        Some(self.grant_holes(block))
    }

    pub fn take_cramped(&mut self, class: Class) -> Option<Grant> {
        let block = self.cramped[usize::from(class.0)].pop()?;
        Some(self.grant_holes(block))
    }

    /// Whether an object with a header would find a hole of `bytes`.
    pub fn has_hole_for(&self, space: &Space, bytes: usize) -> bool {
        let mut holes =
            self.roomy[0].iter().chain(&self.cramped[0]).flat_map(|&at| space.holes(at));
        holes.any(|hole| length(&hole) >= bytes)
    }

    /// Gives the kernel the whole pages in the holes of a roomy block. Returns false if none is left.
    pub fn release_holes_of_one(&mut self, space: &Space) -> bool {
        let Some(block) = self.roomy.iter_mut().rev().find_map(Vec::pop) else { return false };
        let bytes: usize =
            space.holes(block).map(|hole| space.heap.discard(space.offsets(&hole))).sum();
        let usage = &mut self.usage[block.index()];
        self.hole_bytes -= usize::from(std::mem::take(&mut usage.free_lines)) * LINE_BYTES;
        usage.released_bytes = bytes as u16;
        self.released_hole_bytes += bytes;
        true
    }

    /// Withdraws the blocks that are being evacuated, so that nothing is copied into them.
    pub fn withhold_evacuating(&mut self, space: &Space) {
        let stays = |&block: &Block| !space.state(block).has(BlockState::EVACUATING);
        self.roomy.iter_mut().chain(&mut self.cramped).for_each(|list| list.retain(stays));
    }

    /// Comes before the sweep, and leaves the young survivors young. After a full collection,
    /// `young_holes` has the young lines of each granted block that was not empty.
    pub fn age_survivors(
        &mut self,
        space: &Space,
        marks: Marks,
        kind: CollectionKind,
        young_holes: &[LineSet],
    ) {
        let mut young_holes = young_holes.iter();
        for grant @ &Grant { block, .. } in &self.granted {
            let holes = (!grant.is_empty()).then(|| young_holes.next()).flatten();
            let usage = &mut self.usage[block.index()];
            if usage.live_bytes != 0
                && let bytes @ 1.. =
                    space.age_survivors(block, holes.unwrap_or(&LineSet::ALL), marks, kind)
            {
                let live_bytes = usage.live_bytes.saturating_sub(bytes as u32);
                *usage = Usage {
                    live_bytes,
                    is_aged: true,
                    swept_in: usage.swept_in,
                    ..Usage::default()
                };
                space.set_state(block, space.state(block).settled() | BlockState::YOUNG);
                space.clear_young_starts(block);
                let free_bytes = space.young_lines(block).bytes();
                self.aged.push(Grant { block, free_bytes, is_aged: true });
            }
        }
    }

    /// Sorts the blocks that collection number `number` has traced by what is left in them.
    pub fn sweep(
        &mut self,
        space: &Space,
        marks: Marks,
        kind: CollectionKind,
        number: u64,
        sort: SortHoles,
    ) {
        let mut granted = std::mem::take(&mut self.granted);
        if kind == CollectionKind::Full {
            self.forget_holes();
            for block in self.used_blocks(space).collect::<Vec<_>>() {
                self.sweep_block(space, marks, kind, number, sort, block);
            }
        } else {
            for grant in &granted {
                let Usage { live_bytes, is_aged, .. } = self.usage[grant.block.index()];
                if grant.is_empty() && live_bytes == 0 && !is_aged {
                    self.free(space, grant.block, number);
                } else {
                    self.sweep_block(space, marks, kind, number, sort, grant.block);
                }
            }
        }
        granted.clear();
        granted.append(&mut self.aged);
        self.granted = granted;
    }

    fn forget_holes(&mut self) {
        self.roomy.iter_mut().chain(&mut self.cramped).for_each(Vec::clear);
        self.hole_bytes = 0;
    }

    /// Gives spare blocks back to the kernel until at most `keep` bytes of them are left.
    pub fn trim(&mut self, space: &Space, keep: usize) {
        let mut run = 0..0;
        while self.spare_bytes() > keep
            && let Some(block) = self.spare.pop_highest()
        {
            self.released.insert(block);
            if block.index() + 1 != run.start {
                self.discard(space, &run);
                run.end = block.index() + 1;
            }
            run.start = block.index();
        }
        self.discard(space, &run);
    }

    /// A page of a side table serves many blocks, and goes with the last of them.
    fn discard(&self, space: &Space, run: &Range<usize>) {
        if !run.is_empty() {
            let in_page = rustix::param::page_size() / LINES_IN_BLOCK;
            let is_released = |&index: &usize| self.released.contains(Block::new(index));
            let below = (run.start / in_page * in_page..run.start).rev().take_while(is_released);
            let above = (run.end..run.end.next_multiple_of(in_page)).take_while(is_released);
            let (first, end) = (run.start - below.count(), run.end + above.count());
            space.discard(&(space.address(first * BLOCK_BYTES)..space.address(end * BLOCK_BYTES)));
        }
    }

    /// Under stress, the collection that emptied the inaccessible block around `address`.
    pub fn emptied_by(&self, space: &Space, address: Address) -> Option<u64> {
        self.quarantine.as_ref()?.emptied_by(space, address)
    }

    fn extend(&mut self, space: &Space) -> Option<Block> {
        self.can_extend(space).then(|| {
            self.usage.push(Usage::default());
            Block::new(self.extent() - 1)
        })
    }

    fn can_extend(&self, space: &Space) -> bool {
        let end = space.span_of(Block::new(self.extent())).end;
        end <= space.large_region().start && space.commit_up_to(end)
    }

    fn grant(&mut self, block: Block) -> Grant {
        let free_bytes = usize::from(self.usage[block.index()].free_lines) * LINE_BYTES;
        let grant = Grant { block, free_bytes, is_aged: false };
        self.granted.push(grant);
        grant
    }

    fn grant_holes(&mut self, block: Block) -> Grant {
        let grant = self.grant(block);
        self.hole_bytes -= grant.free_bytes;
        grant
    }

    fn sweep_block(
        &mut self,
        space: &Space,
        marks: Marks,
        kind: CollectionKind,
        number: u64,
        sort: SortHoles,
        block: Block,
    ) {
        if std::mem::take(&mut self.usage[block.index()].is_aged) {
            return;
        }
        let holes = space.settle_lines(block, kind);
        if holes.lines == LINES_IN_BLOCK {
            return self.free(space, block, number);
        }
        if self.quarantine.is_some() && space.state(block).has(BlockState::EVACUATING) {
            space.poison_unmarked(block, marks);
        }
        space.set_state(block, space.state(block).settled());
        self.offer(space, block, holes, sort);
    }

    fn offer(&mut self, space: &Space, block: Block, holes: Holes, sort: SortHoles) {
        let size = sort(holes).filter(|_| self.usage[block.index()].released_bytes == 0);
        self.usage[block.index()].free_lines = if size.is_some() { holes.lines as u16 } else { 0 };
        if let Some(size) = size {
            self.hole_bytes += holes.lines * LINE_BYTES;
            let lists = if size == HoleSize::Roomy { &mut self.roomy } else { &mut self.cramped };
            lists[usize::from(space.state(block).class().0)].push(block);
        }
    }

    fn free(&mut self, space: &Space, block: Block, number: u64) {
        space.retire(block);
        self.used -= 1;
        self.released_hole_bytes -=
            usize::from(std::mem::take(&mut self.usage[block.index()].released_bytes));
        let reusable = match &mut self.quarantine {
            Some(quarantine) => quarantine.admit(space, block, number),
            None => Some(block),
        };
        if let Some(block) = reusable {
            self.spare.insert(block);
        }
    }
}
