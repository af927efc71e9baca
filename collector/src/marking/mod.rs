//! Marks and sweeps the old objects beside the program, for short pauses.
//!
//! A cycle takes a new color. Objects that still have the old one are *white*. Minor collections
//! go on meanwhile, and give the new color to all that they promote. Each hands over the white objects
//! that it finds in roots, dirty lines and survivors: all places where one can have been put. So if the marker
//! runs out of work in the pause of a minor collection, no white object can be reached.
//!
//! One that promotes its nursery whole may hand over the dirty lines themselves, to be read last.
//!
//! The work is done in short [steps](steps), by a helper or in a pause, under one lock.

mod compaction;
mod dying;
#[cfg(all(test, loom))]
mod loom_tests;
mod steps;

use std::time::{Duration, Instant};

pub(crate) use compaction::{Compaction, Stage, Step};
pub(crate) use dying::Dying;
pub(crate) use steps::{Context, Progress, Tables};

use crate::address::{Address, length};
use crate::object::Object;
use crate::policy::Memory;
use crate::policy::evacuation::{Chooser, Density};
use crate::registry::Doomed;
use crate::report::Marked;
use crate::space::{Block, Color, LargeObjects, Marks, Space};
use crate::sync::Mutex;
use crate::trace::{Scope, Waiting, Worker};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Marks what the program can reach.
    Tracing,
    /// Clears the weak objects whose keys are white.
    Clearing,
    /// Lists the white objects that have finalizers, below this place in their table.
    Dooming(usize),
    /// Marks what those reach. It has begun on the ones before this number.
    Reviving(u64),
    /// Clears the weak objects that only they reach, and queues them.
    Queueing,
    /// Takes the white objects out of the other tables.
    Forgetting([usize; 4]),
    /// Frees the large objects from this address on.
    SweepingLarge(Address),
    /// Adds up what lives in the blocks from this one on.
    Counting(usize, Density),
    /// Frees the lines of the blocks from this one on.
    Sweeping(usize),
    Done,
}

/// One cycle.
struct Cycle {
    phase: Phase,
    white: Color,
    worker: [Mutex<Worker>; 1],
    waiting: Mutex<Waiting>,
    /// How far it has read these.
    chunks_of_handles: usize,
    queued_finalizers: usize,
    /// Weak objects whose keys were white when they were reached.
    undecided: Vec<Object>,
    doomed: Doomed,
    /// If the sweep is to choose blocks for compaction.
    chooser: Option<Chooser>,
    /// Whether it had nothing left to trace, when the last step ended.
    is_drained: bool,
    /// Whether it has come to the dirty lines that it was handed.
    is_closing: bool,
    /// About how many objects it has traced.
    traced: usize,
    live_bytes: usize,
    started: Instant,
    beside_program: Duration,
}

#[derive(Default)]
pub(crate) struct Marking {
    cycle: Option<Cycle>,
    /// The old large objects. The heap's own list changes whenever a thread allocates one.
    large: LargeObjects,
    pub compaction: Compaction,
    /// The last cycle, whose lists may take too long to free in a pause.
    ended: Option<Cycle>,
}

impl Marking {
    pub fn is_idle(&self) -> bool {
        self.cycle.is_none()
    }

    /// Whether a helper would find anything to do.
    pub fn has_chores(&self) -> bool {
        self.cycle.is_some() || self.ended.is_some()
    }

    pub fn is_tracing(&self) -> bool {
        self.cycle.as_ref().is_some_and(|cycle| cycle.phase == Phase::Tracing)
    }

    /// What it needs to hear of roots and stores.
    pub fn scope(&self) -> Scope {
        match (self.is_tracing(), self.compaction.is_watching()) {
            (true, _) => Scope::Changed,
            (false, true) => Scope::Leaving,
            (false, false) => Scope::None,
        }
    }

    /// Whether only a pause can take it further.
    pub fn waits_for_pause(&self) -> bool {
        self.cycle.as_ref().is_some_and(|cycle| cycle.is_drained)
    }

    /// Whether a minor collection that promotes its nursery whole need not scan the dirty lines.
    pub fn takes_dirty_lines(&self) -> bool {
        match self.cycle.as_ref().filter(|_| self.is_tracing()) {
            Some(cycle) => !cycle.is_closing,
            None => !self.compaction.is_watching(),
        }
    }

    /// Takes over those of `block` from such a collection, and makes them clean.
    pub fn take_dirty_lines(&self, space: &Space, block: Block) {
        let lines = space.take_dirty_lines(block);
        if let Some(cycle) = self.cycle.as_ref().filter(|_| self.is_tracing()) {
            cycle.worker[0].lock().written.entry(block).or_default().add(&lines);
        }
    }

