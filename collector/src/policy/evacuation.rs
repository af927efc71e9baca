//! Chooses the blocks that a collection evacuates.

use super::sizing::paced_room;
use super::{Memory, Promotion};
use crate::report::{Cause, CollectionKind};
use crate::space::{BLOCK_BYTES, Block, BlockPool, BlockState, Holes, LINE_BYTES, Space};

/// Usually a block is evacuated when at most this many of its bytes live. From 3/8 to 5/8, the
/// workloads cannot tell the difference.
const SPARSE: usize = BLOCK_BYTES * 5 / 8;
/// When memory is short, when at most this many do.
const NOT_FULL: usize = BLOCK_BYTES * 15 / 16;
/// Usually a full collection copies at most this share of the old objects.
const COPIED_SHARE: usize = 16;
/// One that the program asks for may also copy this much of them, and any nursery of this size.
const COPIED_ON_REQUEST: usize = 32 << 20;
/// Fewer bytes of holes than this are not worth a collection of their own.
const SCATTERED_HOLES: usize = 64 << 20;
const ROOM_FOR_A_WORKER: usize = 16 * BLOCK_BYTES;

/// What a collection evacuates.
pub(crate) struct Plan {
    pub blocks: Vec<Block>,
    /// The most that the heap may use meanwhile.
    pub limit: usize,
    pub most_workers: usize,
}

impl Plan {
    pub fn add(&mut self, blocks: &[Block]) {
        if !blocks.is_empty() {
            self.blocks.extend(blocks);
            self.blocks.sort_unstable();
            self.blocks.dedup();
        }
    }

    /// Whether it would win too little from old blocks for that to matter.
    pub fn compacts_little(&self, space: &Space, pool: &BlockPool) -> bool {
        let old = self.blocks.iter().filter(|&&it| !space.state(it).has(BlockState::YOUNG));
        old.count() * BLOCK_BYTES <= pool.used_bytes() / 8
    }
}

/// Copies that stop half way free no block. So the reserve serves only collections that know their
/// copies will fit, and they give it back.
pub(crate) fn plan(
    space: &Space,
    memory: &Memory,
    kind: CollectionKind,
    cause: Cause,
    promotion: Promotion,
) -> Plan {
    let pool = &memory.blocks;
    let is_young = |&block: &Block| space.state(block).has(BlockState::YOUNG);
    let may_move = |&block: &Block| !space.state(block).has(BlockState::ENDS);
    let old = pool.used_blocks(space).filter(|block| !is_young(block)).filter(may_move);
    let room = memory.limit.saturating_sub(memory.used_bytes());
    let is_pressed = cause == Cause::Shortage || cause != Cause::Stress && room < memory.limit / 8;
    if kind == CollectionKind::Full && is_pressed {
        // Pinned objects can cost the reserve too. Only holes are left to copy into then.
        let has_reserve = room >= (memory.limit - memory.usable_bytes()) / 2;
        let room = if has_reserve { room } else { room + pool.hole_bytes() / 4 };
        // The rest is lost at the ends of blocks, and in those that workers leave half full.
        let budget = room / BLOCK_BYTES * BLOCK_BYTES / 8 * 7;
        return Plan {
            blocks: sparsest(pool, old, NOT_FULL, budget).collect(),
            limit: memory.limit,
            most_workers: (room / ROOM_FOR_A_WORKER).max(1),
        };
    }

    let mut blocks = Vec::new();
    let is_small = memory.young_bytes <= COPIED_ON_REQUEST;
    if promotion == Promotion::Evacuate || cause != Cause::Allocation && is_small {
        blocks.extend(
            pool.granted().iter().map(|grant| grant.block).filter(is_young).filter(may_move),
        );
    }
    match (kind, cause) {
        (CollectionKind::Minor, _) => {}
        (_, Cause::Stress) => blocks.extend(old),
        (_, Cause::Allocation) => {
            blocks.extend(sparsest(pool, old, SPARSE, room.min(pool.used_bytes() / COPIED_SHARE)));
        }
        (_, Cause::Request | Cause::Overrun) => {
            let budget = pool.used_bytes() / COPIED_SHARE + COPIED_ON_REQUEST;
            blocks.extend(sparsest(pool, old, SPARSE, room.min(budget)));
        }
        _ => blocks.extend(sparsest(pool, old, SPARSE, room)),
    }
    Plan { blocks, limit: memory.usable_bytes(), most_workers: usize::MAX }
}

/// Whether, after a full collection, compacting would at least double the room under the limit.
pub(crate) fn is_room_wasted(space: &Space, memory: &Memory) -> bool {
    let pool = &memory.blocks;
    let sparse = pool.used_blocks(space).filter(|&block| pool.live_bytes(block) <= NOT_FULL);
    let wasted: usize = sparse.map(|block| pool.wasted_bytes(block)).sum();
    wasted > memory.usable_bytes().saturating_sub(memory.occupied_bytes()).max(BLOCK_BYTES)
}

/// Whether a full collection has just left so few objects in so many blocks that another should
/// follow at once. Only now is it known which blocks those are.
pub(crate) fn is_heap_scattered(memory: &Memory) -> bool {
    let pool = &memory.blocks;
    pool.hole_bytes() >= SCATTERED_HOLES && pool.hole_bytes() > pool.used_bytes() / 4 * 3
}

/// What a cycle of marking has found in the blocks, in bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Density {
    pub objects: usize,
    /// Those that the objects lie in.
    pub lines: usize,
    pub blocks: usize,
    /// The objects that were promoted meanwhile.
    pub promoted: usize,
}

/// Chooses the blocks that are compacted in steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Chooser {
    most_live: usize,
    /// How many more bytes of holes may be kept from the program until then.
    holes: usize,
}

impl Chooser {
    pub const ALL: Self = Self { most_live: BLOCK_BYTES, holes: usize::MAX };

    /// There is none unless the blocks hold much more than the heap will need, or much of it
    /// lies in lines that cannot be allocated again.
    pub fn new(memory: &Memory, found: Density) -> Option<Self> {
        let large = memory.large.used_bytes();
        let lasting = found.objects - found.promoted;
        let room = paced_room(lasting + large, memory.growth_percent);
        let below_limit = memory.usable_bytes().saturating_sub(found.lines + large);
        let unused = found.blocks.saturating_sub(found.objects);
        // A program that promotes much will soon fill the holes.
        let is_needed = unused / 3 * 2 > room && unused / 16 > found.promoted
            || found.lines.saturating_sub(found.objects) > below_limit.min(lasting.max(room / 2));
        is_needed.then_some(Self { most_live: SPARSE, holes: below_limit / 2 })
    }

    pub fn takes(&mut self, live_bytes: usize, holes: Holes) -> bool {
        let left = self.holes.checked_sub(holes.lines * LINE_BYTES);
        left.filter(|_| live_bytes <= self.most_live).map(|left| self.holes = left).is_some()
    }
}

/// The sparsest `old` blocks with at most `threshold` live bytes, and `budget` in all.
fn sparsest(
    pool: &BlockPool,
    old: impl Iterator<Item = Block>,
    threshold: usize,
    mut budget: usize,
) -> impl Iterator<Item = Block> {
    let mut sparse: Vec<_> = old.filter(|&block| pool.live_bytes(block) <= threshold).collect();
    sparse.sort_unstable_by_key(|&block| (pool.live_bytes(block), std::cmp::Reverse(block)));
    sparse.into_iter().take_while(move |&block| {
        budget.checked_sub(pool.live_bytes(block)).inspect(|&left| budget = left).is_some()
    })
}
