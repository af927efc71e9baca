//! With a goal for pauses: sizes the nursery to it, and keeps marking ahead of promotion.
//!
//! Unlike [`Sizing`](super::Sizing), it must go by the clock.

use std::time::Duration;

use super::{Outcome, Share};

/// About this many bytes of the smallest objects are traced in half a microsecond. So a nursery of
/// as many for each microsecond of the goal keeps to it, even if all of it survives.
const NURSERY_PER_MICROSECOND: usize = 768;
/// It shrinks to at most this part of that, or to two blocks.
const MOST_SHRUNK: usize = 8;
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
        let mut pacing =
            Self { goal, nursery: 0, start, allocated: 0, promoted: 0, outside: 0, last_cycle };
        pacing.nursery = pacing.most_nursery();
        pacing
    }

    pub fn nursery(&self) -> usize {
        self.nursery
    }

    fn most_nursery(&self) -> usize {
        let microseconds = usize::try_from(self.goal.as_micros()).unwrap_or(usize::MAX);
        microseconds.saturating_mul(NURSERY_PER_MICROSECOND).max(LEAST_NURSERY)
    }

    /// Whether a full collection that finds all of `bytes` alive keeps to the goal.
    pub fn allows_full_collection(&self, bytes: usize) -> bool {
        bytes <= self.most_nursery()
    }

    /// How long a pause may spend on marking, once it has `lasted` so long and spent `tracing` on
    /// its minor collection. What that hands over must get done even where the goal is too short.
    pub fn slice(&self, lasted: Duration, tracing: Duration) -> Duration {
        (self.goal / 5 * 3).saturating_sub(lasted).max(tracing)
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

    pub fn end_cycle(&mut self, traced: usize) {
        self.last_cycle = (traced.max(1), self.start.old.max(1));
    }

    /// Takes in a minor collection that traced for so long.
    pub fn observe(
        &mut self,
        minor: &Outcome,
        tracing: Duration,
        is_marking: bool,
        has_promoted: bool,
    ) {
        let more_outside =
            minor.outside.saturating_sub(std::mem::replace(&mut self.outside, minor.outside));
        if is_marking {
            self.allocated = self.allocated.saturating_add(minor.allocated);
            let promoted = if has_promoted { minor.young_small + minor.young_large } else { 0 };
            self.promoted = self.promoted.saturating_add(promoted).saturating_add(more_outside);
        }
        let most = self.most_nursery();
        // More pauses give the marker more of the program's time.
        let must_shrink = tracing > self.goal / 3 || is_marking && self.is_overrun();
        let next = if must_shrink {
            self.nursery / 4 * 3
        } else {
            self.nursery.saturating_add(self.nursery / 16)
        };
        self.nursery = next.clamp((most / MOST_SHRUNK).max(LEAST_NURSERY), most);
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
