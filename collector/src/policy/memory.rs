//! Hands memory to mutators, within the nursery's budget and the heap's limit.

use std::ops::Range;

use super::lookahead::Lookahead;
use super::sizing::{Budget, Footprint};
use crate::address::WORD;
use crate::object::{Class, Shape};
use crate::space::{
    BLOCK_BYTES, BlockPool, BlockState, CHUNK_BYTES, Grant, LINE_BYTES, LargeGrant, LargeSpace,
    Space, Untouched,
};

/// Mutators leave this share of the limit free, so that a full heap can still be compacted.
const EVACUATION_RESERVE: usize = 32;
/// The objects that report a failed allocation may take the heap this far past its limit.
const ERROR_RESERVE: usize = 256 << 10;
/// How far ahead of the mutators memory is faulted in. A program that ends in the middle of a cycle
/// wastes that much, so it is also at most a sixteenth of the heap.
const MAX_LEAD: usize = 16 << 20;

/// The kind of block that a mutator asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// Any that objects of this class can use. The others are for those with a header.
    Any(Class),
    /// With long holes, or empty.
    Roomy,
    Empty,
}

pub(crate) struct Memory {
    pub blocks: BlockPool,
    pub large: LargeSpace,
    pub limit: usize,
    /// See [`Footprint`].
    pub growth_percent: usize,
    /// Handed out since the last collection, with the outside memory counted since.
    pub young_bytes: usize,
    /// A collection is due when `young_bytes` reaches this.
    nursery_bytes: usize,
    /// Past this, holes are filled before empty blocks, and spare memory is given back.
    target: usize,
    /// Whether mutators fill long holes first. If not, survivors are copied into them.
    pub recycle: bool,
    /// The most that is given back to the kernel at a time.
    pub trim_step: usize,
    /// The chunks that blocks had reached at the last forecast.
    chunks_reached: usize,
    pub lookahead: Lookahead,
}

impl Memory {
    pub fn new(space: &Space, limit: usize, stress: bool) -> Self {
        Self {
            blocks: BlockPool::new(stress),
            large: LargeSpace::new(space),
            limit: limit.min(space.capacity()),
            growth_percent: 100,
            young_bytes: 0,
            nursery_bytes: Budget::FIRST.nursery,
            target: Budget::FIRST.target,
            recycle: false,
            trim_step: usize::MAX,
            chunks_reached: 0,
            lookahead: Lookahead::default(),
        }
    }

    pub fn start_cycle(&mut self, Budget { nursery, target }: Budget) {
        self.young_bytes = 0;
        self.nursery_bytes = nursery;
        self.target = target.max(self.occupied_bytes().saturating_add(nursery));
    }

    pub fn footprint(&self) -> Footprint {
        Footprint {
            // These are expected to be freed, and are no reason for the heap to grow.
            occupied: self.occupied_bytes() - self.large.aged_bytes() - self.blocks.leaving_bytes(),
            growth_percent: self.growth_percent,
            resident: self.resident_bytes(),
            usable: self.usable_bytes(),
        }
    }

    /// What counts against the limit.
    pub fn used_bytes(&self) -> usize {
        self.blocks.used_bytes() + self.large.used_bytes()
    }

    /// What cannot be allocated again without a collection.
    pub fn occupied_bytes(&self) -> usize {
        self.used_bytes() - self.blocks.hole_bytes()
    }

    pub fn resident_bytes(&self) -> usize {
        self.used_bytes() + self.blocks.spare_bytes() + self.large.spare_bytes()
    }

    /// The most that mutators may fill.
    pub fn usable_bytes(&self) -> usize {
        self.limit - (self.limit / EVACUATION_RESERVE).max(BLOCK_BYTES)
    }

    pub fn limit_nursery(&mut self, bytes: usize) {
        self.nursery_bytes = self.nursery_bytes.min(bytes);
    }

    pub fn is_collection_due(&self) -> bool {
        self.young_bytes >= self.nursery_bytes
    }

