//! Adds up what the workers counted in a collection.

use std::mem::take;

use crate::policy::Memory;
use crate::report::CollectionKind;
use crate::space::{Block, BlockPool, BlockState, Grant, LineSet, Marks, Space};
use crate::sync::Mutex;
use crate::trace::Worker;

/// Sizes are in bytes; see [`Outcome`](crate::policy::Outcome).
#[derive(Default)]
pub(super) struct Census {
    pub survived: usize,
    pub young_small: usize,
    pub young_large: usize,
    pub young_densely: usize,
    pub young_unread: usize,
    pub young_again: usize,
    pub young_blocked: usize,
    pub dirty: usize,
    pub objects_moved: u64,
    pub frames: u64,
    pub settled_frames: usize,
    pub skipped_frames: usize,
    pub root_words: usize,
}

/// The young lines of each granted block that holds old objects too. A full collection counts
/// both kinds together, and needs these to tell how many young ones survived.
pub(super) fn young_holes(space: &Space, pool: &BlockPool, kind: CollectionKind) -> Vec<LineSet> {
    let mixed = pool.granted().iter().filter(|grant| is_mixed(grant, kind));
    mixed.map(|grant| space.young_lines(grant.block)).collect()
}

fn is_mixed(grant: &Grant, kind: CollectionKind) -> bool {
    kind == CollectionKind::Full && !grant.is_empty()
}

impl Census {
    /// Also leaves each block's live bytes in the pool, and the workers ready for the next time.
    pub fn take(
        space: &Space,
        memory: &mut Memory,
        workers: &[Mutex<Worker>],
        kind: CollectionKind,
        young_holes: &[LineSet],
        marks: Marks,
    ) -> Self {
        let mut workers: Vec<_> = workers.iter().map(Mutex::lock).collect();
        let (pool, mut survived) = (&mut memory.blocks, 0);
        let mut count_block = |pool: &mut BlockPool, block: Block, is_aged: bool| {
            let tallies = workers.iter_mut().filter_map(|it| it.tally.get_mut(block.index()));
            let (marked, copied_out) = tallies.map(take).fold((0, 0), |sums, tally| {
                (sums.0 + usize::from(tally.marked), sums.1 + usize::from(tally.copied_out))
            });
            if is_aged || copied_out != 0 && space.state(block).class().is_bare() {
                // They say that their objects have aged, or been forwarded.
                space.erase_stale_marks(block, marks);
            }
            pool.add_live_bytes(block, marked);
            survived += marked + copied_out;
            (marked, copied_out)
        };
        let (mut census, mut young_holes) = (Self::default(), young_holes.iter());
        for index in 0..pool.granted().len() {
            let grant = pool.granted()[index];
            if space.state(grant.block).has(BlockState::YOUNG) {
                let (mut marked, copied_out) = count_block(pool, grant.block, grant.is_aged);
                if is_mixed(&grant, kind)
                    && let Some(holes) = young_holes.next()
                {
                    marked = marked.min(holes.bytes_shared_with(&space.marked_lines(grant.block)));
                }
                let young = (marked + copied_out).min(grant.free_bytes);
                census.young_small += young;
                census.young_blocked += if marked != 0 { grant.free_bytes } else { 0 };
                census.young_again += if grant.is_aged { young } else { 0 };
                census.young_densely += if young >= grant.free_bytes / 4 * 3 { young } else { 0 };
            }
        }
        if kind == CollectionKind::Full {
            pool.blocks().for_each(|index| _ = count_block(pool, Block::new(index), false));
        }
        for worker in &mut workers {
            survived += take(&mut worker.large_bytes);
            census.dirty += take(&mut worker.dirty_bytes);
            census.objects_moved += take(&mut worker.objects_moved);
            census.root_words += take(&mut worker.root_words);
            census.frames += take(&mut worker.frames);
            census.settled_frames += take(&mut worker.settled_frames);
            census.skipped_frames += take(&mut worker.skipped_frames);
            worker.finish_copying(space, |block, bytes| pool.add_live_bytes(block, bytes));
            worker.tidy();
        }
        for (object, is_aged) in memory.large.young_survivors(marks) {
            let unread = if object.header().is_leaf() { object.size() / 64 * 63 } else { 0 };
            census.young_large += object.size();
            census.young_unread += unread;
            census.young_again += if is_aged { object.size() - unread } else { 0 };
        }
        Self { survived, ..census }
    }
}