    /// About how many objects this cycle has traced.
    pub fn traced(&self) -> usize {
        self.cycle.as_ref().map_or(0, |cycle| cycle.traced)
    }

    /// The marks as a minor collection must read them, when the newest color is `color`.
    pub fn marks<'a>(&self, space: &'a Space, color: Color) -> Marks<'a> {
        let Some(Cycle { phase, white, .. }) = self.cycle else { return space.marks(color, color) };
        match phase {
            // What the dead refer to, and what they own, may have gone.
            Phase::Forgetting(_) | Phase::SweepingLarge(_) | Phase::Counting(..) => {
                space.marks(white, color).hiding_white()
            }
            Phase::Sweeping(_) | Phase::Done => space.marks(color, color),
            _ => space.marks(white, color),
        }
    }

    /// Begins a cycle, before a minor collection that will report all roots. The old objects have
    /// the color `white`.
    pub fn begin(&mut self, space: &Space, white: Color) {
        space.remember_old_values(true);
        if self.compaction.stage != Stage::None {
            self.compaction.stage = Stage::Searching;
        }
        self.cycle = Some(Cycle {
            phase: Phase::Tracing,
            white,
            worker: Default::default(),
            waiting: Mutex::default(),
            chunks_of_handles: 0,
            queued_finalizers: 0,
            undecided: Vec::new(),
            doomed: Doomed::default(),
            chooser: None,
            is_drained: false,
            is_closing: false,
            traced: 0,
            live_bytes: 0,
            started: Instant::now(),
            beside_program: Duration::ZERO,
        });
    }

    /// Takes over what the `workers` of a minor collection have found for it.
    pub fn take_over(&mut self, space: &Space, memory: &Memory, workers: &[Mutex<Worker>]) {
        workers.iter().for_each(|it| self.compaction.take_in(space, &mut it.lock().referrers));
        let Some(cycle) = &self.cycle else { return };
        let worker = &mut *cycle.worker[0].lock();
        worker.tally.resize(memory.blocks.extent(), Default::default());
        workers.iter().for_each(|other| worker.take_over(&mut other.lock()));
    }

    /// Takes in the survivors of that collection, which it is about to promote.
    pub fn take_in(&mut self, space: &Space, memory: &Memory, marks: Marks) {
        memory.large.young_survivors(marks).for_each(|(object, _)| self.large.insert(object));
        let Some(cycle) =
            self.cycle.as_mut().filter(|it| !matches!(it.phase, Phase::Sweeping(_) | Phase::Done))
        else {
            return;
        };
        let (pool, worker) = (&memory.blocks, &mut *cycle.worker[0].lock());
        let tables = space.concurrent_marks(cycle.white, cycle.white.next()).tables;
        let tally = &mut worker.tally;
        for block in pool.granted().iter().map(|it| it.block).filter(|&it| pool.live_bytes(it) != 0)
        {
            for run in space.marked_runs(block) {
                tables.mark_lines(run.start, length(&run));
                // The marker copies nothing, so this count is free for what has been promoted.
                tally[block.index()].copied_out += length(&run) as u16;
            }
        }
    }

    /// Ends a cycle that has done its work. Also returns how many objects it traced.
    pub fn end(&mut self) -> Option<(Marked, usize)> {
        let cycle = self.ended.insert(self.cycle.take_if(|cycle| cycle.phase == Phase::Done)?);
        if self.compaction.stage == Stage::Searching {
            self.compaction.stage = Stage::Moving;
        }
        let Cycle { started, beside_program, live_bytes, traced, .. } = *cycle;
        Some((Marked { length: started.elapsed(), beside_program, live_bytes }, traced))
    }

    /// What is left of the last cycle, to be dropped with no lock held.
    pub fn take_remains(&mut self) -> impl Sized + use<> {
        self.ended.take()
    }

    /// Gives up a cycle that is still tracing, in time that grows with the heap. Returns the color
    /// that all old objects then have again.
    pub fn abandon(&mut self, space: &Space, memory: &Memory) -> Option<Color> {
        let white = self.cycle.take_if(|cycle| cycle.phase == Phase::Tracing)?.white;
        space.remember_old_values(false);
        for block in memory.blocks.blocks().map(Block::new) {
            space.recolor(&space.span_of(block), white.next(), white);
            space.forget_live_lines(block);
        }
        for object in self.large.objects() {
            space.recolor(&(object.start()..object.address()), white.next(), white);
        }
        Some(white)
    }

    /// Follows a full collection.
    pub fn list_large_objects(&mut self, space: &Space, memory: &Memory) {
        self.large = LargeObjects::default();
        let old = memory.large.objects.objects().filter(|it| !space.is_young(it.address()));
        old.for_each(|object| self.large.insert(object));
    }
}
