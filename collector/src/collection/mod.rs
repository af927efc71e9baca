//! The collections of one pause.

mod census;
mod cycle;
mod paced;
mod reach;
mod tracked;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(crate) use cycle::Cycle;

use crate::inspect::{Doubts, Graves, Snapshot};
use crate::object::Shape;
use crate::policy::{Aging, Pacing, Promotion, Sizing, Thrashing, Wholesale, evacuation};
use crate::report::{Cause, CollectionKind};
use crate::space::Color;
use crate::sync::Mutex;
use crate::trace::{Crew, Worker};

/// What the collector keeps from one pause to the next.
pub(crate) struct Collector {
    pub color: Color,
    sizing: Sizing,
    thrashing: Thrashing,
    promotion: Promotion,
    aging: Aging,
    wholesale: Wholesale,
    /// If pauses have a goal.
    pub pacing: Option<Pacing>,
    /// Whether the program has been told that they cannot keep to it.
    pub has_warned: bool,
    workers: Vec<Mutex<Worker>>,
    pub crew: Crew,
    /// The frames that the last collection walked.
    frames: u64,
    /// What the objects that it left take.
    old_bytes: usize,
    last_ended: Instant,
    /// The remembered set cannot be trusted until a full collection has run.
    pub barriers_missed: bool,
    pub graves: Graves,
    doubts: Doubts,
}

impl Collector {
    pub fn new(max_pause: Option<Duration>) -> Self {
        Self {
            color: Color::FIRST,
            sizing: Sizing::new(),
            thrashing: Thrashing::default(),
            promotion: Promotion::default(),
            aging: Aging::default(),
            wholesale: Wholesale::default(),
            pacing: max_pause.map(Pacing::new),
            has_warned: false,
            workers: Vec::new(),
            crew: Crew::new(),
            frames: 0,
            old_bytes: 0,
            last_ended: Instant::now(),
            barriers_missed: false,
            graves: Graves::default(),
            doubts: Doubts::default(),
        }
    }
}

/// Why a thread wants a pause.
pub(crate) enum Request<'a> {
    /// To allocate this.
    Room(&'a Shape),
    Collection(CollectionKind),
    Stress,
    /// To look at the heap after a full collection.
    Inspection {
        inspect: &'a mut dyn FnMut(&Snapshot),
        may_reuse: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Done,
    /// Another thread's pause came first, and has ended.
    Overtaken,
    /// A thread is in a region without collection.
    Forbidden,
    /// Even a compacted heap has no room for the allocation.
    NoRoom,
    /// It may have, but so little that the allocation must fail.
    Thrashing,
}

/// Under stress, every so many collections is a full one, the first included.
const STRESS_FULL_PERIOD: u64 = 3;

impl Cycle<'_> {
    pub fn serve(mut self, request: &mut Request) -> Answer {
        use CollectionKind::Full;
        let due = self.collector.sizing.next_kind(self.pause_started - self.collector.last_ended);
        match request {
            Request::Room(shape) => {
                let (kind, cause) = self.paced(due);
                self.collect_and_gather(kind, cause);
                let answer = self.make_room(shape);
                return if self.is_thrashing() { Answer::Thrashing } else { answer };
            }
            Request::Collection(kind) => self.collect_and_gather(*kind, Cause::Request),
            Request::Stress => {
                let number = self.totals.collections.load(Relaxed);
                let full = match self.is_paced() {
                    // They grow rare, so that cycles of marking can end between them.
                    true => number.isqrt().pow(2) == number,
                    false => number.is_multiple_of(STRESS_FULL_PERIOD),
                };
                self.collect(if full { Full } else { self.paced(due).0 }, Cause::Stress);
            }
            Request::Inspection { inspect, may_reuse } => {
                let is_settled = self.memory.young_bytes == 0 && self.registry.samples.are_exact();
                if !(*may_reuse && is_settled) {
                    self.collect(Full, Cause::Request);
                }
                inspect(&self.snapshot());
            }
        }
        Answer::Done
    }

    fn is_thrashing(&mut self) -> bool {
        let full = self.reports.last().filter(|report| report.kind == CollectionKind::Full);
        let (thrashing, footprint) = (&mut self.collector.thrashing, self.memory.footprint());
        full.is_some_and(|full| thrashing.is_hopeless_after(footprint, full.survived_bytes))
    }

    /// Collects, and gathers the survivors if they hold far more memory than they need.
    fn collect_and_gather(&mut self, kind: CollectionKind, cause: Cause) {
        self.collect(kind, cause);
        if kind == CollectionKind::Full && evacuation::is_heap_scattered(self.memory) {
            self.collect(kind, Cause::Fragmentation);
        }
    }

    /// Compacts for as long as that frees blocks, and `shape` does not fit or much room is wasted.
    /// Each round has the last one's count of what lives in each block, and the blocks that it
    /// freed to copy into.
    fn make_room(&mut self, shape: &Shape) -> Answer {
        let (space, mut fruitless) = (self.space, 0);
        loop {
            let fits = self.memory.has_room_for(space, shape);
            let was_full = self.reports.last().is_some_and(|it| it.kind == CollectionKind::Full);
            if fits
                && !(was_full && fruitless < 2 && evacuation::is_room_wasted(space, self.memory))
            {
                return Answer::Done;
            }
            if fruitless == 2 {
                return if self.memory.release_holes_for(space, shape) {
                    Answer::Done
                } else {
                    Answer::NoRoom
                };
            }
            let before = self.memory.used_bytes();
            self.collect(CollectionKind::Full, Cause::Shortage);
            fruitless = if self.memory.used_bytes() < before { 1 } else { fruitless + 1 };
        }
    }
}