    /// Whether `shape` could be allocated now, due collection or not.
    pub fn has_room_for(&self, space: &Space, shape: &Shape) -> bool {
        if shape.is_large() {
            large_bytes(shape)
                .is_some_and(|bytes| self.can_add(bytes) && self.large.can_fit(space, bytes))
        } else {
            self.can_add(BLOCK_BYTES) && self.blocks.can_take_empty(space)
                || self.blocks.has_hole_for(space, shape.room() + WORD)
        }
    }

    /// The last resort, when pinned objects keep the blocks from being compacted and `shape` cannot
    /// use their holes: gives the kernel the pages between them. Returns whether it fits now.
    pub fn release_holes_for(&mut self, space: &Space, shape: &Shape) -> bool {
        let could_fit = shape.room() <= self.usable_bytes().saturating_sub(self.occupied_bytes());
        if could_fit {
            // Some room is left over, or the next allocation would come here again.
            let wanted = shape.room().max(BLOCK_BYTES) + self.blocks.hole_bytes() / 4;
            while !self.can_add(wanted) && self.blocks.release_holes_of_one(space) {}
        }
        self.has_room_for(space, shape)
    }

    pub fn take_block(&mut self, space: &Space, wanted: Wanted) -> Option<Grant> {
        let at_target = self.used_bytes() >= self.target;
        let class = if let Wanted::Any(class) = wanted { class } else { Class::HEADED };
        let roomy =
            |this: &mut Self| (wanted != Wanted::Empty).then(|| this.blocks.take_roomy(class))?;
        let any = |this: &mut Self| {
            roomy(this).or_else(|| {
                (wanted == Wanted::Any(class)).then(|| this.blocks.take_cramped(class))?
            })
        };
        let preferred = match (at_target, self.recycle) {
            (true, _) => any(self),
            (false, true) => roomy(self),
            (false, false) => None,
        };
        let grant = preferred.or_else(|| self.take_empty(space, class)).or_else(|| any(self))?;
        let young = BlockState::YOUNG;
        space
            .flag(grant.block, if grant.is_empty() { young | BlockState::UNMARKED } else { young });
        space.clear_young_starts(grant.block);
        self.young_bytes += grant.free_bytes;
        Some(grant)
    }

    /// The new memory that the rest of this cycle will take. It answers once for each chunk that
    /// the blocks reach.
    pub fn forecast(&mut self, space: &Space) -> Option<Untouched> {
        let extent = self.blocks.extent() * BLOCK_BYTES;
        let chunks = extent.div_ceil(CHUNK_BYTES);
        if std::mem::replace(&mut self.chunks_reached, chunks) == chunks || self.blocks.has_empty()
        {
            return None;
        }
        let budget = self.nursery_bytes.saturating_sub(self.young_bytes);
        let below_target = self.target.saturating_sub(self.used_bytes());
        let beyond_holes = budget.saturating_sub(self.blocks.hole_bytes());
        let needed =
            if self.recycle { beyond_holes } else { budget.min(below_target).max(beyond_holes) };
        let lead = (self.target / 16).clamp(2 * CHUNK_BYTES, MAX_LEAD);
        Untouched::after(space, extent, needed.min(self.addable_bytes()).min(lead))
    }

    /// With a goal for pauses, the next chunk that the blocks will soon reach, if it has never been touched.
    pub fn next_chunk_ahead(&mut self, space: &Space) -> Option<Untouched> {
        self.lookahead.next(space, self.wanted_ahead(space)?)
    }

    /// The offsets that should be faulted in, unless they have been.
    fn wanted_ahead(&self, space: &Space) -> Option<Range<usize>> {
        let extent = self.blocks.extent() * BLOCK_BYTES;
        let lead = (self.used_bytes() / 2).min(MAX_LEAD).min(self.addable_bytes());
        let is_needed = self.blocks.spare_bytes() < lead;
        Some(extent..extent + lead)
            .filter(|it| is_needed && self.lookahead.has_work(space, it.clone()))
    }

    /// Whether memory may need to be faulted in, or given back.
    pub fn has_chores(&self, space: &Space) -> bool {
        self.wanted_ahead(space).is_some()
            || self.resident_bytes() > self.trim_goal().max(self.used_bytes())
    }

