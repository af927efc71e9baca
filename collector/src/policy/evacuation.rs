//! Chooses the blocks that a collection evacuates.

use super::Promotion;
use crate::report::{Cause, CollectionKind};
use crate::space::{BLOCK_BYTES, Block, BlockState, Memory, Space};

/// Usually a block is evacuated when at most this many of its bytes live.
const SPARSE: usize = BLOCK_BYTES * 5 / 8;
/// When memory is short, when at most this many do.
const NOT_FULL: usize = BLOCK_BYTES * 15 / 16;
/// Usually a full collection copies at most this share of the old objects.
const COPIED_SHARE: usize = 4;
/// Fewer bytes of holes than this are not worth a collection of their own.
const SCATTERED_HOLES: usize = 64 << 20;

/// The blocks to evacuate.
pub(crate) fn choose(
    space: &Space,
    memory: &Memory,
    kind: CollectionKind,
    cause: Cause,
    promotion: Promotion,
) -> Vec<Block> {
    let pool = &memory.blocks;
    let is_young = |&block: &Block| space.state(block).has(BlockState::YOUNG);
    let mut chosen = Vec::new();
    if promotion == Promotion::Evacuate || cause != Cause::Allocation {
        chosen.extend(pool.granted().iter().map(|grant| grant.block).filter(is_young));
    }
    if kind == CollectionKind::Full {
        let old = pool.used_blocks(space).filter(|block| !is_young(block));
        if cause == Cause::Stress {
            chosen.extend(old);
        } else {
            chosen.extend(sparsest(memory, old, cause));
        }
    }
    chosen
}

/// Whether a full collection has just left so few objects in so many blocks that another should
/// follow at once. Only now is it known which blocks those are.
pub(crate) fn is_heap_scattered(memory: &Memory) -> bool {
    let pool = &memory.blocks;
    pool.hole_bytes() >= SCATTERED_HOLES && pool.hole_bytes() > pool.used_bytes() / 4 * 3
}

/// The sparsest of the `old` blocks, as many as there is room and time to copy.
fn sparsest(
    memory: &Memory,
    old: impl Iterator<Item = Block>,
    cause: Cause,
) -> impl Iterator<Item = Block> {
    let pool = &memory.blocks;
    let room = memory.limit.saturating_sub(memory.used_bytes());
    let pressed = cause == Cause::Shortage || room < memory.limit / 8;
    let (threshold, mut budget) = match cause {
        _ if pressed => (NOT_FULL, room),
        Cause::Request | Cause::Fragmentation => (SPARSE, room),
        _ => (SPARSE, room.min(pool.used_bytes() / COPIED_SHARE)),
    };
    let mut sparse: Vec<_> = old.filter(|&block| pool.live_bytes(block) <= threshold).collect();
    sparse.sort_unstable_by_key(|&block| (pool.live_bytes(block), std::cmp::Reverse(block)));
    sparse.into_iter().take_while(move |&block| {
        budget.checked_sub(pool.live_bytes(block)).inspect(|&left| budget = left).is_some()
    })
}
