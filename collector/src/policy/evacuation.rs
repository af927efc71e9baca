//! Chooses the blocks that a collection evacuates.

use super::{Memory, Promotion};
use crate::report::{Cause, CollectionKind};
use crate::space::{BLOCK_BYTES, Block, BlockPool, BlockState, Space};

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