    fn trim_goal(&self) -> usize {
        self.target.saturating_add(self.target / 8).min(self.limit)
    }

    pub fn take_large(&mut self, space: &Space, shape: &Shape) -> Option<LargeGrant> {
        self.take_large_within(space, shape, self.usable_bytes())
    }

    /// The same, from the memory that only the report of a failed allocation may use.
    pub fn take_large_from_reserve(&mut self, space: &Space, shape: &Shape) -> Option<LargeGrant> {
        self.take_large_within(space, shape, self.limit + ERROR_RESERVE)
    }

    fn take_large_within(
        &mut self,
        space: &Space,
        shape: &Shape,
        limit: usize,
    ) -> Option<LargeGrant> {
        let bytes =
            large_bytes(shape).filter(|&bytes| bytes <= limit.saturating_sub(self.used_bytes()))?;
        let grant = self.large.take(space, bytes)?;
        self.young_bytes += bytes;
        if grant.zeroed {
            self.trim(space);
        }
        Some(grant)
    }

    /// Gives back the spare memory beyond the target, and a little over, or a step of it.
    /// Returns whether there was any.
    pub fn trim(&mut self, space: &Space) -> bool {
        let (blocks, large) = (self.blocks.spare_bytes(), self.large.spare_bytes());
        let below_limit = self.limit.saturating_sub(self.used_bytes());
        let gradual = (blocks + large).saturating_sub(self.trim_step).min(below_limit);
        let allowed = self.trim_goal().saturating_sub(self.used_bytes()).max(gradual);
        if blocks + large > allowed {
            // Each kind keeps its share, since what was needed last time is the best guess.
            let share = |spare: usize| {
                (spare as u128 * allowed as u128 / (blocks + large) as u128) as usize
            };
            self.large.trim(space, share(large));
            self.blocks.trim(space, share(blocks));
        }
        self.blocks.spare_bytes() + self.large.spare_bytes() < blocks + large
    }

    fn take_empty(&mut self, space: &Space, class: Class) -> Option<Grant> {
        let grant = self.can_add(BLOCK_BYTES).then(|| self.blocks.take_empty(space, class))??;
        if self.blocks.spare_bytes() == 0 {
            self.trim(space);
        }
        Some(grant)
    }

    fn can_add(&self, bytes: usize) -> bool {
        bytes <= self.addable_bytes()
    }

    fn addable_bytes(&self) -> usize {
        self.usable_bytes().saturating_sub(self.used_bytes())
    }
}

fn large_bytes(shape: &Shape) -> Option<usize> {
    shape.room().checked_next_multiple_of(LINE_BYTES)
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::address::Span;
    use crate::space::UNUSED_START;

    const MIB: usize = 1 << 20;

    /// The forecasts, in MiB from the first block, while a nursery is filled from an empty heap.
    fn forecasts(limit: usize, nursery: usize) -> Vec<(usize, usize)> {
        let space = Space::reserve(limit, false).unwrap();
        let mut memory = Memory::new(&space, limit, false);
        memory.start_cycle(Budget { nursery, target: nursery });
        let mut spans: Vec<Span> = Vec::new();
        while !memory.is_collection_due()
            && memory.take_block(&space, Wanted::Any(Class::HEADED)).is_some()
        {
            spans.extend(memory.forecast(&space).map(|untouched| untouched.0));
        }
        let place = |address| (space.offset(address) - UNUSED_START) / MIB;
        spans.iter().map(|it| (place(it.start), place(it.end))).collect()
    }

    #[test]
    fn a_forecast_stays_within_the_nursery_and_the_limit() {
        assert_eq!(forecasts(100 * MIB, 3 * MIB), []);
        assert_eq!(forecasts(100 * MIB, 9 * MIB), [(2, 4), (4, 6), (6, 8)]);
        assert_eq!(forecasts(8 * MIB, 100 * MIB), [(2, 6), (4, 6)]);
    }

    #[test]
    fn a_forecast_keeps_only_a_little_ahead_of_a_big_nursery() {
        assert_eq!(forecasts(1000 * MIB, 500 * MIB)[..2], [(2, 16), (4, 18)]);
    }
}
