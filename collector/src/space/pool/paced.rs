//! What short pauses need of the pool: a sweep beside the program, and blocks that are leaving.

use super::{BlockPool, Grant, SortHoles, Usage};
use crate::object::Object;
use crate::space::{
    BLOCK_BYTES, Block, BlockState, Holes, LINES_IN_BLOCK, LineState, Marks, Space,
};

impl BlockPool {
    /// Begins a sweep beside the program. No hole is offered until its block has been swept, and
    /// the blocks that threads are allocating in are left for the next.
    pub fn begin_lazy_sweep(&mut self) {
        self.forget_holes();
        self.lazy_sweeps = self.lazy_sweeps.wrapping_add(1);
        self.granted.iter().for_each(|it| self.usage[it.block.index()].swept_in = self.lazy_sweeps);
    }

    /// Sweeps one block, in which marking has found `live_bytes`, after collection `number`.
    /// `leaves` is asked whether the block, with those holes, is to be emptied by compaction.
    pub fn sweep_lazily(
        &mut self,
        space: &Space,
        block: Block,
        live_bytes: usize,
        number: u64,
        sort: SortHoles,
        leaves: impl FnOnce(Holes) -> bool,
    ) {
        let (state, usage) = (space.state(block), self.usage[block.index()]);
        if state.has(BlockState::SMALL) && usage.swept_in != self.lazy_sweeps {
            // Its flag stays, since threads may be setting anchors.
            let was_leaving = state.has(BlockState::LEAVING);
            self.leaving_bytes -= if was_leaving { self.unused_bytes(block) } else { 0 };
            let (swept_in, live_bytes) = (self.lazy_sweeps, live_bytes as u32);
            self.usage[block.index()] = Usage { swept_in, live_bytes, free_lines: 0, ..usage };
            let may_leave = usage.released_bytes == 0 && !state.has(BlockState::ENDS);
            match space.free_dead_lines(block) {
                holes if holes.lines == LINES_IN_BLOCK => self.free(space, block, number),
                _ if was_leaving => self.start_leaving(space, block),
                holes if may_leave && leaves(holes) => {
                    // The table is about to hold anchors.
                    space.clear_young_starts(block);
                    self.start_leaving(space, block);
                }
                holes => self.offer(space, block, holes, sort),
            }
        }
        space.forget_live_lines(block);
    }

    fn unused_bytes(&self, block: Block) -> usize {
        BLOCK_BYTES.saturating_sub(self.live_bytes(block))
    }

    fn start_leaving(&mut self, space: &Space, block: Block) {
        space.flag(block, BlockState::LEAVING);
        self.leaving_bytes += self.unused_bytes(block);
    }

    /// Runs in a pause, and returns whether `block` was leaving. The next sweep offers its holes again.
    pub fn stop_leaving(&mut self, space: &Space, block: Block) -> bool {
        let was_leaving = space.state(block).has(BlockState::LEAVING);
        if was_leaving {
            space.set_state(block, space.state(block).without(BlockState::LEAVING));
            self.leaving_bytes -= self.unused_bytes(block);
        }
        was_leaving
    }

    /// Makes the objects of a block that was leaving young, as if they had aged, and lists the `anchored`.
    pub fn make_young(
        &mut self,
        space: &Space,
        block: Block,
        marks: Marks,
        anchored: &mut Vec<Object>,
    ) {
        let span = space.span_of(block);
        for object in marks.objects_in(span.clone()) {
            anchored.extend(space.is_anchored(object).then_some(object));
            marks.age(object);
        }
        space.lines.fill(space.lines_of(&span).indices(), LineState::Young as u8);
        space.clear_young_starts(block);
        space.flag(block, BlockState::YOUNG);
        self.usage[block.index()].live_bytes = 0;
        // With no free bytes, its survivors do not count as the nursery's.
        self.granted.push(Grant { block, free_bytes: 0, is_aged: true });
    }
}
