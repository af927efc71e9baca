//! With a goal for pauses: sizes the nursery to it, and keeps marking ahead of promotion.
//!
//! Unlike [`Sizing`](super::Sizing), it must go by the clock.

use std::time::Duration;

use super::{Outcome, Share};

/// About this many bytes of the smallest objects are traced in half a microsecond. So a nursery of
/// as many for each microsecond of the goal keeps to it, even if all of it survives.
const NURSERY_PER_MICROSECOND: usize = 768;
/// It starts at this part of that, since the first pauses touch new memory.
const FIRST_SHARE: usize = 4;
/// While the heap is past its target, it is at most this part.
const OVERRUN_SHARE: usize = 8;
/// It shrinks to at most this part, or to two blocks.
const LEAST_SHARE: usize = 24;
const LEAST_NURSERY: usize = 64 << 10;
/// The bytes of an object, as guessed before a cycle has counted them.
const GUESSED_OBJECT_BYTES: usize = 24;

/// How the heap stands after a minor collection, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub old: usize,
    pub target: usize,
    /// What the last full collection or cycle of marking left.
    pub live: usize,
}

pub(crate) struct Pacing {
    pub goal: Duration,
    nursery: usize,
    /// That of a *quick* collection, which neither traces nor scans dirty lines.
    quick_nursery: usize,
    /// The level at which this cycle began, and what has been allocated and promoted since.
    start: Level,
    allocated: usize,
    promoted: usize,
    /// What objects own outside the heap.
    outside: usize,
    /// The objects that the last cycle traced, and the old bytes when it began.
    last_cycle: (usize, usize),
}

impl Pacing {
    pub fn new(goal: Duration) -> Self {
        let start = Level { old: 0, target: 0, live: 0 };
        let last_cycle = (1, GUESSED_OBJECT_BYTES);
        let nursery = (most_nursery(goal) / FIRST_SHARE).max(LEAST_NURSERY);
        let (allocated, promoted, outside) = Default::default();
        Self {
            goal,
            nursery,
            quick_nursery: nursery,
            start,
            allocated,
            promoted,
            outside,
            last_cycle,
        }
    }

    pub fn nursery(&self, is_quick: bool, is_marking: bool) -> usize {
        let usual = if is_quick { self.quick_nursery } else { self.nursery };
        // More pauses give the marker more of the program's time.
        let least = (self.most_nursery() / OVERRUN_SHARE).max(LEAST_NURSERY);
        if is_marking && self.is_overrun() { usual.min(least) } else { usual }
    }

    /// The size of a step of compaction, as the bytes that could be traced meanwhile.
    pub fn compaction_work(&self) -> usize {
        self.nursery / 4
    }

    pub fn most_nursery(&self) -> usize {
        most_nursery(self.goal)
    }

    /// Whether a full collection that finds all of `bytes` alive keeps to the goal.
    pub fn allows_full_collection(&self, bytes: usize) -> bool {
        bytes <= self.most_nursery()
    }

    /// Whether a minor collection can scan all these bytes of large objects and dirty lines.
    pub fn can_scan(&self, mut bytes: impl Iterator<Item = usize>) -> bool {
        bytes.try_fold(self.most_nursery(), usize::checked_sub).is_some()
    }

    /// How long a pause may spend on marking, once it has `lasted` so long and spent `tracing` on
    /// its minor collection. What that hands over must get done even where the goal is too short.
    pub fn slice(&self, lasted: Duration, tracing: Duration) -> Duration {
        let most = self.goal / 5 * 3;
        match self.goal.checked_sub(lasted) {
            Some(left) => most.saturating_sub(lasted).max(tracing.min(left / 2)),
            None => most.max(tracing),
        }
    }

    /// Whether marking must begin now, so as to end before the heap reaches its target.
    pub fn is_marking_due(&self, Level { old, target, live }: Level) -> bool {
        let room = target.saturating_sub(live);
        let needed = self.promoted.saturating_add(self.promoted / 2).max(room / 2);
        target.saturating_sub(old) <= needed
    }

    pub fn begin_cycle(&mut self, level: Level) {
        (self.start, self.allocated, self.promoted) = (level, 0, 0);
    }

    /// In this cycle, or the last.
    pub fn promoted(&self) -> usize {
        self.promoted
    }

    pub fn end_cycle(&mut self, traced: usize) {
        self.last_cycle = (traced.max(1), self.start.old.max(1));
    }

    /// Takes in a minor collection.
    pub fn observe(&mut self, minor: &Outcome, is_marking: bool, has_promoted: bool) {
        let more_outside =
            minor.outside.saturating_sub(std::mem::replace(&mut self.outside, minor.outside));
        if is_marking {
            self.allocated = self.allocated.saturating_add(minor.allocated);
            let promoted = if has_promoted { minor.young_small + minor.young_large } else { 0 };
            self.promoted = self.promoted.saturating_add(promoted).saturating_add(more_outside);
        }
    }

    /// Moves the nursery towards one that would be traced in a third of the goal, given that one of
    /// `bytes` took so long.
    pub fn fit_nursery(&mut self, bytes: usize, tracing: Duration, was_quick: bool) {
        let most = self.most_nursery();
        let least = (most / LEAST_SHARE).max(LEAST_NURSERY);
        let (nursery, most) = match was_quick {
            true => (&mut self.quick_nursery, most.saturating_mul(2)),
            false => (&mut self.nursery, most),
        };
        let fitting =
            (bytes as u128).saturating_mul(self.goal.as_nanos() / 3) / tracing.as_nanos().max(1);
        let fitting = usize::try_from(fitting).unwrap_or(usize::MAX);
        *nursery =
            fitting.clamp(*nursery / 2, nursery.saturating_add(*nursery / 8)).clamp(least, most);
    }

    /// Whether a cycle that has `traced` so many objects needs the help of this pause.
    pub fn is_behind(&self, traced: usize) -> bool {
        let (objects, bytes) = self.last_cycle;
        let expected = (objects as u128 * self.start.old as u128 / bytes as u128) as usize;
        // A quarter of the room is left for sweeping, and for having guessed wrong.
        let room = self.start.target.saturating_sub(self.start.old) / 4 * 3;
        // A program that promotes nothing must come to the end of a cycle too.
        let used = self.promoted.max(self.allocated / 16);
        Share::new(used, room) >= Share::new(traced, expected)
    }

    /// Whether the heap has passed its target in this cycle.
    pub fn is_overrun(&self) -> bool {
        self.overrun() != 0
    }

    /// Whether the heap has outgrown the cycle so far that it must be ended in a long pause.
    pub fn is_hopeless(&self) -> bool {
        self.overrun() > self.start.target.max(64 * self.most_nursery().min(1 << 30))
    }

    fn overrun(&self) -> usize {
        self.start.old.saturating_add(self.promoted).saturating_sub(self.start.target)
    }
}

fn most_nursery(goal: Duration) -> usize {
    let microseconds = usize::try_from(goal.as_micros()).unwrap_or(usize::MAX);
    microseconds.saturating_mul(NURSERY_PER_MICROSECOND).max(LEAST_NURSERY)
}
