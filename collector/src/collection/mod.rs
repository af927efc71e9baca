//! A pause, and the collections in it.

mod census;
mod cycle;
mod sources;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use cycle::Cycle;
pub(crate) use sources::RootSources;

use crate::heap::Heap;
use crate::inspect::Snapshot;
use crate::mutator::Thread;
use crate::object::Shape;
use crate::policy::{Promotion, Sizing, evacuation};
use crate::report::{Cause, CollectionKind, Report};
use crate::space::{Color, Memory};
use crate::sync::Mutex;
use crate::trace::{Crew, Worker};
use crate::world::Member;

/// What the collector keeps from one pause to the next.
pub(crate) struct Collector {
    color: Color,
    sizing: Sizing,
    promotion: Promotion,
    workers: Vec<Mutex<Worker>>,
    pub crew: Crew,
    /// The frames that the last collection walked.
    frames: u64,
    /// What the objects that it left take.
    old_bytes: usize,
    /// The remembered set cannot be trusted until a full collection has run.
    pub barriers_missed: bool,
}

impl Collector {
    pub fn new(memory: &mut Memory) -> Self {
        let sizing = Sizing::new(memory);
        Self {
            color: Color::FIRST,
            sizing,
            promotion: Promotion::default(),
            workers: Vec::new(),
            crew: Crew::new(),
            frames: 0,
            old_bytes: 0,
            barriers_missed: false,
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
    Inspection(&'a mut dyn FnMut(&Snapshot)),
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
}

/// Under stress, every so many collections is a full one, the first included.
const STRESS_FULL_PERIOD: u64 = 3;

impl Heap {
    /// Stops the world and serves `request`, for the running thread `me`.
    pub(crate) fn pause(&self, me: &Member<Thread>, request: &mut Request) -> Answer {
        if self.is_collection_forbidden() {
            return Answer::Forbidden;
        }
        let Some(turn) = self.world.take_turn(me) else { return Answer::Overtaken };
        self.host.before_pause(self.totals.collections.load(Relaxed) + 1);

        let (started, slow) = (Instant::now(), self.config.slow_stop);
        let world = turn.stop(slow, |thread| self.host.slow_to_stop(thread.context, slow));
        let mut reports = Vec::new();
        // A thread may have entered a region on its way to the safepoint.
        let answer = if self.is_collection_forbidden() {
            Answer::Forbidden
        } else {
            self.host.world_stopped(&world);
            let collector = &mut *self.collector.lock();
            let missed = std::mem::take(&mut collector.barriers_missed);
            let answer = Cycle {
                heap: self,
                world: &world,
                generational: self.host.has_barriers(&world) && !missed,
                collector,
                memory: &mut self.memory.lock(),
                registry: &mut self.registry.lock(),
                pause_started: started,
                reports: &mut reports,
            }
            .serve(request);
            self.host.world_resuming(&world);
            answer
        };
        drop(world);

        if self.config.log {
            reports.iter().for_each(log);
        }
        self.host.after_pause(&reports);
        answer
    }
}

impl Cycle<'_> {
    fn serve(mut self, request: &mut Request) -> Answer {
        use CollectionKind::{Full, Minor};
        let due = if self.collector.sizing.is_full_due() { Full } else { Minor };
        match request {
            Request::Room(shape) => {
                self.collect_and_gather(due, Cause::Allocation);
                return self.make_room(shape);
            }
            Request::Collection(kind) => self.collect_and_gather(*kind, Cause::Request),
            Request::Stress => {
                let full =
                    self.heap.totals.collections.load(Relaxed).is_multiple_of(STRESS_FULL_PERIOD);
                self.collect(if full { Full } else { due }, Cause::Stress);
            }
            Request::Inspection(inspect) => {
                self.collect(Full, Cause::Request);
                inspect(&self.snapshot());
            }
        }
        Answer::Done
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
        let (space, mut fruitless) = (&self.heap.space, 0);
        loop {
            let fits = self.memory.has_room_for(space, shape);
            let was_full = self.reports.last().is_some_and(|it| it.kind == CollectionKind::Full);
            if fits
                && !(was_full && fruitless < 2 && evacuation::is_room_wasted(space, self.memory))
            {
                return Answer::Done;
            }
            if fruitless == 2 {
                return Answer::NoRoom;
            }
            let before = self.memory.used_bytes();
            self.collect(CollectionKind::Full, Cause::Shortage);
            fruitless = if self.memory.used_bytes() < before { 1 } else { fruitless + 1 };
        }
    }
}

/// One write, past `std`'s lock, which a forked child could find taken.
fn log(report: &Report) {
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("rootle: {report}\n").as_bytes());
}
